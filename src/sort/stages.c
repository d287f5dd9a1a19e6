#include "sort/sort.h"

#include "array/cpu/few_values.h"

/* From this many 16-bit keys, counting all their patterns costs less than finding their range. */
enum { KEYS_FOR_ALL_U16 = 1 << 21 };
/* Keys per bin that repay zeroing, scanning and expanding it. */
enum { MIN_KEYS_PER_BIN = 4 };

static bool can_be_counted(const bty_sort_job *job) {
    return job->value_size == 0 && !bty_is_float(job->order.type);
}

/* Whether the job, or a few of the host's keys, already show that a counting sort would not pay. */
static bool is_plainly_wide(const bty_work *work, const bty_sort_job *job) {
    if (!can_be_counted(job))
        return true;
    const int sample = job->length > 1 << 16 ? 256 : 4;
    const int size = bty_size_of(job->order.type);
    bty_sort_job sampled = *job;
    sampled.keys = (bty_key_stats){UINT64_MAX, 0, 1};
    for (int i = 0; i < sample; i++) {
        const char *element = job->from.keys + bty_sampled_index(i, job->length) * size;
        const uint64_t key = bty_key_of(&job->order, bty_load_bits(element, size));
        sampled.keys = bty_join_key_stats(sampled.keys, (bty_key_stats){key, key, 1});
    }
    return !bty_counting_pays(work, &sampled);
}

bty_status bty_find_key_stats(bty_work *work, bty_sort_job *job) {
    const bty_type type = job->order.type;
    const int size = bty_size_of(type);
    if (job->promised)
        return BTY_OK;
    job->keys = (bty_key_stats){0, bty_all_bits(size), 1};
    if (type == BTY_BOOL)
        job->keys = (bty_key_stats){job->order.flip & ~UINT64_C(1), job->order.flip | 1, 1};
    if (job->must_not_wait || size == 1 ||
        (size == 2 && job->length >= KEYS_FOR_ALL_U16 && job->value_size == 0))
        return BTY_OK;
    /* The CPU often needs no range, unless it is to count the keys. */
    job->range_unmeasured = work->processor == BTY_HOST && is_plainly_wide(work, job);
    if (job->range_unmeasured)
        return BTY_OK;
    bty_begin_stage(work, "range");
    return BTY_BACKEND(sort, work->processor)
        ->key_stats(work->context, &job->order, job->from.keys, job->length, &job->keys);
}

bool bty_counting_pays(const bty_work *work, const bty_sort_job *job) {
    const int64_t most = bty_min(job->length / MIN_KEYS_PER_BIN,
                                 BTY_BACKEND(sort, work->processor)->max_counted_keys);
    return can_be_counted(job) &&
           (job->order.type == BTY_BOOL || job->keys.most - job->keys.least < (uint64_t)most);
}

bty_status bty_count_keys(bty_work *work, const bty_sort_job *job, const uint64_t **ends) {
    const bty_type type = job->order.type;
    const bool descending = job->order.flip & 1;
    const uint64_t lowest =
        bty_element_of(&job->order, descending ? job->keys.most : job->keys.least);
    const bty_array keys = bty_vector(job->from.keys, type, work->processor, job->length);
    bty_scan_job scan = {.type = BTY_U64,
                         .length = (int64_t)(job->keys.most - job->keys.least) + 1};
    bty_begin_stage(work, "count");
    BTY_TRY(bty_count_units(work, &keys, bty_integer_value(type, lowest), scan.length, 0,
                            work->processor, &scan.out));
    bty_begin_stage(work, "scan");
    if (descending) {
        const bty_sequence reversed = {
            (char *)(scan.out + scan.length - 1), 8, 1, scan.length, {scan.length}, {-8}};
        BTY_TRY(bty_acquire(work, 8 * scan.length, "the counts", &scan.out));
        BTY_TRY(BTY_BACKEND(array, work->processor)->gather(work->context, &reversed, scan.out));
    }
    scan.values = *ends = scan.out;
    return BTY_BACKEND(scan, work->processor)->scan(work->context, &scan);
}

bty_status bty_radix_sort(bty_work *work, bty_sort_job *job) {
    const int64_t key_bytes = job->length * bty_size_of(job->order.type);
    bty_begin_stage(work, "radix");
    if (!job->to.keys)
        BTY_TRY(bty_acquire(work, key_bytes, "a copy of the keys", &job->to.keys));
    /* Allocating would be a good part of a short sort on the CPU. */
    _Alignas(64) char short_spare[1024];
    bty_sort_job whole = *job;
    whole.spare.keys = short_spare;
    if (work->processor != BTY_HOST || key_bytes > (int64_t)sizeof short_spare)
        BTY_TRY(bty_acquire(work, key_bytes, "a copy of the keys", &whole.spare.keys));
    if (job->value_size > 0)
        BTY_TRY(bty_acquire(work, job->length * job->value_size, "a copy of the values",
                            &whole.spare.values));
    return BTY_BACKEND(sort, work->processor)->radix_sort(work->context, &whole);
}

bty_status bty_order_lines(bty_work *work, const bty_line_set *set, bty_line_set *order) {
    const bty_type type = set->max_length <= UINT32_MAX ? BTY_U32 : BTY_U64;
    bty_line_sort_job job = {*set, bty_order_for(set->arrays[BTY_VALUES].type, false), true, true};
    job.lines.arrays[BTY_CARRIED] = (bty_line_array){0};
    bty_line_array *out = &job.lines.arrays[BTY_OUT];
    const int64_t bytes = bty_lay_end_to_end(set, type, out);
    BTY_TRY(bty_acquire(work, bytes, "the order of the lines", &out->data));
    *order = *set;
    order->arrays[BTY_OUT] = *out;
    return BTY_BACKEND(sort, work->processor)->sort_lines(work, &job);
}

bty_status bty_read_range(bty_context *context, const bty_array *range, const bty_order *order,
                          bty_key_stats *keys) {
    if (range->space != BTY_HOST)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "range must be in host memory");
    BTY_TRY(bty_check_output(context, range, "range", 2));
    BTY_TRY(bty_check_types(context, range, "range", 1U << order->type));
    const int size = bty_size_of(order->type);
    const bool descending = order->flip & 1;
    const char *ends = range->data;
    *keys =
        (bty_key_stats){bty_key_of(order, bty_load_bits(ends + (descending ? size : 0), size)),
                        bty_key_of(order, bty_load_bits(ends + (descending ? 0 : size), size)), 1};
    if (keys->least > keys->most)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "range[0] is greater than range[1]");
    return BTY_OK;
}
