/* bty_correlate() and bty_convolve(): their checks, and their arrays as lines. */
#include "filter/filter.h"

#include "base/float_mode.h"

#include <inttypes.h>

static const char *const part_names[BTY_SIGNAL_PARTS] = {"before", "signal", "after"};

/* Except along `free_dim`, which may be -1 for none. */
static bty_status check_same_shape(bty_context *context, const bty_array *array, const char *name,
                                   const bty_array *signal, int free_dim) {
    if (array->ndim != signal->ndim)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%s has %d dimensions, but signal has %d",
                        name, array->ndim, signal->ndim);
    for (int dim = 0; dim < signal->ndim; dim++)
        if (dim != free_dim && array->shape[dim] != signal->shape[dim])
            return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                            "%s: shape[%d] is %" PRId64 ", but the signal's is %" PRId64, name, dim,
                            array->shape[dim], signal->shape[dim]);
    return BTY_OK;
}

/* Each stride must step over all that the smaller ones reach. */
static bty_status check_distinct_elements(bty_context *context, const bty_array *out) {
    bty_layout layout;
    bty_layout_init(&layout, &out, 1, 0, 0);
    int64_t reach = 0;
    for (int dim = layout.ndim; dim-- > 0;) {
        if (layout.shape[dim] > 1 && layout.operands[0].strides[dim] <= reach)
            return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "out: its strides make it overlap itself");
        reach += (layout.shape[dim] - 1) * layout.operands[0].strides[dim];
    }
    return BTY_OK;
}

/* Also makes options->dim count from the start. */
static bty_status check_options(bty_context *context, bty_filter_options *options, int ndim) {
    if (options->dim < -ndim || options->dim >= ndim)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "dim is %d, but signal has %d dimensions",
                        options->dim, ndim);
    options->dim += options->dim < 0 ? ndim : 0;
    if ((unsigned)options->mode > BTY_MODE_CONSTANT)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%d is not a mode", (int)options->mode);
    if ((unsigned)options->method > BTY_FILTER_FFT)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%d is not a method", (int)options->method);
    return BTY_OK;
}

static bty_status check_arrays(bty_context *context, const bty_array *const *inputs, int dim,
                               const bty_array *out) {
    const bty_array *signal = inputs[BTY_SLICE];
    BTY_TRY(bty_check_array(context, out, "out"));
    BTY_TRY(bty_check_types(context, out, "out", 1U << BTY_F32 | 1U << BTY_F64));
    BTY_TRY(check_same_shape(context, out, "out", signal, -1));
    for (int part = 0; part < BTY_SIGNAL_PARTS; part++) {
        if (inputs[part] && part != BTY_SLICE) {
            BTY_TRY(bty_check_array(context, inputs[part], part_names[part]));
            BTY_TRY(bty_check_types(context, inputs[part], part_names[part], 1U << signal->type));
            BTY_TRY(check_same_shape(context, inputs[part], part_names[part], signal, dim));
        }
        if (inputs[part])
            BTY_TRY(bty_check_apart(context, out, "out", inputs[part]));
    }
    return bty_array_elements(out) > 0 ? check_distinct_elements(context, out) : BTY_OK;
}

static void find_lines(const bty_array *const *inputs, int dim, const bty_array *out,
                       bty_filter_job *job) {
    const bty_array *arrays[] = {inputs[BTY_SLICE], out, inputs[BTY_BEFORE], inputs[BTY_AFTER]};
    bty_line_view *parts = job->signal.parts;
    bty_line_view *views[] = {&parts[BTY_SLICE], &job->out, &parts[BTY_BEFORE], &parts[BTY_AFTER]};
    job->lines = bty_view_lines(arrays, BTY_COUNT_OF(arrays), dim, views);
    for (int part = 0; part < BTY_SIGNAL_PARTS; part++)
        job->signal.length += parts[part].length;
}

/* An index near the signal from which the same samples follow. */
static int64_t equivalent_index(const bty_filter_job *job, bty_i128 index) {
    const int64_t period = bty_period_of(&job->signal);
    const int64_t far = job->signal.length + job->tap_count;
    if (period > 0)
        return (int64_t)(index % period);
    return index < -far ? -far : index > far ? far : (int64_t)index;
}

static bty_status run_job(bty_work *work, bty_filter *filter, bty_filter_method method,
                          bool reversed, bty_filter_job *job) {
    BTY_TRY(bty_plan_filter(work, filter, method, job));
    BTY_TRY(bty_prepare_filter(work, filter, reversed, job));
    bty_begin_stage(work, job->fft_bits ? "fft" : "direct");
    return work->processor == work->space
               ? BTY_BACKEND(filter, work->processor)->filter(work->context, job)
               : bty_filter_staged(work, job);
}

