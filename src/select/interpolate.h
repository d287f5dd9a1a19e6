/* A point between two elements, in exact arithmetic and rounded once, on the CPU and the GPU alike.
 * Three ways are tried, which all give the same bits: in doubles where those can be seen to be
 * exact, in 128-bit integers, and in numbers that are wide enough for anything. */
#ifndef BTY_SELECT_INTERPOLATE_H
#define BTY_SELECT_INTERPOLATE_H

#include "base/sums.h"

#include <math.h>

/* numerator / (denominator * 2^twos * 5^fives * 3^threes), which is at most 1. */
typedef struct bty_proportion {
    bty_u128 numerator;
    uint64_t denominator;
    bty_fraction_scale scale;
    uint32_t threes;
} bty_proportion;

BTY_INLINE bool bty_is_unscaled(const bty_proportion *part) {
    return (part->scale.twos | part->scale.fives | part->threes) == 0;
}

/* A numerator adds up to four digits to those of base/sums.h. */
enum { BTY_PRODUCT_DIGITS = BTY_DIGITS + 4 };

BTY_INLINE void bty_add_multiple(int64_t *digits, bty_addend addend, bty_u128 times, int sign) {
    sign = addend.negative ? -sign : sign;
    for (digits += addend.digit; times > 0; times >>= 32, digits++) {
        for (int part = 0; part < BTY_PARTS; part++) {
            const uint64_t product = (uint64_t)addend.parts[part] * (uint32_t)times;
            digits[part] += sign * (int64_t)(uint32_t)product;
            digits[part + 1] += sign * (int64_t)(product >> 32);
        }
    }
}

/* Divides carried digits by base^exponent, rounding down. Returns whether there was a remainder. */
BTY_OUTLINE bool bty_divide_digits(int64_t *digits, uint64_t base, uint32_t exponent) {
    bool inexact = false;
    for (bool any = true; any && exponent > 0;) {
        uint64_t divisor = 1, remainder = 0;
        for (; exponent > 0 && divisor <= UINT64_MAX / base; exponent--)
            divisor *= base;
        any = false;
        BTY_ROLLED
        for (int i = BTY_PRODUCT_DIGITS; i-- > 0;) {
            const bty_u128 dividend = (bty_u128)remainder << 32 | (uint64_t)digits[i];
            digits[i] = dividend ? (int64_t)(dividend / divisor) : 0;
            remainder = (uint64_t)dividend - (uint64_t)digits[i] * divisor;
            any |= digits[i] != 0;
        }
        inexact |= remainder != 0;
    }
    return inexact;
}

/* The same by a proportion's whole denominator. */
BTY_INLINE bool bty_divide_by_whole(int64_t *digits, const bty_proportion *part) {
    bool inexact = bty_divide_digits(digits, part->denominator, 1);
    inexact |= bty_divide_digits(digits, 2, part->scale.twos);
    inexact |= bty_divide_digits(digits, 5, part->scale.fives);
    return bty_divide_digits(digits, 3, part->threes) || inexact;
}

BTY_INLINE bty_dyadic bty_dyadic_element(bty_type type, uint64_t bits) {
    if (bty_class_of(type) != BTY_CLASS_I64)
        return bty_dyadic_of(bty_real_value(type, bits));
    const bool negative = type == BTY_I64 && (int64_t)bits < 0;
    const bty_dyadic number = {negative ? 0 - bits : bits, 0, negative};
    return number;
}

/* Sets digits of zeros to a + (b - a) * part. Their least lies 14 bits below the least double. The
 * product is rounded down to that, and made odd if anything was lost. Rounding the digits then
 * gives what rounding the exact value would. */
BTY_INLINE void bty_blend_digits(bty_addend low, bty_addend high, const bty_proportion *part,
                                 int64_t *digits) {
    if (part->numerator > 0) {
        bty_add_multiple(digits, high, part->numerator, 1);
        bty_add_multiple(digits, low, part->numerator, -1);
        bty_carry_digits(digits, BTY_PRODUCT_DIGITS);
        const bool inexact = bty_divide_by_whole(digits, part);
        digits[0] |= inexact;
    }
    bty_add_multiple(digits, low, 1, 1);
}

