/* Exact sums of weights, for the CPU and the GPU.
 *
 * A sum is a fixed-point number in base 2^32, wide enough for any double. Each digit sits in a
 * signed 64-bit word, so adding a weight is three independent integer additions, in any order and
 * with no carry. Carries are propagated before a word could overflow. A table keeps only the window
 * of digits that its weights can touch, and one above them for the carries. */
#ifndef BTY_BASE_SUMS_H
#define BTY_BASE_SUMS_H

#include "base/rounding.h"

BTY_BEGIN_C

enum {
    BTY_UNIT_DIGIT = 34, /* digit d is worth 2^(32 * (d - 34)) */
    BTY_DIGITS = 69,     /* the last only ever takes carries */
    BTY_PARTS = 3,       /* the digits that one weight touches */

    /* Bits of a row's first word, which records its non-finite weights. */
    BTY_SUM_PLUS_INFINITY = 1,
    BTY_SUM_MINUS_INFINITY = 2,
    BTY_SUM_NAN = 3
};

/* After carrying, this many weights can be added to a row before it must be carried again. */
#define BTY_ADDS_PER_CARRY (INT64_C(1) << 30)

/* Digits `first` to `first + count - 1`. */
typedef struct bty_window {
    int32_t first, count;
} bty_window;

/* A row per cell: the non-finite bits, then the digits of the window, least first. */
typedef struct bty_sums {
    int64_t *words;
    bty_window window;
} bty_sums;

BTY_INLINE int64_t bty_row_words(bty_window window) {
    return window.count + 1;
}

/* Adds up a word of two rows. The first word of a row is flags. */
BTY_INLINE uint64_t bty_join_words(uint64_t a, uint64_t b, bool flags) {
    return flags ? a | b : a + b;
}

/* A window is found from the weights, so only one that has changed since can miss it. */
BTY_INLINE bool bty_window_has(bty_window window, int32_t digit) {
    return (uint32_t)(digit - window.first) < (uint32_t)window.count;
}

/* A weight as it is added: sign * sum of parts[i] * 2^(32 * i), from `digit` up. */
typedef struct bty_addend {
    uint32_t parts[BTY_PARTS];
    int32_t digit; /* meaningless if the parts are zero */
    uint32_t negative;
    uint32_t non_finite;
} bty_addend;

/* magnitude * 2^position, counted from the least bit of digit 0. */
BTY_INLINE bty_addend bty_split(uint64_t magnitude, uint32_t position, uint32_t negative) {
    const uint64_t shift = position % 32;
    const uint64_t upper = magnitude >> (32 - shift);
    const bty_addend addend = {
        {(uint32_t)(magnitude << shift), (uint32_t)upper, (uint32_t)(upper >> 32)},
        (int32_t)(position / 32),
        negative,
        0};
    return addend;
}

/* Splits the bits of an IEEE float that has fields of the given widths. */
BTY_INLINE bty_addend bty_split_float(uint64_t bits, int exponent_bits, int fraction_bits) {
    const uint32_t top = (1U << exponent_bits) - 1;
    const uint32_t exponent = (uint32_t)(bits >> fraction_bits) & top;
    const uint32_t negative = (uint32_t)(bits >> (exponent_bits + fraction_bits));
    const uint64_t fraction = bits & ((UINT64_C(1) << fraction_bits) - 1);
    const uint64_t magnitude = fraction | (uint64_t)(exponent != 0) << fraction_bits;
    const uint32_t position =
        (exponent ? exponent : 1) + 32 * BTY_UNIT_DIGIT - top / 2 - (uint32_t)fraction_bits;
    bty_addend addend = bty_split(exponent == top ? 0 : magnitude, position, negative);
    const uint32_t kind = fraction ? (uint32_t)BTY_SUM_NAN : BTY_SUM_PLUS_INFINITY + negative;
    addend.non_finite = exponent == top ? kind : 0;
    return addend;
}

BTY_INLINE bty_addend bty_split_f64(double weight) {
    return bty_split_float(bty_f64_bits(weight), 11, 52);
}

