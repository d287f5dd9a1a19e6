/* The CPU's kernels for the levels of images. */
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

/* Part of a picture of 8 or 16 bits, or of its mask. The strides are in bytes. */
typedef struct bty_pixels {
    char *data;
    int64_t row_stride, column_stride;
} bty_pixels;

typedef struct bty_pixel_block {
    bty_pixels from, mask, to; /* the mask's data may be null */
    int64_t rows, columns;
    int size;
    uint32_t flip; /* turns a pixel's bits into its level, and back */
} bty_pixel_block;

/* Bytes are counted in so many copies, as neighbours often repeat. */
enum { BTY_CLAHE_COPIES = 4 };

typedef struct bty_clahe_kernels {
    void (*count)(const bty_pixel_block *block, uint32_t *counts);
    /* Writes the new level of each level. The counts are used up. */
    void (*make_table)(int size, double clip, uint32_t *counts, void *table);
    /* The tables are those of the upper left, upper right, lower left and lower right tile. The
     * weights are those of the right and the lower ones. `scratch` has room for the four tables. */
    void (*blend)(const bty_pixel_block *block, const void *const *tables,
                  const uint32_t *row_weights, const uint32_t *column_weights, void *scratch);
} bty_clahe_kernels;

BTY_DECLARE_KERNELS(bty_clahe_kernels, bty_clahe_kernels);

/* Looks up the first of some pixels of bytes, and returns how many. It needs the byte
 * instructions. */
int64_t bty_look_up_by_permutes(int64_t channels, const uint8_t *tables, const uint8_t *from,
                                uint8_t *to, int64_t pixels);

#endif
