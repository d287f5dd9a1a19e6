/* The keys of elements of BTY_KEY_BYTES bytes, for kernels that are compiled once for each size. */
#ifndef BTY_SORT_CPU_KERNELS_KEYS_H
#define BTY_SORT_CPU_KERNELS_KEYS_H

#include "base/order.h"
#include "device/cpu/kernel.h"

enum { SIZE = BTY_KEY_BYTES };

#if BTY_KEY_BYTES == 8
typedef uint64_t sort_key;
#define KEY_OF bty_key64
#else
typedef uint32_t sort_key;
#define KEY_OF bty_key32
#endif

BTY_INLINE sort_key bits_at(const void *elements, int64_t index) {
    return (sort_key)bty_load_bits((const char *)elements + index * SIZE, SIZE);
}

/* Orders are passed by value, so that compilers know that stores leave them alone. */
BTY_INLINE sort_key key_at(bool plain, bty_order order, const void *elements, int64_t index) {
    return KEY_OF(plain, &order, bits_at(elements, index));
}

#endif
