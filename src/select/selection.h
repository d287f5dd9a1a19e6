/* A selection finds the keys of some ranks, a few more bits in each pass. */
#ifndef BTY_SELECT_SELECTION_H
#define BTY_SELECT_SELECTION_H

#include "select/interpolate.h"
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
    uint64_t seen, present; /* in the first pass: all values, and those that are not NaN */
};

/* Turns the fractions into ranks, once the number of values is known. */
void bty_aim_targets(bty_selection *selection);
bty_status bty_check_quantile_output(bty_context *context, const bty_selection *selection,
                                     const bty_array *out);

#endif
