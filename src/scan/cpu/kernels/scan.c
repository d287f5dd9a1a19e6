/* Kernels that write far more than they read: expanding counts, and prefix sums. Each makes a chunk
 * in the cache, from where a large output goes to memory without its old contents being read. */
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

/* Every bin writes at least a whole line, which later ones overwrite. That spares short runs a
 * branch that cannot be predicted. */
void KERNEL(expand)(const bty_expand_job *given, int64_t begin, int64_t end) {
    typedef uint64_t line __attribute__((vector_size(LINE), aligned(1), may_alias));
    const bty_expand_job job = *given;
    const uint64_t mask = bty_all_bits(job.size);
    const uint64_t repeater = UINT64_MAX / mask;
    _Alignas(LINE) char chunk[CHUNK + LINE];
    int64_t bin = bty_count_up_to(job.ends, job.bins, job.skip + (uint64_t)begin);
    while (begin < end) {
        char *out = (char *)job.out + begin * job.size;
        const int64_t length = chunk_length(out, job.size, end - begin);
        for (char *at = chunk;; bin++) {
            const uint64_t reach = job.ends[bin] - job.skip - (uint64_t)begin;
            const bool last = reach >= (uint64_t)length;
            char *stop = chunk + (last ? length : (int64_t)reach) * job.size;
            const line keys =
                (line){0} + ((job.first + (uint64_t)bin * job.step) & mask) * repeater;
            do
                *(line *)at = keys;
            while ((at += LINE) < stop);
            at = stop;
            if (last)
                break;
        }
        put_chunk(out, chunk, length * job.size, job.length * job.size >= BTY_STREAMED_BYTES);
        begin += length;
    }
    finish_streaming();
}

BTY_INLINE void extend_as(bty_type type, const void *values, int64_t first, int64_t count,
                          uint64_t *restrict out) {
    const int size = bty_size_of(type);
    const char *from = (const char *)values + first * size;
    prefetch_ahead(from, (size_t)(count * size));
    for (int64_t i = 0; i < count; i++) {
        const uint64_t bits = bty_load_bits(from + i * size, size);
        const bool whole = size == 8 || type == BTY_U32;
        out[i] = whole ? bits : (uint64_t)(int32_t)bty_widen(type, (uint32_t)bits);
    }
}

/* Extends the job's values to 64 bits. */
static void extend(const bty_scan_job *job, int64_t first, int64_t count, uint64_t *out) {
    switch (job->type) {
    case BTY_BOOL: extend_as(BTY_BOOL, job->values, first, count, out); break;
    case BTY_U8: extend_as(BTY_U8, job->values, first, count, out); break;
    case BTY_I8: extend_as(BTY_I8, job->values, first, count, out); break;
    case BTY_U16: extend_as(BTY_U16, job->values, first, count, out); break;
    case BTY_I16: extend_as(BTY_I16, job->values, first, count, out); break;
    case BTY_U32: extend_as(BTY_U32, job->values, first, count, out); break;
    case BTY_I32: extend_as(BTY_I32, job->values, first, count, out); break;
    default: extend_as(BTY_U64, job->values, first, count, out); break;
    }
}

uint64_t KERNEL(add_up)(const bty_scan_job *job, int64_t begin, int64_t end) {
    _Alignas(LINE) uint64_t values[CHUNK / 8];
    uint64_t sum = 0;
    for (; begin < end; begin += CHUNK / 8) {
        const int64_t count = bty_min(end - begin, CHUNK / 8);
        extend(job, begin, count, values);
        for (int64_t i = 0; i < count; i++)
            sum += values[i];
    }
    return sum;
}

bool KERNEL(scan)(const bty_scan_job *job, int64_t begin, int64_t end, uint64_t carry) {
    const bool is_signed = bty_is_signed(job->type);
    const uint64_t bias = job->bias;
    _Alignas(LINE) uint64_t values[CHUNK / 8];
    _Alignas(LINE) uint64_t sums[CHUNK / 8];
    uint64_t wrapped = 0;
    while (begin < end) {
        const int64_t count = chunk_length(job->out + begin, 8, end - begin);
        extend(job, begin, count, values);
        if (job->exclusive && begin + count == job->length)
            values[count - 1] = 0;
        if (job->exclusive) {
#pragma GCC unroll 8
            for (int64_t i = 0; i < count; carry += values[i++])
                sums[i] = carry;
        } else {
#pragma GCC unroll 8
            for (int64_t i = 0; i < count; i++)
                sums[i] = carry += values[i];
        }
        const uint64_t included = job->exclusive ? 0 : UINT64_MAX;
        for (int64_t i = 0; i < count; i++)
            wrapped |=
                bty_scan_wrapped(sums[i] - (values[i] & included) + bias, values[i], is_signed);
        put_chunk((char *)(job->out + begin), sums, 8 * count,
                  8 * job->length >= BTY_STREAMED_BYTES);
        begin += count;
    }
    finish_streaming();
    return !wrapped;
}
