/* Adds doubles exactly, with one vector addition each. See bty_lanes. */
#include "histogram/cpu/kernels/increment.h"

#include <math.h>

#ifdef __AVX2__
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

BTY_INLINE void add_row(const bty_lanes *lanes, size_t offset, const lane_row *row) {
    *(lane_row *)((char *)lanes->rows + offset) += *row;
}

/* add_vectors() splits a vector of weights at a time, turns their parts into rows in registers, and
 * adds those. It stops at a vector that has a stray, and returns how many weights it has added. */
#if defined(__AVX512F__)
BTY_INLINE int add_vectors(const bty_lanes *lanes, const double *weights, const uint32_t *offsets,
                           int count) {
    const __m512i halves[2] = {_mm512_setr_epi64(0, 1, 8, 9, 2, 3, 10, 11),
                               _mm512_setr_epi64(4, 5, 12, 13, 6, 7, 14, 15)};
    int done = 0;
    for (; done + 8 <= count; done += 8) {
        __m512d parts[BTY_LANES] = {(__m512d)_mm512_set1_epi64(1)};
        __m512d rest = _mm512_loadu_pd(weights + done);
        const __mmask8 fit =
            _mm512_cmp_pd_mask(_mm512_abs_pd(rest), _mm512_set1_pd(lanes->most), _CMP_LE_OQ);
        for (int i = 1; i < BTY_LANES - 1; i++) {
            parts[i] = rest + lanes->rounders[i];
            rest -= parts[i] - lanes->rounders[i];
        }
        parts[3] = rest + lanes->rounders[3];
        if (_mm512_mask_cmp_pd_mask(fit, rest, parts[3] - lanes->rounders[3], _CMP_EQ_OQ) != 0xff)
            break;
        size_t group[8];
        load_group(offsets, 4, 1, done, 8, group);
        const __m512d low[2] = {_mm512_unpacklo_pd(parts[0], parts[1]),
                                _mm512_unpackhi_pd(parts[0], parts[1])};
        const __m512d high[2] = {_mm512_unpacklo_pd(parts[2], parts[3]),
                                 _mm512_unpackhi_pd(parts[2], parts[3])};
        UNROLLED for (int i = 0; i < 4; i++) {
            const int odd = i % 2, first = i / 2 * 4 + odd;
            const __m512d both = _mm512_permutex2var_pd(low[odd], halves[i / 2], high[odd]);
            const lane_row rows[] = {(lane_row)_mm512_castpd512_pd256(both),
                                     (lane_row)_mm512_extractf64x4_pd(both, 1)};
            add_row(lanes, group[first], &rows[0]);
            add_row(lanes, group[first + 2], &rows[1]);
        }
    }
    return done;
}
#elif defined(__AVX2__)
/* Adds the rows of two weights that lie two apart. The first is the lower 128 bits of `low` and of
 * `high`, and the second their upper 128 bits. */
BTY_INLINE void add_two_rows(const bty_lanes *lanes, const size_t *offsets, __m256d low,
                             __m256d high) {
    const __m256d middle = _mm256_permute2f128_pd(low, high, 0x21);
    const lane_row rows[] = {(lane_row)_mm256_blend_pd(low, middle, 0xc),
                             (lane_row)_mm256_blend_pd(middle, high, 0xc)};
    add_row(lanes, offsets[0], &rows[0]);
    add_row(lanes, offsets[2], &rows[1]);
}

BTY_INLINE int add_vectors(const bty_lanes *lanes, const double *weights, const uint32_t *offsets,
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
        size_t group[4];
        load_group(offsets, 4, 1, done, 4, group);
        add_two_rows(lanes, group, _mm256_unpacklo_pd(parts[0], parts[1]),
                     _mm256_unpacklo_pd(parts[2], parts[3]));
        add_two_rows(lanes, group + 1, _mm256_unpackhi_pd(parts[0], parts[1]),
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
#ifdef __AVX2__
    int added = add_vectors(lanes, weights, offsets, count);
#else
    int added = 0;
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
    for (; added + KEYS_AT_ONCE <= count; added += KEYS_AT_ONCE) {
        size_t group[KEYS_AT_ONCE];
        load_group(offsets, 4, 1, added, KEYS_AT_ONCE, group);
        UNROLLED for (int i = 0; i < KEYS_AT_ONCE; i++)
            add_row(lanes, group[i], (const lane_row *)parts[added + i]);
    }
    for (; added < count; added++)
        add_row(lanes, offsets[added], (const lane_row *)parts[added]);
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