/* `bits` is an element of `type`, which is 32 or 64 bits wide. */
BTY_INLINE bty_addend bty_split_weight(bty_type type, uint64_t bits) {
    if (bty_is_float(type))
        return type == BTY_F32 ? bty_split_float(bits, 8, 23) : bty_split_float(bits, 11, 52);
    const uint64_t extended = type == BTY_I32 ? (uint64_t)(int32_t)bits : bits;
    const bool negative = bty_is_signed(type) && (int64_t)extended < 0;
    return bty_split(negative ? 0 - extended : extended, 32 * BTY_UNIT_DIGIT, negative);
}

/* The square of such an element, rounded once. */
BTY_INLINE double bty_square_weight(bty_type type, uint64_t bits) {
    if (bty_is_float(type)) {
        const double weight = bty_float_value(type, bits);
        return weight * weight;
    }
    const bty_addend addend = bty_split_weight(type, bits);
    const uint64_t magnitude = (uint64_t)addend.parts[1] << 32 | addend.parts[0];
    if (bty_size_of(type) == 4 || magnitude >> 53 == 0)
        return (double)magnitude * (double)magnitude;
    /* Of the bits that cannot affect rounding, it matters only whether any is set. */
    const bty_u128 square = (bty_u128)magnitude * magnitude;
    const int dropped = bty_bit_length((uint64_t)(square >> 64));
    const uint64_t kept = (uint64_t)(square >> dropped) | ((uint64_t)square << (64 - dropped) != 0);
    return (double)kept * bty_f64_from_bits((uint64_t)(1023 + dropped) << 52);
}

BTY_INLINE int64_t bty_signed_part(const bty_addend *addend, int part) {
    const int64_t sign = -(int64_t)addend->negative;
    return ((int64_t)addend->parts[part] ^ sign) - sign;
}

/* Digits outside the window are dropped, as only an array that changed during a call can have
 * them. */
BTY_INLINE void bty_add_to_row(bty_sums sums, int64_t row, const bty_addend *addend) {
    int64_t *words = sums.words + row * bty_row_words(sums.window);
    words[0] |= addend->non_finite;
    for (int part = 0; part < BTY_PARTS; part++)
        if (addend->parts[part] && bty_window_has(sums.window, addend->digit + part))
            words[1 + addend->digit - sums.window.first + part] += bty_signed_part(addend, part);
}

/* Brings every digit but the last, which keeps the sign, into 0 to 2^32 - 1. */
BTY_INLINE void bty_carry_digits(int64_t *digits, int count) {
    BTY_ROLLED
    for (int i = 0; i + 1 < count; i++) {
        digits[i + 1] += digits[i] >> 32;
        digits[i] &= 0xffffffff;
    }
}

/* A row's sum as a sign and the digits of its magnitude, after two spare zeros. */
typedef struct bty_magnitude {
    int64_t digits[BTY_DIGITS + 3]; /* digit d is at index d + 2 - window.first */
    int top;                        /* the index of the last non-zero digit; 1 if there is none */
    bool negative;
} bty_magnitude;

BTY_INLINE void bty_row_magnitude(const int64_t *row, bty_window window, bty_magnitude *sum) {
    const int count = window.count + 1;
    BTY_ASSUME(count > 0);
    int64_t *digits = sum->digits + 2;
    sum->digits[0] = sum->digits[1] = 0;
    int64_t carry = 0;
    BTY_ROLLED
    for (int i = 0; i < count; i++) {
        const int64_t digit = (i + 1 < count ? row[1 + i] : 0) + carry;
        carry = digit >> 32;
        digits[i] = digit & 0xffffffff;
    }
    sum->negative = carry < 0;
    carry = 0;
    BTY_ROLLED
    for (int i = 0; sum->negative && i < count; i++) {
        const int64_t digit = carry - digits[i];
        carry = digit >> 32;
        digits[i] = digit & 0xffffffff;
    }
    for (sum->top = count + 1; sum->top > 1 && sum->digits[sum->top] == 0;)
        sum->top--;
}

/* The leading 64 bits of a non-zero magnitude over `divisor`, of which the last is also set if any
 * later one is. *end is the position just above the first, counted from index 0. */
