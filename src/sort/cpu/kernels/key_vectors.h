/* Vectors of keys, for networks that work on all lanes at once. The keys are signed, because AVX2
 * compares 64-bit numbers in no other way. */
#ifndef BTY_SORT_CPU_KERNELS_KEY_VECTORS_H
#define BTY_SORT_CPU_KERNELS_KEY_VECTORS_H

#include "array/cpu/kernels/sized.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#define INTRINSIC(name) _mm512_##name
typedef __m512i native_vector;
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#define INTRINSIC(name) _mm256_##name
typedef __m256i native_vector;
#else
#define VECTOR_BYTES 16
#endif

typedef signed_element key_vector __attribute__((vector_size(VECTOR_BYTES), may_alias));

#if BTY_KEY_BYTES == 1
#define EXTREME(name, a, b)                                                                        \
    (key_vector) INTRINSIC(name##_epi8)((native_vector)(a), (native_vector)(b))
#elif BTY_KEY_BYTES == 2
#define EXTREME(name, a, b)                                                                        \
    (key_vector) INTRINSIC(name##_epi16)((native_vector)(a), (native_vector)(b))
#elif BTY_KEY_BYTES == 4
#define EXTREME(name, a, b)                                                                        \
    (key_vector) INTRINSIC(name##_epi32)((native_vector)(a), (native_vector)(b))
#else
#define EXTREME(name, a, b)                                                                        \
    (key_vector) INTRINSIC(name##_epi64)((native_vector)(a), (native_vector)(b))
#endif

BTY_INLINE key_vector load_vector(const char *keys) {
    key_vector vector;
    memcpy(&vector, keys, sizeof vector);
    return vector;
}

#if VECTOR_BYTES == 64 || (VECTOR_BYTES == 32 && BTY_KEY_BYTES < 8)
BTY_INLINE key_vector lesser(key_vector a, key_vector b) {
    return EXTREME(min, a, b);
}

BTY_INLINE key_vector greater(key_vector a, key_vector b) {
    return EXTREME(max, a, b);
}
#else
BTY_INLINE key_vector lesser(key_vector a, key_vector b) {
    return a ^ ((a ^ b) & (key_vector)(a > b));
}

BTY_INLINE key_vector greater(key_vector a, key_vector b) {
    return b ^ ((a ^ b) & (key_vector)(a > b));
}
#endif

BTY_INLINE void exchange_keys(key_vector *low, key_vector *high) {
    const key_vector a = *low, b = *high;
    *low = lesser(a, b);
#if VECTOR_BYTES == 64
    /* Intel's cores take minima of 512 bits on one port alone, and logic on two. */
    *high = (key_vector)_mm512_ternarylogic_epi32((__m512i)a, (__m512i)b, (__m512i)*low,
                                                  0x96 /* the exclusive or of all three */);
#else
    *high = greater(a, b);
#endif
}

/* Turns an element into a signed key that rises with its value, and such a key back again. `flip`
 * is the top bit for unsigned types. `negate` is all other bits for floats, and otherwise zero. */
BTY_INLINE element signed_key(element bits, element flip, element negate) {
    return (element)(bits ^ flip ^ (sign_of(bits) & negate));
}

#endif
