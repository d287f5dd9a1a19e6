/* The CPU's kernel for mapping levels. */
#ifndef BTY_IMAGE_CPU_KERNELS_H
#define BTY_IMAGE_CPU_KERNELS_H

#include "base/types.h"
#include "device/cpu/isa.h"

typedef struct bty_image_kernels {
    /* Each interleaved channel has a table, with an entry for every bit pattern. */
    void (*look_up)(int size, int64_t channels, const void *tables, const void *from, void *to,
                    int64_t pixels);
} bty_image_kernels;

BTY_DECLARE_KERNELS(bty_image_kernels, bty_image_kernels);

/* Looks up the first of some pixels of bytes, and returns how many. It needs the byte
 * instructions. */
int64_t bty_look_up_by_permutes(int64_t channels, const uint8_t *tables, const uint8_t *from,
                                uint8_t *to, int64_t pixels);

#endif
