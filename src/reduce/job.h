/* Minimum and maximum of any type, as two minima of unsigned integers.
 *
 * An element's bits become a key that orders as its value does. The wanted keys run from `least` to
 * `most`. Kernels find the least key - least and the least most - key; for an unwanted key, such as
 * a NaN's, both wrap round to large numbers. So there is one kernel per width, with no branch. */
#ifndef BTY_REDUCE_JOB_H
#define BTY_REDUCE_JOB_H

#include "array/work.h"

BTY_BEGIN_C

/* Joins BTY_ONLY_FINITE and BTY_ONLY_POSITIVE: compare the magnitudes of floats. */
enum { BTY_IGNORE_SIGN = 1 << 16 };

/* key = (bits & keep) ^ flip ^ (bits has its top bit set ? negate : 0) */
typedef struct bty_key_filter {
    bty_type type;
    uint64_t keep, flip, negate, least, most;
    uint64_t empty[2]; /* the result's bits if no key is wanted */
} bty_key_filter;

typedef struct bty_margins {
    uint64_t above_least, below_most;
} bty_margins;

bty_key_filter bty_key_filter_for(bty_type type, uint32_t flags);

BTY_INLINE bty_margins bty_min_margins(bty_margins a, bty_margins b) {
    const bty_margins least = {a.above_least < b.above_least ? a.above_least : b.above_least,
                               a.below_most < b.below_most ? a.below_most : b.below_most};
    return least;
}

BTY_INLINE uint64_t bty_filtered_key(const bty_key_filter *filter, uint64_t bits) {
    return (bits & filter->keep) ^ filter->flip ^ (bits & filter->flip ? filter->negate : 0);
}

BTY_INLINE uint64_t bty_key_to_bits(const bty_key_filter *filter, uint64_t key) {
    if (filter->type == BTY_BOOL)
        return key != 0;
    return key ^ filter->flip ^ (key & filter->flip ? 0 : filter->negate);
}

/* What the extremes of a line with no values are. */
typedef enum bty_if_empty {
    BTY_EMPTY_IS_NAN, /* or for integers, a fault */
    BTY_EMPTY_IS_FAULT,
    BTY_EMPTY_IS_INVERTED /* as in bty_minmax(), which also leaves a NaN to one end */
} bty_if_empty;

/* A statistic of every line. reduce/partials.h has the arithmetic. */
typedef struct bty_reduce_job {
    bty_line_set lines;
    bty_statistic statistic;
    bty_key_filter filter;
    bool keep_nan;
    bty_type out_type;
    char *out;
    char *maxima; /* of BTY_EXTREMES */
    bty_if_empty if_empty;
    bty_fault_word *fault; /* the back end sets this */
} bty_reduce_job;

/* The job that writes the two elements of bty_minmax() to `ends`, as yet without its lines. */
bty_reduce_job bty_minmax_job(const bty_key_filter *filter, void *ends);
/* Whether the job is for the extremes of a whole array, for which the back ends have a sweep. If
 * so, describes that array. */
bool bty_is_swept(const bty_reduce_job *job, bty_space space, bty_layout *layout);

/* Writes the two elements of bty_minmax(), for the values that a mask leaves, if it is not null.
 * The arrays are valid, and `ends` is in the memory of the work's processor. */
bty_status bty_find_extremes(bty_work *work, const bty_array *values, const bty_array *mask,
                             uint32_t flags, void *ends);

typedef struct bty_reduce_backend {
    /* Writes two elements to `out`, which is in `out_space`: the back end's own, or the host. */
    bty_status (*extremes)(bty_context *context, const bty_layout *layout,
                           const bty_key_filter *filter, void *out, bty_space out_space);
    /* The job's memory is the back end's own, and it has at least one line. */
    bty_status (*reduce_lines)(bty_work *work, bty_reduce_job *job);
} bty_reduce_backend;

BTY_DECLARE_BACKENDS(reduce);

BTY_END_C

#endif