BTY_INLINE uint64_t bty_leading_bits(const bty_magnitude *sum, uint64_t divisor, int *end) {
    bty_u128 quotient = 0;
    uint64_t remainder = 0;
    int index = sum->top;
    for (; quotient >> 64 == 0; index--) {
        const bty_u128 part =
            (bty_u128)remainder << 32 | (uint64_t)sum->digits[index < 0 ? 0 : index];
        const uint64_t digit = (uint64_t)(divisor == 1 ? part : part / divisor);
        remainder = (uint64_t)part - digit * divisor;
        quotient = quotient << 32 | digit;
    }
    const int excess = bty_bit_length((uint64_t)(quotient >> 64));
    *end = 32 * (index + 1) + 64 + excess;
    bool inexact = remainder != 0 || quotient >> excess << excess != quotient;
    for (; index > 1; index--)
        inexact |= sum->digits[index] != 0;
    return (uint64_t)(quotient >> excess) | inexact;
}

/* The bits of the float of `type` that is nearest a row's sum over `divisor`. */
BTY_INLINE uint64_t bty_round_row(const int64_t *row, bty_window window, uint64_t divisor,
                                  bty_type type) {
    if (row[0] == BTY_SUM_NAN || divisor == 0)
        return bty_nan_bits(type);
    if (row[0] != 0)
        return bty_infinity_bits(type) |
               (row[0] == BTY_SUM_MINUS_INFINITY ? bty_sign_bit(type) : 0);
    bty_magnitude sum;
    bty_row_magnitude(row, window, &sum);
    if (sum.top <= 1)
        return 0;
    int end = 0;
    const uint64_t head = bty_leading_bits(&sum, divisor, &end);
    return bty_round_float(sum.negative, head, end - 1 + 32 * (window.first - 2 - BTY_UNIT_DIGIT),
                           type);
}

/* A row's sum of integers, as i64 or u64. Returns false if it does not fit. */
BTY_INLINE bool bty_row_to_integer(const int64_t *row, bty_window window, bty_type type,
                                   uint64_t *bits) {
    bty_magnitude sum;
    bty_row_magnitude(row, window, &sum);
    uint64_t magnitude = 0;
    for (int i = sum.top; i > 1; i--) {
        const int digit = window.first + i - 2 - BTY_UNIT_DIGIT;
        if (digit > 1)
            return false;
        magnitude |= digit < 0 ? 0 : (uint64_t)sum.digits[i] << 32 * digit;
    }
    *bits = sum.negative ? 0 - magnitude : magnitude;
    return type == BTY_U64 ? !sum.negative : magnitude <= (uint64_t)INT64_MAX + sum.negative;
}

/* A row that has every digit, and so can take any number. Start with all zero. */
typedef struct bty_full_row {
    int64_t words[1 + BTY_DIGITS];
} bty_full_row;

BTY_INLINE bty_window bty_all_digits(void) {
    const bty_window window = {0, BTY_DIGITS};
    return window;
}

/* `bits` is an element of any type. */
BTY_INLINE bty_addend bty_split_element(bty_type type, uint64_t bits) {
    const uint64_t widened = bty_size_of(type) < 4 ? bty_widen(type, (uint32_t)bits) : bits;
    return bty_split_weight(bty_widened_type(type), widened);
}

BTY_INLINE void bty_add_to_full_row(bty_full_row *row, bty_addend addend) {
    const bty_sums sums = {row->words, bty_all_digits()};
    bty_add_to_row(sums, 0, &addend);
}

BTY_INLINE void bty_add_full_rows(bty_full_row *to, const bty_full_row *from) {
    to->words[0] |= from->words[0];
    BTY_ROLLED
    for (int i = 1; i <= BTY_DIGITS; i++)
        to->words[i] += from->words[i];
}

/* The window for any numbers of a type. */
BTY_INLINE bty_window bty_window_for(bty_type type) {
    const bty_type wide = bty_widened_type(type);
    const uint64_t most = bty_is_float(wide) ? bty_infinity_bits(wide) - 1 : 1;
    const int32_t first = bty_split_weight(wide, 1).digit;
    const bty_window window = {first, bty_split_weight(wide, most).digit - first + BTY_PARTS + 1};
    return window;
}

BTY_END_C

#endif
