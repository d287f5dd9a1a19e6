/* Inputs, outputs and a plain reference order for the operations on whole arrays. */
#ifndef TESTS_KEYS_H
#define TESTS_KEYS_H

#include "values.h"

/* Mostly short, often near a power of two, and now and then up to `most`. */
int64_t random_length(fixture *f, int64_t most);
/* A host array of any distribution, range and layout, sometimes with stray values. */
bty_array random_keys(fixture *f, bty_type type, int64_t length);
/* The indices of a host array in stable order, by qsort. NaN is greatest, and -0 equals +0. */
int64_t *reference_order(fixture *f, const bty_array *keys, bool descending);

/* A contiguous array in the target's space, at any alignment. */
bty_array new_output(fixture *f, bty_type type, int64_t length);
/* A contiguous host copy of a host array. */
bty_array dense_copy(fixture *f, const bty_array *array);
/* A host copy of a contiguous array in the target's space. */
bty_array on_host(fixture *f, const bty_array *array);
/* A call's status, or if that is BTY_OK, that of the work which it queued. */
bty_status settled(fixture *f, bty_status status);
/* Compares a contiguous array in the target's space with a host one, bit for bit. */
void check_equal(fixture *f, const bty_array *got, const bty_array *wanted);

#endif
