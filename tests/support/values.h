/* Elements of any type as long doubles, which hold them all exactly. */
#ifndef TESTS_VALUES_H
#define TESTS_VALUES_H

#include "harness.h"

#define FOR_EACH_TYPE(type) for (bty_type type = BTY_BOOL; (type) <= BTY_F64; (type)++)

static inline bool is_float(bty_type type) {
    return type >= BTY_F16;
}

long double value_of_bits(bty_type type, uint64_t bits);
uint64_t bits_at(const void *address, bty_type type);
/* Element `index` in C order of a host array. */
void *address_of(const bty_array *array, int64_t index);
long double value_at(const bty_array *array, int64_t index);
void set_value(const bty_array *array, int64_t index, long double value);
void set_bits(const bty_array *array, int64_t index, uint64_t bits);
int64_t length_of(const bty_array *array);

/* The bits of the least element that is not below `value` (or of the greatest there is), moved on
 * by `steps` elements. */
uint64_t bits_near(bty_type type, long double value, int steps);

/* A contiguous host array of zeros, against a guard page. */
bty_array new_vector(fixture *f, bty_type type, int64_t length);
/* A vector of the given values, rounded up to the type. */
bty_array vector_of(fixture *f, bty_type type, const long double *values, size_t count);
#define VECTOR(f, type, ...)                                                                       \
    vector_of(f, type, (const long double[]){__VA_ARGS__},                                         \
              COUNT_OF(((const long double[]){__VA_ARGS__})))

/* A host array of zeros with the dimensions in a random order in memory, some reversed, some with
 * gaps. With `plain`, it is in C order and only its rows have gaps. */
bty_array new_strided(fixture *f, bty_type type, int ndim, const int64_t *shape, bool plain);

/* Fills a host array with values from about lo to hi. */
void scatter(fixture *f, const bty_array *array, distribution dist, double lo, double hi);
/* Overwrites one element in `one_in` with random bits: NaNs, infinities, extremes, subnormals. */
void sprinkle_oddities(fixture *f, const bty_array *array, int64_t one_in);

#endif
