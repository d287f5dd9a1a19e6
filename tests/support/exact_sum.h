/* Sums in whole-number arithmetic, a byte to a digit, rounded by the C library's strtod. */
#ifndef TESTS_EXACT_SUM_H
#define TESTS_EXACT_SUM_H

#include <stddef.h>

/* The double nearest the sum of `count` values, each of which is a double or a 64-bit integer. */
double exact_sum(const long double *values, size_t count);
/* The double nearest the square of such a value. */
double exact_square(long double value);

#endif
