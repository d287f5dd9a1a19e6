/* Ranks of bytes in a time that does not depend on the window, after Perreault and Hébert, "Median
 * filtering in constant time" (2007).
 *
 * Each column of the tile has a histogram of its keys in the current row of windows. A window's
 * histogram is that of its left neighbour, plus one column's and less another's. Histograms have
 * two levels of 16 bins, for a key's high and low half. The fine level is brought up to date only
 * for the coarse bin in which the rank lies. All counts here are cumulative, so one comparison of a
 * vector with the rank finds its bin. */
#include "device/cpu/kernel.h"
#include "window/cpu/kernels.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

enum { BIN_BITS = 4, BINS = 1 << BIN_BITS, SIGN = 0x80, BATCH = 8 };

/* Functions take these by address, as not every processor has a register so wide. */
typedef uint16_t histogram __attribute__((vector_size(2 * BINS)));
typedef uint16_t unaligned_histogram __attribute__((vector_size(2 * BINS), aligned(2), may_alias));

/* From BINS - b on, this is the histogram of one key in bin b. */
static const uint16_t step[2 * BINS] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
                                        1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};

BTY_INLINE void count_in(histogram *counts, int64_t bin, bool adds) {
    const histogram one = *(const unaligned_histogram *)(step + BINS - bin);
    *counts = adds ? *counts + one : *counts - one;
}

/* The rank is less than the histogram's total. */
BTY_INLINE int bin_of_rank(const histogram *counts, uint16_t rank) {
#ifdef __AVX2__
    const __m256i all = (__m256i)*counts;
    const __m256i passed =
        _mm256_cmpeq_epi16(_mm256_min_epu16(all, _mm256_set1_epi16((int16_t)rank)), all);
    return __builtin_popcount((unsigned)_mm256_movemask_epi8(passed)) / 2;
#else
    uint16_t passed = 0;
    for (int bin = 0; bin < BINS; bin++)
        passed = (uint16_t)(passed + ((*counts)[bin] <= rank));
    return passed;
#endif
}

typedef struct columns {
    histogram *coarse, *fine; /* the fine ones are by coarse bin, and then by column */
    int64_t count;
} columns;

/* All the keys are read first, so that no load has to wait for the address of a store. */
BTY_INLINE void count_batch(columns all, const uint8_t *keys, int64_t first, int count, bool adds) {
    int64_t levels[BATCH];
    UNROLLED for (int i = 0; i < count; i++) levels[i] = keys[first + i] ^ SIGN;
    UNROLLED for (int i = 0; i < count; i++) {
        const int64_t bin = levels[i] >> BIN_BITS;
        count_in(&all.coarse[first + i], bin, adds);
        count_in(&all.fine[bin * all.count + first + i], levels[i] & (BINS - 1), adds);
    }
}

BTY_INLINE void count_row(columns all, const bty_tile *tile, int64_t row, bool adds) {
    for (int64_t plane = 0; plane < tile->sizes[BTY_PLANES]; plane++) {
        const uint8_t *keys = (const uint8_t *)tile->keys + plane * tile->pitches[BTY_PLANES] +
                              row * tile->pitches[BTY_ROWS];
        int64_t column = 0;
        for (; column + BATCH <= all.count; column += BATCH)
            count_batch(all, keys, column, BATCH, adds);
        for (; column < all.count; column++)
            count_batch(all, keys, column, 1, adds);
    }
}

/* Moves a window's histogram from one column on to another, or makes it afresh if that is quicker.
 */
BTY_INLINE void catch_up(histogram *window, const histogram *of_columns, int64_t width,
                         int64_t from, int64_t to) {
    histogram sum = *window;
    if (2 * (to - from) < width) {
        for (int64_t column = from; column < to; column++)
            sum += of_columns[column + width] - of_columns[column];
    } else {
        sum = of_columns[to];
        for (int64_t column = to + 1; column < to + width; column++)
            sum += of_columns[column];
    }
    *window = sum;
}

BTY_INLINE void select_in_row(columns all, int64_t width, uint16_t rank, uint8_t *results) {
    histogram coarse = {0}, fine = {0}, parked[BINS] = {{0}};
    int64_t parked_at[BINS];
    for (int bin = 0; bin < BINS; bin++)
        parked_at[bin] = -width;
    catch_up(&coarse, all.coarse, width, -width, 0);
    const int64_t last = all.count - width;
    for (int64_t column = 0; column <= last;) {
        const int bin = bin_of_rank(&coarse, rank);
        const histogram *own = all.fine + bin * all.count;
        fine = parked[bin];
        catch_up(&fine, own, width, parked_at[bin], column);
        for (bool stays = true; stays;) {
            uint16_t before[1 + BINS];
            before[0] = 0;
            *(unaligned_histogram *)(before + 1) = coarse;
            const int low_half = bin_of_rank(&fine, (uint16_t)(rank - before[bin]));
            results[column] = (uint8_t)((bin * BINS + low_half) ^ SIGN);
            if (column++ == last)
                return;
            coarse += all.coarse[column - 1 + width] - all.coarse[column - 1];
            fine += own[column - 1 + width] - own[column - 1];
            stays = bin_of_rank(&coarse, rank) == bin;
        }
        parked[bin] = fine;
        parked_at[bin] = column;
    }
}

static void select_by_columns(const bty_tile *tile, int64_t rank, void *scratch) {
    const int64_t width = tile->sizes[BTY_COLUMNS], height = tile->sizes[BTY_ROWS];
    const int64_t count = tile->windows[BTY_COLUMNS] + width - 1;
    const columns all = {scratch, (histogram *)scratch + count, count};
    memset(scratch, 0, (size_t)count * BTY_COLUMN_HISTOGRAM_BYTES);
    for (int64_t row = 0; row < height - 1; row++)
        count_row(all, tile, row, true);
    for (int64_t row = 0; row < tile->windows[BTY_ROWS]; row++) {
        count_row(all, tile, row + height - 1, true);
        select_in_row(all, width, (uint16_t)rank,
                      (uint8_t *)tile->results + row * tile->pitches[BTY_ROWS]);
        count_row(all, tile, row, false);
    }
}

const bty_column_kernels KERNEL(column_kernels) = {select_by_columns};
