/* Extremes, sums and means of lines. */
#include "array/line_call.h"
#include "reduce/job.h"

bty_reduce_job bty_minmax_job(const bty_key_filter *filter, void *ends) {
    return (bty_reduce_job){.statistic = BTY_EXTREMES,
                            .filter = *filter,
                            .out_type = filter->type,
                            .out = ends,
                            .maxima = (char *)ends + bty_size_of(filter->type),
                            .if_empty = BTY_EMPTY_IS_INVERTED};
}

bool bty_is_swept(const bty_reduce_job *job, bty_space space, bty_layout *layout) {
    const bty_line_set *set = &job->lines;
    if (job->statistic >= BTY_SUM || set->offsets || set->across.count > 1 ||
        set->along.count == 0 || set->arrays[BTY_MASK].data)
        return false;
    const bty_array values = bty_line_as_array(set, BTY_VALUES, bty_line_of(set, 0), space);
    bty_layout_init(layout, (const bty_array *[]){&values}, 1, 0, 0);
    return true;
}

bty_status bty_find_extremes(bty_work *work, const bty_array *values, const bty_array *mask,
                             uint32_t flags, void *ends) {
    const bty_line_call call = {.arrays = {values, mask}, .count = 1};
    const bty_key_filter filter = bty_key_filter_for(values->type, flags);
    bty_reduce_job job = bty_minmax_job(&filter, ends);
    BTY_TRY(bty_open_lines(work, &call, &job.lines));
    return BTY_BACKEND(reduce, work->processor)->reduce_lines(work, &job);
}

static bty_status reduce(bty_work *work, const bty_line_call *call, bty_reduce_job *job,
                         const bty_array *out, const bty_array *maxima) {
    BTY_TRY(bty_open_lines(work, call, &job->lines));
    BTY_TRY(bty_allocate_output(work, out, &job->out));
    job->maxima = job->out + call->count * bty_size_of(out->type);
    if (maxima)
        BTY_TRY(bty_allocate_output(work, maxima, &job->maxima));
    BTY_TRY(BTY_BACKEND(reduce, work->processor)->reduce_lines(work, job));
    BTY_TRY(bty_download(work, job->out, out, bty_array_elements(out)));
    return maxima ? bty_download(work, job->maxima, maxima, call->count) : BTY_OK;
}

static bty_status check_maxima(bty_context *context, const bty_line_call *call,
                               bty_statistic statistic, const bty_array *maxima,
                               const bty_array *out) {
    if (statistic != BTY_EXTREMES)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "maxima goes only with BTY_EXTREMES");
    BTY_TRY(bty_check_line_results(context, call, 1, 1U << out->type, maxima));
    return bty_check_apart(context, maxima, "maxima", out);
}

static uint32_t result_types(bty_statistic statistic, bty_type type) {
    if (statistic < BTY_SUM)
        return 1U << type;
    return BTY_FLOAT_TYPES | (statistic == BTY_SUM && !bty_is_float(type) ? BTY_COUNT_TYPES : 0);
}

bty_status bty_reduce(bty_context *context, const bty_array *values, bty_statistic statistic,
                      const bty_reduce_options *options, const bty_array *out) {
    BTY_REQUIRE(context, values);
    BTY_REQUIRE(context, out);
    bty_reduce_options chosen;
    BTY_TRY(bty_read_options(context, options, &chosen, sizeof chosen));
    if ((unsigned)statistic > BTY_MEAN)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%d is not a statistic", (int)statistic);
    const uint32_t filters = statistic < BTY_SUM ? BTY_ONLY_FINITE | BTY_ONLY_POSITIVE : 0;
    const uint32_t required = statistic < BTY_SUM ? chosen.flags & BTY_REQUIRE_VALUES : 0;
    chosen.flags ^= required;
    if (chosen.flags & ~filters && chosen.flags != BTY_KEEP_NAN)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "flags %#x are not those of this statistic",
                        chosen.flags);
    BTY_TRY(bty_check_array(context, values, "values"));
    bty_line_call call = {chosen.slice_dims, chosen.offsets, .arrays = {values, chosen.mask}};
    BTY_TRY(bty_check_lines(context, &call));
    BTY_TRY(bty_check_line_results(context, &call,
                                   statistic == BTY_EXTREMES && !chosen.maxima ? 2 : 1,
                                   result_types(statistic, values->type), out));
    if (chosen.maxima)
        BTY_TRY(check_maxima(context, &call, statistic, chosen.maxima, out));
    if (call.count == 0)
        return BTY_OK;
    bty_reduce_job job = {.statistic = statistic,
                          .filter = bty_key_filter_for(values->type, chosen.flags),
                          .keep_nan = chosen.flags == BTY_KEEP_NAN,
                          .out_type = out->type,
                          .if_empty = required ? BTY_EMPTY_IS_FAULT : BTY_EMPTY_IS_NAN};
    bty_work work = bty_work_for(context, values->space);
    return bty_finish(&work, reduce(&work, &call, &job, out, chosen.maxima));
}

bty_status bty_sum(bty_context *context, const bty_array *values, const bty_array *out) {
    return bty_reduce(context, values, BTY_SUM, NULL, out);
}

bty_status bty_mean(bty_context *context, const bty_array *values, const bty_array *out) {
    return bty_reduce(context, values, BTY_MEAN, NULL, out);
}
