/* bty_axis_edges, and bty_axis_fit's choice of an axis for data. */
#include "array/checks.h"
#include "base/float_mode.h"
#include "base/wide_float.h"
#include "histogram/axes/axis.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

enum { DEFAULT_BINS = 100, MAX_UNIT_BINS = 256 };

bty_status bty_axis_edges(bty_context *context, const bty_axis *axis, double *edges) {
    BTY_REQUIRE(context, axis);
    BTY_REQUIRE(context, edges);
    const bty_float_mode saved = bty_standard_floats();
    const bty_status status = bty_axis_check(context, axis, "axis");
    if (status == BTY_OK && bty_axis_has_computed_edges(axis))
        bty_axis_compute_edges(axis, edges);
    else if (status == BTY_OK)
        for (int64_t i = 0; i <= axis->bins; i++)
            edges[i] = bty_edge_to_double(bty_axis_edge(axis, i));
    bty_restore_floats(saved);
    return status;
}

/* The round widths, rising with `step`: ... 0.5, 1, 2, 5, 10 ... with step 0 giving 1. */
static bty_decimal round_width(int step) {
    static const int leading_digits[] = {1, 2, 5};
    const int place = (step % 3 + 3) % 3;
    return (bty_decimal){leading_digits[place], (step - place) / 3};
}

/* Integer bins with edges at multiples of `width`, where the first edge can be one. */
static bty_axis cover_integers(bty_i128 least, bty_i128 most, uint64_t width) {
    bty_i128 first = least - (least % width + width) % width;
    first = first < INT64_MIN ? least : first;
    const bty_i128 bins = (most - first) / width + 1;
    bty_axis axis = bty_integer_axis(bins < INT64_MAX ? (int64_t)bins : INT64_MAX,
                                     (int64_t)(uint64_t)first, width);
    axis.flags = first > INT64_MAX ? BTY_AXIS_UNSIGNED : 0;
    return axis;
}

static bty_axis fit_integers(bty_i128 least, bty_i128 most, const bty_fit_options *options) {
    if (options->width > 0)
        return cover_integers(least, most, (uint64_t)options->width);
    bty_axis axis = cover_integers(least, most, 1);
    if (options->bins > 0) {
        const bty_i128 width = (most - least) / options->bins + 1;
        if (width > UINT64_MAX)
            return bty_even_axis(1, (double)least, (double)most);
        axis.bins = options->bins;
        axis.width = (uint64_t)width;
    } else if (axis.bins > MAX_UNIT_BINS) {
        for (int step = 1; axis.bins > DEFAULT_BINS; step++)
            axis = cover_integers(least, most, (uint64_t)bty_decimal_to_double(round_width(step)));
    }
    return axis;
}

static double multiple_of(double width, int64_t count) {
    bty_decimal decimal;
    if (!bty_short_decimal(width, &decimal))
        return width * (double)count;
    return bty_wide_to_double(
        bty_wide_multiply(bty_wide_from_integer((bty_i128)decimal.digits * count),
                          bty_wide_power_of_ten(decimal.exponent)));
}

/* Even bins with edges at multiples of `width`. Returns false if doubles cannot hold such edges. */
static bool cover_reals(double least, double most, double width, bty_axis *axis) {
    if (isinf(width) || !(fmax(fabs(least), fabs(most)) / width < 0x1p50))
        return false;
    int64_t first = (int64_t)floor(least / width) + 1;
    while (multiple_of(width, first) > least)
        first--;
    int64_t last = bty_max((int64_t)ceil(most / width) - 1, first + 1);
    while (multiple_of(width, last) < most)
        last++;
    *axis = bty_even_axis(last - first, multiple_of(width, first), multiple_of(width, last));
    return isfinite(axis->lo) && isfinite(axis->hi);
}

static bty_axis fit_round_reals(double least, double most) {
    const double fraction_of_span = most / DEFAULT_BINS - least / DEFAULT_BINS;
    if (fraction_of_span >= 10 * DBL_MIN) {
        /* A power of two is 0.90309 steps. Start a little early, and try a few decades. */
        const int start = (int)(ilogb(fraction_of_span) * 0.90309) - 2;
        for (int step = start; step < start + 9; step++) {
            bty_axis axis;
            if (cover_reals(least, most, bty_decimal_to_double(round_width(step)), &axis) &&
                axis.bins <= DEFAULT_BINS)
                return axis;
        }
    }
    return bty_even_axis(DEFAULT_BINS, least, most);
}

