/* The numbers of a histogram, as they lie in one memory space.
 *
 * Each slice has a cell for every combination of slots below, in and above the axes, in C order,
 * then one for missing samples and one for masked samples. */
#ifndef BTY_HISTOGRAM_JOB_H
#define BTY_HISTOGRAM_JOB_H

#include "base/sums.h"

BTY_BEGIN_C

enum { BTY_MAX_SUMS = 2 }; /* of the weights, and of their squares */

typedef struct bty_grid {
    int axis_count;
    uint32_t bins[BTY_MAX_AXES];
    uint32_t cells; /* per slice */
    int64_t slices;
} bty_grid;

BTY_INLINE uint32_t bty_missing_cell(uint32_t cells) {
    return cells - 2;
}

BTY_INLINE uint32_t bty_masked_cell(uint32_t cells) {
    return cells - 1;
}

/* Appends an axis to the cell of the axes before it, of which `missing` is the missing cell. */
BTY_INLINE uint32_t bty_extend_cell(uint32_t cell, uint32_t missing, uint32_t slot, uint32_t bins) {
    const uint32_t extended = slot > bins + 1 ? UINT32_MAX : cell * (bins + 2) + slot;
    return extended < missing * (bins + 2) ? extended : missing * (bins + 2);
}

typedef struct bty_storage {
    uint64_t *counts; /* null until needed */
    bty_sums sums[BTY_MAX_SUMS];
    int64_t uncarried; /* weights added since the sums were last carried */
    bool used;         /* false if all numbers are zero */
} bty_storage;

/* What a read takes from a storage. The output is a series of lines along the last axis. */
typedef struct bty_reading {
    bty_grid grid;
    uint32_t flow; /* 1 if the cells below and above are read too, else 0 */
    const uint64_t *counts;
    bty_sums sums; /* read in place of the counts, unless its words are null */
    bool as_integers, as_means;
    int64_t lines, line_length;
    uint64_t *out;
} bty_reading;

/* The cell, counted over all slices, where a line of the output starts. */
BTY_INLINE int64_t bty_first_cell_of(const bty_reading *reading, uint32_t line) {
    const bty_grid *grid = &reading->grid;
    const uint32_t skipped = 1 - reading->flow;
    uint32_t cell = skipped;
    uint32_t stride = 1;
    for (int axis = grid->axis_count - 2; axis >= 0; axis--) {
        const uint32_t length = grid->bins[axis] + 2 * reading->flow;
        stride *= grid->bins[axis + 1] + 2;
        cell += (line % length + skipped) * stride;
        line /= length;
    }
    return (int64_t)line * grid->cells + cell;
}

/* Adds up a word of two rows. The first word of a sum's row is flags. */
BTY_INLINE uint64_t bty_join_words(uint64_t a, uint64_t b, bool flags) {
    return flags ? a | b : a + b;
}

/* Returns false if the cell's integer sum overflows. */
BTY_INLINE bool bty_read_sum(const bty_reading *reading, int64_t cell, uint64_t *out) {
    const int64_t *row = reading->sums.words + cell * bty_row_words(reading->sums.window);
    if (reading->as_integers)
        return bty_row_to_i64(row, reading->sums.window, out);
    *out = bty_row_to_f64(row, reading->sums.window, reading->as_means ? reading->counts[cell] : 1);
    return true;
}

BTY_END_C

#endif
