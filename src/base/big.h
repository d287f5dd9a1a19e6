/* Exact numbers of any size, for the CPU and the GPU: enough arithmetic to turn exact sums into a
 * mean, a variance or its root, and to round that once. The caller provides the room for every
 * result's digits. */
#ifndef BTY_BASE_BIG_H
#define BTY_BASE_BIG_H

#include "base/sums.h"

#include <math.h>

/* The digits are numbered as in base/sums.h, but may lie beyond those of a double. Neither the
 * first nor the last is zero, so zero has none. */
typedef struct bty_big {
    uint32_t *digits;
    int32_t first, count;
    bool negative;
    uint32_t non_finite; /* BTY_SUM_NAN or an infinity, and then there are no digits */
} bty_big;

/* The position of the bit that is worth 1, counted from the least bit of digit 0. */
enum { BTY_UNIT_BIT = 32 * BTY_UNIT_DIGIT };

BTY_INLINE bty_big bty_big_of(uint32_t *digits, int first, int count, bool negative) {
    while (count > 0 && digits[count - 1] == 0)
        count--;
    for (; count > 0 && digits[0] == 0; count--)
        digits++, first++;
    const bty_big number = {digits, first, count, negative && count > 0, 0};
    return number;
}

BTY_INLINE bty_big bty_big_non_finite(uint32_t kind) {
    const bty_big number = {NULL, 0, 0, kind == BTY_SUM_MINUS_INFINITY, kind};
    return number;
}

/* The digits stay in the addend. */
BTY_INLINE bty_big bty_big_of_addend(bty_addend *addend) {
    return addend->non_finite
               ? bty_big_non_finite(addend->non_finite)
               : bty_big_of(addend->parts, addend->digit, BTY_PARTS, addend->negative);
}

BTY_INLINE bool bty_big_is_zero(bty_big number) {
    return number.count == 0 && !number.non_finite;
}

BTY_INLINE uint32_t bty_big_digit(bty_big number, int digit) {
    const int index = digit - number.first;
    return index >= 0 && index < number.count ? number.digits[index] : 0;
}

/* The position just above the leading bit of a number that has digits. */
BTY_INLINE int bty_big_top(bty_big number) {
    return 32 * (number.first + number.count - 1) + bty_bit_length(number.digits[number.count - 1]);
}

/* Infinities and NaN multiply as they do in IEEE arithmetic. */
BTY_OUTLINE bty_big bty_big_multiply(bty_big a, bty_big b, uint32_t *room) {
    const bool negative = a.negative != b.negative;
    if (a.non_finite || b.non_finite) {
        const bool is_nan = a.non_finite == BTY_SUM_NAN || b.non_finite == BTY_SUM_NAN ||
                            bty_big_is_zero(a) || bty_big_is_zero(b);
        return bty_big_non_finite(is_nan     ? BTY_SUM_NAN
                                  : negative ? BTY_SUM_MINUS_INFINITY
                                             : BTY_SUM_PLUS_INFINITY);
    }
    BTY_ROLLED
    for (int i = 0; i < a.count; i++) {
        uint64_t carry = 0;
        BTY_ROLLED
        for (int j = 0; j < b.count; j++) {
            carry += (uint64_t)a.digits[i] * b.digits[j] + (i > 0 ? room[i + j] : 0);
            room[i + j] = (uint32_t)carry;
            carry >>= 32;
        }
        room[i + b.count] = (uint32_t)carry;
    }
    return bty_big_of(room, a.first + b.first - BTY_UNIT_DIGIT, a.count ? a.count + b.count : 0,
                      negative);
}

/* The sign of |a| - |b|, for finite numbers. */
BTY_INLINE int bty_big_compare(bty_big a, bty_big b) {
    if (a.count == 0 || b.count == 0)
        return (a.count > 0) - (b.count > 0);
    const int first = (int)bty_min(a.first, b.first);
    BTY_ROLLED
    for (int digit = (int)bty_max(a.first + a.count, b.first + b.count); digit-- > first;)
        if (bty_big_digit(a, digit) != bty_big_digit(b, digit))
            return bty_big_digit(a, digit) > bty_big_digit(b, digit) ? 1 : -1;
    return 0;
}

/* The result may be one of the terms, if the other is zero. */
BTY_OUTLINE bty_big bty_big_add(bty_big a, bty_big b, uint32_t *room) {
    if (a.non_finite || b.non_finite)
        return bty_big_non_finite(a.non_finite | b.non_finite);
    if (a.count == 0 || b.count == 0)
        return a.count ? a : b;
    const bool b_leads = bty_big_compare(a, b) < 0;
    const bty_big greater = b_leads ? b : a, lesser = b_leads ? a : b;
    const int64_t sign = a.negative == b.negative ? 1 : -1;
    const int first = (int)bty_min(a.first, b.first);
    const int count = greater.first + greater.count + 1 - first;
    int64_t carry = 0;
    BTY_ROLLED
    for (int i = 0; i < count; i++, carry >>= 32) {
        carry += bty_big_digit(greater, first + i) + sign * bty_big_digit(lesser, first + i);
        room[i] = (uint32_t)carry;
    }
    return bty_big_of(room, first, count, greater.negative);
}

