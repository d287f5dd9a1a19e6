/* Replaces 8- and 16-bit samples by their entries in a table for each channel. */
#include "device/cpu/kernel.h"
#include "image/cpu/kernels.h"

BTY_INLINE void look_up_as(int size, int64_t channels, const char *tables, const char *from,
                           char *to, int64_t pixels) {
    int64_t pixel = 0;
#ifdef __AVX512F__
    if (size == 1)
        pixel = bty_look_up_by_permutes(channels, (const uint8_t *)tables, (const uint8_t *)from,
                                        (uint8_t *)to, pixels);
#endif
#pragma GCC unroll 8
    for (; pixel < pixels; pixel++) {
        for (int64_t channel = 0; channel < channels; channel++) {
            const int64_t at = (pixel * channels + channel) * size;
            const int64_t entry = (channel << 8 * size) + (int64_t)bty_load_bits(from + at, size);
            bty_store_bits(to + at, size, bty_load_bits(tables + entry * size, size));
        }
    }
}

BTY_INLINE void look_up_size(int size, int64_t channels, const void *tables, const void *from,
                             void *to, int64_t pixels) {
    switch (channels) {
    case 1: look_up_as(size, 1, tables, from, to, pixels); break;
    case 3: look_up_as(size, 3, tables, from, to, pixels); break;
    case 4: look_up_as(size, 4, tables, from, to, pixels); break;
    default: look_up_as(size, channels, tables, from, to, pixels); break;
    }
}

static void look_up(int size, int64_t channels, const void *tables, const void *from, void *to,
                    int64_t pixels) {
    if (size == 1)
        look_up_size(1, channels, tables, from, to, pixels);
    else
        look_up_size(2, channels, tables, from, to, pixels);
}

const bty_image_kernels KERNEL(image_kernels) = {look_up};
