#include "input/elements.h"

#include <string.h>

static inline void copy_each(char *to, size_t to_stride, const char *from, size_t from_stride,
                             size_t size, size_t count) {
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * to_stride, from + i * from_stride, size);
}

void copy_elements(void *to, size_t to_stride, const void *from, size_t from_stride, size_t size,
                   size_t count) {
    if (to_stride == size && from_stride == size)
        memcpy(to, from, size * count);
    else if (size == 1)
        copy_each(to, to_stride, from, from_stride, 1, count);
    else if (size == 2)
        copy_each(to, to_stride, from, from_stride, 2, count);
    else if (size == 4)
        copy_each(to, to_stride, from, from_stride, 4, count);
    else if (size == 8)
        copy_each(to, to_stride, from, from_stride, 8, count);
    else
        copy_each(to, to_stride, from, from_stride, size, count);
}

void swap_bytes(void *elements, size_t size, size_t count) {
    for (uint16_t *at = elements; size == 2 && at < (uint16_t *)elements + count; at++)
        *at = __builtin_bswap16(*at);
    for (uint32_t *at = elements; size == 4 && at < (uint32_t *)elements + count; at++)
        *at = __builtin_bswap32(*at);
    for (uint64_t *at = elements; size == 8 && at < (uint64_t *)elements + count; at++)
        *at = __builtin_bswap64(*at);
}

void unpack_bits(bty_type type, void *to, const void *from, int bits, size_t count) {
    const unsigned char *bytes = from;
    const uint64_t sign = is_signed_type(type) ? UINT64_C(1) << (bits - 1) : 0;
    i128 waiting = 0;
    int known = 0;
    for (size_t i = 0; i < count; i++) {
        for (; known < bits; known += 8)
            waiting = waiting << 8 | *bytes++;
        known -= bits;
        store_integer(type, to, (int64_t)i, ((uint64_t)(waiting >> known) ^ sign) - sign);
        waiting &= (1 << known) - 1;
    }
}
