/* What every internal file needs, in the subset of C that CUDA C++ also compiles. */
#ifndef BTY_BASE_BASE_H
#define BTY_BASE_BASE_H

#include "bintally.h"

#include <stdbool.h>
#include <string.h>

/* A function with one definition for the CPU and the GPU. */
#ifdef __CUDACC__
#define BTY_INLINE static __host__ __device__ __forceinline__
#define BTY_OUTLINE static __host__ __device__ __noinline__ __attribute__((unused))
#else
#define BTY_INLINE static inline __attribute__((always_inline))
#define BTY_OUTLINE static __attribute__((noinline, unused))
#endif

/* Marks a loop that is seldom run. Unrolled for a GPU, it would set its whole kernel's number of
 * registers, and so leave room for few threads. */
#ifdef __CUDA_ARCH__
#define BTY_ROLLED _Pragma("unroll 1")
#else
#define BTY_ROLLED
#endif

#ifdef __cplusplus
#define BTY_BEGIN_C extern "C" {
#define BTY_END_C }
#else
#define BTY_BEGIN_C
#define BTY_END_C
#endif

#define BTY_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
/* An invariant that compilers and analysers cannot see for themselves. UBSan checks it. */
#define BTY_ASSUME(condition) ((condition) ? (void)0 : __builtin_unreachable())
#define BTY_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define BTY_JOIN_TOKENS(a, b) a##_##b
#define BTY_JOIN(a, b) BTY_JOIN_TOKENS(a, b)

/* Returns from the calling function unless `call` gives BTY_OK. */
#define BTY_TRY(call)                                                                              \
    do {                                                                                           \
        const bty_status tried = (call);                                                           \
        if (tried != BTY_OK)                                                                       \
            return tried;                                                                          \
    } while (0)

__extension__ typedef __int128 bty_i128;
__extension__ typedef unsigned __int128 bty_u128;

BTY_INLINE int64_t bty_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

BTY_INLINE int64_t bty_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

BTY_INLINE int64_t bty_divide_up(int64_t a, int64_t b) {
    return (a + b - 1) / b;
}

BTY_INLINE int64_t bty_round_up(int64_t a, int64_t multiple) {
    return bty_divide_up(a, multiple) * multiple;
}

/* The number of bits that `value` needs: 0 for 0, 3 for 4 to 7. */
BTY_INLINE int bty_bit_length(uint64_t value) {
#ifdef __CUDA_ARCH__
    return 64 - __clzll((long long)value);
#else
    return value ? 64 - __builtin_clzll(value) : 0;
#endif
}

BTY_INLINE uint32_t bty_f32_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

BTY_INLINE uint64_t bty_f64_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

BTY_INLINE float bty_f32_from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

BTY_INLINE double bty_f64_from_bits(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

#endif
