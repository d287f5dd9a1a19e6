/* The CPU's stable sort, which works from the top digit down.
 *
 * A part is a stretch of pairs that is still to be sorted. A radix pass splits it into buckets by
 * the top bits of its own range of keys (radix_pass.c), and each bucket is a part in turn. Keys
 * without values are often split in two at a pivot instead, which vectors do sooner (quicksort.c).
 * A part of up to BTY_LEAF_KEYS keys is a leaf, and is finished by a sorting network
 * (radix_leaf.c). The threads share the first pass, and then take whole buckets each (radix.c). */
#ifndef BTY_SORT_CPU_RADIX_H
#define BTY_SORT_CPU_RADIX_H

#include "array/cpu/shares.h"
#include "histogram/cpu/kernels.h"
#include "sort/cpu/kernels.h"

enum { BTY_MAX_RADIX_BUCKETS = 1 << BTY_MAX_DIGIT_BITS };

typedef struct bty_sorter {
    const bty_context *context;
    const bty_sort_kernels *kernels;
    const bty_load_kernels *loads;
    const bty_histogram_kernels *counting;
    const bty_key_kernels *for_keys, *for_values;
    bty_order order;
    int key_size, value_size;
    bool keys_wanted; /* in the end */
} bty_sorter;

/* Pairs that are to end up sorted in `to`. `from` may be `to` or `spare`. Null from.values stand
 * for 0, 1, 2 ..., if there are values at all. */
typedef struct bty_part {
    bty_pairs from, to, spare;
    int64_t length;
} bty_part;

static inline bty_pairs bty_pairs_at(const bty_sorter *sorter, bty_pairs pairs, int64_t index) {
    return (bty_pairs){pairs.keys ? pairs.keys + index * sorter->key_size : NULL,
                       pairs.values ? pairs.values + index * sorter->value_size : NULL};
}

bty_sorter bty_sorter_for(const bty_context *context, bty_order order, int value_size,
                          bool keys_wanted);
bool bty_is_in_order(const bty_sorter *sorter, const char *keys, int64_t length);
/* On the calling thread. */
void bty_sort_part(const bty_sorter *sorter, const bty_part *part, bool may_quicksort);
/* The median of the medians of three thirds of some keys, so many levels down. */
uint64_t bty_find_pivot(const bty_sorter *sorter, const char *keys, int64_t length, int levels);
/* Sorts keys in place, on the calling thread. Returns false, having changed
 * nothing, unless they have very few values. */
bool bty_sort_few_values(const bty_sorter *sorter, char *keys, int64_t length);
bool bty_can_quicksort(const bty_sorter *sorter, int64_t length);
/* These take a part that can be quicksorted, and whose keys are not all equal. The second splits it
 * in two instead of by a digit, and sorts both halves, on two threads if `side_by_side`. */
bool bty_quicksort_pays(const bty_sorter *sorter, const bty_part *part, int threads);
void bty_quicksort(const bty_sorter *sorter, const bty_part *part, bool side_by_side);
/* Takes up to BTY_LEAF_KEYS keys, not all equal. `known` is null unless their range has been found.
 */
void bty_sort_leaf(const bty_sorter *sorter, const bty_part *part, const bty_key_stats *known);

/* One pass. Each share has BTY_MAX_RADIX_BUCKETS of the `places`. Where each bucket ends is written
 * to `ends`. */
typedef struct bty_radix_pass {
    const bty_sorter *sorter;
    bty_pairs from, to;
    bty_packing digit;
    int buckets, shares;
    int64_t length;
    int64_t *places, *ends;
} bty_radix_pass;

void bty_run_pass(bty_radix_pass *pass);

#endif
