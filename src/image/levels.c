/* Equalise and stretch: count, accumulate, and map through a table. */
#include "array/work.h"
#include "histogram/histogram.h"
#include "histogram/units.h"
#include "image/job.h"
#include "image/slices.h"
#include "image/stretch.h"

#include <inttypes.h>

/* A level of a slice takes up to 10 bytes of counts and tables. Slices are mapped a batch at a
 * time, so that those take no more than the image does, or than this many levels do. */
enum { BYTES_PER_LEVEL = 10, MIN_BATCH_LEVELS = 1 << 20 };

/* Of the trailing dimensions that are contiguous, those that select the slice are the channels, and
 * with the pooled ones before them make up a plane. The other dimensions number the planes. */
static void find_planes(const bty_array *image, uint32_t slice_dims, bty_levels_job *job) {
    const int size = bty_size_of(image->type);
    int dim = image->ndim;
    job->channels = job->plane_length = job->planes = 1;
    for (; dim > 0; dim--) {
        const int64_t length = image->shape[dim - 1];
        const bool selects = slice_dims >> (dim - 1) & 1;
        if (length > 1 && (image->strides[dim - 1] != job->plane_length * size ||
                           (selects && job->plane_length > job->channels)))
            break;
        job->plane_length *= length;
        job->channels *= selects ? length : 1;
    }
    job->outer_dims = dim;
    job->slices = job->channels;
    while (dim-- > 0) {
        job->shape[dim] = image->shape[dim];
        job->strides[dim] = image->strides[dim] / size;
        job->slice_steps[dim] = slice_dims >> dim & 1 ? job->slices : 0;
        job->planes *= image->shape[dim];
        job->slices *= slice_dims >> dim & 1 ? image->shape[dim] : 1;
    }
}

static bty_status check_histogram(bty_context *context, const bty_histogram *histogram,
                                  const bty_levels_job *job) {
    const bty_axis *axis = &histogram->axes[0];
    const int64_t least = (int64_t)bty_min_integer(job->type);
    if (histogram->grid.axis_count != 1 || axis->kind != BTY_AXIS_INTEGER || axis->width != 1 ||
        axis->first != least || axis->bins != job->levels || histogram->grid.slices != job->slices)
        return BTY_FAIL(context, BTY_ERROR_MISMATCH,
                        "the histogram must have %" PRId64
                        " slices, and one integer axis of %u unit bins from %" PRId64,
                        job->slices, job->levels, least);
    return BTY_OK;
}

/* Counts a batch in the work's histogram, and accumulates the counts where they lie. The first
 * batch is the largest, so memory cannot run out once part of the image has been overwritten. */
static bty_status count_batch(bty_work *work, bty_levels_job *job, const bty_array *batch,
                              uint32_t slice_dims) {
    uint64_t *counts = NULL;
    BTY_TRY(bty_count_units(work, batch, bty_min_integer(job->type), job->levels, slice_dims,
                            work->processor, &counts));
    const bty_histogram *histogram = work->owned;
    const bty_reading lines = {histogram->grid, .lines = job->slices, .line_length = job->levels};
    job->cdfs = counts;
    job->cdf_stride = lines.grid.cells;
    job->counted_here = true;
    return BTY_BACKEND(histogram, work->processor)
        ->accumulate(work->context, &lines,
                     &histogram->storages[work->processor].columns[BTY_OF_COUNTS]);
}

static bty_status read_given_counts(bty_work *work, bty_levels_job *job, bty_histogram *histogram) {
    const int64_t entries = job->slices * job->levels;
    BTY_TRY(bty_acquire(work, 8 * entries, "the cumulative counts", &job->cdfs));
    job->cdf_stride = job->levels;
    const bty_array cdfs = bty_vector(job->cdfs, BTY_U64, work->processor, entries);
    return bty_histogram_read(work->context, histogram, BTY_COUNTS, BTY_READ_CUMULATIVE, &cdfs);
}

static bty_status map_batch(bty_work *work, bty_levels_job *whole, const bty_array *batch,
                            const bty_levels_options *options) {
    bty_levels_job job = *whole;
    job.out = (char *)job.out + ((char *)batch->data - (const char *)job.image);
    job.image = batch->data;
    find_planes(batch, options->slice_dims, &job);
    if (!whole->tables)
        BTY_TRY(bty_acquire(work, job.slices * job.levels * bty_size_of(job.type),
                            "the tables of levels", &whole->tables));
    job.tables = whole->tables;
    BTY_TRY(options->histogram ? read_given_counts(work, &job, options->histogram)
                               : count_batch(work, &job, batch, options->slice_dims));
    return BTY_BACKEND(image, work->processor)->map_levels(work->context, &job);
}

