#include "histogram/axes/binner.h"

bty_status bty_binner_plan(bty_context *context, const bty_allocator *allocator,
                           const bty_axis *axis, bty_type type, bty_binner *binner) {
    static bty_binner_planner *const planners[BTY_CLASS_COUNT] = {
        bty_binner_plan_i32, bty_binner_plan_i64, bty_binner_plan_f32, bty_binner_plan_f64};
    const bool flipped = type == BTY_U32 || type == BTY_U64;
    *binner = (bty_binner){.bins = (uint32_t)axis->bins,
                           .flip = flipped ? UINT64_C(1) << (8 * bty_size_of(type) - 1) : 0};
    return planners[bty_class_of(type)](context, allocator, axis, binner);
}
