/* Splits 4- or 8-byte elements in two, a vector at a time. */
#include "device/cpu/kernel.h"
#include "sort/cpu/kernels.h"

#include <immintrin.h>

enum { MAX_AT_ONCE = 4, WRITE_AHEAD_BYTES = 512, DEALT_AT_ONCE = 8 };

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

enum { BLOCK_BYTES = DEALT_AT_ONCE * sizeof(vector) };
_Static_assert(BTY_DEAL_BYTES % BLOCK_BYTES == 0, "callers leave whole blocks");

BTY_INLINE vector repeated(int size, uint64_t bits) {
    return (vector){0} + (long long)(size == 4 ? (uint32_t)bits * UINT64_C(0x100000001) : bits);
}

/* For each mask of eight lanes, the numbers of those that it has and then of the others, four bits
 * to each. */
#define HAD_BEFORE(m, i) __builtin_popcount((m) % (1 << (i)))
#define LANE(m, i)                                                                                 \
    ((uint32_t)(i) << 4 * ((m) >> (i)&1 ? HAD_BEFORE(m, i)                                         \
                                        : HAD_BEFORE(m, 8) + (i)-HAD_BEFORE(m, i)))
#define LANES(m)                                                                                   \
    (LANE(m, 1) | LANE(m, 2) | LANE(m, 3) | LANE(m, 4) | LANE(m, 5) | LANE(m, 6) | LANE(m, 7))
#define FOUR(m) LANES(m), LANES((m) + 1), LANES((m) + 2), LANES((m) + 3)
#define SIXTEEN(m) FOUR(m), FOUR((m) + 4), FOUR((m) + 8), FOUR((m) + 12)
#define SIXTY_FOUR(m) SIXTEEN(m), SIXTEEN((m) + 16), SIXTEEN((m) + 32), SIXTEEN((m) + 48)
static const uint32_t lanes_of[256] = {SIXTY_FOUR(0), SIXTY_FOUR(64), SIXTY_FOUR(128),
                                       SIXTY_FOUR(192)};

/* Each instruction set has these four. A mask has a bit for each lane. to_front() moves the lanes
 * of a mask to the front, in their order. to_ends() also moves the others to the back, in any
 * order. */
#ifdef __AVX512F__
BTY_INLINE size_t lane_bytes(int size) {
    return (size_t)size;
}

BTY_INLINE unsigned find_lows(int size, bool floats, vector bits, stretch lows) {
    const vector magnitude = repeated(size, floats ? bits_of_magnitude(size) : 0);
    const vector offset = repeated(size, lows.offset), count = repeated(size, lows.count);
    if (size == 4) {
        const vector turned = bits ^ (_mm512_srai_epi32(bits, 31) & magnitude);
        return _mm512_cmplt_epu32_mask(_mm512_add_epi32(turned, offset), count);
    }
    const vector turned = bits ^ (_mm512_srai_epi64(bits, 63) & magnitude);
    return _mm512_cmplt_epu64_mask(_mm512_add_epi64(turned, offset), count);
}

BTY_INLINE vector to_front(int size, vector bits, unsigned mask) {
    return size == 4 ? _mm512_mask_compress_epi32(bits, (__mmask16)mask, bits)
                     : _mm512_mask_compress_epi64(bits, (__mmask8)mask, bits);
}

BTY_INLINE vector to_ends(int size, vector bits, unsigned mask) {
    if (size == 8)
        return _mm512_permutexvar_epi64(
            _mm512_srlv_epi64(_mm512_set1_epi32((int32_t)lanes_of[mask]),
                              _mm512_setr_epi64(0, 4, 8, 12, 16, 20, 24, 28)),
            bits);
    const vector back = _mm512_permutexvar_epi32(
        _mm512_setr_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0),
        to_front(size, bits, _knot_mask16((__mmask16)mask)));
    return _mm512_mask_compress_epi32(back, (__mmask16)mask, bits);
}
#else
BTY_INLINE size_t lane_bytes(int size) {
    (void)size;
    return 4;
}

