/* Reads numbers as programs write them, many digits at a time. It looks at up to LOOK_BACK
 * characters before a number, and at up to 64 from its start. This is for plain_rows.c alone. */
#ifndef CLI_INPUT_TABLE_PLAIN_NUMBERS_H
#define CLI_INPUT_TABLE_PLAIN_NUMBERS_H

#include "input/table/piece.h"

#include <float.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define INLINE static inline __attribute__((always_inline))

enum { LOOK_BACK = 33 };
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

/* Digits with a decimal mark among them. */
typedef struct digit_run {
    const char *end;
    uint64_t digits;
    ptrdiff_t count, decimals; /* the count is 0 if there are no digits, or too many */
    bool has_mark;
} digit_run;

#ifdef __SSE2__
INLINE __m128i load_16(const void *at) {
    return _mm_loadu_si128(at);
}

INLINE uint64_t find_other_characters(const char *at) {
    const __m128i shifted = _mm_add_epi8(load_16(at), _mm_set1_epi8(-INT8_MIN - '0'));
    return (uint64_t)_mm_movemask_epi8(_mm_cmpgt_epi8(shifted, _mm_set1_epi8(INT8_MIN + 9)));
}

/* The 16 digits that end `skipped` before the last, in fours. Those before the mark are taken from
 * one character earlier, which closes its gap, and what lies before the first becomes 0. */
INLINE __m128i load_fours(const digit_run *from, int skipped) {
    static const int8_t ramp[32] = {31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16,
                                    15, 14, 13, 12, 11, 10, 9,  8,  7,  6,  5,  4,  3,  2,  1,  0};
    const __m128i places = load_16(ramp + 16 - skipped);
    const char *at = from->end - 16 - skipped;
    const __m128i is_decimal = _mm_cmpgt_epi8(_mm_set1_epi8((char)from->decimals), places);
    const __m128i is_digit = _mm_cmpgt_epi8(_mm_set1_epi8((char)from->count), places);
    const __m128i closed = _mm_or_si128(_mm_and_si128(is_decimal, load_16(at)),
                                        _mm_andnot_si128(is_decimal, load_16(at - 1)));
    const __m128i ones = _mm_and_si128(closed, _mm_and_si128(is_digit, _mm_set1_epi8(15)));
    const __m128i twos = _mm_srli_epi16(_mm_mullo_epi16(ones, _mm_set1_epi16(10 << 8 | 1)), 8);
    return _mm_madd_epi16(twos, _mm_set1_epi32(1 << 16 | 100));
}

/* The number of digits differs from row to row, so only short numbers are told from long ones. */
INLINE digit_run take_digit_run(const char *first, char mark) {
    const uint64_t others =
        find_other_characters(first) | find_other_characters(first + 16) << 16 | UINT64_C(3) << 32;
    const ptrdiff_t whole = __builtin_ctzll(others);
    digit_run found = {first + whole, .count = whole};
    if (*found.end != mark) {
        take_digits(first, &found.digits);
        found.count = whole > MAX_DIGITS ? 0 : whole;
        return found;
    }
    found.has_mark = true;
    found.count = __builtin_ctzll(others & (others - 1)) - 1;
    found.decimals = found.count - whole;
    found.end = first + found.count + 1;
    const __m128i earlier = found.count < DBL_DIG ? _mm_setzero_si128() : load_fours(&found, 16);
    const __m128i eights = _mm_madd_epi16(_mm_packs_epi32(earlier, load_fours(&found, 0)),
                                          _mm_set1_epi32(1 << 16 | 10000));
    uint64_t halves[2];
    _mm_storeu_si128((void *)halves, eights);
    const uint64_t upper = halves[0] >> 32;
    found.digits = (upper * 100000000 + (uint32_t)halves[1]) * 100000000 + (halves[1] >> 32);
    found.count = found.count > 24 || upper >= 1000 ? 0 : found.count;
    return found;
}
#else
INLINE digit_run take_digit_run(const char *first, char mark) {
    digit_run found = {0};
    found.end = take_digits(first, &found.digits);
    const bool is_zero = found.end == first + 1 && found.digits == 0;
    found.count = found.end - first;
    found.has_mark = *found.end == mark;
    if (found.has_mark) {
        const char *fraction = found.end + 1;
        found.end = take_digits(fraction, &found.digits);
        found.count += found.decimals = found.end - fraction;
    }
    found.count = found.count - is_zero > MAX_DIGITS ? 0 : found.count;
    return found;
}
#endif

/* Reads the numbers that are quick to read, and returns their kind. For any other text, returns
 * 0. */
INLINE unsigned take_plain_number(const char **text, char mark, table_value *value) {
    static const double exact_tens[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                        1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    const bool negative = **text == '-';
    const digit_run found = take_digit_run(*text + negative, mark);
    const bool has_exponent = (*found.end | ' ') == 'e';
    *text = found.end;
    if (found.count == 0)
        return 0;
    if (!found.has_mark && !has_exponent) {
        value->integer = (int64_t)(negative ? 0 - found.digits : found.digits);
        return found.count > DBL_DIG ? 0 : INTEGER | (value->integer < 0 ? NEGATIVE_INTEGER : 0);
    }
    /* Both numbers are doubles exactly, so their quotient is rounded once. */
    if (!has_exponent && found.count < DBL_DIG && FLT_EVAL_METHOD == 0) {
        value->real = (double)(int64_t)found.digits / exact_tens[found.decimals];
    } else {
        ptrdiff_t power = -found.decimals;
        *text = take_exponent(found.end, &power);
        if (!scale_exactly(found.digits, power, &value->real))
            return 0;
    }
    value->integer |= negative ? INT64_MIN : 0;
    return REAL;
}

#endif
