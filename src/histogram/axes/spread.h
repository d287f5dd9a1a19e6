/* Edges that are spread over the samples' own range, on the CPU and the GPU alike.
 *
 * They are those of numpy.linspace() bit for bit, so every step is rounded to the edges' type, in
 * NumPy's order. A double holds the exact product or sum of two narrower floats closely enough that
 * rounding it again changes nothing. */
#ifndef BTY_HISTOGRAM_AXES_SPREAD_H
#define BTY_HISTOGRAM_AXES_SPREAD_H

#include "base/context.h"
#include "base/rounding.h"

#include <math.h>

typedef struct bty_spread {
    bty_type type;
    int64_t bins;
    double lo, hi, span, step;
    bool is_of_nothing; /* then it runs from 0 to 1, in doubles */
} bty_spread;

BTY_INLINE double bty_rounded_to(bty_type type, double value) {
    if (type == BTY_F64 || !bty_is_finite(value) || value == 0)
        return value;
    return type == BTY_F32 ? (float)value : bty_float_value(type, bty_narrow(value, type));
}

/* The bits of a value that its type holds. */
BTY_INLINE uint64_t bty_edge_bits(bty_type type, double value) {
    if (value != value)
        return bty_nan_bits(type);
    if (bty_is_finite(value) && value != 0)
        return bty_narrow(value, type);
    return (value == 0 ? 0 : bty_infinity_bits(type)) |
           (bty_f64_bits(value) >> 63 ? bty_sign_bit(type) : 0);
}

/* `ends` are two elements of `end_type`, as bty_minmax() writes them with BTY_KEEP_NAN. */
BTY_INLINE bty_spread bty_spread_between(const void *ends, bty_type end_type, bty_type type,
                                         int64_t bins) {
    const int size = bty_size_of(end_type);
    const double least = bty_real_value(end_type, bty_load_bits(ends, size));
    const double most = bty_real_value(end_type, bty_load_bits((const char *)ends + size, size));
    bty_spread spread = {type, bins, 0, 1, 1, 1 / (double)bins, least > most};
    if (spread.is_of_nothing)
        return spread;
    const double margin = least == most ? 0.5 : 0;
    spread.lo = bty_rounded_to(type, bty_rounded_to(type, least) - margin);
    spread.hi = bty_rounded_to(type, margin > 0 ? bty_rounded_to(type, most) + margin : most);
    spread.span = bty_rounded_to(type, spread.hi - spread.lo);
    spread.step = bty_rounded_to(type, spread.span / bty_rounded_to(type, (double)bins));
    return spread;
}

/* All are NaN unless the span is finite. */
BTY_INLINE double bty_spread_edge(const bty_spread *spread, int64_t index) {
    const bty_type type = spread->type;
    if (!bty_is_finite(spread->span))
        return (double)NAN;
    if (index == spread->bins)
        return spread->hi;
    if (spread->is_of_nothing)
        return bty_rounded_to(type, (double)index * spread->step);
    const double steps = bty_rounded_to(type, (double)index);
    const double offset =
        spread->step != 0
            ? steps * spread->step
            : bty_rounded_to(type, steps / bty_rounded_to(type, (double)spread->bins)) *
                  spread->span;
    return bty_rounded_to(type, bty_rounded_to(type, offset) + spread->lo);
}

/* What is wrong with a bin, under the flags of bty_count_between(). */
BTY_INLINE bty_fault bty_spread_fault(const bty_spread *spread, double lower, double upper,
                                      uint32_t flags) {
    if (!bty_is_finite(spread->lo) || !bty_is_finite(spread->hi))
        return flags & BTY_ALLOW_NAN_EDGES ? BTY_NO_FAULT : BTY_FAULT_INFINITE_RANGE;
    const bool is_allowed = lower == upper ? flags & BTY_ALLOW_EQUAL_EDGES
                                           : lower != lower && flags & BTY_ALLOW_NAN_EDGES;
    return lower < upper || is_allowed ? BTY_NO_FAULT : BTY_FAULT_EQUAL_EDGES;
}

#endif