BTY_INLINE vector greater(int size, vector a, vector b) {
    return size == 4 ? _mm256_cmpgt_epi32(a, b) : _mm256_cmpgt_epi64(a, b);
}

/* Comparisons are signed here, so both sides have their top bits inverted. */
BTY_INLINE unsigned find_lows(int size, bool floats, vector bits, stretch lows) {
    const vector magnitude = repeated(size, floats ? bits_of_magnitude(size) : 0);
    const vector turned = bits ^ (greater(size, (vector){0}, bits) & magnitude);
    const uint64_t top = ~bits_of_magnitude(size);
    const vector offset = repeated(size, lows.offset ^ top),
                 count = repeated(size, lows.count ^ top);
    const vector sum =
        size == 4 ? _mm256_add_epi32(turned, offset) : _mm256_add_epi64(turned, offset);
    return (unsigned)_mm256_movemask_ps((__m256)greater(size, count, sum));
}

BTY_INLINE vector to_front(int size, vector bits, unsigned mask) {
    (void)size;
    const vector lanes = _mm256_srlv_epi32(_mm256_set1_epi32((int32_t)lanes_of[mask]),
                                           _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
    return _mm256_permutevar8x32_epi32(bits, lanes);
}

BTY_INLINE vector to_ends(int size, vector bits, unsigned mask) {
    return to_front(size, bits, mask);
}
#endif

BTY_INLINE bool goes_low(int size, bool floats, uint64_t bits, stretch lows) {
    const uint64_t turned = bits ^ (floats ? bits >> (8 * size - 1) : 0) * bits_of_magnitude(size);
    return ((turned + lows.offset) & bty_all_bits(size)) < lows.count;
}

BTY_INLINE size_t bytes_of(int size, unsigned mask) {
    return lane_bytes(size) * (size_t)__builtin_popcountll(mask);
}

/* Calls a function whose first arguments are constants: the elements' size, and whether they are
 * floats. */
#define FOR_ORDER(order, function, ...)                                                            \
    (bty_size_of((order)->type) == 4                                                               \
         ? ((order)->plain ? function(4, false, __VA_ARGS__) : function(4, true, __VA_ARGS__))     \
         : ((order)->plain ? function(8, false, __VA_ARGS__) : function(8, true, __VA_ARGS__)))

/* ---- Stably, into two arrays ----------------------------------------------------------------- */

typedef struct cursors {
    const char *from;
    char *low, *high;
} cursors;

/* All loads come before the stores, whose addresses they would otherwise wait for. */
BTY_INLINE void split_vectors(int size, bool floats, int vectors, stretch lows, cursors *at) {
    const size_t bytes = (size_t)vectors * sizeof(vector);
    const unsigned all_lanes = (1U << sizeof(vector) / lane_bytes(size)) - 1;
    vector bits[MAX_AT_ONCE];
    prefetch_ahead(at->from, bytes);
    prefetch((uintptr_t)at->low + WRITE_AHEAD_BYTES, bytes);
    prefetch((uintptr_t)at->high + WRITE_AHEAD_BYTES, bytes);
    UNROLLED for (int i = 0; i < vectors; i++, at->from += sizeof(vector))
        memcpy(&bits[i], at->from, sizeof(vector));
    UNROLLED for (int i = 0; i < vectors; i++) {
        const unsigned mask = find_lows(size, floats, bits[i], lows);
        const vector low = to_front(size, bits[i], mask);
        const vector high = to_front(size, bits[i], mask ^ all_lanes);
        memcpy(at->low, &low, sizeof low);
        memcpy(at->high, &high, sizeof high);
        at->low += bytes_of(size, mask);
        at->high += sizeof(vector) - bytes_of(size, mask);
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
        const int bytes = goes_low(size, floats, bits, lows) * size;
        bty_store_bits(at.low, size, bits);
        bty_store_bits(at.high, size, bits);
        at.low += bytes;
        at.high += size - bytes;
    }
    return (at.low - first_low) / size;
}

int64_t KERNEL(partition)(const bty_order *order, uint64_t pivot, const void *from, int64_t count,
                          void *low, void *high) {
    const cursors at = {from, low, high};
    return FOR_ORDER(order, partition_as, find_stretch(order, pivot), at, count);
}

/* ---- To the two ends of one array ------------------------------------------------------------ */

/* A vector is stored whole at both ends, so each needs room for one, unless they share it. */
BTY_INLINE void deal_vectors(int size, bool floats, int vectors, stretch lows, const char *from,
                             bty_deal *at) {
    vector bits[DEALT_AT_ONCE];
    UNROLLED for (int i = 0; i < vectors; i++)
        memcpy(&bits[i], from + (size_t)i * sizeof(vector), sizeof(vector));
    UNROLLED for (int i = 0; i < vectors; i++) {
        const unsigned mask = find_lows(size, floats, bits[i], lows);
        const vector both = to_ends(size, bits[i], mask);
        at->high -= sizeof both;
        memcpy(at->low, &both, sizeof both);
        memcpy(at->high, &both, sizeof both);
        at->low += bytes_of(size, mask);
        at->high += bytes_of(size, mask);
    }
}

/* The odd elements go first, so that the room that is left is always whole vectors. */
BTY_INLINE bty_deal deal_from_elsewhere(int size, bool floats, stretch lows, bty_deal at,
                                        int64_t bytes) {
    for (; (size_t)(at.back - at.front) % sizeof(vector); at.front += size) {
        const uint64_t bits = bty_load_bits(at.front, size);
        const int low_bytes = goes_low(size, floats, bits, lows) * size;
        bty_store_bits(at.low, size, bits);
        bty_store_bits(at.high - size, size, bits);
        at.low += low_bytes;
        at.high -= size - low_bytes;
    }
    const char *const end = at.front + bty_min(at.back - at.front, bytes);
    for (; end - at.front >= BLOCK_BYTES; at.front += BLOCK_BYTES) {
        prefetch_ahead(at.front, BLOCK_BYTES);
        prefetch((uintptr_t)at.low + BTY_PREFETCH_BYTES, BLOCK_BYTES);
        prefetch((uintptr_t)at.high - BTY_PREFETCH_BYTES, BLOCK_BYTES);
        deal_vectors(size, floats, DEALT_AT_ONCE, lows, at.front, &at);
    }
    for (; at.front < end; at.front += sizeof(vector))
        deal_vectors(size, floats, 1, lows, at.front, &at);
    return at;
}

/* Takes a block from the end that has less room. A branch here would often be mispredicted. */
BTY_INLINE const char *take_block(bty_deal *at) {
    const intptr_t from_back = -(intptr_t)(at->high - at->back < at->front - at->low);
    at->back -= BLOCK_BYTES & from_back;
    const char *block = at->front + ((at->back - at->front) & from_back);
    at->front += BLOCK_BYTES & ~from_back;
    prefetch((uintptr_t)block + (uintptr_t)(BTY_PREFETCH_BYTES ^ from_back), BLOCK_BYTES);
    return block;
}

/* Each block is chosen before the last is dealt, so that its loads need not wait for that. With
 * three blocks of room, both ends still always have room for one. */
BTY_INLINE bty_deal deal_in_place(int size, bool floats, stretch lows, bty_deal at, int64_t bytes) {
    int64_t blocks = bty_min(at.back - at.front, bytes) / BLOCK_BYTES;
    for (const char *next = blocks > 0 ? take_block(&at) : NULL; blocks > 0;) {
        const char *block = next;
        if (--blocks > 0)
            next = take_block(&at);
        deal_vectors(size, floats, DEALT_AT_ONCE, lows, block, &at);
    }
    return at;
}

void KERNEL(deal)(const bty_order *order, uint64_t pivot, bty_deal *at, int64_t bytes) {
    const stretch lows = find_stretch(order, pivot);
    *at = at->is_in_place ? FOR_ORDER(order, deal_in_place, lows, *at, bytes)
                          : FOR_ORDER(order, deal_from_elsewhere, lows, *at, bytes);
}
