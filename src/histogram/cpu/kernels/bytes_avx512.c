/* Counts bytes without incrementing a counter for each, so it is not held to one byte a cycle.
 *
 * Bytes are dealt into four queues by their top two bits. In a queue, each byte's low six bits
 * become one set bit of a 64-bit word. Carry-save adders sum 128 such words bit by bit, and only
 * the sixteens that overflow are transposed and counted. The speed does not depend on the data. */
#include "histogram/cpu/kernels/increment.h"

#include <immintrin.h>

enum {
    QUEUES = 4,
    GROUP = 128,  /* bytes per round of the adders */
    CHUNK = 2048, /* bytes dealt at a time: at most 17 groups, whose sixteens fit 8-bit sums */
    PLANES = 4    /* ones, twos, fours and eights */
};

typedef struct queue {
    __m512i planes[PLANES];
    uint8_t bytes[GROUP + CHUNK + 64];
} queue;

/* Byte i of the result is the number of the eight words that have bit i set. */
BTY_INLINE __m512i count_positions(__m512i words) {
    const uint64_t column = UINT64_C(0x3830282018100800);
    const uint64_t next = UINT64_C(0x0101010101010101);
    const __m512i byte_order =
        _mm512_add_epi64(_mm512_set1_epi64((long long)column),
                         _mm512_mullo_epi64(_mm512_set_epi64(7, 6, 5, 4, 3, 2, 1, 0),
                                            _mm512_set1_epi64((long long)next)));
    const __m512i identity = _mm512_set1_epi64((long long)UINT64_C(0x8040201008040201));
    const __m512i by_byte = _mm512_permutexvar_epi8(byte_order, words);
    return _mm512_popcnt_epi8(_mm512_gf2p8affine_epi64_epi8(identity, by_byte, 0));
}

/* Adds a and b to *sum, bit by bit, and returns the carries. */
BTY_INLINE __m512i add_bits(__m512i *sum, __m512i a, __m512i b) {
    enum { XOR_OF_THREE = 0x96, FIRST_IF_OTHERS_AGREE_ELSE_NOT_SECOND = 0xb2 };
    *sum = _mm512_ternarylogic_epi64(*sum, a, b, XOR_OF_THREE);
    /* The majority of a, b and the old sum, without a copy of the old sum. */
    return _mm512_ternarylogic_epi64(a, *sum, b, FIRST_IF_OTHERS_AGREE_ELSE_NOT_SECOND);
}

/* A rotation uses only the low six bits of each word, so one load serves eight bytes. */
BTY_INLINE __m512i one_hot(const uint8_t *bytes) {
    return _mm512_rolv_epi64(_mm512_set1_epi64(1), _mm512_loadu_si512(bytes));
}

BTY_INLINE __m512i add_four(__m512i *planes, const uint8_t *bytes) {
    const __m512i low = add_bits(&planes[0], one_hot(bytes), one_hot(bytes + 1));
    const __m512i high = add_bits(&planes[0], one_hot(bytes + 2), one_hot(bytes + 3));
    return add_bits(&planes[1], low, high);
}

BTY_INLINE __m512i add_eight(__m512i *planes, const uint8_t *bytes) {
    const __m512i low = add_four(planes, bytes);
    return add_bits(&planes[2], low, add_four(planes, bytes + 4));
}

BTY_INLINE void add_to_counts(uint32_t *counts, __m512i sums, int shift) {
    _Alignas(64) uint8_t bytes[64];
    _mm512_store_si512(bytes, sums);
    for (int i = 0; i < 64; i++)
        counts[i] += (uint32_t)bytes[i] << shift;
}

/* Counts the queue's whole groups, and returns how many bytes are left at its front. */
BTY_INLINE size_t drain(queue *from, size_t length, uint32_t *counts) {
    if (length < GROUP)
        return length;
    __m512i planes[PLANES] = {from->planes[0], from->planes[1], from->planes[2], from->planes[3]};
    __m512i sixteens = _mm512_setzero_si512();
    const uint8_t *bytes = from->bytes;
    for (; length >= GROUP; length -= GROUP, bytes += GROUP) {
        const __m512i low = add_eight(planes, bytes);
        const __m512i carries = add_bits(&planes[3], low, add_eight(planes, bytes + 64));
        sixteens = _mm512_add_epi8(sixteens, count_positions(carries));
    }
    add_to_counts(counts, sixteens, PLANES);
    for (int i = 0; i < PLANES; i++)
        from->planes[i] = planes[i];
    memcpy(from->bytes, bytes, GROUP);
    return length;
}

BTY_INLINE void deal(queue *to, size_t *length, __m512i bytes, uint64_t chosen) {
    /* Merging into `bytes` avoids the false dependency that the zeroing form has on Zen 4. */
    _mm512_storeu_si512(to->bytes + *length, _mm512_mask_compress_epi8(bytes, chosen, bytes));
    *length += (size_t)__builtin_popcountll(chosen);
}

BTY_INLINE void deal_vector(queue *queues, size_t *lengths, __m512i bytes, uint64_t valid) {
    const uint64_t top = _mm512_movepi8_mask(bytes);
    const uint64_t second = _mm512_movepi8_mask(_mm512_add_epi8(bytes, bytes));
    deal(&queues[0], &lengths[0], bytes, ~top & ~second & valid);
    deal(&queues[1], &lengths[1], bytes, ~top & second);
    deal(&queues[2], &lengths[2], bytes, top & ~second);
    deal(&queues[3], &lengths[3], bytes, top & second);
}

BTY_INLINE void finish(const queue *from, size_t length, uint32_t *counts) {
    __m512i sums = _mm512_setzero_si512();
    for (int i = PLANES - 1; i >= 0; i--)
        sums = _mm512_add_epi8(_mm512_add_epi8(sums, sums), count_positions(from->planes[i]));
    add_to_counts(counts, sums, 0);
    for (size_t i = 0; i < length; i++)
        counts[from->bytes[i] % 64]++;
}

void bty_count_bytes_by_bits(const uint8_t *bytes, int64_t count, uint32_t *counts,
                             uintptr_t upcoming, size_t size) {
    queue queues[QUEUES];
    size_t lengths[QUEUES] = {0};
    for (int i = 0; i < QUEUES; i++)
        memset(queues[i].planes, 0, sizeof queues[i].planes);

    for (int64_t start = 0; start < count; start += CHUNK) {
        const uint8_t *chunk = bytes + start;
        const int64_t length = bty_min(count - start, CHUNK);
        if (length == CHUNK && all_equal(chunk, 1, CHUNK)) {
            prefetch(upcoming + (size_t)start * size, CHUNK * size);
            counts[chunk[0]] += CHUNK;
            continue;
        }
        int64_t done = 0;
        for (; done + 64 <= length; done += 64) {
            prefetch(upcoming + (size_t)(start + done) * size, 64 * size);
            deal_vector(queues, lengths, _mm512_loadu_si512(chunk + done), UINT64_MAX);
        }
        if (done < length) {
            const uint64_t valid = (UINT64_C(1) << (length - done)) - 1;
            deal_vector(queues, lengths, _mm512_maskz_loadu_epi8(valid, chunk + done), valid);
        }
#pragma GCC unroll 4
        for (size_t i = 0; i < QUEUES; i++)
            lengths[i] = drain(&queues[i], lengths[i], counts + 64 * i);
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < QUEUES; i++)
        finish(&queues[i], lengths[i], counts + 64 * i);
}
