#include "device/cpu/chunks.h"
#include "scan/cpu/kernels.h"

BTY_INLINE void extend_as(bty_type type, const void *values, int64_t first, int64_t count,
                          uint64_t *restrict out) {
    const int size = bty_size_of(type);
    const char *from = (const char *)values + first * size;
    prefetch_ahead(from, (size_t)(count * size));
    for (int64_t i = 0; i < count; i++)
        out[i] = bty_scan_term(type, bty_load_bits(from + i * size, size));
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

static uint64_t add_up(const bty_scan_job *job, int64_t begin, int64_t end) {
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

BTY_INLINE uint64_t scan_plainly_as(bty_type type, const bty_scan_job *job, int64_t begin,
                                    int64_t end, uint64_t carry) {
    const int size = bty_size_of(type);
    const char *values = job->values;
    uint64_t *out = job->out;
#pragma GCC unroll 8
    for (int64_t i = begin; i < end; i++)
        out[i] = carry += bty_scan_term(type, bty_load_bits(values + i * size, size));
    return carry;
}

/* Inclusive sums that stay in the cache, and are too small to overflow, need no chunks. */
static bool scan_plainly(const bty_scan_job *job, int64_t begin, int64_t end, uint64_t *total) {
    const int size = bty_size_of(job->type);
    if (size == 8 || job->exclusive || 8 * job->length >= BTY_STREAMED_BYTES)
        return false;
    const bool is_signed = bty_is_signed(job->type);
    const uint64_t start = *total + job->bias, reach = (uint64_t)(end - begin) << 8 * size;
    if (bty_scan_wrapped(start, reach, is_signed) ||
        (is_signed && bty_scan_wrapped(start, 0 - reach, true)))
        return false;
    switch (job->type) {
    case BTY_BOOL: *total = scan_plainly_as(BTY_BOOL, job, begin, end, *total); break;
    case BTY_U8: *total = scan_plainly_as(BTY_U8, job, begin, end, *total); break;
    case BTY_I8: *total = scan_plainly_as(BTY_I8, job, begin, end, *total); break;
    case BTY_U16: *total = scan_plainly_as(BTY_U16, job, begin, end, *total); break;
    case BTY_I16: *total = scan_plainly_as(BTY_I16, job, begin, end, *total); break;
    case BTY_U32: *total = scan_plainly_as(BTY_U32, job, begin, end, *total); break;
    default: *total = scan_plainly_as(BTY_I32, job, begin, end, *total); break;
    }
    return true;
}

static bool scan(const bty_scan_job *job, int64_t begin, int64_t end, uint64_t *total) {
    if (scan_plainly(job, begin, end, total))
        return true;
    uint64_t carry = *total;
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
    *total = carry;
    return !wrapped;
}

const bty_scan_kernels KERNEL(scan_kernels) = {add_up, scan};
