/* Made-up samples, for `bintally generate` and the benchmarks. Sample i depends on i and the seed
 * alone, through exactly rounded arithmetic, so the CPU and the GPU make the same bits. */
#ifndef SUPPORT_WORKLOAD_H
#define SUPPORT_WORKLOAD_H

#include "bintally.h"

#include <math.h>
#include <string.h>

#ifdef __CUDACC__
#define BENCH_INLINE static inline __host__ __device__
#else
#define BENCH_INLINE static inline
#endif

typedef enum distribution {
    DIST_UNIFORM,
    DIST_CONSTANT,
    DIST_NORMAL, /* centred, with a deviation of an eighth of the range, and clipped to it */
    DIST_ZIPF, /* density falling as rank^-1.25; the least value is about a fifth of the samples */
    DIST_SORTED,
    DIST_IMAGE,   /* 8-bit pixels, tiled and scaled to the range */
    DIST_WEIGHTS, /* floats of either sign with full mantissas, over 32 binades below 1 */
    DIST_TWO      /* either of two values, at random */
} distribution;

typedef struct workload {
    distribution dist;
    bty_type type;
    uint64_t seed;
    int64_t length;
    uint64_t first, span; /* integers run from `first` (as bits) to first + span */
    double lo, hi;        /* floats */
    int32_t octaves;      /* if not 0, floats run from lo to lo * 2^octaves on a log scale */
    const uint8_t *image; /* in the memory of the processor that generates */
    int64_t image_length;
} workload;

/* SplitMix64's output function, on the index. */
BENCH_INLINE uint64_t random_bits(uint64_t seed, int64_t index, uint64_t draw) {
    uint64_t z = (uint64_t)index * 4 + draw + seed * 0xd1342543de82ef95 + 1;
    z *= 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

BENCH_INLINE double unit_interval(uint64_t bits) {
    return (double)(int64_t)(bits >> 11) * 0x1p-53;
}

BENCH_INLINE uint64_t to_fraction(double position) {
    return position <= 0 ? 0 : position >= 1 ? UINT64_MAX : (uint64_t)(position * 0x1p64);
}

/* Twelve uniform numbers sum to a close copy of the normal distribution. */
BENCH_INLINE double normal_position(uint64_t seed, int64_t index) {
    uint64_t sum = 0;
    for (uint64_t draw = 1; draw <= 3; draw++) {
        const uint64_t bits = random_bits(seed, index, draw);
        sum += (bits & 0xffff) + (bits >> 16 & 0xffff) + (bits >> 32 & 0xffff) + (bits >> 48);
    }
    const double fine = unit_interval(random_bits(seed, index, 0));
    return 0.5 + (((double)(int64_t)sum + 5.5 + fine) / 65536 - 6) / 8;
}

/* Where sample `index` lies in the range, as a fraction of 2^64. */
BENCH_INLINE uint64_t workload_position(const workload *load, int64_t index) {
    const uint64_t bits = random_bits(load->seed, index, 0);
    switch (load->dist) {
    case DIST_CONSTANT: return to_fraction(0.3);
    case DIST_TWO: return to_fraction(bits >> 63 ? 0.3 : 0.8);
    case DIST_NORMAL: return to_fraction(normal_position(load->seed, index));
    case DIST_SORTED: return to_fraction((double)index / (double)load->length);
    case DIST_IMAGE: {
        const uint64_t pixel = (uint64_t)index + load->seed * 3;
        const uint64_t pixels = (uint64_t)load->image_length;
        return pixels ? (uint64_t)load->image[pixel % pixels] << 56 : 0;
    }
    case DIST_ZIPF: {
        const double values = load->type >= BTY_F16 ? 1000 : (double)load->span + 1;
        const double root = 1 / (1 - unit_interval(bits) * (1 - 1 / sqrt(sqrt(values + 1))));
        return to_fraction((root * root * (root * root) - 1) / values);
    }
    default: return bits;
    }
}

BENCH_INLINE double workload_real(const workload *load, int64_t index) {
    const uint64_t bits = workload_position(load, index);
    const double position = unit_interval(bits);
    if (load->dist == DIST_WEIGHTS)
        return ldexp(bits & 32 ? 1 + position : -1 - position, -1 - (int)(bits & 31));
    if (load->octaves == 0)
        return fmin(fmax(load->lo * (1 - position) + load->hi * position, load->lo), load->hi);
    const double octave = floor(position * load->octaves);
    const double rest = position * load->octaves - octave;
    return ldexp(load->lo * (1 + rest * (0.6565 + 0.3435 * rest)), (int)octave); /* near 2^rest */
}

/* The nearest f16 to a value within its range. */
BENCH_INLINE uint64_t f16_bits(double value) {
    const int exponent = fabs(value) < 0x1p-14 ? -14 : ilogb(value);
    const int magnitude = (exponent + 14) * 1024 + (int)rint(ldexp(fabs(value), 10 - exponent));
    return (uint64_t)magnitude | (value < 0 ? 0x8000U : 0);
}

/* Sample `index`, in the low bytes. */
BENCH_INLINE uint64_t workload_bits(const workload *load, int64_t index) {
    if (load->type < BTY_F16) {
        __extension__ const unsigned __int128 position = workload_position(load, index);
        return load->first + (uint64_t)((position * load->span + position) >> 64);
    }
    const double wide = workload_real(load, index);
    const float single = (float)wide;
    uint64_t bits64;
    uint32_t bits32;
    memcpy(&bits64, &wide, sizeof bits64);
    memcpy(&bits32, &single, sizeof bits32);
    if (load->type == BTY_F16)
        return f16_bits(wide);
    if (load->type == BTY_BF16)
        return (bits32 + 0x7fff + (bits32 >> 16 & 1)) >> 16;
    return load->type == BTY_F32 ? bits32 : bits64;
}

BENCH_INLINE void workload_store(const workload *load, int64_t index, size_t size, void *out) {
    const uint64_t bits = workload_bits(load, index);
    if (size == 1)
        *(uint8_t *)out = (uint8_t)bits;
    else if (size == 2)
        *(uint16_t *)out = (uint16_t)bits;
    else if (size == 4)
        *(uint32_t *)out = (uint32_t)bits;
    else
        *(uint64_t *)out = bits;
}

#endif
