/* Keys without values are split in two at a time, at the median of a sample. On vectors, eight such
 * splits take less time than one pass over an 8-bit digit, and skew does not matter.
 *
 * The first split moves the keys to where they are to end, and the rest work in place, so the spare
 * memory is seldom touched. They do not keep equal keys in order. That shows only among the zeros
 * and among the NaNs, whose bits may differ, so those are copied again from the input at the end.
 */
#include "sort/cpu/radix.h"

#include "base/threads.h"

static uint64_t key_at(const bty_sorter *sorter, const char *keys, int64_t index) {
    return bty_key_of(&sorter->order,
                      bty_load_bits(keys + index * sorter->key_size, sorter->key_size));
}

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
        medians[i] = levels > 1 ? bty_find_pivot(sorter, keys, third, levels - 1)
                                : key_at(sorter, keys, third / 2);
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

/* Keys that are to end up sorted in `to`, which may be `from`. None is greater than `most`. */
typedef struct unsorted {
    const bty_sorter *sorter;
    const char *from;
    char *to;
    int64_t length;
    uint64_t most;
    bool is_after_uneven_split;
} unsorted;

/* An interrupt leaves the split unfinished. */
static void finish_deal(const bty_sorter *sorter, uint64_t pivot, bty_deal *at) {
    do
        sorter->kernels->deal(&sorter->order, pivot, at,
                              (int64_t)BTY_SAMPLES_PER_POLL * sorter->key_size);
    while (at->front < at->back && !bty_is_interrupted(sorter->context));
}

/* Moves the keys up to the pivot to the front of `to` and the others to its back, and returns the
 * number of the first. In place, a few keys at the front wait aside to make room. */
BTY_OUTLINE int64_t split(const unsorted *keys, uint64_t pivot) {
    const int64_t bytes = keys->length * keys->sorter->key_size;
    _Alignas(64) char aside[4 * BTY_DEAL_BYTES];
    bty_deal at = {keys->from, keys->from + bytes, keys->to, keys->to + bytes, false};
    if (keys->from == keys->to) {
        const int64_t held = bty_min(bytes, (int64_t)3 * BTY_DEAL_BYTES + bytes % BTY_DEAL_BYTES);
        memcpy(aside, keys->from, (size_t)held);
        at.front += held;
        at.is_in_place = true;
        finish_deal(keys->sorter, pivot, &at);
        at = (bty_deal){aside, aside + held, at.low, at.high, false};
    }
    finish_deal(keys->sorter, pivot, &at);
    return (at.low - keys->to) / keys->sorter->key_size;
}

/* After an uneven split, halving the range of the keys makes sure of progress. */
static uint64_t choose_pivot(const unsorted *keys) {
    const bty_sorter *sorter = keys->sorter;
    if (keys->is_after_uneven_split) {
        const bty_key_stats range =
            sorter->for_keys->key_stats(&sorter->order, keys->from, keys->length);
        return range.least + (range.most - range.least) / 2;
    }
    const int levels = 2 + (keys->length > 8 * (int64_t)BTY_LEAF_KEYS) +
                       (keys->length > 128 * (int64_t)BTY_LEAF_KEYS);
    return bty_find_pivot(sorter, keys->from, keys->length, levels);
}

BTY_OUTLINE void sort_leaf(const unsorted *keys) {
    _Alignas(64) uint64_t spare[BTY_LEAF_KEYS];
    const bty_part part = {{keys->to, NULL}, {keys->to, NULL}, {(char *)spare, NULL}, keys->length};
    bty_sort_leaf(keys->sorter, &part, NULL);
}

static void split_and_sort(unsorted keys, bool side_by_side);

static void sort_side(void *shared, int which) {
    const unsorted *side = (const unsorted *)shared + which;
    if (side->length < 2 || bty_is_in_order(side->sorter, side->to, side->length) ||
        bty_sort_few_values(side->sorter, side->to, side->length))
        return;
    if (side->length > BTY_LEAF_KEYS)
        split_and_sort(*side, false);
    else
        sort_leaf(side);
}

static void split_and_sort(unsorted keys, bool side_by_side) {
    const bty_sorter *sorter = keys.sorter;
    uint64_t pivot = choose_pivot(&keys);
    int64_t lows = keys.length;
    if (pivot < keys.most) {
        lows = split(&keys, pivot);
        keys.from = keys.to;
    }
    /* No key is greater than the pivot, so its equals go high instead. */
    if (lows == keys.length)
        lows = split(&keys, --pivot);
    if (bty_is_interrupted(sorter->context))
        return;
    const int64_t highs = keys.length - lows, even = keys.length - keys.length / 16;
    char *const middle = keys.to + lows * sorter->key_size;
    unsorted sides[2] = {{sorter, keys.to, keys.to, lows, pivot, lows > even},
                         {sorter, middle, middle, highs, keys.most, highs > even}};
    if (side_by_side) {
        bty_run_workers(sorter->context, 2, sort_side, sides);
    } else {
        sort_side(sides, 0);
        sort_side(sides, 1);
    }
}

/* How many of some sorted keys are less than `key`, or with `or_equal` no greater. */
static int64_t count_before(const unsorted *keys, uint64_t key, bool or_equal) {
    int64_t low = 0;
    for (int64_t high = keys->length; low < high;) {
        const int64_t middle = low + (high - low) / 2;
        const uint64_t found = key_at(keys->sorter, keys->to, middle);
        if (found < key || (or_equal && found == key))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Gives the sorted elements that have this key the order that they have in the input. */
static void restore_order(const unsorted *keys, uint64_t key) {
    const bty_sorter *sorter = keys->sorter;
    const int64_t size = sorter->key_size, first = count_before(keys, key, false);
    const int64_t count = count_before(keys, key, true) - first;
    char *const run = keys->to + first * size;
    if (count < 2 || memcmp(run, run + size, (size_t)((count - 1) * size)) == 0)
        return;
    for (int64_t at = 0, found = 0;
         at < keys->length && found < count && !bty_is_interrupted(sorter->context);
         at += BTY_SAMPLES_PER_POLL)
        found += sorter->for_keys->copy_equals(&sorter->order, key, keys->from + at * size,
                                               bty_min(keys->length - at, BTY_SAMPLES_PER_POLL),
                                               run + found * size, count - found);
}

void bty_quicksort(const bty_sorter *sorter, const bty_part *part, bool side_by_side) {
    const bty_order *order = &sorter->order;
    unsorted keys = {sorter,       part->from.keys,      part->to.keys,
                     part->length, greatest_key(sorter), false};
    if (!order->plain && keys.from == keys.to &&
        !sorter->for_keys->keys_suffice(order, keys.from, keys.length))
        keys.from = memcpy(part->spare.keys, keys.from, (size_t)(keys.length * sorter->key_size));
    split_and_sort(keys, side_by_side);
    if (order->plain || keys.from == keys.to || bty_is_interrupted(sorter->context))
        return;
    restore_order(&keys, bty_key_of(order, 0));
    restore_order(&keys, bty_nan_key(order));
}
