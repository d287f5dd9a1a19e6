/* Counts into a table far larger than the caches. Taken as they come, nearly all samples would miss
 * those and the TLB. So a thread sorts them into buckets by their cells' top bits, and counts a
 * bucket when it is full: within one small part of the table, and under that part's lock. */
#include "histogram/cpu/fill.h"

enum { KEYS_PER_LINE = 64 / sizeof(uint16_t) };

static void empty_bucket(bty_fill_worker *worker, uint32_t bucket) {
    const bty_fill_plan *plan = &worker->team->plan;
    const uint16_t *keys = worker->bucket_keys + (size_t)bucket * plan->bucket_stride;
    const uint32_t count = worker->bucket_sizes[bucket];
    uint64_t *counts = bty_counts_of(plan->job->storage) + ((size_t)bucket << plan->bucket_bits);
    bty_fill_guard guard = {worker->team, NULL};
    bty_guard_part(&guard, bucket);
    uint32_t done = 0;
#pragma GCC unroll 4
    for (; done + BTY_PREFETCH_CELLS < count; done++) {
        __builtin_prefetch(&counts[keys[done + BTY_PREFETCH_CELLS]], 1);
        counts[keys[done]]++;
    }
    for (; done < count; done++)
        counts[keys[done]]++;
    bty_unguard(&guard);
    worker->bucket_sizes[bucket] = 0;
}

static void sort_into_buckets(bty_fill_worker *worker, const uint32_t *cells, int count) {
    const bty_fill_plan *plan = &worker->team->plan;
    const uint32_t bits = plan->bucket_bits;
    const uint32_t stride = plan->bucket_stride;
    uint32_t *restrict sizes = worker->bucket_sizes;
    uint16_t *keys = worker->bucket_keys;
    for (int i = 0; i < count; i++) {
        const uint32_t bucket = cells[i] >> bits;
        const uint32_t size = sizes[bucket]++;
        uint16_t *key = keys + (size_t)bucket * stride + size;
        __builtin_prefetch(key + KEYS_PER_LINE, 1);
        *key = (uint16_t)(cells[i] & ((1U << bits) - 1));
        if (BTY_UNLIKELY(size + 1 + KEYS_PER_LINE == stride)) /* the last line is only prefetched */
            empty_bucket(worker, bucket);
    }
}

static void count_within_bucket(bty_fill_worker *worker, const uint32_t *cells, int count) {
    const bty_fill_plan *plan = &worker->team->plan;
    uint64_t *counts = bty_counts_of(plan->job->storage);
    bty_fill_guard guard = {worker->team, NULL};
    bty_guard_part(&guard, cells[0] >> plan->bucket_bits);
#pragma GCC unroll 8
    for (int i = 0; i < count; i++)
        counts[cells[i]]++;
    bty_unguard(&guard);
}

void bty_count_through_buckets(bty_fill_worker *worker, const uint32_t *cells, int count) {
    const bty_fill_plan *plan = &worker->team->plan;
    uint32_t varying = 0;
    for (int i = 0; i < count; i++)
        varying |= cells[i] ^ cells[0];
    if (varying == 0 && bty_cache_takes_run(worker, cells[0], count))
        return;
    /* Busy cells would have threads queue for a lock, so they are tried in the cache first. */
    const bool uncached = worker->uncached_batches > 0;
    if (uncached) {
        worker->uncached_batches--;
        /* The cache is emptied after so many samples, to notice new busy cells. It has been of
         * little use, so these samples count for less, and it is refilled less often. */
        worker->unflushed += count / 4;
    }
    if (varying >> plan->bucket_bits == 0 && (uncached || plan->workers == 1)) {
        count_within_bucket(worker, cells, count);
    } else if (uncached) {
        sort_into_buckets(worker, cells, count);
    } else {
        uint32_t misses[BTY_BATCH];
        const int missed = bty_count_cached_cells(worker, cells, NULL, count, misses);
        sort_into_buckets(worker, misses, missed);
        worker->uncached_batches = missed > count - count / 8 ? BTY_UNCACHED_BATCHES : 0;
    }
}

/* Busy cells often share a bucket, so the rows are first chained by lock, and each is taken
 * once. */
void bty_move_cache_beside_buckets(bty_fill_worker *worker) {
    enum { END = BTY_CACHE_ROWS };
    const bty_fill_plan *plan = &worker->team->plan;
    uint16_t firsts[BTY_FILL_LOCKS];
    uint16_t nexts[BTY_CACHE_ROWS];
    for (int lock = 0; lock < BTY_FILL_LOCKS; lock++)
        firsts[lock] = END;
    for (uint32_t row = 0; row < BTY_CACHE_ROWS; row++) {
        if (worker->tags[row] == 0)
            continue;
        const uint32_t lock = ((worker->tags[row] - 1) >> plan->bucket_bits) % BTY_FILL_LOCKS;
        nexts[row] = firsts[lock];
        firsts[lock] = (uint16_t)row;
    }
    bty_fill_guard guard = {worker->team, NULL};
    for (uint32_t lock = 0; lock < BTY_FILL_LOCKS; lock++) {
        for (uint32_t row = firsts[lock]; row != END; row = nexts[row]) {
            bty_guard_part(&guard, lock);
            bty_counts_of(plan->job->storage)[worker->tags[row] - 1] += worker->counters.wide[row];
            worker->tags[row] = worker->counters.wide[row] = 0;
        }
    }
    bty_unguard(&guard);
}

void bty_flush_buckets(bty_fill_worker *worker) {
    const bty_fill_plan *plan = &worker->team->plan;
    const uint32_t head_start = plan->buckets * (uint32_t)worker->index / (uint32_t)plan->workers;
    for (uint32_t i = 0; i < plan->buckets; i++)
        empty_bucket(worker, (i + head_start) % plan->buckets);
}
