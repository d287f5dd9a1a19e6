#include "base/wide_float.h"

#include <float.h>
#include <math.h>

static bty_wide normalised(bty_u128 mantissa, int64_t exponent, bool negative) {
    if (mantissa == 0)
        return (bty_wide){0};
    const uint64_t high = (uint64_t)(mantissa >> 64);
    const int shift = high ? __builtin_clzll(high) : 64 + __builtin_clzll((uint64_t)mantissa);
    return (bty_wide){mantissa << shift, exponent - shift, negative};
}

static bty_u128 shifted_right(bty_u128 value, int64_t shift) {
    return (uint64_t)shift < 128 ? value >> shift : 0;
}

bty_wide bty_wide_from_integer(bty_i128 value) {
    return normalised(value < 0 ? -(bty_u128)value : (bty_u128)value, 0, value < 0);
}

bty_wide bty_wide_from_double(double finite) {
    int exponent = 0;
    const double fraction = frexp(fabs(finite), &exponent);
    return normalised((uint64_t)(fraction * 0x1p53), exponent - 53, finite < 0);
}

bool bty_wide_is_smaller(bty_wide a, bty_wide b) {
    if (a.mantissa == 0 || b.mantissa == 0 || a.exponent == b.exponent)
        return a.mantissa < b.mantissa;
    return a.exponent < b.exponent;
}

bty_wide bty_wide_add(bty_wide a, bty_wide b) {
    const bool swap = bty_wide_is_smaller(a, b);
    const bty_wide large = swap ? b : a;
    const bty_wide small = swap ? a : b;
    if (small.mantissa == 0)
        return large;
    const bty_u128 x = large.mantissa >> 1;
    const bty_u128 y = shifted_right(small.mantissa, large.exponent - small.exponent + 1);
    return normalised(a.negative == b.negative ? x + y : x - y, large.exponent + 1, large.negative);
}

bty_wide bty_wide_multiply(bty_wide a, bty_wide b) {
    const bty_u128 a_high = a.mantissa >> 64;
    const bty_u128 b_high = b.mantissa >> 64;
    const bty_u128 left = a_high * (uint64_t)b.mantissa;
    const bty_u128 right = b_high * (uint64_t)a.mantissa;
    const bty_u128 carry = ((bty_u128)(uint64_t)left + (uint64_t)right) >> 64;
    return normalised(a_high * b_high + (left >> 64) + (right >> 64) + carry,
                      a.exponent + b.exponent + 128, a.negative != b.negative);
}

bty_wide bty_wide_divide(bty_wide a, uint64_t divisor) {
    const int extra_bits = bty_bit_length(divisor) - 1;
    const bty_u128 remainder = a.mantissa % divisor;
    const bty_u128 quotient =
        (a.mantissa / divisor << extra_bits) + (remainder << extra_bits) / divisor;
    return normalised(quotient, a.exponent - extra_bits, a.negative);
}

bty_wide bty_wide_power(bty_wide base, uint64_t exponent) {
    bty_wide result = bty_wide_from_integer(1);
    for (; exponent; exponent >>= 1) {
        if (exponent & 1)
            result = bty_wide_multiply(result, base);
        base = bty_wide_multiply(base, base);
    }
    return result;
}

bty_wide bty_wide_power_of_ten(int exponent) {
    if (exponent >= 0)
        return bty_wide_power(bty_wide_from_integer(10), (uint64_t)exponent);
    return bty_wide_power(bty_wide_divide(bty_wide_from_integer(1), 10), (uint64_t)-exponent);
}

double bty_wide_to_double(bty_wide value) {
    enum { NOISE_BITS = 40, MIN_EXPONENT = -1074 };
    const bty_u128 snapped = ((value.mantissa >> (NOISE_BITS - 1)) + 1) >> 1;
    const int64_t exponent = value.exponent + NOISE_BITS;
    const int64_t dropped = bty_max(128 - NOISE_BITS - DBL_MANT_DIG, MIN_EXPONENT - exponent);
    if (value.mantissa == 0 || dropped > 100)
        return 0;
    const bty_u128 half = (bty_u128)1 << (dropped - 1);
    const uint64_t kept = (uint64_t)((snapped + half - 1 + (snapped >> dropped & 1)) >> dropped);
    const double magnitude = ldexp((double)kept, (int)bty_min(exponent + dropped, DBL_MAX_EXP));
    return value.negative && kept ? -magnitude : magnitude;
}

double bty_decimal_to_double(bty_decimal decimal) {
    return bty_wide_to_double(bty_wide_multiply(bty_wide_from_integer(decimal.digits),
                                                bty_wide_power_of_ten(decimal.exponent)));
}

bool bty_short_decimal(double finite, bty_decimal *decimal) {
    *decimal = (bty_decimal){0};
    if (fabs(finite) < DBL_MIN)
        return finite == 0;
    const bty_wide value = bty_wide_from_double(finite);
    /* 0.30103 is log10(2): start with one digit too many at most, and drop it if need be. */
    decimal->exponent = (int)floor((double)(value.exponent + 127) * 0.30103) - DBL_DIG;
    uint64_t digits = 0;
    do {
        decimal->exponent++;
        const bty_wide scaled = bty_wide_multiply(value, bty_wide_power_of_ten(-decimal->exponent));
        digits = (uint64_t)(shifted_right(scaled.mantissa, -scaled.exponent - 1) + 1) >> 1;
    } while (digits >= UINT64_C(1000000000000000));
    for (; digits % 10 == 0; digits /= 10)
        decimal->exponent++;
    decimal->digits = finite < 0 ? -(int64_t)digits : (int64_t)digits;
    return bty_decimal_to_double(*decimal) == finite;
}
