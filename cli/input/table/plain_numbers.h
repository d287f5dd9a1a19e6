/* Reads numbers as programs write them, eight digits at a time. It looks at up to 64 characters
 * from a number's start. This is for plain_rows.c alone. */
#ifndef CLI_INPUT_TABLE_PLAIN_NUMBERS_H
#define CLI_INPUT_TABLE_PLAIN_NUMBERS_H

#include "input/table/piece.h"

#include <float.h>

#define INLINE static inline __attribute__((always_inline))

enum { MAX_DIGITS = 19, MAX_POWER = 27 };

__extension__ typedef unsigned __int128 u128;

/* A power of ten as significand * 2^exponent, rounded down, with the significand's top bit set. */
static struct power_of_ten {
    uint64_t significand;
    int exponent;
} powers_of_ten[2 * MAX_POWER + 1];

__attribute__((constructor)) static void find_powers_of_ten(void) {
    uint64_t five = 1;
    for (int power = 0; power <= MAX_POWER; power++, five *= 5) {
        const int bits = 64 - __builtin_clzll(five);
        powers_of_ten[MAX_POWER - power] =
            (struct power_of_ten){(uint64_t)(((u128)1 << (63 + bits)) / five), -power - 63 - bits};
        powers_of_ten[MAX_POWER + power] =
            (struct power_of_ten){five << (64 - bits), power + bits - 64};
    }
}

#define ONES (UINT64_MAX / 255)

/* Eight characters, the first lowest, with each digit as its value. */
INLINE uint64_t load_digits(const char *at) {
    uint64_t word = 0;
    memcpy(&word, at, sizeof word);
    return (host_is_little_endian() ? word : __builtin_bswap64(word)) ^ '0' * ONES;
}

/* The top bit of each character that is no digit. Those after the first such may be wrong. */
INLINE uint64_t other_characters(uint64_t word) {
    return ((word + 0x76 * ONES) | word) & 0x80 * ONES;
}

INLINE uint64_t value_of_digits(uint64_t word) {
    word = word * (10 << 8 | 1) >> 8 & 0x00ff00ff00ff00ff;
    word = word * (100 << 16 | 1) >> 16 & 0x0000ffff0000ffff;
    return word * (UINT64_C(10000) << 32 | 1) >> 32;
}

/* Appends up to 24 digits. */
INLINE const char *take_digits(const char *at, uint64_t *digits) {
    static const uint32_t scales[] = {1,      10,      100,      1000,     10000,
                                      100000, 1000000, 10000000, 100000000};
#pragma GCC unroll 3
    for (int words = 0; words < 3; words++) {
        const uint64_t word = load_digits(at);
        const uint64_t others = other_characters(word);
        if (others) {
            const int count = __builtin_ctzll(others) / 8;
            *digits = *digits * scales[count] + value_of_digits(word << (63 - 8 * count) << 1);
            return at + count;
        }
        *digits = *digits * scales[8] + value_of_digits(word);
        at += 8;
    }
    return at;
}

/* Rounds digits * 10^power. The product's top word is less than 2 short of the truth, which decides
 * the rounding unless it is that near to half way. */
INLINE bool scale_exactly(uint64_t digits, ptrdiff_t power, double *real) {
    if (power < -MAX_POWER || power > MAX_POWER)
        return false;
    const struct power_of_ten scale = powers_of_ten[MAX_POWER + power];
    const int zeros = __builtin_clzll(digits | 1);
    const uint64_t top = (uint64_t)((u128)(digits << zeros) * scale.significand >> 64);
    const int dropped = 63 - DBL_MANT_DIG + (int)(top >> 63);
    const uint64_t half = UINT64_C(1) << (dropped - 1);
    const int exponent = scale.exponent + 64 - zeros + dropped + DBL_MANT_DIG - 1;
    const uint64_t rounded = ((top >> (dropped - 1)) + 1) >> 1;
    const uint64_t bits =
        digits ? ((uint64_t)(exponent + DBL_MAX_EXP - 2) << (DBL_MANT_DIG - 1)) + rounded : 0;
    memcpy(real, &bits, sizeof bits);
    return (top & (2 * half - 1)) - (half - 1) > 1;
}

/* Passes an exponent that has a sign and up to three digits, and adds it to the power. */
INLINE const char *take_exponent(const char *at, ptrdiff_t *power) {
    if ((*at | ' ') != 'e' || (at[1] != '-' && at[1] != '+'))
        return at;
    uint64_t exponent = 0;
    const char *end = take_digits(at + 2, &exponent);
    if (end == at + 2 || end > at + 5)
        return at;
    *power += at[1] == '-' ? -(ptrdiff_t)exponent : (ptrdiff_t)exponent;
    return end;
}

/* Reads the numbers that are quick to read, and returns their kind. For any other text, returns
 * 0. */
INLINE unsigned take_plain_number(const char **text, char mark, table_value *value) {
    const bool negative = **text == '-';
    const char *first = *text + negative;
    uint64_t digits = 0;
    const char *at = first + 1;
    if (is_digit(*first) && *at == mark)
        digits = (uint64_t)(*first - '0');
    else
        at = take_digits(first, &digits);
    ptrdiff_t count = at - first;
    if (*at != mark && (*at | ' ') != 'e') {
        *text = at;
        value->integer = (int64_t)(negative ? 0 - digits : digits);
        return count == 0 || count > DBL_DIG
                   ? 0
                   : INTEGER | (value->integer < 0 ? NEGATIVE_INTEGER : 0);
    }
    ptrdiff_t power = 0;
    if (*at == mark) {
        const char *fraction = at + 1;
        count -= count == 1 && digits == 0 && is_digit(*fraction);
        at = take_digits(fraction, &digits);
        power = fraction - at;
        count -= power;
    }
    *text = take_exponent(at, &power);
    if (count == 0 || count > MAX_DIGITS || !scale_exactly(digits, power, &value->real))
        return 0;
    value->real = negative ? -value->real : value->real;
    return REAL;
}

#endif
