/* For kernels that write far more than they read. Each makes a chunk in the cache, from where a
 * large output goes to memory without its old contents being read. */
#ifndef BTY_DEVICE_CPU_CHUNKS_H
#define BTY_DEVICE_CPU_CHUNKS_H

#include "device/cpu/kernel.h"

#ifdef __SSE2__
#include <immintrin.h>
#endif

enum { LINE = 64, CHUNK = 2048 };

/* Chunks end at multiples of their size, so all but the first and last are whole lines. */
BTY_INLINE int64_t chunk_length(const void *out, int size, int64_t left) {
    return bty_min(left, (int64_t)(CHUNK - (uintptr_t)out % CHUNK) / size);
}

BTY_INLINE void put_chunk(char *out, const void *chunk, int64_t bytes, bool large) {
#ifdef __SSE2__
    if (large && bytes == CHUNK) {
#ifdef __AVX2__
        for (size_t i = 0; i < CHUNK / sizeof(__m256i); i++)
            _mm256_stream_si256((__m256i *)out + i, ((const __m256i *)chunk)[i]);
#else
        for (size_t i = 0; i < CHUNK / sizeof(__m128i); i++)
            _mm_stream_si128((__m128i *)out + i, ((const __m128i *)chunk)[i]);
#endif
        return;
    }
#endif
    (void)large;
    memcpy(out, chunk, (size_t)bytes);
}

#endif
