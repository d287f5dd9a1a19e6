/* Adds ordinary weights exactly, with one vector addition each. See bty_lanes. */
#include "cpu/kernels/increment.h"

#include <math.h>

typedef uint64_t lane_row __attribute__((vector_size(8 * BTY_LANES), may_alias));

BTY_INLINE double weight_at(bty_type type, const void *weights, bool squares, int64_t index) {
    const int size = bty_size_of(type);
    const uint64_t bits = bty_load_bits((const char *)weights + index * size, size);
    if (squares)
        return bty_square_weight(type, bits);
    switch (type) {
    case BTY_U32: return (double)(uint32_t)bits;
    case BTY_I32: return (double)(int32_t)bits;
    case BTY_U64: return (double)bits;
    case BTY_I64: return (double)(int64_t)bits;
    default: return bty_float_value(type, bits);
    }
}

BTY_INLINE void convert_typed(bty_type type, const void *restrict weights, bool squares, int count,
                              double *restrict out) {
    for (int i = 0; squares && i < count; i++)
        out[i] = weight_at(type, weights, true, i);
    for (int i = 0; !squares && i < count; i++)
        out[i] = weight_at(type, weights, false, i);
}

void KERNEL(weights_to_f64)(bty_type type, const void *weights, bool squares, int count,
                            double *out) {
    prefetch_ahead(weights, (size_t)count * (size_t)bty_size_of(type));
    switch (type) {
    case BTY_U32: convert_typed(BTY_U32, weights, squares, count, out); break;
    case BTY_I32: convert_typed(BTY_I32, weights, squares, count, out); break;
    case BTY_U64: convert_typed(BTY_U64, weights, squares, count, out); break;
    case BTY_I64: convert_typed(BTY_I64, weights, squares, count, out); break;
    case BTY_F32: convert_typed(BTY_F32, weights, squares, count, out); break;
    default: convert_typed(BTY_F64, weights, squares, count, out); break;
    }
}

/* Adding a rounder leaves the nearest multiple of its grid in the low bits. Returns non-zero for a
 * stray. */
BTY_INLINE uint64_t split(const bty_lanes *lanes, double weight, uint64_t *parts) {
    double rest = weight;
    parts[0] = 1;
    for (int i = 1; i < BTY_LANES; i++) {
        const double rounded = rest + lanes->rounders[i];
        parts[i] = bty_f64_bits(rounded);
        rest -= rounded - lanes->rounders[i];
    }
    const uint64_t room = bty_f64_bits(lanes->most) - bty_f64_bits(fabs(weight));
    return bty_f64_bits(rest) << 1 | room >> 63;
}

/* Returns false, having added nothing, if there are strays. */
static bool add_to_one_row(const bty_lanes *lanes, const double *weights, int count, uint32_t row) {
    prefetch_ahead(weights, (size_t)count * sizeof *weights);
    uint64_t sums[BTY_LANES] = {0};
    uint64_t any = 0;
    for (int i = 0; i < count; i++) {
        uint64_t parts[BTY_LANES];
        any |= split(lanes, weights[i], parts);
        for (int lane = 0; lane < BTY_LANES; lane++)
            sums[lane] += parts[lane];
    }
    for (int lane = 0; !any && lane < BTY_LANES; lane++)
        lanes->rows[row][lane] += sums[lane];
    return !any;
}

/* Adds the block that starts at `first`. Lists its strays, and returns their number. */
BTY_INLINE int add_block(const bty_lanes *lanes, const double *restrict weights,
                         const uint32_t *restrict rows, int first, int count, uint32_t last_copy,
                         int *restrict strays) {
    _Alignas(64) uint64_t parts[BTY_BLOCK][BTY_LANES];
    _Alignas(64) uint32_t offsets[BTY_BLOCK];
    weights += first;
    rows += first;
    uint64_t any = 0;
    for (int i = 0; i < count; i++)
        any |= split(lanes, weights[i], parts[i]);
    for (uint32_t i = 0; i < (uint32_t)count; i++)
        offsets[i] = (rows[i] + (i & last_copy) * lanes->copy_stride) * (uint32_t)sizeof(lane_row);
    int stray_count = 0;
    for (int i = 0; BTY_UNLIKELY(any) && i < count; i++) {
        if (split(lanes, weights[i], parts[i])) {
            split(lanes, 0, parts[i]);
            strays[stray_count++] = first + i;
        }
    }
#pragma GCC unroll 8
    for (int i = 0; i < count; i++)
        *(lane_row *)((char *)lanes->rows + offsets[i]) += *(const lane_row *)parts[i];
    return stray_count;
}

int KERNEL(add_to_lanes)(const bty_lanes *shared_lanes, const double *restrict weights,
                         const uint32_t *restrict rows, int count, int *restrict strays) {
    const bty_lanes lanes = *shared_lanes;
    if (count == BTY_BATCH && all_equal(rows, 4, BTY_BATCH) &&
        add_to_one_row(&lanes, weights, BTY_BATCH, rows[0]))
        return 0;
    const uint32_t last_copy =
        count >= BTY_BLOCK && keys_repeat(rows, 4, lanes.copy_stride * sizeof(lane_row))
            ? lanes.copies - 1
            : 0;
    int done = 0;
    int stray_count = 0;
    for (; done + BTY_BLOCK <= count; done += BTY_BLOCK) {
        prefetch_ahead(weights + done, BTY_BLOCK * sizeof *weights);
        stray_count +=
            add_block(&lanes, weights, rows, done, BTY_BLOCK, last_copy, strays + stray_count);
    }
    if (done < count)
        stray_count +=
            add_block(&lanes, weights, rows, done, count - done, last_copy, strays + stray_count);
    return stray_count;
}
