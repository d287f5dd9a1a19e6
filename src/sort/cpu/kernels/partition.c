/* Splits 4- or 8-byte elements in two, stably, a vector at a time. */
#include "device/cpu/kernel.h"
#include "sort/cpu/kernels.h"

#include <immintrin.h>

enum { MAX_AT_ONCE = 4, WRITE_AHEAD_BYTES = 512 };

/* With a negative float's magnitude inverted, the elements that go low are one stretch of the
 * circle of unsigned numbers: those for which the sum with `offset` is less than `count`. */
typedef struct stretch {
    uint64_t offset, count;
} stretch;

BTY_INLINE uint64_t bits_of_magnitude(int size) {
    return bty_all_bits(size) / 2;
}

static stretch find_stretch(const bty_order *order, uint64_t pivot) {
    const uint64_t all = bty_all_bits(bty_size_of(order->type));
    const bool descending = order->flip & 1;
    /* Numbered upwards, this many keys come before the cut. */
    const uint64_t before = descending ? all - pivot : pivot + 1;
    stretch rising = {(order->flip ^ (descending ? all : 0)), before};
    if (order->sign) {
        const uint64_t least = order->sign - order->most + 1;
        rising = (stretch){order->most, before - least + (before > order->sign)};
    }
    return descending ? (stretch){rising.offset - rising.count, (0 - rising.count) & all} : rising;
}

#ifdef __AVX512F__
typedef long long vector __attribute__((vector_size(64)));
#else
typedef long long vector __attribute__((vector_size(32)));
#endif

/* The first `low_bytes` of one vector are wanted, and what that leaves of the other. */
typedef struct sides {
    vector low, high;
    size_t low_bytes;
} sides;

BTY_INLINE vector repeated(int size, uint64_t bits) {
    return (vector){0} + (long long)(size == 4 ? (uint32_t)bits * UINT64_C(0x100000001) : bits);
}

#ifdef __AVX512F__
BTY_INLINE sides split_vector(int size, bool floats, vector bits, vector offset, vector count) {
    const vector magnitude = repeated(size, floats ? bits_of_magnitude(size) : 0);
    if (size == 4) {
        const vector turned = bits ^ (_mm512_srai_epi32(bits, 31) & magnitude);
        const __mmask16 lows = _mm512_cmplt_epu32_mask(_mm512_add_epi32(turned, offset), count);
        return (sides){_mm512_mask_compress_epi32(bits, lows, bits),
                       _mm512_mask_compress_epi32(bits, _knot_mask16(lows), bits),
                       4 * (size_t)__builtin_popcountll(lows)};
    }
    const vector turned = bits ^ (_mm512_srai_epi64(bits, 63) & magnitude);
    const __mmask8 lows = _mm512_cmplt_epu64_mask(_mm512_add_epi64(turned, offset), count);
    return (sides){_mm512_mask_compress_epi64(bits, lows, bits),
                   _mm512_mask_compress_epi64(bits, _knot_mask8(lows), bits),
                   8 * (size_t)__builtin_popcountll(lows)};
}
#else
/* For each mask, the numbers of the lanes that it has, four bits to each. */
#define LANE(m, i) ((uint32_t)((m) >> (i)&1) * (i) << 4 * __builtin_popcount((m) % (1 << (i))))
#define LANES(m)                                                                                   \
    (LANE(m, 1) | LANE(m, 2) | LANE(m, 3) | LANE(m, 4) | LANE(m, 5) | LANE(m, 6) | LANE(m, 7))
#define FOUR(m) LANES(m), LANES((m) + 1), LANES((m) + 2), LANES((m) + 3)
#define SIXTEEN(m) FOUR(m), FOUR((m) + 4), FOUR((m) + 8), FOUR((m) + 12)
#define SIXTY_FOUR(m) SIXTEEN(m), SIXTEEN((m) + 16), SIXTEEN((m) + 32), SIXTEEN((m) + 48)
static const uint32_t lanes_of[256] = {SIXTY_FOUR(0), SIXTY_FOUR(64), SIXTY_FOUR(128),
                                       SIXTY_FOUR(192)};

