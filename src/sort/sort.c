/* Sort and argsort. Elements are compared by their keys, which base/order.h defines.
 *
 * On the CPU, keys of very few values are counted at once. Otherwise a first pass finds the range
 * of the keys, unless a sample shows it to be wide. Integers whose range is small beside their
 * number get a counting sort: they are counted in a histogram, the counts are scanned, and the
 * output is filled from the running totals. All else gets the back end's radix sort. */
#include "sort/sort.h"

#include "array/line_call.h"

#include <inttypes.h>

enum { MAX_KEYS_IN_A_BLOCK = 4096 };

/* `ends` is null unless the counts' running totals are known. */
static bty_status sort_by_counting(bty_work *work, const bty_sort_job *job, const uint64_t *ends) {
    bty_expand_job expand = {.ends = ends,
                             .bins = (int64_t)(job->keys.most - job->keys.least) + 1,
                             .first = bty_element_of(&job->order, job->keys.least),
                             .step = job->order.flip & 1 ? UINT64_MAX : 1,
                             .length = job->length,
                             .size = bty_size_of(job->order.type),
                             .out = job->to.keys,
                             .if_short = job->promised ? BTY_FAULT_KEY : BTY_FAULT_CHANGED};
    if (!ends)
        BTY_TRY(bty_count_keys(work, job, &expand.ends));
    bty_begin_stage(work, "fill");
    return BTY_BACKEND(sort, work->processor)->expand(work->context, &expand);
}

static bty_status put_in_order(bty_work *work, bty_sort_job *job) {
    if (!bty_counting_pays(work, job))
        return bty_radix_sort(work, job);
    /* A CPU writes equal keys sooner than it counts them. */
    if (work->processor != BTY_HOST || job->promised || job->keys.least != job->keys.most)
        return sort_by_counting(work, job, NULL);
    return job->from.keys == job->to.keys
               ? BTY_OK
               : sort_by_counting(work, job, &(uint64_t){(uint64_t)job->length});
}

/* An input that has to be copied goes where its output will be, and is sorted in place there. */
static bty_status sort(bty_work *work, bty_sort_job *job, const bty_array *keys,
                       const bty_sort_options *options, const bty_array *out) {
    BTY_TRY(bty_allocate_output(work, out, &job->to.keys));
    BTY_TRY(bty_upload(work, keys, job->to.keys, &job->from.keys));
    if (options->values) {
        BTY_TRY(bty_allocate_output(work, options->sorted_values, &job->to.values));
        BTY_TRY(bty_upload(work, options->values, job->to.values, &job->from.values));
    }
    bool sorted = false;
    if (work->processor == BTY_HOST && !options->values && !job->promised)
        BTY_TRY(bty_cpu_sort_few_values(work->context, job, &sorted));
    if (sorted)
        return BTY_OK;
    BTY_TRY(bty_find_key_stats(work, job));
    BTY_TRY(put_in_order(work, job));
    BTY_TRY(bty_download(work, job->to.keys, out, job->length));
    return options->values ? bty_download(work, job->to.values, options->sorted_values, job->length)
                           : BTY_OK;
}

static bty_status argsort(bty_work *work, bty_sort_job *job, const bty_array *keys,
                          const bty_array *out) {
    BTY_TRY(bty_allocate_output(work, out, &job->to.values));
    BTY_TRY(bty_upload(work, keys, NULL, &job->from.keys));
    job->to.keys = job->from.keys == keys->data ? NULL : job->from.keys;
    BTY_TRY(bty_find_key_stats(work, job));
    BTY_TRY(bty_radix_sort(work, job));
    return bty_download(work, job->to.values, out, job->length);
}

static bty_status sort_lines(bty_work *work, const bty_sort_job *whole, const bty_array *keys,
                             const bty_sort_options *options, const bty_array *out) {
    bty_line_call call = {options->slice_dims,
                          options->offsets,
                          {keys, NULL, options->values, out, options->sorted_values},
                          .carried_name = "values"};
    bty_line_sort_job job = {.order = whole->order, .indices = whole->indices};
    if (options->range)
        return BTY_FAIL(work->context, BTY_ERROR_ARGUMENT, "range does not go with lines");
    BTY_TRY(bty_check_lines(work->context, &call));
    if (call.count == 0)
        return BTY_OK;
    BTY_TRY(bty_open_lines(work, &call, &job.lines));
    BTY_TRY(BTY_BACKEND(sort, work->processor)->sort_lines(work, &job));
    return bty_close_lines(work, &call, &job.lines);
}