/* Cuts a part of the image along its outermost dimension of slices, until it has few enough. */
static bty_status map_in_batches(bty_work *work, bty_levels_job *job, bty_array part,
                                 const bty_levels_options *options, int64_t max_slices) {
    const int64_t slices = bty_regular_lines(&part, options->slice_dims).count;
    if (slices <= max_slices)
        return map_batch(work, job, &part, options);
    int dim = 0;
    while (!(options->slice_dims >> dim & 1) || part.shape[dim] == 1)
        dim++;
    const int64_t length = part.shape[dim];
    BTY_ASSUME(length > 1);
    const int64_t batches =
        bty_divide_up(length, bty_max(max_slices / bty_max(slices / length, 1), 1));
    const int64_t step = bty_divide_up(length, batches);
    for (int64_t done = 0; done < length; done += step) {
        bty_array cut = part;
        cut.data = (char *)part.data + done * part.strides[dim];
        cut.shape[dim] = bty_min(step, length - done);
        BTY_TRY(map_in_batches(work, job, cut, options, max_slices));
    }
    return BTY_OK;
}

static bty_status map(bty_work *work, bty_levels_job *job, const bty_array *image,
                      const bty_levels_options *options, const bty_array *out) {
    BTY_TRY(bty_allocate_output(work, out, &job->out));
    BTY_TRY(bty_upload(work, image, job->out, &job->image));
    const bty_array dense =
        bty_dense(job->image, job->type, work->processor, image->ndim, image->shape);
    const int64_t bytes = bty_array_elements(image) * bty_size_of(job->type);
    const int64_t max_slices =
        options->histogram ? job->slices
                           : bty_max(bytes / BYTES_PER_LEVEL, MIN_BATCH_LEVELS) / job->levels;
    BTY_TRY(map_in_batches(work, job, dense, options, max_slices));
    return bty_download(work, job->out, out, bty_array_elements(out));
}

static void destroy_histogram(bty_context *context, void *histogram) {
    bty_histogram_destroy(context, histogram);
}

/* Replaces the options' mask with a histogram of the work's. */
static bty_status count_unmasked(bty_work *work, const bty_levels_job *job, const bty_array *image,
                                 bty_levels_options *options) {
    const bty_axis axis = bty_integer_axis(job->levels, (int64_t)bty_min_integer(job->type), 1);
    const bty_histogram_options slices = {sizeof slices, .slices = job->slices};
    BTY_TRY(bty_histogram_create(work->context, &axis, 1, &slices, &options->histogram));
    work->owned = options->histogram;
    work->release_owned = destroy_histogram;
    const bty_fill_options fill = {sizeof fill, options->slice_dims, .mask = options->mask};
    return bty_histogram_fill(work->context, options->histogram, image, &fill);
}

static bty_status check_and_map(bty_context *context, bty_levels_job *job, const bty_array *image,
                                const bty_levels_options *options, const bty_array *out) {
    bty_levels_options chosen;
    BTY_TRY(bty_check_levels_call(context, image, options, out, true, &chosen));
    if (job->stretch && (out->type != image->type || !(BTY_LEVEL_TYPES >> image->type & 1)))
        return bty_stretch_to_type(context, image, job->low, job->high, &chosen, out);
    BTY_TRY(bty_check_types(context, image, "image", BTY_LEVEL_TYPES));
    BTY_TRY(bty_check_types(context, out, "out", 1U << image->type));
    if (bty_array_elements(image) == 0)
        return BTY_OK;
    job->type = image->type;
    job->levels = bty_size_of(image->type) == 1 ? 256 : 65536;
    job->slices = bty_regular_lines(image, chosen.slice_dims).count;
    if (chosen.histogram)
        BTY_TRY(check_histogram(context, chosen.histogram, job));
    bty_work work = bty_work_for(context, image->space);
    bty_guard_input(&work, image, out);
    const bty_status counted = chosen.mask ? count_unmasked(&work, job, image, &chosen) : BTY_OK;
    return bty_finish(&work, counted == BTY_OK ? map(&work, job, image, &chosen, out) : counted);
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
