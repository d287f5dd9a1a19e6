/* The answer that benchmarks are checked against. It shares no code with the library. */
#ifndef SUPPORT_REFERENCE_H
#define SUPPORT_REFERENCE_H

#include "workload.h"

/* A cell's count, then its sum of DIST_WEIGHTS weights in units of 2^-25, 2^-55 and 2^-85. */
enum { REFERENCE_AXES = 2, REFERENCE_WEIGHTED_WORDS = 4 };

/* Contiguous arrays of values that doubles hold exactly. All pointers are in one memory space. */
typedef struct reference_job {
    int64_t length;
    int32_t axis_count;
    const void *samples[REFERENCE_AXES];
    bty_type types[REFERENCE_AXES];
    const double *edges[REFERENCE_AXES];
    int64_t bins[REFERENCE_AXES];
    int32_t closed, periodic; /* of every axis */
    const void *weights;      /* or null */
    bty_type weight_type;
    const uint8_t *mask;          /* or null */
    int64_t slices, slice_length; /* sample i is in slice i / slice_length % slices */
    int64_t *cells;               /* zeroed; slices x bins x words, with no cells for flow */
} reference_job;

BENCH_INLINE double half_value(uint16_t bits, int fraction_bits) {
    const int bias = (1 << (14 - fraction_bits)) - 1;
    const int exponent = (bits & 0x7fff) >> fraction_bits;
    const int mantissa = (bits & ((1 << fraction_bits) - 1)) | (exponent ? 1 << fraction_bits : 0);
    if (exponent == 2 * bias + 1)
        return mantissa != 1 << fraction_bits ? NAN : bits >> 15 ? -INFINITY : INFINITY;
    return ldexp(bits >> 15 ? -(double)mantissa : (double)mantissa,
                 (exponent ? exponent : 1) - bias - fraction_bits);
}

BENCH_INLINE double reference_value(const void *data, bty_type type, int64_t i) {
    switch (type) {
    case BTY_I8: return ((const int8_t *)data)[i];
    case BTY_U16: return ((const uint16_t *)data)[i];
    case BTY_I16: return ((const int16_t *)data)[i];
    case BTY_U32: return ((const uint32_t *)data)[i];
    case BTY_I32: return ((const int32_t *)data)[i];
    case BTY_U64: return (double)((const uint64_t *)data)[i];
    case BTY_I64: return (double)((const int64_t *)data)[i];
    case BTY_F16: return half_value(((const uint16_t *)data)[i], 10);
    case BTY_BF16: return half_value(((const uint16_t *)data)[i], 7);
    case BTY_F32: return ((const float *)data)[i];
    case BTY_F64: return ((const double *)data)[i];
    default: return ((const uint8_t *)data)[i];
    }
}

/* The bin of x, or -1. */
BENCH_INLINE int64_t reference_bin(const reference_job *job, int axis, double x) {
    const double *edges = job->edges[axis];
    const int64_t bins = job->bins[axis];
    const double length = edges[bins] - edges[0];
    if (job->periodic)
        x -= length * floor((x - edges[0]) / length);
    if (!(x >= edges[0] && x < edges[bins]))
        return job->closed && x == edges[bins] ? bins - 1 : -1;
    int64_t bin = (int64_t)((x - edges[0]) / length * (double)bins);
    if (bin < bins && edges[bin] <= x && x < edges[bin + 1])
        return bin;
    bin = 0;
    for (int64_t left = bins; left > 1; left -= left / 2)
        bin += edges[bin + left / 2] <= x ? left / 2 : 0;
    return bin;
}

/* The cell of sample i, or -1. Sets the words that it adds there. */
BENCH_INLINE int64_t reference_cell(const reference_job *job, int64_t i, int64_t *words) {
    if (job->mask && !job->mask[i])
        return -1;
    int64_t cell = job->slices > 1 ? i / job->slice_length % job->slices : 0;
    for (int axis = 0; axis < job->axis_count; axis++) {
        const int64_t bin =
            reference_bin(job, axis, reference_value(job->samples[axis], job->types[axis], i));
        if (bin < 0)
            return -1;
        cell = cell * job->bins[axis] + bin;
    }
    words[0] = 1;
    double rest = job->weights ? reference_value(job->weights, job->weight_type, i) * 0x1p25 : 0;
    for (int word = 1; word < REFERENCE_WEIGHTED_WORDS; word++) {
        words[word] = (int64_t)rest;
        rest = (rest - (double)words[word]) * 0x1p30;
    }
    return cell;
}

#endif
