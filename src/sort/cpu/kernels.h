/* The CPU's kernels for sorts. Arrays are contiguous, and keys are those of base/order.h. */
#ifndef BTY_SORT_CPU_KERNELS_H
#define BTY_SORT_CPU_KERNELS_H

#include "device/cpu/isa.h"
#include "sort/job.h"

/* Element i becomes the word ((key - least) >> shift) << index_bits, with i in the index bits.
 * The part above those is capped at `max_top`, in case the element has changed since its range was
 * found. A float's key first loses as much of the gap as lies below it. */
typedef struct bty_packing {
    uint64_t least;
    int shift, index_bits;
    uint32_t max_top;
    uint64_t gap_start, gap_end;
} bty_packing;

/* These are compiled once for each size of element. */
typedef struct bty_key_kernels {
    /* Takes at least one element. */
    bty_key_stats (*key_stats)(const bty_order *order, const void *elements, int64_t count);
    bool (*is_in_order)(const bty_order *order, const void *elements, int64_t count);
    void (*pack)(const bty_order *order, bty_packing packing, const void *elements, int count,
                 uint32_t *words);
    /* Whether the keys alone tell the elements' bits, as they do not for -0, NaN or a bool. */
    bool (*keys_suffice)(const bty_order *order, const void *elements, int64_t count);
    /* The bits of the least magnitude but zero among some floats, with all NaNs' taken as one. */
    uint64_t (*least_magnitude)(const bty_order *order, const void *elements, int count);
    /* Undoes a packing without index bits that lost nothing. */
    void (*unpack)(const bty_order *order, bty_packing packing, const uint32_t *words, int count,
                   void *elements);
    /* to[i] = from[words[i] & mask] */
    void (*permute)(const uint32_t *words, uint32_t mask, int count, const void *from, void *to);
    /* The first element from `first` on, which is not 0, that differs from the one before it though
     * their words agree above the index bits. Returns `count` if there is none. */
    int (*find_tie)(const uint32_t *words, int index_bits, const void *elements, int first,
                    int count);
    /* to[i] = first + i */
    void (*number)(int64_t first, int64_t count, void *to);
    /* Moves pair i to places[digits[i]]++, or to `last` if that is less, which it is only if
     * the keys have changed since they were counted. Null to.keys drops the keys. */
    void (*scatter)(const uint32_t *digits, int count, bty_pairs from, int value_size, bty_pairs to,
                    int64_t *places, int64_t last);
    /* Lists the items from `first` on that end a run, counted from `first`. Returns how many. */
    int (*find_run_ends)(const bty_runs_job *job, int64_t first, int count, uint32_t *items);
    /* Copies the elements that have this key, until `to` has no more room. Returns how many. */
    int64_t (*copy_equals)(const bty_order *order, uint64_t key, const void *elements,
                           int64_t count, void *to, int64_t room);
} bty_key_kernels;

/* The sorting network may write past its words, up to a multiple of this many. */
enum { BTY_NETWORK_PADDING = 256 };

/* A split of elements to the two ends of one array, under way. Those from `front` up to `back` are
 * still to be read, and the room from `low` up to `high` is still to be written. In place, the
 * first lie within the second and are a multiple of BTY_DEAL_BYTES, and the rest of the room is at
 * least three times that. Otherwise the two are apart, and equally long. */
typedef struct bty_deal {
    const char *front, *back;
    char *low, *high;
    bool is_in_place;
} bty_deal;

enum { BTY_DEAL_BYTES = 512 };

typedef struct bty_sort_kernels {
    const bty_key_kernels *keys[9]; /* by the size of an element */
    /* `words` is aligned to 64 bytes. */
    void (*sort_words)(uint32_t *words, int count);

    /* Null without vectors. Elements whose keys are at most `pivot`, which is not the greatest key
     * of the type, go to `low` and the others to `high`. Both have room for all, and either may be
     * `from`. Returns how many went low. */
    int64_t (*partition)(const bty_order *order, uint64_t pivot, const void *from, int64_t count,
                         void *low, void *high);
    /* The same without keeping their order. It stops after about so many bytes, which are a
     * multiple of BTY_DEAL_BYTES. */
    void (*deal)(const bty_order *order, uint64_t pivot, bty_deal *at, int64_t bytes);

    /* Writes the job's keys from `begin` up to `end`. */
    void (*expand)(const bty_expand_job *job, int64_t begin, int64_t end);
} bty_sort_kernels;

BTY_DECLARE_KERNELS(bty_sort_kernels, bty_sort_kernels);

#define BTY_SORT_KERNELS(context) BTY_KERNELS(bty_sort_kernels, bty_cpu_isa(context))

#ifdef KERNEL
extern const bty_key_kernels KERNEL(keys_1), KERNEL(keys_2), KERNEL(keys_4), KERNEL(keys_8);
void KERNEL(sort_words)(uint32_t *words, int count);
int64_t KERNEL(partition)(const bty_order *order, uint64_t pivot, const void *from, int64_t count,
                          void *low, void *high);
void KERNEL(deal)(const bty_order *order, uint64_t pivot, bty_deal *at, int64_t bytes);
void KERNEL(expand)(const bty_expand_job *job, int64_t begin, int64_t end);
#endif

/* The scratch in which a block of up to so many rows is sorted. It is aligned to 64 bytes. */
#define BTY_NETWORK_BYTES(length) (((length) + 16) * 64)

/* These are compiled once for each size of element, and work on the blocks of array/cpu/bundles.h.
 */
typedef struct bty_line_sort_kernels {
    /* The longest lines for which each of the two beats sorting them one by one. */
    int64_t max_length, max_ranked_length;
    /* Sorts each lane in place. Returns false, with the block unchanged, if equal keys may have
     * different bits, as -0 and +0 do. */
    bool (*sort_lanes)(const bty_order *order, void *block, int64_t length, void *scratch);
    /* Finds the stable order of each lane, as the rows that its elements come from, in numbers of
     * the elements' size. Both `rows` and `spare` are such scratch. */
    void (*order_lanes)(const bty_order *order, const void *block, int64_t length, void *rows,
                        void *spare);
    /* Puts a block of elements of any size in that order. A null `from` stands for their rows. */
    void (*permute_lanes)(const void *rows, int64_t length, int size, const void *from, void *to);
} bty_line_sort_kernels;

BTY_DECLARE_SIZED_KERNELS(bty_line_sort_kernels, bty_line_sort_kernels);

/* The back end's table lists these beside the radix sort. */
bty_status bty_cpu_key_stats(bty_context *context, const bty_order *order, const void *keys,
                             int64_t length, bty_key_stats *found);
bty_status bty_cpu_sort_lines(bty_work *work, bty_line_sort_job *job);
bty_status bty_cpu_expand(bty_context *context, const bty_expand_job *job);
bty_status bty_cpu_list_runs(bty_context *context, const bty_runs_job *job, int64_t *found);

#endif
