/* What a back end is asked for quantiles: one pass of a selection, or those of many lines. */
#ifndef BTY_SELECT_JOB_H
#define BTY_SELECT_JOB_H

#include "base/order.h"
#include "reduce/job.h"
#include "select/ranks.h"

BTY_BEGIN_C

/* Where the CPU copies the elements that a pass counts, in any order. */
typedef struct bty_candidates {
    char *elements;
    int64_t room, count; /* the count goes on past the room */
} bty_candidates;

/* A pass of a selection. From each start runs an interval of 2^digit_bits cells, each of 2^shift
 * keys. The starts rise, and a key belongs to the last interval that it reaches, if to any. */
typedef struct bty_selection_pass {
    bty_order order;
    const uint64_t *starts;
    uint32_t intervals, digit_bits, shift;
    bty_candidates *candidates; /* or null */
} bty_selection_pass;

/* More cells than this are slow on a GPU: they do not fit 48 KiB of shared memory. */
enum { BTY_PASS_CELLS = 12000 };

BTY_INLINE uint32_t bty_pass_cells(const bty_selection_pass *pass) {
    return pass->intervals << pass->digit_bits;
}

/* From an interval's first key to its last. */
BTY_INLINE uint64_t bty_pass_reach(const bty_selection_pass *pass) {
    const uint32_t bits = pass->digit_bits + pass->shift;
    return bits < 64 ? (UINT64_C(1) << bits) - 1 : UINT64_MAX;
}

/* A key in no interval gets the cell after the last. */
BTY_INLINE uint32_t bty_pass_cell(const bty_selection_pass *pass, uint64_t key) {
    const int64_t reached = bty_count_up_to(pass->starts, pass->intervals, key);
    const uint64_t digit = (key - pass->starts[reached > 0 ? reached - 1 : 0]) >> pass->shift;
    const bool inside = reached > 0 && digit >> pass->digit_bits == 0;
    return inside ? (uint32_t)(reached - 1) << pass->digit_bits | (uint32_t)digit
                  : bty_pass_cells(pass);
}

enum { BTY_FEW_FRACTIONS = 4 };

/* The quantiles of every line. Its keys are those of reduce/job.h. A value that is missing or
 * masked gets a key that no other is above, so that the others have the first ranks. */
typedef struct bty_quantile_job {
    bty_line_set lines;
    bty_key_filter filter;
    bty_quantile_method method;
    bool keep_nan;
    int64_t count;
    bty_proportion few[BTY_FEW_FRACTIONS];
    const bty_proportion *fractions;       /* null if they are few */
    bty_aim whole_aims[BTY_FEW_FRACTIONS]; /* of those few, for a line with max_length values */
    bty_type out_type;
    char *out;
    bty_fault_word *fault; /* the back end sets this */
} bty_quantile_job;

BTY_INLINE const bty_proportion *bty_fraction_at(const bty_quantile_job *job, int64_t index) {
    return job->fractions ? &job->fractions[index] : &job->few[index];
}

/* How many values a line's quantiles are taken from. */
BTY_INLINE int64_t bty_values_left(const bty_quantile_job *job, int64_t length, int64_t masked,
                                   int64_t nans) {
    return job->keep_nan && nans > 0 ? 0 : length - masked - nans;
}

BTY_INLINE void bty_put_quantile(const bty_quantile_job *job, int64_t number, int64_t index,
                                 uint64_t bits) {
    const int size = bty_size_of(job->out_type);
    bty_store_bits(job->out + (index * job->lines.across.count + number) * size, size, bits);
}

/* From the keys of the aim's two ranks. `type` is the job's, so that a caller can make it a
 * constant. */
BTY_INLINE void bty_write_quantile(const bty_quantile_job *job, bty_type type, int64_t number,
                                   int64_t index, const bty_aim *aim, uint64_t low, uint64_t high) {
    const uint64_t a = bty_key_to_bits(&job->filter, low), b = bty_key_to_bits(&job->filter, high);
    bty_put_quantile(job, number, index,
                     bty_is_float(job->out_type)
                         ? bty_interpolate(type, a, b, &aim->part, job->out_type)
                         : bty_interpolate_integers(type, a, b, &aim->part));
}

BTY_INLINE void bty_write_no_quantile(const bty_quantile_job *job, int64_t number, int64_t index) {
    if (bty_is_float(job->out_type))
        bty_put_quantile(job, number, index, bty_nan_bits(job->out_type));
    else
        bty_note_fault(job->fault, BTY_FAULT_EMPTY_LINE, number);
}

/* Weighted quantiles, of lines whose BTY_OUT has their order. select/weighted.h has the arithmetic.
 */
typedef struct bty_weighted_job {
    bty_quantile_job quantiles;
    int64_t chunk, chunks;
    bty_full_row *totals; /* scratch: for each chunk */
} bty_weighted_job;

typedef struct bty_select_backend {
    /* Adds to `counts`, which like the pass's starts are in host memory. */
    bty_status (*count_pass)(bty_context *context, const bty_layout *layout,
                             const bty_selection_pass *pass, uint64_t *counts);
    /* These have at least one line and one fraction, all in the back end's memory. */
    bty_status (*select_lines)(bty_work *work, bty_quantile_job *job);
    bty_status (*weigh_lines)(bty_work *work, bty_weighted_job *job);
} bty_select_backend;

BTY_DECLARE_BACKENDS(select);

BTY_END_C

#endif
