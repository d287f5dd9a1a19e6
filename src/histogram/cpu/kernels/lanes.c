/* Adds doubles exactly, with one vector addition each. See bty_lanes. */
#include "histogram/cpu/kernels/increment.h"

#include <math.h>

/* GCC turns parts into rows well with AVX-512's shuffles, but spends half its time on AVX2's. */
#if defined(__AVX2__) && !defined(__AVX512F__)
#define BY_FOURS
#include <immintrin.h>
#endif

typedef uint64_t lane_row __attribute__((vector_size(8 * BTY_LANES), may_alias));

/* A rounder is a constant so large that its last bit is worth one step of a grid. Adding it to a
 * weight leaves the nearest multiple of that step in the low bits. Returns non-zero for a stray. */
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

BTY_INLINE void add_row(const bty_lanes *lanes, uint32_t offset, const lane_row *row) {
    *(lane_row *)((char *)lanes->rows + offset) += *row;
}

#ifdef BY_FOURS
/* Adds the rows of two weights that lie two apart. The first is the lower 128 bits of `low` and of
 * `high`, and the second their upper 128 bits. */
BTY_INLINE void add_two_rows(const bty_lanes *lanes, const uint32_t *offsets, __m256d low,
                             __m256d high) {
    const __m256d middle = _mm256_permute2f128_pd(low, high, 0x21);
    const lane_row rows[] = {(lane_row)_mm256_blend_pd(low, middle, 0xc),
                             (lane_row)_mm256_blend_pd(middle, high, 0xc)};
    add_row(lanes, offsets[0], &rows[0]);
    add_row(lanes, offsets[2], &rows[1]);
}

/* Splits and adds four weights at a time, until four have a stray. Returns how many it added. */
BTY_INLINE int add_by_fours(const bty_lanes *lanes, const double *weights, const uint32_t *offsets,
                            int count) {
    int done = 0;
    for (; done + 4 <= count; done += 4) {
        __m256d parts[BTY_LANES] = {(__m256d)_mm256_set1_epi64x(1)};
        __m256d rest = _mm256_loadu_pd(weights + done);
        const __m256d magnitude = _mm256_andnot_pd(_mm256_set1_pd(-0.0), rest);
        for (int i = 1; i < BTY_LANES; i++) {
            parts[i] = rest + lanes->rounders[i];
            rest -= parts[i] - lanes->rounders[i];
        }
        if (_mm256_movemask_pd((__m256d)((rest != 0) | (magnitude > lanes->most))))
            break;
        add_two_rows(lanes, offsets + done, _mm256_unpacklo_pd(parts[0], parts[1]),
                     _mm256_unpacklo_pd(parts[2], parts[3]));
        add_two_rows(lanes, offsets + done + 1, _mm256_unpackhi_pd(parts[0], parts[1]),
                     _mm256_unpackhi_pd(parts[2], parts[3]));
    }
    return done;
}
#endif

/* Adds the block that starts at `first`. Lists its strays, and returns their number. */
BTY_INLINE int add_block(const bty_lanes *lanes, const double *restrict weights,
                         const uint32_t *restrict rows, int first, int count, uint32_t last_copy,
                         int *restrict strays) {
    _Alignas(64) uint64_t parts[BTY_BLOCK][BTY_LANES];
    _Alignas(64) uint32_t offsets[BTY_BLOCK];
    weights += first;
    rows += first;
    for (uint32_t i = 0; i < (uint32_t)count; i++)
        offsets[i] = (rows[i] + (i & last_copy) * lanes->copy_stride) * (uint32_t)sizeof(lane_row);
#ifdef BY_FOURS
    const int added = add_by_fours(lanes, weights, offsets, count);
#else
    const int added = 0;
#endif
    uint64_t any = 0;
    for (int i = added; i < count; i++)
        any |= split(lanes, weights[i], parts[i]);
    int stray_count = 0;
    for (int i = added; BTY_UNLIKELY(any) && i < count; i++) {
        if (split(lanes, weights[i], parts[i])) {
            split(lanes, 0, parts[i]);
            strays[stray_count++] = first + i;
        }
    }
#pragma GCC unroll 8
    for (int i = added; i < count; i++)
        add_row(lanes, offsets[i], (const lane_row *)parts[i]);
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
