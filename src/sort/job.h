/* The jobs that sorts and distinct values give a back end. Arrays are contiguous. */
#ifndef BTY_SORT_JOB_H
#define BTY_SORT_JOB_H

#include "array/work.h"
#include "base/order.h"

BTY_BEGIN_C

/* What a pass over keys has found. */
typedef struct bty_key_stats {
    uint64_t least, most;
    uint64_t varying; /* has every bit in which two keys differ */
} bty_key_stats;

BTY_INLINE bty_key_stats bty_join_key_stats(bty_key_stats a, bty_key_stats b) {
    const bty_key_stats both = {a.least < b.least ? a.least : b.least,
                                a.most > b.most ? a.most : b.most,
                                a.varying | b.varying | (a.least ^ b.least)};
    return both;
}

/* Only bits `low` to `high - 1` of key - least matter. */
BTY_INLINE int bty_low_bit(bty_key_stats keys) {
    const uint64_t varying = keys.varying | (keys.least ^ keys.most);
    return keys.least == keys.most ? 0 : bty_bit_length(varying & (0 - varying)) - 1;
}

BTY_INLINE int bty_high_bit(bty_key_stats keys) {
    return bty_bit_length(keys.most - keys.least);
}

/* The arrays that a sort moves. `keys` holds the elements with their own bits. */
typedef struct bty_pairs {
    char *keys, *values;
} bty_pairs;

/* `from` and `to` may be the same, in their keys or their values. `spare` is as large. */
typedef struct bty_sort_job {
    bty_order order;
    int64_t length;
    int value_size; /* 0 without values */
    bool indices;   /* from.values is null and stands for 0, 1, 2 ...; to.keys is only scratch */
    bty_pairs from, to, spare;
    bty_key_stats keys;
    bool range_unmeasured; /* `keys` only spans the type, as no pass has looked; on the CPU alone */
    bool must_not_wait;    /* for a GPU to find the range, so that of the type stands in */
    bool promised; /* `keys` is the caller's claim: check it before anything is overwritten */
} bty_sort_job;

/* Bin i stands for the key first + i * step, at the positions from ends[i - 1] up to ends[i]. */
typedef struct bty_expand_job {
    const uint64_t *ends;
    int64_t bins;
    uint64_t first, step;
    uint64_t skip; /* the position of out[0] */
    int64_t length;
    int size;
    void *out;
    bty_fault if_short; /* reported, with nothing written, if the ends stop before `out` does */
} bty_expand_job;

BTY_INLINE bool bty_falls_short(const bty_expand_job *job) {
    return job->ends[job->bins - 1] < job->skip + (uint64_t)job->length;
}

/* Runs of equal keys. Without `keys`, item i is the key first + i, and a run unless it is empty. */
typedef struct bty_runs_job {
    bty_order order;
    const void *keys;
    uint64_t first;
    const uint64_t *ends; /* running totals of the items' counts; null if each counts once */
    int64_t length, room;
    void *values;
    uint64_t *counts;
} bty_runs_job;

BTY_INLINE uint64_t bty_item_key(const bty_runs_job *job, int size, int64_t item) {
    const uint64_t bits = bty_load_bits((const char *)job->keys + item * size, size);
    return size == 8 ? bty_key64(job->order.plain, &job->order, bits)
                     : bty_key32(job->order.plain, &job->order, (uint32_t)bits);
}

/* `size` is that of the keys, passed apart so that a caller can make it a constant. */
BTY_INLINE bool bty_ends_run(const bty_runs_job *job, int size, int64_t item) {
    if (!job->keys)
        return job->ends[item] != (item > 0 ? job->ends[item - 1] : 0);
    return item + 1 == job->length ||
           bty_item_key(job, size, item) != bty_item_key(job, size, item + 1);
}

/* Writes the value of the run that ends at `item`, and returns the total count up to there. */
BTY_INLINE uint64_t bty_store_run(const bty_runs_job *job, int size, int64_t item, int64_t run) {
    const uint64_t key = job->keys ? bty_item_key(job, size, item) : job->first + (uint64_t)item;
    bty_store_bits((char *)job->values + run * size, size, bty_element_of(&job->order, key));
    return job->ends ? job->ends[item] : (uint64_t)item + 1;
}

/* Sorts each line of the values. The keys go to BTY_OUT and what they carry to BTY_CARRIED_OUT.
 * With `indices` nothing is carried, and BTY_OUT gets the keys' places in their lines instead. */
typedef struct bty_line_sort_job {
    bty_line_set lines;
    bty_order order;
    bool indices;
    bool may_leave_gaps; /* ragged lines need not cover the vector */
} bty_line_sort_job;

/* Where a line starts, when all are laid end to end. */
BTY_INLINE int64_t bty_packed_start(const bty_line_set *set, bty_line line) {
    return set->offsets ? line.begin : line.index * set->along.count;
}

/* The index of a line's element of some rank, in a set that bty_order_lines() has made. */
BTY_INLINE int64_t bty_sorted_index(const bty_line_set *set, bty_line line, int64_t rank) {
    const bty_line_array *order = &set->arrays[BTY_OUT];
    const int size = bty_size_of(order->type);
    const uint64_t index =
        bty_load_bits(order->data + (bty_packed_start(set, line) + rank) * size, size);
    return index < (uint64_t)line.length ? (int64_t)index : 0;
}

/* These take memory of the back end's own space, and nothing that is empty. */
typedef struct bty_sort_backend {
    /* Waits. The keys are wider than a byte. */
    bty_status (*key_stats)(bty_context *context, const bty_order *order, const void *keys,
                            int64_t length, bty_key_stats *found);
    bty_status (*expand)(bty_context *context, const bty_expand_job *job);
    bty_status (*radix_sort)(bty_context *context, const bty_sort_job *job);
    /* Writes nothing if there are more runs than the job has room for. Waits. */
    bty_status (*list_runs)(bty_context *context, const bty_runs_job *job, int64_t *found);
    /* There is at least one line, but all may be empty. */
    bty_status (*sort_lines)(bty_work *work, bty_line_sort_job *job);
    /* The widest range of keys that is quicker to count than to sort by radix passes. */
    int64_t max_counted_keys;
} bty_sort_backend;

BTY_DECLARE_BACKENDS(sort);

/* Sorts keys without values in host memory, if they turn out to be of very few values. */
bty_status bty_cpu_sort_few_values(bty_context *context, const bty_sort_job *job, bool *sorted);

BTY_END_C

#endif