static bty_status fit_reals(bty_context *context, double least, double most,
                            const bty_fit_options *options, bty_axis *axis) {
    if (options->width > 0) {
        if (cover_reals(least, most, options->width, axis))
            return BTY_OK;
        return BTY_FAIL(context, BTY_ERROR_LIMIT,
                        "f64 edges cannot cover %.15g:%.15g with bins of width %.15g", least, most,
                        options->width);
    }
    const bool constant = least == most;
    if (constant && options->logarithmic) {
        least = fmax(least / 2, DBL_TRUE_MIN);
        most = fmin(most * 2, DBL_MAX);
    } else if (constant) {
        least = fmax(fmin(least - 0.5, nextafter(least, -INFINITY)), -DBL_MAX);
        most = fmin(fmax(most + 0.5, nextafter(most, INFINITY)), DBL_MAX);
    }
    const int64_t default_bins = constant ? 1 : DEFAULT_BINS;
    const int64_t bins = options->bins > 0 ? options->bins : default_bins;
    if (options->logarithmic)
        *axis = bty_log_axis(bins, least, most);
    else if (options->bins > 0 || constant)
        *axis = bty_even_axis(bins, least, most);
    else
        *axis = fit_round_reals(least, most);
    return BTY_OK;
}

/* The nearest double on the side of `direction`. */
static double rounded_towards(bty_i128 value, double direction) {
    const double nearest = (double)value;
    const bool passed = direction < 0 ? (bty_i128)nearest > value : (bty_i128)nearest < value;
    return passed ? nextafter(nearest, direction) : nearest;
}

static bty_status fit_extremes(bty_context *context, bty_type type, uint64_t min_bits,
                               uint64_t max_bits, const bty_fit_options *options, bty_axis *axis) {
    const int nothing = options->logarithmic ? 1 : 0; /* stands in where there are no values */
    if (bty_is_float(type)) {
        const double least = bty_float_value(type, min_bits) + 0.0;
        const double most = bty_float_value(type, max_bits) + 0.0;
        return least > most ? fit_reals(context, nothing, 1, options, axis)
                            : fit_reals(context, least, most, options, axis);
    }
    bty_i128 least = bty_integer_value(type, min_bits);
    bty_i128 most = bty_integer_value(type, max_bits);
    if (least > most)
        least = most = nothing;
    if (options->logarithmic || options->width != floor(options->width) || options->width >= 0x1p64)
        return fit_reals(context, rounded_towards(least, -INFINITY),
                         rounded_towards(most, INFINITY), options, axis);
    *axis = fit_integers(least, most, options);
    return BTY_OK;
}

static bty_status fit(bty_context *context, const bty_array *values, const bty_fit_options *options,
                      bty_axis *axis) {
    if (options->bins < 0 || !(options->width >= 0) || isinf(options->width))
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "bins is %" PRId64 " and width is %g; they must be finite and not negative",
                        options->bins, options->width);
    if (options->width > 0 && (options->bins > 0 || options->logarithmic))
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "width goes with neither bins nor logarithmic");
    BTY_TRY(bty_check_array(context, values, "values"));
    const int size = bty_size_of(values->type);
    if (size == 1 && options->bins == 0 && options->width == 0 && !options->logarithmic) {
        *axis = bty_integer_axis(values->type == BTY_BOOL ? 2 : 256,
                                 values->type == BTY_I8 ? INT8_MIN : 0, 1);
        return BTY_OK;
    }
    uint64_t extremes[2];
    const bty_array out = bty_vector(extremes, values->type, BTY_HOST, 2);
    const uint32_t flags = BTY_ONLY_FINITE | (options->logarithmic ? BTY_ONLY_POSITIVE : 0);
    BTY_TRY(bty_minmax(context, values, flags, &out));
    BTY_TRY(fit_extremes(context, values->type, bty_load_bits(extremes, size),
                         bty_load_bits((char *)extremes + size, size), options, axis));
    return bty_axis_check(context, axis, "the fitted axis");
}

bty_status bty_axis_fit(bty_context *context, const bty_array *values,
                        const bty_fit_options *options, bty_axis *axis) {
    BTY_REQUIRE(context, values);
    BTY_REQUIRE(context, axis);
    bty_fit_options chosen;
    BTY_TRY(bty_read_options(context, options, &chosen, sizeof chosen));
    const bty_float_mode saved = bty_standard_floats();
    const bty_status status = fit(context, values, &chosen, axis);
    bty_restore_floats(saved);
    return status;
}
