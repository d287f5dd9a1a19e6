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

BTY_INLINE void exchange_keys(key_vector *low, key_vector *high) {
    const key_vector a = *low, b = *high;
#if VECTOR_BYTES == 64 || (VECTOR_BYTES == 32 && BTY_KEY_BYTES < 8)
    *low = EXTREME(min, a, b);
    *high = EXTREME(max, a, b);
#else
    const key_vector swap = (a ^ b) & (key_vector)(a > b);
    *low = a ^ swap;
    *high = b ^ swap;
#endif
}

/* Turns an element into a signed key that rises with its value, and such a key back again. `flip`
 * is the top bit for unsigned types. `negate` is all other bits for floats, and otherwise zero. */
BTY_INLINE element signed_key(element bits, element flip, element negate) {
    return (element)(bits ^ flip ^ (sign_of(bits) & negate));
}

#endif
