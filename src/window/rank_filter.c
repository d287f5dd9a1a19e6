/* bty_rank_filter(): its checks, and its arrays as a job. */
#include "window/job.h"

#include <inttypes.h>
#include <math.h>

static bty_status check_window(bty_context *context, int ndim, const int64_t *sizes,
                               const int64_t *origins, int64_t *volume) {
    int spanned = 0;
    *volume = 1;
    for (int dim = 0; dim < ndim; dim++) {
        const int64_t size = sizes[dim];
        if (size < 1)
            return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                            "the window's size along dimension %d is %" PRId64
                            "; it must be at least 1",
                            dim, size);
        if (origins && (origins[dim] < -(size / 2) || origins[dim] > (size - 1) / 2))
            return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                            "the origin along dimension %d is %" PRId64
                            ", which lies outside a window of %" PRId64,
                            dim, origins[dim], size);
        if (size > BTY_MAX_WINDOW / *volume)
            return BTY_FAIL(context, BTY_ERROR_LIMIT, "the window has more than 2^26 elements");
        *volume *= size;
        spanned += size > 1;
    }
    if (spanned > BTY_MAX_WINDOW_DIMS)
        return BTY_FAIL(context, BTY_ERROR_LIMIT,
                        "the window spans %d dimensions, but can span only %d", spanned,
                        BTY_MAX_WINDOW_DIMS);
    return BTY_OK;
}

static void find_dims(const bty_array *image, const int64_t *sizes, const int64_t *origins,
                      bty_window_job *job) {
    const bty_array out = bty_dense(NULL, image->type, BTY_HOST, image->ndim, image->shape);
    for (int dim = 0; dim < image->ndim; dim++) {
        bty_window_dim next = {image->shape[dim], sizes[dim],
                               sizes[dim] / 2 + (origins ? origins[dim] : 0),
                               image->shape[dim] > 1 ? image->strides[dim] : 0, out.strides[dim]};
        if (next.length == 1 && next.size == 1)
            continue;
        const bty_window_dim *last = job->ndim > 0 ? &job->dims[job->ndim - 1] : NULL;
        if (last && last->size == 1 && next.size == 1 && last->stride == next.length * next.stride)
            next.length *= job->dims[--job->ndim].length;
        job->dims[job->ndim++] = next;
    }
    if (job->ndim == 0)
        job->dims[job->ndim++] = (bty_window_dim){.length = 1, .size = 1};
}

/* The rank varies only if there is a NaN to leave out, and a fixed rank has quicker methods. */
static bty_status look_for_nan(bty_context *context, const bty_array *image, bty_window_job *job) {
    const int size = bty_size_of(job->type);
    uint64_t greatest = 0;
    const bty_reduce_options options = {sizeof options, .flags = BTY_KEEP_NAN};
    const bty_array out = bty_vector(&greatest, job->type, BTY_HOST, 1);
    BTY_TRY(bty_reduce(context, image, BTY_MAX, &options, &out));
    job->omits_nan = isnan(bty_float_value(job->type, bty_load_bits(&greatest, size))) ||
                     isnan(bty_float_value(job->type, bty_load_bits(&job->constant, size)));
    return BTY_OK;
}

static bty_status filter(bty_work *work, bty_window_job *job, const bty_array *image,
                         const int64_t *sizes, const bty_window_options *options,
                         const bty_array *out) {
    if (job->mode == BTY_MODE_CONSTANT && options->constant)
        memcpy(&job->constant, options->constant, (size_t)bty_size_of(job->type));
    bty_array copy;
    BTY_TRY(bty_bring_input(work, &image, &copy));
    job->omits_nan = options->omit_nan && bty_is_float(job->type);
    if (job->omits_nan &&
        (work->processor == BTY_HOST || bty_waiting_pays(work->context, bty_array_elements(image))))
        BTY_TRY(look_for_nan(work->context, image, job));
    job->image = image->data;
    find_dims(image, sizes, options->origins, job);
    BTY_TRY(bty_allocate_output(work, out, &job->out));
    BTY_TRY(BTY_BACKEND(window, work->processor)->rank_filter(work, job));
    return bty_download(work, job->out, out, bty_array_elements(out));
}

bty_status bty_rank_filter(bty_context *context, const bty_array *image, const int64_t *sizes,
                           bty_fraction at, bty_filter_mode mode, const bty_window_options *options,
                           const bty_array *out) {
    BTY_REQUIRE(context, image);
    BTY_REQUIRE(context, sizes);
    BTY_REQUIRE(context, out);
    bty_window_options chosen;
    BTY_TRY(bty_read_options(context, options, &chosen, sizeof chosen));
    BTY_TRY(bty_check_array(context, image, "image"));
    BTY_TRY(bty_check_fraction(context, at, "at"));
    if ((unsigned)mode > BTY_MODE_CONSTANT)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%d is not a mode", (int)mode);
    bty_window_job job = {.type = image->type, .mode = mode, .at = at};
    BTY_TRY(check_window(context, image->ndim, sizes, chosen.origins, &job.volume));
    BTY_TRY(bty_check_result(context, out, "out", image, false));
    BTY_TRY(bty_check_types(context, out, "out", 1U << image->type));
    if (bty_array_elements(image) == 0)
        return BTY_OK;
    bty_work work = bty_work_for(context, image->space);
    return bty_finish(&work, filter(&work, &job, image, sizes, &chosen, out));
}
