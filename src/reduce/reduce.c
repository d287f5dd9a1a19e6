/* Extremes, sums and means of lines. */
#include "array/line_call.h"
#include "reduce/job.h"

static bty_status reduce(bty_work *work, const bty_line_call *call, bty_reduce_job *job,
                         const bty_array *out) {
    BTY_TRY(bty_open_lines(work, call, &job->lines));
    BTY_TRY(bty_allocate_output(work, out, &job->out));
    BTY_TRY(BTY_BACKEND(reduce, work->processor)->reduce_lines(work, job));
    return bty_download(work, job->out, out, bty_array_elements(out));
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
    if (chosen.flags & ~filters && chosen.flags != BTY_KEEP_NAN)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "flags %#x are not those of this statistic",
                        chosen.flags);
    BTY_TRY(bty_check_array(context, values, "values"));
    bty_line_call call = {chosen.slice_dims, chosen.offsets, .arrays = {values, chosen.mask}};
    BTY_TRY(bty_check_lines(context, &call));
    BTY_TRY(bty_check_line_results(context, &call, statistic == BTY_EXTREMES ? 2 : 1,
                                   result_types(statistic, values->type), out));
    if (call.count == 0)
        return BTY_OK;
    bty_reduce_job job = {.statistic = statistic,
                          .filter = bty_key_filter_for(values->type, chosen.flags),
                          .keep_nan = chosen.flags == BTY_KEEP_NAN,
                          .out_type = out->type};
    bty_work work = bty_work_for(context, values->space);
    return bty_finish(&work, reduce(&work, &call, &job, out));
}

bty_status bty_sum(bty_context *context, const bty_array *values, const bty_array *out) {
    return bty_reduce(context, values, BTY_SUM, NULL, out);
}

bty_status bty_mean(bty_context *context, const bty_array *values, const bty_array *out) {
    return bty_reduce(context, values, BTY_MEAN, NULL, out);
}
