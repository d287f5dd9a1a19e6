/* The CPU kernels that sorts and selections use, compiled once for each size of element. Arrays are
 * contiguous, and keys are those of base/order.h. */
#ifndef BTY_SORT_CPU_KERNELS_H
#define BTY_SORT_CPU_KERNELS_H

#include "sort/job.h"

/* Element i becomes the word ((key - least) >> shift) << index_bits, with i in the index bits.
 * The part above those is capped at `max_top`, in case the element has changed since its range was
 * found. */
typedef struct bty_packing {
    uint64_t least;
    int shift, index_bits;
    uint32_t max_top;
} bty_packing;

typedef struct bty_key_kernels {
    /* Takes at least one element. */
    bty_key_stats (*key_stats)(const bty_order *order, const void *elements, int64_t count);
    /* How many elements at the front are already in order. */
    int64_t (*count_ordered)(const bty_order *order, const void *elements, int64_t count);
    void (*pack)(const bty_order *order, bty_packing packing, const void *elements, int count,
                 uint32_t *words);
    /* Whether the keys alone tell the elements' bits, as they do not for -0, NaN or a bool. */
    bool (*keys_suffice)(const bty_order *order, const void *elements, int count);
    /* Undoes a packing without index bits that lost nothing. */
    void (*unpack)(const bty_order *order, bty_packing packing, const uint32_t *words, int count,
                   void *elements);
    /* to[i] = from[words[i] & mask] */
    void (*permute)(const uint32_t *words, uint32_t mask, int count, const void *from, void *to);
    /* to[i] = first + i */
    void (*number)(int64_t first, int64_t count, void *to);
    /* Moves pair i to places[digits[i]]++, or to `last` if that is less, which it is only if
     * the keys have changed since they were counted. Null to.keys drops the keys. */
    void (*scatter)(const uint32_t *digits, int count, bty_pairs from, int value_size, bty_pairs to,
                    int64_t *places, int64_t last);
    /* cells[i] = bty_pass_cell(pass, key i) */
    void (*find_cells)(const bty_selection_pass *pass, const void *elements, int count,
                       uint32_t *cells);
    /* Lists the items from `first` on that end a run, counted from `first`. Returns how many. */
    int (*find_run_ends)(const bty_runs_job *job, int64_t first, int count, uint32_t *items);
} bty_key_kernels;

#endif
