/* Equalise and stretch: count, accumulate, and map through a table. */
#include "api/histogram.h"
#include "api/work.h"

#include <inttypes.h>

/* Trailing dimensions that select the slice are the channels, the pooled ones before them make up a
 * plane, and the rest number the planes. */
static void find_planes(const bty_array *image, uint32_t slice_dims, bty_levels_job *job) {
    int dim = image->ndim;
    job->channels = job->planes = 1;
    for (; dim > 0 && (slice_dims >> (dim - 1) & 1 || image->shape[dim - 1] == 1); dim--)
        job->channels *= image->shape[dim - 1];
    job->plane_length = job->channels;
    for (; dim > 0 && !(slice_dims >> (dim - 1) & 1); dim--)
        job->plane_length *= image->shape[dim - 1];
    job->outer_dims = dim;
    for (int64_t step = job->channels; dim-- > 0;) {
        job->shape[dim] = image->shape[dim];
        job->slice_steps[dim] = slice_dims >> dim & 1 ? step : 0;
        job->planes *= image->shape[dim];
        step *= slice_dims >> dim & 1 ? image->shape[dim] : 1;
    }
}

static bty_status check_histogram(bty_context *context, const bty_histogram *histogram,
                                  const bty_levels_job *job) {
    const bty_axis *axis = &histogram->axes[0];
    const int64_t least = (int64_t)bty_least_integer(job->type);
    if (histogram->grid.axis_count != 1 || axis->kind != BTY_AXIS_INTEGER || axis->width != 1 ||
        axis->first != least || axis->bins != job->levels || histogram->grid.slices != job->slices)
        return BTY_FAIL(context, BTY_ERROR_MISMATCH,
                        "the histogram must have %" PRId64
                        " slices, and one integer axis of %u unit bins from %" PRId64,
                        job->slices, job->levels, least);
    return BTY_OK;
}

static bty_status map(bty_work *work, bty_levels_job *job, const bty_array *image,
                      const bty_levels_options *options, const bty_array *out) {
    BTY_TRY(bty_place(work, out, &job->out));
    BTY_TRY(bty_bring(work, image, job->out, &job->image));
    const bty_array dense =
        bty_dense(job->image, job->type, work->processor, image->ndim, image->shape);
    if (!options->histogram)
        BTY_TRY(bty_count_units(work, &dense, bty_least_integer(job->type), job->levels,
                                options->slice_dims));
    const int64_t entries = job->slices * job->levels;
    BTY_TRY(bty_take(work, 8 * entries, "the cumulative counts", &job->cdfs));
    BTY_TRY(bty_take(work, bty_size_of(job->type) * entries, "the tables of levels", &job->tables));
    const bty_array cdfs = bty_vector(job->cdfs, BTY_U64, work->processor, entries);
    BTY_TRY(bty_histogram_read(work->context,
                               options->histogram ? options->histogram : work->histogram,
                               BTY_COUNTS, BTY_READ_CUMULATIVE, &cdfs));
    BTY_TRY(work->backend->map_levels(work->context, job));
    return bty_deliver(work, job->out, out, bty_array_elements(out));
}

static bty_status check_and_map(bty_context *context, bty_levels_job *job, const bty_array *image,
                                const bty_levels_options *options, const bty_array *out) {
    BTY_REQUIRE(context, image);
    BTY_REQUIRE(context, out);
    bty_levels_options chosen;
    BTY_TRY(bty_read_options(context, options, &chosen, sizeof chosen));
    BTY_TRY(bty_check_array(context, image, "image"));
    BTY_TRY(bty_check_types(context, image, "image",
                            1U << BTY_U8 | 1U << BTY_I8 | 1U << BTY_U16 | 1U << BTY_I16));
    BTY_TRY(bty_check_slice_dims(context, image, "image", chosen.slice_dims));
    BTY_TRY(bty_check_result(context, out, "out", image, true));
    BTY_TRY(bty_check_types(context, out, "out", 1U << image->type));
    if (bty_array_elements(image) == 0)
        return BTY_OK;
    job->type = image->type;
    job->levels = bty_size_of(image->type) == 1 ? 256 : 65536;
    job->slices = bty_slices_of(image, chosen.slice_dims);
    find_planes(image, chosen.slice_dims, job);
    if (chosen.histogram)
        BTY_TRY(check_histogram(context, chosen.histogram, job));
    bty_work work = bty_work_for(context, image->space);
    return bty_finish(&work, map(&work, job, image, &chosen, out));
}

bty_status bty_equalize(bty_context *context, const bty_array *image,
                        const bty_levels_options *options, const bty_array *out) {
    bty_levels_job job = {.stretch = false};
    return check_and_map(context, &job, image, options, out);
}

bty_status bty_stretch(bty_context *context, const bty_array *image, bty_fraction low,
                       bty_fraction high, const bty_levels_options *options, const bty_array *out) {
    BTY_REQUIRE(context, context);
    BTY_TRY(bty_check_fraction(context, low, "low"));
    BTY_TRY(bty_check_fraction(context, high, "high"));
    if (low.denominator > UINT64_C(1) << 32 || high.denominator > UINT64_C(1) << 32)
        return BTY_FAIL(context, BTY_ERROR_LIMIT, "a denominator of low or high is over 2^32");
    if ((bty_u128)low.numerator * high.denominator >= (bty_u128)high.numerator * low.denominator)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "low must be less than high");
    bty_levels_job job = {.stretch = true, .low = low, .high = high};
    return check_and_map(context, &job, image, options, out);
}
