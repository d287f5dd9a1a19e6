/* Software floats with a 128-bit mantissa and an exponent that cannot overflow. Edges are computed
 * in them and rounded once, so they depend on neither the machine nor its libm. */
#ifndef BTY_BASE_WIDE_FLOAT_H
#define BTY_BASE_WIDE_FLOAT_H

#include "base/base.h"

/* mantissa * 2^exponent. The mantissa is zero or has its top bit set. Operations truncate. */
typedef struct bty_wide {
    bty_u128 mantissa;
    int64_t exponent;
    bool negative;
} bty_wide;

bty_wide bty_wide_from_integer(bty_i128 value);
bty_wide bty_wide_from_double(double finite);
bty_wide bty_wide_add(bty_wide a, bty_wide b);
bty_wide bty_wide_multiply(bty_wide a, bty_wide b);
bty_wide bty_wide_divide(bty_wide a, uint64_t divisor);
bty_wide bty_wide_power(bty_wide base, uint64_t exponent);
bty_wide bty_wide_power_of_ten(int exponent);
/* |a| < |b| */
bool bty_wide_is_smaller(bty_wide a, bty_wide b);

/* The nearest double, ties to even. A value within 2^-88 of a tie is taken to be that tie, which
 * absorbs the truncation of up to 2^30 operations. */
double bty_wide_to_double(bty_wide value);

/* digits * 10^exponent */
typedef struct bty_decimal {
    int64_t digits;
    int exponent;
} bty_decimal;

double bty_decimal_to_double(bty_decimal decimal);
/* Finds the decimal of at most 15 digits, without trailing zeros, whose nearest double is `finite`.
 * Returns false if there is none. Subnormals have none: they are too coarse to name one. */
bool bty_short_decimal(double finite, bty_decimal *decimal);

#endif
