/* Adds values and their squares exactly, with one line of the cache each. See bty_moment_lanes. */
#include "histogram/cpu/kernels/fours.h"
#include "histogram/cpu/kernels/increment.h"

enum { FOUR = 4 };

/* Splits a piece on the grids from `first` up to `end`, as kernels/lanes.c does. */
BTY_INLINE void split(const double *rounders, const four_reals *piece, int first, int end,
                      four_words *parts) {
    four_reals rest = *piece;
    UNROLLED
    for (int lane = first; lane < end; lane++) {
        const four_reals rounded = rest + rounders[lane];
        parts[lane] += (four_words)rounded;
        rest -= rounded - rounders[lane];
    }
}

/* A square is its rounded product and the error of that. The first lies on the first three grids of
 * the squares, and the second on the last three. The middle lanes so get two rounders a sample. */
BTY_INLINE void add_four(const bty_moment_lanes *lanes, const double *values, const double *errors,
                         const uint32_t *offsets, int count) {
    const four_reals *own = (const four_reals *)values, squares = *own * *own;
    four_words parts[BTY_MOMENT_LANES] = {{1, 1, 1, 1}};
    split(lanes->rounders, own, 1, BTY_FIRST_SQUARE_LANE, parts);
    split(lanes->rounders, &squares, BTY_FIRST_SQUARE_LANE, BTY_END_SQUARE_LANE - 1, parts);
    split(lanes->rounders, (const four_reals *)errors, BTY_FIRST_SQUARE_LANE + 1,
          BTY_END_SQUARE_LANE, parts);
    UNROLLED
    for (int half = 0; half < 2; half++) {
        four_words rows[FOUR];
        transpose_fours(parts + FOUR * half, rows);
        UNROLLED
        for (int i = 0; i < FOUR; i++)
            if (i < count)
                ((four_words *)((char *)lanes->rows + offsets[i]))[half] += rows[i];
    }
}

void KERNEL(add_moments)(const bty_moment_lanes *shared_lanes, const double *restrict values,
                         const uint32_t *restrict rows, int count) {
    const bty_moment_lanes lanes = *shared_lanes;
    const uint32_t last_copy =
        count >= BTY_BLOCK && keys_repeat(rows, 4, lanes.copy_stride * sizeof *lanes.rows)
            ? lanes.copies - 1
            : 0;
    _Alignas(64) double errors[BTY_BATCH];
    _Alignas(64) uint32_t offsets[BTY_BATCH];
    for (uint32_t i = 0; i < (uint32_t)count; i++) {
        offsets[i] = (rows[i] + (i & last_copy) * lanes.copy_stride) * (uint32_t)sizeof *lanes.rows;
        errors[i] = bty_product_or_error(values[i], values[i], true);
    }
    int done = 0;
    for (; done + FOUR <= count; done += FOUR) {
        prefetch_ahead(values + done, 1);
        add_four(&lanes, values + done, errors + done, offsets + done, FOUR);
    }
    for (; done < count; done++)
        add_four(&lanes, (const double[FOUR]){values[done]}, (const double[FOUR]){errors[done]},
                 offsets + done, 1);
}
