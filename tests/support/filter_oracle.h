/* Correlation and convolution by their definitions, in long double. */
#ifndef TESTS_FILTER_ORACLE_H
#define TESTS_FILTER_ORACLE_H

#include "keys.h"

/* Host arrays. `signal` is the whole of it, with no neighbours. */
typedef struct filtering {
    bty_array signal, taps;
    bty_type out_type;
    bool convolves;
    bty_filter_options options;
} filtering;

/* A filter that is released after the test. */
bty_filter *new_filter(fixture *f, const bty_array *host_taps);
/* Runs on the fixture's target into an array of any strides, and returns that on the host. The
 * signal may be given as a slice, from `begin` up to `end`, with the rest as its neighbours. */
bty_array filter_slice(fixture *f, const filtering *job, bty_filter *filter, int64_t begin,
                       int64_t end);
bty_array filter_whole(fixture *f, const filtering *job);

/* Checks up to about `most_products` worth of a slice's outputs, both ends among them, against all
 * that the job's method promises. */
void check_filtered(fixture *f, const filtering *job, const bty_array *out, int64_t begin,
                    int64_t most_products);

#endif
