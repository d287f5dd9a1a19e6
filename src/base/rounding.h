/* Rounds exact numbers once, into any float type, on the CPU and the GPU alike. Ties go to even. */
#ifndef BTY_BASE_ROUNDING_H
#define BTY_BASE_ROUNDING_H

#include "base/types.h"

BTY_INLINE uint64_t bty_sign_bit(bty_type type) {
    return UINT64_C(1) << (8 * bty_size_of(type) - 1);
}

/* The usual quiet NaN. */
BTY_INLINE uint64_t bty_nan_bits(bty_type type) {
    return bty_infinity_bits(type) | bty_infinity_bits(type) >> 1;
}

BTY_INLINE int bty_fraction_bits(bty_type type) {
    return type == BTY_F64 ? 52 : type == BTY_F32 ? 23 : type == BTY_F16 ? 10 : 7;
}

/* The bits of the float nearest head * 2^(exponent - 63). The top bit of `head` is set, and so is
 * its last if any bit after it is. */
BTY_INLINE uint64_t bty_round_float(bool negative, uint64_t head, int exponent, bty_type type) {
    const int fraction_bits = bty_fraction_bits(type);
    const uint64_t infinity = bty_infinity_bits(type);
    const int max_biased = (int)(infinity >> fraction_bits);
    const int biased = exponent + max_biased / 2;
    const int dropped = (int)bty_min(63 - fraction_bits + bty_max(1 - biased, 0), 65);
    const bty_u128 half = (bty_u128)1 << (dropped - 1);
    const uint64_t odd = (uint64_t)((bty_u128)head >> dropped) & 1;
    const uint64_t rounded = (uint64_t)((head + half - 1 + odd) >> dropped);
    const uint64_t bits =
        biased < max_biased
            ? (uint64_t)bty_max(biased - 1, 0) * (UINT64_C(1) << fraction_bits) + rounded
            : infinity;
    return bits | (negative ? bty_sign_bit(type) : 0);
}

/* magnitude * 2^exponent, with a sign. */
typedef struct bty_dyadic {
    uint64_t magnitude;
    int exponent;
    bool negative;
} bty_dyadic;

/* Of a finite double. The magnitude is odd or zero. */
BTY_INLINE bty_dyadic bty_dyadic_of(double value) {
    const uint64_t bits = bty_f64_bits(value);
    const int biased = (int)(bits >> 52 & 0x7ff);
    const uint64_t magnitude = (bits << 12 >> 12) | (uint64_t)(biased != 0) << 52;
    const int zeros = magnitude ? bty_bit_length(magnitude & (0 - magnitude)) - 1 : 0;
    const bty_dyadic number = {magnitude >> zeros, (biased ? biased : 1) - 1075 + zeros,
                               bits >> 63 != 0};
    return number;
}

BTY_INLINE bool bty_is_finite(double value) {
    return bty_f64_bits(value) << 1 < UINT64_C(0x7ff) << 53;
}

/* The bits of the float nearest a finite double. Either zero gives +0. */
BTY_INLINE uint64_t bty_narrow(double value, bty_type type) {
    if (value == 0 || type == BTY_F64)
        return value == 0 ? 0 : bty_f64_bits(value);
    if (type == BTY_F32)
        return bty_f32_bits((float)value);
    const bty_dyadic number = bty_dyadic_of(value);
    const int length = bty_bit_length(number.magnitude);
    BTY_ASSUME(length > 0);
    return bty_round_float(number.negative, number.magnitude << (64 - length),
                           number.exponent + length - 1, type);
}

/* The same for magnitude * 2^exponent / divisor, where the divisor is less than 2^63. */
BTY_INLINE uint64_t bty_round_quotient(bool negative, bty_u128 magnitude, int exponent,
                                       uint64_t divisor, bty_type type) {
    if (magnitude == 0)
        return 0;
    const uint64_t upper = (uint64_t)(magnitude >> 64);
    const int length = upper ? 64 + bty_bit_length(upper) : bty_bit_length((uint64_t)magnitude);
    /* This leaves a quotient of 63 or 64 bits. */
    const int shift = 63 + bty_bit_length(divisor) - length;
    const bty_u128 dividend = shift >= 0 ? magnitude << shift : magnitude >> -shift;
    const uint64_t quotient = (uint64_t)(divisor == 1 ? dividend : dividend / divisor);
    const bool inexact =
        (uint64_t)dividend != quotient * divisor || (shift < 0 && dividend << -shift != magnitude);
    const int lacking = quotient >> 63 == 0;
    return bty_round_float(negative, quotient << lacking | inexact, exponent - shift + 63 - lacking,
                           type);
}

/* The same for (a * times_a + b * times_b) / divisor. Returns false if that needs more than 128
 * bits, as it does when a and b are of very different sizes. */
BTY_INLINE bool bty_round_blend(bty_dyadic a, uint64_t times_a, bty_dyadic b, uint64_t times_b,
                                uint64_t divisor, bty_type type, uint64_t *bits) {
    a.exponent = a.magnitude ? a.exponent : b.exponent;
    b.exponent = b.magnitude ? b.exponent : a.exponent;
    const int exponent = (int)bty_min(a.exponent, b.exponent);
    if (bty_bit_length(a.magnitude) + bty_bit_length(times_a) + a.exponent - exponent > 127 ||
        bty_bit_length(b.magnitude) + bty_bit_length(times_b) + b.exponent - exponent > 127)
        return false;
    const bty_u128 x = (bty_u128)a.magnitude * times_a << (a.exponent - exponent);
    const bty_u128 y = (bty_u128)b.magnitude * times_b << (b.exponent - exponent);
    const bty_u128 sum = a.negative == b.negative ? x + y : x > y ? x - y : y - x;
    *bits = bty_round_quotient(x > y ? a.negative : b.negative, sum, exponent, divisor, type);
    return true;
}

#endif
