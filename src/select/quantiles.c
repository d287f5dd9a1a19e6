/* Quantiles. One whole array gets the passes of a selection, which the host steers. Lines, and
 * arrays with a mask, go to a back end that picks a method by their length. Weights need the lines
 * sorted. */
#include "array/line_call.h"
#include "device/cpu/tuning.h"
#include "select/selection.h"

#include <math.h>

static bty_status set_fractions(bty_work *work, bty_quantile_job *job,
                                const bty_fraction *fractions,
                                const bty_quantile_options *options) {
    const int64_t bytes = job->count * (int64_t)sizeof(bty_proportion);
    bty_proportion *listed = job->few;
    if (job->count > BTY_FEW_FRACTIONS)
        BTY_TRY(bty_acquire_in(work, BTY_HOST, bytes, "the fractions", &listed));
    for (int64_t i = 0; i < job->count; i++)
        listed[i] = bty_proportion_at(fractions, options, i);
    for (int64_t i = 0; listed == job->few && i < job->count; i++)
        job->whole_aims[i] =
            bty_aim_at(job->method, (uint64_t)bty_max(job->lines.max_length, 1), &listed[i]);
    job->fractions = listed == job->few ? NULL : listed;
    if (!job->fractions || work->processor == BTY_HOST)
        return BTY_OK;
    BTY_TRY(bty_acquire(work, bytes, "the fractions", &job->fractions));
    return bty_copy_bytes(work->context, (void *)job->fractions, BTY_CUDA, listed, BTY_HOST,
                          (size_t)bytes);
}

/* A step of the search adds up to two chunks one by one, and a row for each chunk between them. */
static bty_status weigh(bty_work *work, const bty_quantile_job *job) {
    const bty_line_set *lines = &job->lines;
    bty_weighted_job weighted = {*job,
                                 .chunk = 1024 + 2 * (int64_t)sqrt((double)lines->max_length)};
    if (lines->max_length >= weighted.chunk)
        weighted.chunks =
            lines->along.count * (lines->offsets ? 1 : lines->across.count) / weighted.chunk;
    BTY_TRY(bty_order_lines(work, lines, &weighted.quantiles.lines));
    BTY_TRY(bty_acquire(work, weighted.chunks * (int64_t)sizeof(bty_full_row), "sums of weights",
                        &weighted.totals));
    return BTY_BACKEND(select, work->processor)->weigh_lines(work, &weighted);
}

static bty_status select_from_lines(bty_work *work, const bty_array *values,
                                    const bty_fraction *fractions, int64_t count,
                                    const bty_quantile_options *options, const bty_array *out) {
    bty_context *context = work->context;
    BTY_TRY(bty_check_request(context, values->type, fractions, count, options));
    if (options->range)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "range does not go with lines, a mask or weights");
    if (options->weights && options->method != BTY_QUANTILE_INVERTED_CDF)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "only the method inverted_cdf takes weights");
    bty_line_call call = {options->slice_dims,
                          options->offsets,
                          {values, options->mask, options->weights},
                          .carried_name = "weights"};
    BTY_TRY(bty_check_lines(context, &call));
    BTY_TRY(bty_check_line_results(context, &call, count, bty_quantile_types(values->type), out));
    if (call.count == 0 || count == 0)
        return BTY_OK;
    bty_quantile_job job = {.filter = bty_key_filter_for(values->type, 0),
                            .method = options->method,
                            .keep_nan = options->keep_nan,
                            .count = count,
                            .out_type = out->type};
    BTY_TRY(bty_open_lines(work, &call, &job.lines));
    BTY_TRY(set_fractions(work, &job, fractions, options));
    BTY_TRY(bty_allocate_output(work, out, &job.out));
    BTY_TRY(options->weights ? weigh(work, &job)
                             : BTY_BACKEND(select, work->processor)->select_lines(work, &job));
    return bty_download(work, job.out, out, bty_array_elements(out));
}

bty_status bty_quantiles(bty_context *context, const bty_array *values,
                         const bty_fraction *fractions, int64_t count,
                         const bty_quantile_options *options, const bty_array *out) {
    BTY_REQUIRE(context, values);
    BTY_REQUIRE(context, out);
    bty_quantile_options chosen;
    BTY_TRY(bty_read_options(context, options, &chosen, sizeof chosen));
    BTY_TRY(bty_check_array(context, values, "values"));
    const bool is_plain = !(chosen.slice_dims || chosen.offsets || chosen.mask || chosen.weights);
    /* A short array is one line. A CPU selects from that sooner than it clears a pass's counts, and
     * a GPU steers its own passes. */
    const int64_t length = bty_array_elements(values);
    const bool is_short = !chosen.range && length > 0 &&
                          (values->space == BTY_CUDA ? !bty_waiting_pays(context, length)
                                                     : context->device != BTY_DEVICE_CUDA &&
                                                           length <= BTY_MIN_SHARED_LINE);
    if (is_plain && !is_short)
        return bty_select_from_array(context, values, fractions, count, chosen, out);
    bty_work work = bty_work_for(context, values->space);
    return bty_finish(&work, select_from_lines(&work, values, fractions, count, &chosen, out));
}
