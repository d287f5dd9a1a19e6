/* A binner turns samples of one type into slots of one axis. It is planned once on the host, and
 * evaluated by histogram/axes/slot.h on the CPU and the GPU alike.
 *
 * Slot 0 is below the axis, slots 1 to bins are the bins, bins + 1 is above and bins + 2 is NaN.
 * Each edge becomes a threshold: the least sample of the type that passes it. A sample's slot is
 * `base` plus the number of thresholds that it reaches; the kinds are quick ways to find that. */
#ifndef BTY_HISTOGRAM_AXES_BINNER_H
#define BTY_HISTOGRAM_AXES_BINNER_H

#include "base/context.h"
#include "base/types.h"

BTY_BEGIN_C

typedef enum bty_binner_kind {
    BTY_BINNER_UNIT,    /* thresholds are consecutive integers: clamp and add */
    BTY_BINNER_EVEN,    /* evenly spaced: multiply, and look at a threshold only when close to it */
    BTY_BINNER_TABLE,   /* any spacing: look up the leading bits of the sample */
    BTY_BINNER_PERIODIC /* remainder and quotient; has no thresholds */
} bty_binner_kind;

/* A number in the sample's class, or in the float type of the same width. */
typedef union bty_value {
    int32_t i32;
    int64_t i64;
    float f32;
    double f64;
} bty_value;

/* Stands in for a table that would be huge, where thresholds are evenly spaced but too close for
 * EVEN's narrow arithmetic. (x - first) * slope + lag is the number of thresholds after the first
 * that x reaches, or else has a fraction of at most `doubt` and is one more. The binner's table
 * then has a single cell, which is doubtful, and this follows it. */
typedef struct bty_linear_guess {
    double slope, lag, doubt;
} bty_linear_guess;

enum { BTY_GUESS_OFFSET = 16 };

typedef struct bty_binner {
    bty_binner_kind kind;
    uint32_t bins;
    uint32_t base;  /* the slot of the type's least value */
    uint32_t count; /* of the thresholds above that value */
    uint64_t flip;  /* the top bit for u32 and u64, else 0 */
    /* The first and last threshold. For the integers of UNIT and TABLE, `first` is one less. */
    bty_value first, last;
    union {
        /* position = clamp((x - first) * scale, least, most) + bias is the slot in fixed point. */
        struct {
            bty_value scale, least, most;
            uint32_t bias, fraction_bits;
            uint32_t doubt;       /* a fraction below this may belong to the slot before */
            uint32_t offset_bits; /* dropped from integers, so that x - first fits 31 bits */
        } even;
        /* With key = clamp(order(x), least, most) - least, the slot is
         * (table[key >> shift] + key) >> shift: an entry is set so that the sum carries exactly at
         * the one threshold in its cell. A cell with more gives a doubtful slot. */
        struct {
            int64_t least, most;
            uint64_t floor; /* float magnitudes up to this share one order */
            uint32_t shift;
        } table;
        struct {
            uint64_t period, period_reciprocal, width, width_reciprocal;
            uint64_t zero_phase; /* (0 - first) mod period */
            uint64_t min_phase;  /* the same for the least integer of the sample's width */
        } periodic;
    } as;
    /* The thresholds, then at `table_offset` bytes the table. Null if the kind needs neither. */
    const void *lookup;
    size_t table_offset, lookup_bytes;
} bty_binner;

/* Plans the binner of a resolved axis for a 32- or 64-bit type. The caller releases `lookup`. */
bty_status bty_binner_plan(bty_context *context, const bty_allocator *allocator,
                           const bty_axis *axis, bty_type type, bty_binner *binner);

/* binner_plan.c, compiled for each class. */
typedef bty_status bty_binner_planner(bty_context *context, const bty_allocator *allocator,
                                      const bty_axis *axis, bty_binner *binner);
bty_binner_planner bty_binner_plan_i32, bty_binner_plan_i64, bty_binner_plan_f32,
    bty_binner_plan_f64;

BTY_END_C

#endif
