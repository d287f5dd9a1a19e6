/* Rounds narrow rows to doubles, on vectors.
 *
 * A row is cut into pieces of 48 bits, which are doubles. They are added from the greatest down
 * until an addition is inexact, whose error is kept. The pieces after that are not negative, and
 * together are less than a unit of the last one added. Rounding can change only at whole units, so
 * half a unit stands in for them, unless they are all zero. */
#include "device/cpu/kernel.h"
#include "histogram/cpu/kernels.h"

enum {
    PIECE_BITS = 48,
    MAX_LIMBS = 4,
    MAX_PIECES = (64 * MAX_LIMBS + PIECE_BITS - 1) / PIECE_BITS
};

/* The last piece has the sign. */
BTY_INLINE double piece_of(const int64_t *row, int limbs, int piece) {
    const int first = PIECE_BITS * piece, limb = first / 64, shift = first % 64;
    const int width = (int)bty_min(64 * limbs - first, PIECE_BITS);
    uint64_t bits = (uint64_t)row[limb] >> shift;
    if (shift + width > 64)
        bits |= (uint64_t)row[limb + 1] << (64 - shift);
    const uint64_t sign = first + width == 64 * limbs ? UINT64_C(1) << (width - 1) : 0;
    const uint64_t biased = (bits & ((UINT64_C(1) << width) - 1)) ^ sign;
    return bty_f64_from_bits(biased | bty_f64_bits(0x1p52)) - (0x1p52 + (double)sign);
}

BTY_INLINE void round_rows_of(int limbs, int64_t words, const int64_t *restrict rows, int bottom,
                              int64_t count, double *restrict out) {
    const int pieces = (int)bty_divide_up(64 * limbs, PIECE_BITS);
    double units[MAX_PIECES];
    for (int piece = 0; piece < pieces; piece++)
        units[piece] = bty_f64_from_bits((uint64_t)(1023 + bottom + PIECE_BITS * piece) << 52);
    for (int64_t i = 0; i < count; i++) {
        const int64_t *row = rows + i * words;
        double sum = piece_of(row, limbs, pieces - 1) * units[pieces - 1];
        double error = 0, unit = 0, later = 0;
        UNROLLED
        for (int piece = pieces - 2; piece >= 0; piece--) {
            const double own = piece_of(row, limbs, piece) * units[piece];
            const double added = error == 0 ? own : 0, before = sum;
            later += own - added;
            unit = error == 0 ? units[piece] : unit;
            sum += added;
            error += added - (sum - before);
        }
        out[i] = sum + (error + (later > 0 ? unit / 2 : 0));
    }
}

bool KERNEL(round_rows)(const bty_column *column, int64_t count, double *out) {
    const bty_row_shape shape = column->shape;
    const int bottom = 32 * shape.origin - BTY_UNIT_BIT;
    const int64_t *rows = column->words;
    if (shape.limbs > MAX_LIMBS || bottom < -1021 || bottom + 64 * MAX_LIMBS > 1023)
        return false;
    if (shape.limbs == 2 && shape.words == 2)
        round_rows_of(2, 2, rows, bottom, count, out);
    else if (shape.limbs == 3 && shape.words == 3)
        round_rows_of(3, 3, rows, bottom, count, out);
    else if (shape.limbs == 1)
        round_rows_of(1, shape.words, rows, bottom, count, out);
    else if (shape.limbs == 2)
        round_rows_of(2, 3, rows, bottom, count, out);
    else if (shape.limbs == 3)
        round_rows_of(3, 4, rows, bottom, count, out);
    else
        round_rows_of(MAX_LIMBS, shape.words, rows, bottom, count, out);
    return true;
}