BTY_INLINE vector compressed(vector bits, unsigned mask) {
    const vector lanes = _mm256_srlv_epi32(_mm256_set1_epi32((int32_t)lanes_of[mask]),
                                           _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
    return _mm256_permutevar8x32_epi32(bits, lanes);
}

BTY_INLINE vector greater(int size, vector a, vector b) {
    return size == 4 ? _mm256_cmpgt_epi32(a, b) : _mm256_cmpgt_epi64(a, b);
}

/* Comparisons are signed here, so both sides have their top bits inverted. */
BTY_INLINE sides split_vector(int size, bool floats, vector bits, vector offset, vector count) {
    const vector magnitude = repeated(size, floats ? bits_of_magnitude(size) : 0);
    const vector turned = bits ^ (greater(size, (vector){0}, bits) & magnitude);
    const vector top = repeated(size, ~bits_of_magnitude(size));
    offset ^= top;
    const vector sum =
        size == 4 ? _mm256_add_epi32(turned, offset) : _mm256_add_epi64(turned, offset);
    const unsigned lows = (unsigned)_mm256_movemask_ps((__m256)greater(size, count ^ top, sum));
    return (sides){compressed(bits, lows), compressed(bits, lows ^ 0xff),
                   4 * (size_t)__builtin_popcountll(lows)};
}
#endif

typedef struct cursors {
    const char *from;
    char *low, *high;
} cursors;

/* All loads come before the stores, whose addresses they would otherwise wait for. */
BTY_INLINE void split_vectors(int size, bool floats, int vectors, stretch lows, cursors *at) {
    sides split[MAX_AT_ONCE];
    const size_t bytes = (size_t)vectors * sizeof(vector);
    prefetch_ahead(at->from, bytes);
    prefetch((uintptr_t)at->low + WRITE_AHEAD_BYTES, bytes);
    prefetch((uintptr_t)at->high + WRITE_AHEAD_BYTES, bytes);
#pragma GCC unroll 8
    for (int i = 0; i < vectors; i++, at->from += sizeof(vector)) {
        vector bits;
        memcpy(&bits, at->from, sizeof bits);
        split[i] = split_vector(size, floats, bits, repeated(size, lows.offset),
                                repeated(size, lows.count));
    }
#pragma GCC unroll 8
    for (int i = 0; i < vectors; i++) {
        memcpy(at->low, &split[i].low, sizeof(vector));
        memcpy(at->high, &split[i].high, sizeof(vector));
        at->low += split[i].low_bytes;
        at->high += sizeof(vector) - split[i].low_bytes;
    }
}

BTY_INLINE int64_t partition_as(int size, bool floats, stretch lows, cursors at, int64_t count) {
    const char *const end = at.from + count * size;
    const char *const first_low = at.low;
    while ((size_t)(end - at.from) >= MAX_AT_ONCE * sizeof(vector))
        split_vectors(size, floats, MAX_AT_ONCE, lows, &at);
    while ((size_t)(end - at.from) >= sizeof(vector))
        split_vectors(size, floats, 1, lows, &at);
    for (; at.from < end; at.from += size) {
        const uint64_t bits = bty_load_bits(at.from, size);
        const uint64_t turned =
            bits ^ (floats ? bits >> (8 * size - 1) : 0) * bits_of_magnitude(size);
        const int bytes = (((turned + lows.offset) & bty_all_bits(size)) < lows.count) * size;
        bty_store_bits(at.low, size, bits);
        bty_store_bits(at.high, size, bits);
        at.low += bytes;
        at.high += size - bytes;
    }
    return (at.low - first_low) / size;
}

int64_t KERNEL(partition)(const bty_order *order, uint64_t pivot, const void *from, int64_t count,
                          void *low, void *high) {
    const stretch lows = find_stretch(order, pivot);
    const cursors at = {from, low, high};
    if (bty_size_of(order->type) == 4)
        return order->plain ? partition_as(4, false, lows, at, count)
                            : partition_as(4, true, lows, at, count);
    return order->plain ? partition_as(8, false, lows, at, count)
                        : partition_as(8, true, lows, at, count);
}
