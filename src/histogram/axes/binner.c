#include "histogram/axes/binner.h"

bty_status bty_rule_plan(bty_context *context, const bty_allocator *allocator, const bty_axis *axis,
                         bty_type type, bty_rule *rule) {
    static bty_rule_planner *const planners[BTY_CLASS_COUNT] = {
        bty_rule_plan_i32, bty_rule_plan_i64, bty_rule_plan_f32, bty_rule_plan_f64};
    const bool flipped = type == BTY_U32 || type == BTY_U64;
    *rule = (bty_rule){.bins = (uint32_t)axis->bins,
                       .flip = flipped ? UINT64_C(1) << (8 * bty_size_of(type) - 1) : 0};
    return planners[bty_class_of(type)](context, allocator, axis, rule);
}