/* Whether a GPU can do without a filter, whose making takes longer than a short call. */
static bool needs_no_filter(const bty_work *work, const bty_array *taps, bty_filter_method method) {
    if (work->space != BTY_CUDA || method == BTY_FILTER_FFT)
        return false;
    return taps->shape[0] <= BTY_MAX_TAPS_BY_VALUE ||
           (taps->space == BTY_CUDA &&
            (method == BTY_FILTER_DIRECT || bty_cuda_backend.is_capturing(work->context)));
}

static void destroy_filter(bty_context *context, void *filter) {
    bty_filter_destroy(context, filter);
}

static bty_status run_once(bty_work *work, const bty_array *taps, bty_filter_method method,
                           bool reversed, bty_filter_job *job) {
    if (needs_no_filter(work, taps, method)) {
        const int64_t stride = job->tap_count > 1 ? taps->strides[0] : 0;
        job->raw_taps.data = (char *)taps->data + (reversed ? job->tap_count - 1 : 0) * stride;
        job->raw_taps.stride = reversed ? -stride : stride;
        job->raw_taps.type = taps->type;
        job->raw_taps.space = taps->space;
        return BTY_BACKEND(filter, BTY_CUDA)->filter(work->context, job);
    }
    bty_filter *filter = NULL;
    BTY_TRY(bty_filter_create(work->context, taps, &filter));
    work->owned = filter;
    work->release_owned = destroy_filter;
    return run_job(work, filter, method, reversed, job);
}

static bty_status check_taps(bty_context *context, const bty_filter *filter, const bty_array *taps,
                             const bty_array *out) {
    if (!filter == !taps)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%s",
                        filter ? "taps takes the place of a filter" : "filter is null");
    if (filter)
        return BTY_OK;
    BTY_TRY(bty_check_taps(context, taps));
    if (taps->ndim != 1)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "taps has %d dimensions, not 1", taps->ndim);
    /* Taps in host memory have been read before anything is written. */
    return taps->space == BTY_CUDA && out->space == BTY_CUDA
               ? bty_check_apart(context, out, "out", taps)
               : BTY_OK;
}

static bty_status apply(bty_context *context, const bty_array *signal, bty_filter *filter,
                        const bty_filter_options *options, bool reversed, const bty_array *out) {
    BTY_REQUIRE(context, signal);
    BTY_REQUIRE(context, out);
    bty_filter_options chosen;
    BTY_TRY(bty_read_options(context, options, &chosen, sizeof chosen));
    BTY_TRY(bty_check_array(context, signal, "signal"));
    BTY_TRY(check_options(context, &chosen, signal->ndim));
    const bty_array *const inputs[BTY_SIGNAL_PARTS] = {chosen.before, signal, chosen.after};
    BTY_TRY(check_arrays(context, inputs, chosen.dim, out));
    BTY_TRY(check_taps(context, filter, chosen.taps, out));
    if (bty_array_elements(signal) == 0)
        return BTY_OK;

    bty_filter_job job = {
        .signal = {signal->type, chosen.mode,
                   .constant = chosen.mode == BTY_MODE_CONSTANT ? chosen.constant : 0},
        .type = out->type,
        .tap_count = filter ? filter->count : chosen.taps->shape[0]};
    find_lines(inputs, chosen.dim, out, &job);
    const bty_i128 lead = reversed ? job.tap_count - 1 - (bty_i128)chosen.origin : chosen.origin;
    job.first = equivalent_index(&job, job.signal.parts[BTY_BEFORE].length - lead);
    bty_work work = bty_work_for(context, signal->space);
    const bty_float_mode saved = bty_standard_floats();
    const bty_status status = filter ? run_job(&work, filter, chosen.method, reversed, &job)
                                     : run_once(&work, chosen.taps, chosen.method, reversed, &job);
    bty_restore_floats(saved);
    return bty_finish(&work, status);
}

bty_status bty_correlate(bty_context *context, const bty_array *signal, bty_filter *filter,
                         const bty_filter_options *options, const bty_array *out) {
    return apply(context, signal, filter, options, false, out);
}

bty_status bty_convolve(bty_context *context, const bty_array *signal, bty_filter *filter,
                        const bty_filter_options *options, const bty_array *out) {
    return apply(context, signal, filter, options, true, out);
}
