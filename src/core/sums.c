#include "core/sums.h"

#include <float.h>
#include <math.h>

static int32_t first_digit(bty_type type, double magnitude) {
    const uint64_t bits =
        type == BTY_F32 ? bty_f32_bits((float)magnitude) : bty_f64_bits(fmin(magnitude, DBL_MAX));
    return bty_split_weight(type, bits).digit;
}

bty_window bty_window_for(bty_type type, double least, double most, bool squares) {
    type = bty_widened_type(type);
    if (!bty_is_float(type)) {
        if (!squares)
            return (bty_window){BTY_UNIT_DIGIT, BTY_PARTS + 1};
        least = 1;
        most = 0x1p64;
    }
    const int32_t first = squares ? first_digit(BTY_F64, least * least) : first_digit(type, least);
    const int32_t last = squares ? first_digit(BTY_F64, most * most) : first_digit(type, most);
    return (bty_window){first, last - first + BTY_PARTS + 1};
}

bty_window bty_window_union(bty_window a, bty_window b) {
    if (a.count == 0 || b.count == 0)
        return a.count ? a : b;
    const int32_t first = (int32_t)bty_min(a.first, b.first);
    return (bty_window){first, (int32_t)bty_max(a.first + a.count, b.first + b.count) - first};
}

void bty_sums_add(bty_sums to, bty_sums from, int64_t rows) {
    const int32_t offset = from.window.first - to.window.first;
    for (int64_t i = 0; i < rows; i++) {
        int64_t *row = to.words + i * bty_row_words(to.window);
        const int64_t *added = from.words + i * bty_row_words(from.window);
        row[0] |= added[0];
        for (int32_t word = 1; word <= from.window.count; word++)
            row[offset + word] += added[word];
    }
}

void bty_sums_carry(bty_sums sums, int64_t rows) {
    for (int64_t i = 0; i < rows; i++)
        bty_carry_digits(sums.words + i * bty_row_words(sums.window) + 1, sums.window.count);
}

static void add_multiple(int64_t *row, bty_type type, uint64_t bits, uint64_t times) {
    const uint64_t widened = bty_size_of(type) < 4 ? bty_widen(type, (uint32_t)bits) : bits;
    const bty_addend addend = bty_split_weight(bty_widened_type(type), widened);
    row[0] |= times > 0 ? addend.non_finite : 0;
    for (int part = 0; part < BTY_PARTS; part++) {
        bty_u128 product = (bty_u128)addend.parts[part] * times;
        for (int64_t *word = row + 1 + addend.digit + part; product > 0; product >>= 32)
            *word++ += addend.negative ? -(int64_t)(uint32_t)product : (uint32_t)product;
    }
}

uint64_t bty_interpolate(bty_type type, uint64_t a, uint64_t b, bty_fraction part) {
    int64_t row[1 + BTY_DIGITS] = {0};
    add_multiple(row, type, a, part.denominator - part.numerator);
    add_multiple(row, type, b, part.numerator);
    return bty_row_to_f64(row, (bty_window){0, BTY_DIGITS}, part.denominator);
}
