/* Batcher's merge exchange, a sorting network for any number of rows, applied to every lane of a
 * block at once. A comparison is one minimum and one maximum of two rows. Keys are signed here,
 * because AVX2 compares 64-bit numbers in no other way. */
#ifndef BTY_SORT_CPU_KERNELS_LANE_NETWORK_H
#define BTY_SORT_CPU_KERNELS_LANE_NETWORK_H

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

enum { ROW_VECTORS = BTY_ROW_BYTES / VECTOR_BYTES };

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

/* Equal keys go by their ties. */
BTY_INLINE void exchange_pairs(key_vector *keys, key_vector *ties, int64_t low, int64_t high) {
    const key_vector a = keys[low], b = keys[high], x = ties[low], y = ties[high];
    const key_vector swaps = (key_vector)((a > b) | ((a == b) & (x > y)));
    keys[low] = a ^ ((a ^ b) & swaps);
    keys[high] = b ^ ((a ^ b) & swaps);
    ties[low] = x ^ ((x ^ y) & swaps);
    ties[high] = y ^ ((x ^ y) & swaps);
}

/* `ties` is a second block that moves with the first, or null. In a stage, every row whose number
 * has the given value in `bit` meets the row `distance` after it. */
BTY_INLINE void run_network(key_vector *keys, key_vector *ties, int64_t length) {
    const int64_t top = length > 1 ? INT64_C(1) << (bty_bit_length((uint64_t)length - 1) - 1) : 0;
    for (int64_t bit = top; bit > 0; bit /= 2) {
        for (int64_t reach = top, value = 0, distance = bit;;
             distance = reach - bit, reach /= 2, value = bit) {
            for (int64_t row = value; row < length - distance;
                 row = (((row | bit) + 1) & ~bit) | value) {
                UNROLLED for (int i = 0; i < ROW_VECTORS; i++) {
                    const int64_t low = row * ROW_VECTORS + i, high = low + distance * ROW_VECTORS;
                    if (ties)
                        exchange_pairs(keys, ties, low, high);
                    else
                        exchange_keys(&keys[low], &keys[high]);
                }
            }
            if (reach == bit)
                break;
        }
    }
}

/* Turns an element into a signed key that rises with its value, and such a key back again. `flip`
 * is the top bit for unsigned types. `negate` is all other bits for floats, and otherwise zero. */
BTY_INLINE element signed_key(element bits, element flip, element negate) {
    return (element)(bits ^ flip ^ (sign_of(bits) & negate));
}

#endif
