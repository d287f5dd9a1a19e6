#include "base/sums.h"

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