BTY_INLINE bty_big bty_big_negated(bty_big finite) {
    finite.negative = !finite.negative && finite.count > 0;
    return finite;
}

/* The 64 bits from the leading one down, of a number that has digits. */
BTY_INLINE uint64_t bty_big_head(bty_big number) {
    const int last = number.first + number.count - 1;
    const int spare = 32 * (last + 1) - bty_big_top(number);
    const uint64_t upper =
        (uint64_t)bty_big_digit(number, last) << 32 | bty_big_digit(number, last - 1);
    return upper << spare | (uint64_t)bty_big_digit(number, last - 2) << spare >> 32;
}

/* The bits of the nearest float of `type`. */
BTY_INLINE uint64_t bty_round_big(bty_big number, bty_type type) {
    if (number.non_finite == BTY_SUM_NAN)
        return bty_nan_bits(type);
    if (number.count == 0)
        return number.non_finite
                   ? bty_infinity_bits(type) | (number.negative ? bty_sign_bit(type) : 0)
                   : 0;
    const uint32_t least = number.digits[0];
    const int bottom = 32 * number.first + bty_bit_length(least & (0 - least)) - 1;
    const int top = bty_big_top(number);
    return bty_round_float(number.negative, bty_big_head(number) | (top - bottom > 64),
                           top - 1 - BTY_UNIT_BIT, type);
}

/* The sign of |a| - |b| * (head * 2^exponent)^power. */
BTY_OUTLINE int bty_compare_with_multiple(bty_big a, bty_big b, uint64_t head, int exponent,
                                          int power, uint32_t *room) {
    bty_addend parts = bty_split(head, (uint32_t)exponent % 32, 0);
    parts.digit = BTY_UNIT_DIGIT + (exponent >> 5);
    const bty_big factor = bty_big_of_addend(&parts);
    uint32_t square[2 * BTY_PARTS];
    return bty_big_compare(
        a,
        bty_big_multiply(b, power == 2 ? bty_big_multiply(factor, factor, square) : factor, room));
}

/* The digits of room that bty_round_ratio() needs, beyond those of its divisor. */
enum { BTY_RATIO_ROOM = 2 * BTY_PARTS };

/* The bits of the float nearest a / b, or with `root`, nearest the square root of that. A divisor
 * that is zero or not finite gives NaN.
 *
 * The leading bits of both numbers give an estimate of 62 bits or more, which is off by a few units
 * at most. The points where rounding changes are multiples of 256 units. Only an estimate near one
 * of those needs an exact product, to tell on which side the result lies. */
BTY_OUTLINE uint64_t bty_round_ratio(bty_big a, bty_big b, bool root, bty_type type,
                                     uint32_t *room) {
    enum { GRID = 256, MAX_ERROR = 8 };
    const bool negative = a.negative != b.negative;
    if (b.count == 0 || (root && negative && a.count > 0))
        return bty_nan_bits(type);
    if (a.count == 0) {
        a.negative = negative;
        return bty_round_big(a, type);
    }
    const uint64_t divisor = bty_big_head(b);
    BTY_ASSUME(divisor != 0);
    uint64_t head = (uint64_t)(((bty_u128)bty_big_head(a) << 62) / divisor);
    int exponent = bty_big_top(a) - bty_big_top(b) - 62;
    if (root) {
        const int shift = 62 + (exponent & 1);
        const bty_u128 square = (bty_u128)head << shift;
        const uint64_t guess = (uint64_t)sqrt((double)head * (double)(UINT64_C(1) << shift));
        head = (uint64_t)((guess + square / guess) / 2);
        exponent = (exponent - shift) / 2;
    }
    const uint64_t point = (head + GRID / 2) / GRID * GRID;
    if (head + MAX_ERROR - point <= 2 * MAX_ERROR)
        head = point + (uint64_t)bty_compare_with_multiple(a, b, point, exponent, 1 + root, room);
    const int length = bty_bit_length(head);
    BTY_ASSUME(length > 0);
    return bty_round_float(negative, head << (64 - length), exponent + length - 1, type);
}

/* As i64 or u64. Returns false unless the number is a whole one that fits. */
BTY_INLINE bool bty_big_to_integer(bty_big number, bty_type type, uint64_t *bits) {
    const uint64_t magnitude = (uint64_t)bty_big_digit(number, BTY_UNIT_DIGIT + 1) << 32 |
                               bty_big_digit(number, BTY_UNIT_DIGIT);
    *bits = number.negative ? 0 - magnitude : magnitude;
    if (number.count == 0)
        return !number.non_finite;
    return number.first >= BTY_UNIT_DIGIT && number.first + number.count <= BTY_UNIT_DIGIT + 2 &&
           (type == BTY_U64 ? !number.negative
                            : magnitude <= (uint64_t)INT64_MAX + number.negative);
}

#endif
