/* A whole histogram in one call. */
#include "histogram/cpu/short.h"
#include "histogram/histogram.h"

static bty_status count_once(bty_context *context, const bty_axis *axes, int axis_count,
                             const bty_array *samples, const bty_fill_options *fill,
                             bty_weighting weighting, const bty_array *out) {
    const bty_histogram_options options = {
        sizeof options, bty_regular_lines(samples, fill->slice_dims).count, weighting, 0};
    bty_histogram *histogram = NULL;
    BTY_TRY(bty_histogram_create(context, axes, axis_count, &options, &histogram));
    bty_status status = bty_histogram_fill(context, histogram, samples, fill);
    if (status == BTY_OK)
        status =
            bty_histogram_read(context, histogram, fill->weights ? BTY_SUMS : BTY_COUNTS, 0, out);
    bty_histogram_destroy(context, histogram);
    return status;
}

bty_status bty_count(bty_context *context, const bty_axis *axes, int axis_count,
                     const bty_array *samples, const bty_fill_options *options, uint32_t flags,
                     const bty_array *out) {
    BTY_REQUIRE(context, axes);
    BTY_REQUIRE(context, samples);
    BTY_REQUIRE(context, out);
    if (flags & ~(uint32_t)BTY_OUT_IS_ZERO)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "flags %#x are not those of bty_count", flags);
    bty_fill_options fill;
    BTY_TRY(bty_read_options(context, options, &fill, sizeof fill));
    BTY_TRY(bty_check_array(context, samples, "samples"));
    if (axis_count == 1 &&
        bty_count_short(context, axes, samples, &fill, flags & BTY_OUT_IS_ZERO, out))
        return BTY_OK;
    const bty_weighting weighting = !fill.weights          ? BTY_UNWEIGHTED
                                    : out->type == BTY_I64 ? BTY_INTEGER_WEIGHTS
                                                           : BTY_FLOAT_WEIGHTS;
    return count_once(context, axes, axis_count, samples, &fill, weighting, out);
}
