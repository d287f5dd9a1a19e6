/* Moving elements about, for formats that store them unaligned, swapped, packed or in planes. */
#ifndef CLI_INPUT_ELEMENTS_H
#define CLI_INPUT_ELEMENTS_H

#include "app/numbers.h"

static inline uint64_t load_unsigned(const void *bytes, int length, bool big_endian) {
    uint64_t value = 0;
    for (int i = 0; i < length; i++)
        value = value << 8 | ((const unsigned char *)bytes)[big_endian ? i : length - 1 - i];
    return value;
}

/* Strides are in bytes. */
void copy_elements(void *to, size_t to_stride, const void *from, size_t from_stride, size_t size,
                   size_t count);
/* In place, in aligned memory. */
void swap_bytes(void *elements, size_t size, size_t count);
/* Widens integers of any number of bits, packed from the top bit of each byte down. */
void unpack_bits(bty_type type, void *to, const void *from, int bits, size_t count);

#endif
