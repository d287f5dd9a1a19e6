/* Adds values and their squares exactly, with one line of the cache each. See bty_moment_lanes. */
#include "histogram/cpu/kernels/increment.h"

typedef uint64_t half_row __attribute__((vector_size(32), may_alias));

enum { HALF = BTY_MOMENT_LANES / 2 };

/* A square is its rounded product and the error of that. The first lies on the first three grids of
 * the squares, and the second on the last three. The middle lanes so get two rounders a sample. */
BTY_INLINE void split(const bty_moment_lanes *lanes, double value, uint64_t (*parts)[BTY_BLOCK],
                      int index) {
    const double *rounders = lanes->rounders;
    double rests[] = {value, value * value, bty_product_or_error(value, value, true)};
    const int firsts[] = {1, BTY_FIRST_SQUARE_LANE, BTY_FIRST_SQUARE_LANE + 1};
    const int ends[] = {BTY_FIRST_SQUARE_LANE, BTY_END_SQUARE_LANE - 1, BTY_END_SQUARE_LANE};
    uint64_t sums[BTY_MOMENT_LANES] = {0};
    UNROLLED
    for (int piece = 0; piece < 3; piece++) {
        UNROLLED
        for (int lane = firsts[piece]; lane < ends[piece]; lane++) {
            const double rounded = rests[piece] + rounders[lane];
            sums[lane] += bty_f64_bits(rounded);
            rests[piece] -= rounded - rounders[lane];
        }
    }
    UNROLLED
    for (int lane = 1; lane < BTY_END_SQUARE_LANE; lane++)
        parts[lane][index] = sums[lane];
}

/* Adds four vectors, which each have one lane of four samples, to those samples' half rows. */
BTY_INLINE void add_transposed(char *rows, const uint32_t *offsets, const half_row *lanes) {
    const half_row even[] = {__builtin_shufflevector(lanes[0], lanes[1], 0, 4, 2, 6),
                             __builtin_shufflevector(lanes[2], lanes[3], 0, 4, 2, 6)};
    const half_row odd[] = {__builtin_shufflevector(lanes[0], lanes[1], 1, 5, 3, 7),
                            __builtin_shufflevector(lanes[2], lanes[3], 1, 5, 3, 7)};
    const half_row middles[] = {__builtin_shufflevector(even[0], even[1], 2, 3, 4, 5),
                                __builtin_shufflevector(odd[0], odd[1], 2, 3, 4, 5)};
    *(half_row *)(rows + offsets[0]) += __builtin_shufflevector(even[0], middles[0], 0, 1, 6, 7);
    *(half_row *)(rows + offsets[1]) += __builtin_shufflevector(odd[0], middles[1], 0, 1, 6, 7);
    *(half_row *)(rows + offsets[2]) += __builtin_shufflevector(middles[0], even[1], 0, 1, 6, 7);
    *(half_row *)(rows + offsets[3]) += __builtin_shufflevector(middles[1], odd[1], 0, 1, 6, 7);
}

/* The values all fit. */
BTY_INLINE void add_block(const bty_moment_lanes *lanes, const double *restrict values,
                          const uint32_t *restrict rows, int count, uint32_t last_copy) {
    _Alignas(64) uint64_t parts[BTY_END_SQUARE_LANE][BTY_BLOCK];
    _Alignas(64) uint32_t offsets[BTY_BLOCK];
    for (uint32_t i = 0; i < (uint32_t)count; i++)
        offsets[i] =
            (rows[i] + (i & last_copy) * lanes->copy_stride) * (uint32_t)sizeof *lanes->rows;
    for (int i = 0; i < count; i++)
        split(lanes, values[i], parts, i);
    int done = 0;
    for (; done + HALF <= count; done += HALF) {
        half_row own[BTY_MOMENT_LANES] = {{1, 1, 1, 1}};
        UNROLLED
        for (int lane = 1; lane < BTY_END_SQUARE_LANE; lane++)
            own[lane] = *(const half_row *)&parts[lane][done];
        own[BTY_END_SQUARE_LANE] = own[BTY_END_SQUARE_LANE - 1];
        add_transposed((char *)lanes->rows, offsets + done, own);
        add_transposed((char *)lanes->rows + sizeof(half_row), offsets + done, own + HALF);
    }
    for (; done < count; done++)
        for (int lane = 0; lane < BTY_END_SQUARE_LANE; lane++)
            lanes->rows[offsets[done] / sizeof *lanes->rows][lane] += lane ? parts[lane][done] : 1;
}

int KERNEL(add_moments)(const bty_moment_lanes *shared_lanes, const double *values,
                        const uint32_t *rows, int count, int *strays) {
    const bty_moment_lanes lanes = *shared_lanes;
    _Alignas(64) double fitting[BTY_BATCH];
    int stray_count = 0;
    if (!KERNEL(are_ordinary)(lanes.range, values, count)) {
        for (int i = 0; i < count; i++) {
            const bool fits = bty_is_ordinary(lanes.range, values[i]);
            fitting[i] = fits ? values[i] : 0;
            strays[stray_count] = i;
            stray_count += !fits;
        }
        values = fitting;
    }
    const uint32_t last_copy =
        count >= BTY_BLOCK && keys_repeat(rows, 4, lanes.copy_stride * sizeof *lanes.rows)
            ? lanes.copies - 1
            : 0;
    int done = 0;
    for (; done + BTY_BLOCK <= count; done += BTY_BLOCK)
        add_block(&lanes, values + done, rows + done, BTY_BLOCK, last_copy);
    if (done < count)
        add_block(&lanes, values + done, rows + done, count - done, last_copy);
    return stray_count;
}
