/* The edges of even and log axes. Stored histograms rely on these bits: they must never change. */
#include "base/wide_float.h"
#include "histogram/axes/axis.h"

#include <math.h>

/* The axis runs from lo * 10^exponent to hi * 10^exponent. Decimal ends become whole numbers, so
 * that an edge where they cancel comes out as exactly zero. */
typedef struct scaled_ends {
    bty_wide lo, hi;
    int exponent;
} scaled_ends;

static bty_wide rescaled(bty_decimal decimal, int exponent) {
    return bty_wide_multiply(bty_wide_from_integer(decimal.digits),
                             bty_wide_power_of_ten(decimal.exponent - exponent));
}

static scaled_ends scale_ends(const bty_axis *axis, bool *decimal) {
    bty_decimal lo;
    bty_decimal hi;
    *decimal = bty_short_decimal(axis->lo, &lo) && bty_short_decimal(axis->hi, &hi);
    if (!*decimal)
        return (scaled_ends){bty_wide_from_double(axis->lo), bty_wide_from_double(axis->hi), 0};
    const int exponent = (int)bty_min(bty_min(lo.exponent, hi.exponent), 0);
    return (scaled_ends){rescaled(lo, exponent), rescaled(hi, exponent), exponent};
}

/* One division of two whole numbers below 2^53 is correctly rounded, and far quicker than wide
 * floats. Returns false if the numbers are too large. */
static bool divide_whole_numbers(scaled_ends ends, int64_t bins, double *edges) {
    const double lo = bty_wide_to_double(ends.lo);
    const double hi = bty_wide_to_double(ends.hi);
    const double divisor = bty_decimal_to_double((bty_decimal){bins, -ends.exponent});
    if (fmax(fmax(fabs(lo), fabs(hi)) * (double)bins, divisor) >= 0x1p53)
        return false;
    for (int64_t i = 1; i < bins; i++)
        edges[i] = (lo * (double)(bins - i) + hi * (double)i) / divisor;
    return true;
}

static void interpolate(scaled_ends ends, int64_t bins, double *edges) {
    const bty_wide scale = bty_wide_divide(bty_wide_power_of_ten(ends.exponent), (uint64_t)bins);
    for (int64_t i = 1; i < bins; i++) {
        const bty_wide sum =
            bty_wide_add(bty_wide_multiply(ends.lo, bty_wide_from_integer(bins - i)),
                         bty_wide_multiply(ends.hi, bty_wide_from_integer(i)));
        edges[i] = bty_wide_to_double(bty_wide_multiply(sum, scale));
    }
}

static bool overshoots(scaled_ends ends, bty_wide ratio, int64_t bins) {
    const bty_wide end = bty_wide_multiply(ends.lo, bty_wide_power(ratio, (uint64_t)bins));
    return bty_wide_is_smaller(ends.hi, end);
}

/* The greatest ratio with lo * ratio^bins <= hi, found a bit at a time. */
static bty_wide common_ratio(scaled_ends ends, int64_t bins) {
    bty_wide ratio = bty_wide_from_integer(1);
    ratio.exponent += (ends.hi.exponent - ends.lo.exponent) / bins;
    if (overshoots(ends, ratio, bins))
        ratio.exponent--;
    for (int bit = 126; bit >= 0; bit--) {
        bty_wide trial = ratio;
        trial.mantissa |= (bty_u128)1 << bit;
        if (!overshoots(ends, trial, bins))
            ratio = trial;
    }
    return ratio;
}

static void multiply_up(scaled_ends ends, int64_t bins, double *edges) {
    const bty_wide ratio = common_ratio(ends, bins);
    bty_wide edge = bty_wide_multiply(ends.lo, bty_wide_power_of_ten(ends.exponent));
    for (int64_t i = 1; i < bins; i++) {
        edge = bty_wide_multiply(edge, ratio);
        edges[i] = bty_wide_to_double(edge);
    }
}

void bty_axis_compute_edges(const bty_axis *axis, double *edges) {
    bool decimal = false;
    const scaled_ends ends = scale_ends(axis, &decimal);
    if (axis->kind == BTY_AXIS_LOG)
        multiply_up(ends, axis->bins, edges);
    else if (!decimal || !divide_whole_numbers(ends, axis->bins, edges))
        interpolate(ends, axis->bins, edges);
    edges[0] = axis->lo;
    edges[axis->bins] = axis->hi;
}
