/* A selection finds the keys of some ranks, a few more bits in each pass. */
#ifndef BTY_SELECT_SELECTION_H
#define BTY_SELECT_SELECTION_H

#include "select/job.h"
#include "sort/sort.h"

typedef struct bty_target {
    uint64_t rank;  /* among the keys of its interval */
    uint64_t start; /* of its interval: the key itself, in the end */
    uint64_t keys;  /* in its interval */
} bty_target;

struct bty_selection {
    _Alignas(bty_proportion) bty_allocator allocator;
    size_t bytes;
    bty_quantile_method method;
    int64_t count;
    /* The fractions, and after the first pass how far each quantile lies from its first target. */
    bty_proportion *fractions;
    bty_target *targets; /* two for each quantile */
    uint64_t *starts;
    uint64_t *counts; /* for each cell, then the number of values seen */
    bty_selection_pass pass;
    int passes;
    bool done, keep_nan;
    bool is_shared; /* its counts have been handed out, so others may see values that it does not */
    bty_candidates candidates;
    uint64_t seen, present; /* in the first pass: all values, and those that are not NaN */
};

/* The types that the results may have. */
static inline uint32_t bty_quantile_types(bty_type type) {
    return BTY_FLOAT_TYPES | 1U << type;
}

bty_status bty_check_request(bty_context *context, bty_type type, const bty_fraction *fractions,
                             int64_t count, const bty_quantile_options *options);
bty_proportion bty_proportion_at(const bty_fraction *fractions, const bty_quantile_options *options,
                                 int64_t index);
/* bty_quantiles() for one line with no mask or weights, whose values are valid. */
bty_status bty_select_from_array(bty_context *context, const bty_array *values,
                                 const bty_fraction *fractions, int64_t count,
                                 bty_quantile_options chosen, const bty_array *out);
/* A selection for the quantiles of a job's lines, whose fractions are in host memory. */
bty_status bty_selection_for(bty_context *context, const bty_quantile_job *job,
                             bty_selection **selection);
/* Counts the values and narrows, until the selection is done. */
bty_status bty_run_passes(bty_work *work, bty_selection *selection, bty_array values);
/* One result of a finished selection, in a type that it may have. */
uint64_t bty_selected_bits(const bty_selection *selection, int64_t index, bty_type type);
/* Turns the fractions into ranks, once the number of values is known. */
void bty_aim_targets(bty_selection *selection);
bty_status bty_check_quantile_output(bty_context *context, const bty_selection *selection,
                                     const bty_array *out);

#endif
