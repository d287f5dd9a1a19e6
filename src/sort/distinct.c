/* Distinct values: the bins that are not empty, or else the runs of the sorted keys. */
#include "sort/sort.h"

#include <inttypes.h>

static bty_status find_items(bty_work *work, const bty_array *keys, const bty_array *weights,
                             bty_runs_job *runs) {
    bty_sort_job job = {
        .order = runs->order, .length = runs->length, .value_size = weights ? 8 : 0};
    BTY_TRY(bty_upload(work, keys, NULL, &job.from.keys));
    job.to.keys = job.from.keys == keys->data ? NULL : job.from.keys;
    BTY_TRY(bty_find_key_stats(work, &job));
    if (bty_counting_pays(work, &job)) {
        runs->first = job.keys.least;
        runs->length = (int64_t)(job.keys.most - job.keys.least) + 1;
        return bty_count_keys(work, &job, &runs->ends);
    }
    /* Read as unsigned, a negative count overflows signed sums. */
    bty_scan_job scan = {.type = BTY_U64, .length = job.length, .bias = UINT64_C(1) << 63};
    if (weights) {
        BTY_TRY(bty_acquire(work, 8 * job.length, "a copy of the counts", &scan.out));
        BTY_TRY(bty_upload(work, weights, scan.out, &job.from.values));
    }
    job.to.values = (char *)scan.out;
    BTY_TRY(bty_radix_sort(work, &job));
    runs->keys = job.to.keys;
    scan.values = runs->ends = scan.out;
    return weights ? BTY_BACKEND(scan, work->processor)->scan(work->context, &scan) : BTY_OK;
}

static bty_status list(bty_work *work, const bty_array *keys, const bty_array *weights,
                       const bty_array *values, const bty_array *counts, int64_t *found) {
    bty_runs_job job = {.order = bty_order_for(keys->type, false),
                        .length = bty_array_elements(keys),
                        .room = bty_array_elements(values)};
    BTY_TRY(bty_allocate_output(work, values, &job.values));
    BTY_TRY(bty_allocate_output(work, counts, &job.counts));
    BTY_TRY(find_items(work, keys, weights, &job));
    BTY_TRY(BTY_BACKEND(sort, work->processor)->list_runs(work->context, &job, found));
    if (*found > job.room)
        return BTY_FAIL(work->context, BTY_ERROR_LIMIT,
                        "there are %" PRId64 " distinct keys, but values has room for %" PRId64,
                        *found, job.room);
    BTY_TRY(bty_download(work, job.values, values, *found));
    return bty_download(work, job.counts, counts, *found);
}

bty_status bty_distinct(bty_context *context, const bty_array *keys,
                        const bty_distinct_options *options, const bty_array *values,
                        const bty_array *counts, int64_t *found) {
    BTY_REQUIRE(context, found);
    *found = 0;
    BTY_REQUIRE(context, keys);
    BTY_REQUIRE(context, values);
    BTY_REQUIRE(context, counts);
    bty_distinct_options chosen;
    BTY_TRY(bty_read_options(context, options, &chosen, sizeof chosen));
    BTY_TRY(bty_check_array(context, keys, "keys"));
    BTY_TRY(bty_check_output(context, values, "values", BTY_ANY_LENGTH));
    BTY_TRY(bty_check_types(context, values, "values", 1U << keys->type));
    BTY_TRY(bty_check_apart(context, values, "values", keys));
    BTY_TRY(bty_check_result(context, counts, "counts", values, false));
    BTY_TRY(bty_check_types(context, counts, "counts", BTY_COUNT_TYPES));
    BTY_TRY(bty_check_apart(context, counts, "counts", keys));
    if (chosen.counts) {
        BTY_TRY(bty_check_beside(context, chosen.counts, "the keys' counts", keys));
        BTY_TRY(bty_check_types(context, chosen.counts, "the keys' counts", BTY_COUNT_TYPES));
    }
    if (bty_array_elements(keys) == 0)
        return BTY_OK;
    bty_work work = bty_work_for(context, keys->space);
    return bty_finish(&work, list(&work, keys, chosen.counts, values, counts, found));
}
