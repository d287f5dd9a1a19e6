#include "histogram/units.h"

#include "histogram/histogram.h"

static void destroy(bty_context *context, void *histogram) {
    bty_histogram_destroy(context, histogram);
}

bty_status bty_count_units(bty_work *work, const bty_array *samples, bty_i128 first, int64_t bins,
                           uint32_t slice_dims, bty_space space, uint64_t **counts) {
    bty_axis axis = bty_integer_axis(bins, (int64_t)first, 1);
    axis.flags = first > INT64_MAX ? BTY_AXIS_UNSIGNED : 0;
    const bty_histogram_options options = {sizeof options,
                                           .slices = bty_regular_lines(samples, slice_dims).count};
    const bty_fill_options fill = {sizeof fill, .slice_dims = slice_dims};
    bty_histogram *histogram = work->owned;
    BTY_TRY(histogram ? bty_histogram_clear(work->context, histogram)
                      : bty_histogram_create(work->context, &axis, 1, &options, &histogram));
    work->owned = histogram;
    work->release_owned = destroy;
    BTY_TRY(bty_histogram_fill(work->context, histogram, samples, &fill));
    BTY_TRY(bty_gather_counts(work->context, histogram, space, counts));
    ++*counts;
    return BTY_OK;
}