BTY_OUTLINE uint64_t bty_interpolate_in_integers(bty_type type, uint64_t a, uint64_t b,
                                                 bty_proportion part, bty_type out_type) {
    const bty_addend low = bty_split_element(type, a), high = bty_split_element(type, b);
    const uint32_t non_finite = low.non_finite | (part.numerator ? high.non_finite : 0);
    uint64_t bits = 0;
    if (!(low.non_finite | high.non_finite) && bty_is_unscaled(&part) &&
        part.denominator <= INT64_MAX &&
        bty_round_blend(bty_dyadic_element(type, a), part.denominator - (uint64_t)part.numerator,
                        bty_dyadic_element(type, b), (uint64_t)part.numerator, part.denominator,
                        out_type, &bits))
        return bits;
    int64_t row[1 + BTY_PRODUCT_DIGITS] = {non_finite};
    if (!non_finite)
        bty_blend_digits(low, high, &part, row + 1);
    return bty_round_row(row, bty_all_digits(), 1, out_type);
}

BTY_OUTLINE uint64_t bty_round_between(bty_type type, uint64_t a, uint64_t b, bty_proportion part) {
    int64_t digits[BTY_PRODUCT_DIGITS] = {0};
    bty_blend_digits(bty_split_element(type, a), bty_split_element(type, b), &part, digits);
    bty_carry_digits(digits, BTY_PRODUCT_DIGITS);
    const uint64_t floor =
        (uint64_t)digits[BTY_UNIT_DIGIT + 1] << 32 | (uint64_t)digits[BTY_UNIT_DIGIT];
    bool breaks_tie = floor & 1;
    BTY_ROLLED
    for (int i = 0; i < BTY_UNIT_DIGIT - 1; i++)
        breaks_tie |= digits[i] != 0;
    return floor + (digits[BTY_UNIT_DIGIT - 1] + breaks_tie > INT64_C(1) << 31);
}

/* The bits of the integer nearest a + (b - a) * part, for two integers with a <= b. */
BTY_INLINE uint64_t bty_interpolate_integers(bty_type type, uint64_t a, uint64_t b,
                                             const bty_proportion *part) {
    return a == b || part->numerator == 0 ? a : bty_round_between(type, a, b, *part);
}

/* A proportion as share / whole, where both are below 2^20. `whole` is NaN if it has no such form.
 */
typedef struct bty_small_ratio {
    double share, whole;
} bty_small_ratio;

BTY_INLINE bty_small_ratio bty_small_ratio_of(const bty_proportion *part) {
    const bool is_small = bty_is_unscaled(part) && part->denominator < 1 << 20;
    const int32_t share = (int32_t)part->numerator, whole = (int32_t)part->denominator;
    const bty_small_ratio nothing = {0, 1}, half = {1, 2},
                          any = {(double)share, is_small ? (double)whole : (double)NAN};
    return part->numerator == 0 ? nothing : is_small && 2 * share == whole ? half : any;
}

/* The double nearest a + (b - a) * ratio, or NaN if doubles cannot be seen to give it. It has no
 * branches, so loops over it vectorise.
 *
 * Elements of up to 32 bits times such weights are exact as doubles. If their sum is too, the
 * division is the one rounding. So short a divisor also keeps the quotient off the midpoints of
 * narrower floats unless it is exactly there, so it may be rounded again. Of two doubles, the sum
 * is the one rounding, as halving is exact among the normal ones. */
BTY_INLINE double bty_interpolate_in_doubles(bty_type type, uint64_t a, uint64_t b,
                                             bty_small_ratio ratio) {
    const double x = bty_real_value(type, a) * (ratio.whole - ratio.share),
                 y = bty_real_value(type, b) * ratio.share, sum = x + y;
    const bool is_halved = (type == BTY_F64) & (ratio.whole <= 2) & (sum - sum == 0) &
                           ((fabs(sum) > 0x1p-1000) | (sum == 0));
    const bool is_exact = bty_size_of(type) < 8 ? (sum - x == y) & (sum - y == x) : is_halved;
    return sum / ratio.whole + (is_exact ? 0 : (double)NAN);
}

/* The bits of the float of `out_type` nearest a + (b - a) * part, for two elements with a <= b. */
BTY_INLINE uint64_t bty_interpolate(bty_type type, uint64_t a, uint64_t b,
                                    const bty_proportion *part, bty_type out_type) {
    const double quick = bty_interpolate_in_doubles(type, a, b, bty_small_ratio_of(part));
    if (quick == quick && (out_type == BTY_F64 || type != BTY_F64))
        return bty_narrow(quick, out_type);
    return bty_interpolate_in_integers(type, a, b, *part, out_type);
}

#endif
