/* Keys without values are split in two at a time, at the median of a sample. On vectors,
 * eight such splits take less time than one pass over an 8-bit digit, and skew does not matter. */
#include "sort/cpu/radix.h"

#include "base/threads.h"

static uint64_t median_of(uint64_t a, uint64_t b, uint64_t c) {
    const uint64_t lower = a < b ? a : b;
    const uint64_t upper = a < b ? b : a;
    return c < lower ? lower : c < upper ? c : upper;
}

uint64_t bty_find_pivot(const bty_sorter *sorter, const char *keys, int64_t length, int levels) {
    const int size = sorter->key_size;
    const int64_t third = length / 3;
    uint64_t medians[3];
    for (int i = 0; i < 3; i++, keys += third * size)
        medians[i] = levels > 1
                         ? bty_find_pivot(sorter, keys, third, levels - 1)
                         : bty_key_of(&sorter->order, bty_load_bits(keys + third / 2 * size, size));
    return median_of(medians[0], medians[1], medians[2]);
}

static uint64_t greatest_key(const bty_sorter *sorter) {
    const bty_order *order = &sorter->order;
    if (!order->sign)
        return bty_all_bits(sorter->key_size);
    return order->flip & 1 ? bty_key_of(order, order->sign | (order->most - 1))
                           : bty_nan_key(order);
}

bool bty_can_quicksort(const bty_sorter *sorter, int64_t length) {
    return sorter->kernels->partition && sorter->value_size == 0 && sorter->key_size >= 4 &&
           length > BTY_LEAF_KEYS;
}

/* Whether a radix pass would do little, as half of a sample shares its first or last bucket. */
static bool is_lopsided(const bty_sorter *sorter, const bty_part *part) {
    enum { SAMPLE = 256 };
    const int size = sorter->key_size;
    uint64_t sample[SAMPLE];
    sorter->loads->gather(size, part->from.keys, part->length / SAMPLE * size, SAMPLE, sample);
    const bty_key_stats keys = sorter->for_keys->key_stats(&sorter->order, sample, SAMPLE);
    const uint64_t median = bty_find_pivot(sorter, (const char *)sample, SAMPLE, 3);
    const uint64_t bucket = (keys.most - keys.least) >> BTY_MIN_DIGIT_BITS;
    return median - keys.least <= bucket || keys.most - median <= bucket;
}

bool bty_quicksort_pays(const bty_sorter *sorter, const bty_part *part, int threads) {
    if (threads > BTY_MAX_QUICKSORT_THREADS)
        return part->length <= BTY_MAX_QUICKSORT_LOPSIDED_KEYS && is_lopsided(sorter, part);
    const bool quick = sorter->key_size == 4 || part->length <= BTY_MAX_QUICKSORT_WIDE_KEYS;
    return (quick && threads == 1) || !sorter->order.plain || is_lopsided(sorter, part);
}

typedef struct both_sides {
    const bty_sorter *sorter;
    bty_part sides[2];
} both_sides;

static void sort_side(void *shared, int which) {
    const both_sides *job = shared;
    const int64_t length = job->sides[which].length;
    const int64_t whole = job->sides[0].length + job->sides[1].length;
    /* After an uneven split, a radix pass makes sure of progress. */
    if (length > 0)
        bty_sort_part(job->sorter, &job->sides[which], length < whole - whole / 16);
}

/* Moves the keys up to the pivot to part->to and the others to part->spare, and returns the number
 * of the first. An interrupt leaves that unfinished. */
static int64_t partition(const bty_sorter *sorter, const bty_part *part, const char *from,
                         uint64_t pivot) {
    const int size = sorter->key_size;
    int64_t lows = 0;
    for (int64_t at = 0; at < part->length && !(at && bty_is_interrupted(sorter->context));
         at += BTY_SAMPLES_PER_POLL)
        lows += sorter->kernels->partition(&sorter->order, pivot, from + at * size,
                                           bty_min(part->length - at, BTY_SAMPLES_PER_POLL),
                                           part->to.keys + lows * size,
                                           part->spare.keys + (at - lows) * size);
    return lows;
}

void bty_quicksort(const bty_sorter *sorter, const bty_part *part, bool side_by_side) {
    const int levels = 2 + (part->length > 8 * (int64_t)BTY_LEAF_KEYS) +
                       (part->length > 128 * (int64_t)BTY_LEAF_KEYS);
    const uint64_t pivot = bty_find_pivot(sorter, part->from.keys, part->length, levels);
    const char *from = part->from.keys;
    int64_t lows = part->length;
    if (pivot != greatest_key(sorter)) {
        lows = partition(sorter, part, from, pivot);
        from = part->to.keys;
    }
    /* No key is greater than the pivot, so its equals go high instead. */
    if (lows == part->length)
        lows = partition(sorter, part, from, pivot - 1);
    if (bty_is_interrupted(sorter->context))
        return;
    /* On one thread the high side goes first, and so frees its spare memory for the low one. */
    const int64_t highs = part->length - lows;
    both_sides job = {
        sorter,
        {{part->spare, bty_pairs_at(sorter, part->to, lows), part->spare, highs},
         {part->to, part->to, bty_pairs_at(sorter, part->spare, side_by_side ? highs : 0), lows}}};
    if (side_by_side) {
        bty_run_workers(sorter->context, 2, sort_side, &job);
    } else {
        sort_side(&job, 0);
        sort_side(&job, 1);
    }
}
