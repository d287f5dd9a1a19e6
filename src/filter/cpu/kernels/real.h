/* Vectors of the floating-point type being compiled, whose size is BTY_REAL_BYTES. */
#ifndef BTY_FILTER_CPU_KERNELS_REAL_H
#define BTY_FILTER_CPU_KERNELS_REAL_H

#include "device/cpu/kernel.h"
#include "filter/cpu/kernels.h"

#include <float.h>

#ifdef __SSE2__
#include <immintrin.h>
#endif

#define REAL_KERNEL(name) KERNEL(BTY_JOIN(name, BTY_REAL_BYTES))

#if BTY_REAL_BYTES == 4
typedef float real;
typedef int32_t real_bits;
#define REAL_VALUE bty_f32_value
#define INTRINSIC(name) name##_ps
#define REAL_FMA __builtin_fmaf
#define REAL_MAX FLT_MAX
#else
typedef double real;
typedef int64_t real_bits;
#define REAL_VALUE bty_real_value
#define INTRINSIC(name) name##_pd
#define REAL_FMA __builtin_fma
#define REAL_MAX DBL_MAX
#endif

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#define X86(name) INTRINSIC(_mm512_##name)
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#define X86(name) INTRINSIC(_mm256_##name)
#else
#define VECTOR_BYTES 16
#ifdef __SSE2__
#define X86(name) INTRINSIC(_mm_##name)
#endif
#endif

enum { LANES = VECTOR_BYTES / BTY_REAL_BYTES };

typedef real vector __attribute__((vector_size(VECTOR_BYTES), may_alias));
typedef real loose_vector __attribute__((vector_size(VECTOR_BYTES), may_alias, aligned(4)));
typedef real_bits bit_vector __attribute__((vector_size(VECTOR_BYTES)));

BTY_INLINE vector load(const real *from) {
    return *(const loose_vector *)from;
}

/* A streamed store must be aligned, and finish_streaming() must follow the last. */
BTY_INLINE void store(real *to, vector values, bool streamed) {
#ifdef __SSE2__
    if (streamed) {
        X86(stream)(to, values);
        return;
    }
#endif
    (void)streamed;
    *(loose_vector *)to = values;
}

BTY_INLINE vector repeated(real value) {
    return value - (vector){0};
}

/* a * b + c. Only x86 before AVX2 rounds twice: there, a fused one would be a slow library call. */
BTY_INLINE real real_add_product(real a, real b, real c) {
#if defined(__SSE2__) && !defined(__FMA__)
    return a * b + c;
#else
    return REAL_FMA(a, b, c);
#endif
}

BTY_INLINE vector add_product(vector a, vector b, vector c) {
#ifdef __FMA__
    return X86(fmadd)(a, b, c);
#elif defined(__SSE2__)
    return a * b + c;
#else
    UNROLLED for (int i = 0; i < LANES; i++) c[i] = real_add_product(a[i], b[i], c[i]);
    return c;
#endif
}

BTY_INLINE vector magnitudes(vector values) {
    return (vector)((bit_vector)values & ~(bit_vector)repeated(-(real)0));
}

/* The greater in each lane, or `known` where `values` has a NaN. */
BTY_INLINE vector greater(vector values, vector known) {
#ifdef __SSE2__
    return X86(max)(values, known);
#else
    const bit_vector is_greater = (bit_vector)(values > known);
    return (vector)(((bit_vector)values & is_greater) | ((bit_vector)known & ~is_greater));
#endif
}

/* Whether any lane is above `limit`, or is NaN. */
BTY_INLINE bool any_exceeds(vector values, real limit) {
#if defined(__AVX512F__)
    return BTY_JOIN(X86(cmp), mask)(values, repeated(limit), _CMP_NLE_UQ) != 0;
#elif defined(__SSE2__)
    return X86(movemask)((vector) ~(values <= limit)) != 0;
#else
    bool exceeds = false;
    UNROLLED for (int i = 0; i < LANES; i++) exceeds |= !(values[i] <= limit);
    return exceeds;
#endif
}

BTY_INLINE real greatest_lane(vector values) {
    real greatest = values[0];
    UNROLLED for (int i = 1; i < LANES; i++) greatest = values[i] > greatest ? values[i] : greatest;
    return greatest;
}

/* Reals before the first that is aligned for a vector. */
BTY_INLINE int64_t reals_to_alignment(const real *address) {
    return (int64_t)((0 - (uintptr_t)address) % VECTOR_BYTES / sizeof(real));
}

void REAL_KERNEL(transform_taps)(const bty_filter_job *job, const void *taps, const void *roots,
                                 void *spectrum);
bty_sample_summary REAL_KERNEL(overlap_save)(const bty_fft_task *task);
void REAL_KERNEL(store_outputs)(const bty_fft_task *task, int64_t begin, int64_t end);
bty_quiet_run REAL_KERNEL(find_quiet_run)(const bty_fft_task *task, double limit, int64_t from);
void REAL_KERNEL(apply_non_finite)(const bty_fft_task *task);

#endif