static bty_status run_job(bty_context *context, bty_sort_job *job, const bty_array *keys,
                          const bty_sort_options *options, const bty_array *out) {
    bty_work work = bty_work_for(context, keys->space);
    bty_guard_input(&work, keys, out);
    if (options->values)
        bty_guard_input(&work, options->values, options->sorted_values);
    /* A GPU sorts a short array in one block, as it does a line. */
    const bool is_short = keys->space == BTY_CUDA && !options->range && job->length > 0 &&
                          job->length <= MAX_KEYS_IN_A_BLOCK &&
                          (!options->values || bty_have_one_shape(keys, options->values));
    if (options->slice_dims || options->offsets || is_short)
        return bty_finish(&work, sort_lines(&work, job, keys, options, out));
    if (job->length == 0)
        return bty_finish(&work, BTY_OK);
    job->must_not_wait = keys->space == BTY_CUDA && !bty_waiting_pays(context, job->length);
    return bty_finish(&work, job->indices ? argsort(&work, job, keys, out)
                                          : sort(&work, job, keys, options, out));
}

static bty_status start_job(bty_context *context, const bty_array *keys,
                            const bty_sort_options *options, const bty_array *out,
                            bty_sort_options *chosen, bty_sort_job *job) {
    BTY_REQUIRE(context, keys);
    BTY_REQUIRE(context, out);
    BTY_TRY(bty_read_options(context, options, chosen, sizeof *chosen));
    BTY_TRY(bty_check_array(context, keys, "keys"));
    *job = (bty_sort_job){.order = bty_order_for(keys->type, chosen->descending),
                          .length = bty_array_elements(keys),
                          .promised = chosen->range != NULL};
    /* The extremes of nothing are no range. */
    return job->promised && job->length > 0
               ? bty_read_range(context, chosen->range, &job->order, &job->keys)
               : BTY_OK;
}

static bty_status check_values(bty_context *context, const bty_array *keys,
                               const bty_sort_options *options, const bty_array *out) {
    const bty_array *values = options->values;
    const bty_array *sorted = options->sorted_values;
    if (!values || !sorted)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "values and sorted_values go together");
    BTY_TRY(bty_check_beside(context, values, "values", keys));
    BTY_TRY(bty_check_result(context, sorted, "sorted_values", values, true));
    BTY_TRY(bty_check_types(context, sorted, "sorted_values", 1U << values->type));
    BTY_TRY(bty_check_apart(context, sorted, "sorted_values", keys));
    BTY_TRY(bty_check_apart(context, sorted, "sorted_values", out));
    return bty_check_apart(context, out, "out", values);
}

bty_status bty_sort(bty_context *context, const bty_array *keys, const bty_sort_options *options,
                    const bty_array *out) {
    bty_sort_options chosen;
    bty_sort_job job;
    BTY_TRY(start_job(context, keys, options, out, &chosen, &job));
    BTY_TRY(bty_check_result(context, out, "out", keys, true));
    BTY_TRY(bty_check_types(context, out, "out", 1U << keys->type));
    if (chosen.values || chosen.sorted_values)
        BTY_TRY(check_values(context, keys, &chosen, out));
    job.value_size = chosen.values ? bty_size_of(chosen.values->type) : 0;
    return run_job(context, &job, keys, &chosen, out);
}

bty_status bty_argsort(bty_context *context, const bty_array *keys, const bty_sort_options *options,
                       const bty_array *out) {
    bty_sort_options chosen;
    bty_sort_job job;
    BTY_TRY(start_job(context, keys, options, out, &chosen, &job));
    if (chosen.values || chosen.sorted_values)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "bty_argsort takes no values");
    BTY_TRY(bty_check_result(context, out, "out", keys, false));
    BTY_TRY(bty_check_types(context, out, "out", BTY_INDEX_TYPES));
    const int64_t length = bty_regular_lines(keys, chosen.slice_dims).length;
    if (length - 1 > bty_max_integer(out->type))
        return BTY_FAIL(context, BTY_ERROR_OVERFLOW, "out is %s, too narrow for %" PRId64 " keys",
                        bty_type_name(out->type), length);
    job.value_size = bty_size_of(out->type);
    job.indices = true;
    return run_job(context, &job, keys, &chosen, out);
}
