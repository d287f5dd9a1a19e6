/* A plain, slow histogram that shares no code with the library, and the check against it. */
#ifndef TESTS_ORACLE_H
#define TESTS_ORACLE_H

#include "values.h"

/* One fill, of host arrays. Weights and mask are absent while their type is 0. */
typedef struct scenario {
    int axis_count;
    bty_axis axes[BTY_MAX_AXES];
    bty_array samples[BTY_MAX_AXES];
    bty_array weights, mask;
    uint32_t slice_dims;
    bool squares, integer_sums;
} scenario;

static inline scenario one_axis(bty_axis axis, bty_array samples) {
    return (scenario){.axis_count = 1, .axes = {axis}, .samples = {samples}};
}

/* The axis's bins + 1 edges: exact for integers, and otherwise as the library reports them. */
long double *edges_of(fixture *f, const bty_axis *axis);

bty_histogram_options options_for(const scenario *s);
bty_histogram *histogram_for(fixture *f, const scenario *s);
/* Fills from the target's memory. */
bty_status fill_scenario(fixture *f, const scenario *s, bty_histogram *histogram);
/* Compares every count, sum and total with the oracle's, bit for bit. */
void check_histogram(fixture *f, const scenario *s, bty_histogram *histogram);
/* All three. */
bty_histogram *check_scenario(fixture *f, const scenario *s);

/* A histogram's exported state, as a host vector. */
bty_array exported(fixture *f, bty_histogram *histogram);
/* Fails unless the two have the same exported state. */
void assert_same_state(fixture *f, bty_histogram *a, bty_histogram *b);

/* Reads `elements` values through the target's memory, and returns a host copy. */
void *read_back(fixture *f, bty_histogram *histogram, bty_quantity quantity, uint32_t flags,
                bty_type type, int64_t elements);

#endif
