/* Exact sums and products in whole-number arithmetic, and a check that a quotient of them has been
 * rounded correctly. Nothing here divides, and nothing is shared with the library. */
#ifndef TESTS_WHOLE_NUMBERS_H
#define TESTS_WHOLE_NUMBERS_H

#include <stdbool.h>
#include <stdint.h>

/* Digits of 16 bits, enough for a product of six doubles. */
enum { WHOLE_DIGITS = 960, WHOLE_UNIT = WHOLE_DIGITS / 2 };

/* Digit i is worth 2^(16 (i - WHOLE_UNIT)), and has either sign. Only those from `first` up to
 * `end` mean anything, so zero needs only first == end. */
typedef struct whole {
    int first, end;
    int64_t digits[WHOLE_DIGITS];
} whole;

/* Sets a number to a finite value. */
void set_whole(whole *number, long double value);
/* Adds a * b * times. */
void add_product(whole *sum, const whole *a, const whole *b, int64_t times);
int sign_of_whole(const whole *number);
/* Whether `got` is the double nearest a / b, or with `root`, nearest the square root of that. Ties
 * go to even, and b is positive. */
bool is_nearest(double got, const whole *a, const whole *b, bool root);

#endif
