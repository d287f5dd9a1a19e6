/* Count the digits, scan the counts, and scatter. */
#include "sort/cpu/radix.h"

enum { COUNTERS = 2 * BTY_MAX_RADIX_BUCKETS };

static int find_digits(const bty_radix_pass *pass, int64_t begin, int64_t end, uint32_t *digits) {
    const bty_sorter *sorter = pass->sorter;
    const int count = (int)bty_min(end - begin, BTY_KEY_BATCH);
    sorter->for_keys->pack(&sorter->order, pass->digit, pass->from.keys + begin * sorter->key_size,
                           count, digits);
    return count;
}

static void count_share(void *shared, bty_share share) {
    const bty_radix_pass *pass = shared;
    int64_t *counts = pass->places + share.index * BTY_MAX_RADIX_BUCKETS;
    _Alignas(64) uint32_t digits[BTY_KEY_BATCH];
    _Alignas(64) uint32_t wide[COUNTERS];
    const bty_counters counters = {.wide = wide,
                                   .copies = 4 * pass->buckets <= COUNTERS ? 4 : 2,
                                   .copy_stride = (uint32_t)pass->buckets};
    if (share.is_first)
        memset(counts, 0, (size_t)pass->buckets * sizeof *counts);
    memset(wide, 0, (size_t)counters.copies * counters.copy_stride * sizeof *wide);
    for (int64_t at = share.begin; at < share.end; at += BTY_KEY_BATCH)
        pass->sorter->counting->count_cells(digits, find_digits(pass, at, share.end, digits),
                                            counters);
    for (uint32_t copy = 0; copy < counters.copies; copy++)
        for (size_t bucket = 0; bucket < counters.copy_stride; bucket++)
            counts[bucket] += wide[(size_t)copy * counters.copy_stride + bucket];
}

static void scatter_share(void *shared, bty_share share) {
    const bty_radix_pass *pass = shared;
    const bty_sorter *sorter = pass->sorter;
    _Alignas(64) uint32_t digits[BTY_KEY_BATCH];
    _Alignas(64) uint64_t numbers[BTY_KEY_BATCH];
    for (int64_t at = share.begin; at < share.end; at += BTY_KEY_BATCH) {
        const int count = find_digits(pass, at, share.end, digits);
        bty_pairs from = bty_pairs_at(sorter, pass->from, at);
        if (sorter->value_size > 0 && !from.values) {
            from.values = (char *)numbers;
            sorter->for_values->number(at, count, numbers);
        }
        sorter->for_keys->scatter(digits, count, from, sorter->value_size, pass->to,
                                  pass->places + share.index * BTY_MAX_RADIX_BUCKETS,
                                  pass->length - 1);
    }
}

void bty_run_pass(bty_radix_pass *pass) {
    const bty_sharing sharing = {pass->sorter->context, pass->length, 2, pass->shares};
    bty_run_shares(sharing, count_share, pass);
    if (bty_is_interrupted(sharing.context))
        return;
    int64_t total = 0;
    for (int bucket = 0; bucket < pass->buckets; bucket++) {
        for (int share = 0; share < pass->shares; share++) {
            int64_t *place = &pass->places[share * BTY_MAX_RADIX_BUCKETS + bucket];
            const int64_t count = *place;
            *place = total;
            total += count;
        }
        pass->ends[bucket] = total;
    }
    bty_run_shares(sharing, scatter_share, pass);
}
