/* The integer arithmetic of CLAHE's tables and blends, for the CPU and the GPU. */
#ifndef BTY_IMAGE_CLAHE_ARITHMETIC_H
#define BTY_IMAGE_CLAHE_ARITHMETIC_H

#include "base/base.h"

#include <assert.h>

/* The most that a level of a tile may count. */
BTY_INLINE uint32_t bty_clip_limit(double clip, uint32_t area, uint32_t levels) {
    const double most = clip * area / levels;
    return clip > 0 && most < area ? most < 1 ? 1 : (uint32_t)most : area;
}

/* To the nearest multiple of 2^bits, with ties to even. */
BTY_INLINE uint64_t bty_round_off(uint64_t value, int bits) {
    return bits <= 0
               ? value
               : (value + (UINT64_C(1) << (bits - 1)) - 1 + (value >> bits & 1)) >> bits << bits;
}

BTY_INLINE uint64_t bty_round_to_24_bits(uint64_t value) {
    return bty_round_off(value, bty_bit_length(value) - 24);
}

/* sum * top / area, with every step rounded as OpenCV's floats round it. That differs from the
 * exact quotient only next to a tie. There, two tables that were each a level off could put a blend
 * two levels from OpenCV's. */
BTY_OUTLINE uint64_t bty_level_near_tie(uint64_t sum, uint64_t top, uint32_t area) {
    const uint64_t divisor = bty_round_to_24_bits(area);
    const int bits = 28 + bty_bit_length(divisor) - bty_bit_length(top);
    BTY_ASSUME(divisor > 0 && bits > 0);
    const uint64_t scale =
        bty_round_to_24_bits((top << bits) / divisor | ((top << bits) % divisor != 0));
    return bty_round_off(bty_round_to_24_bits(bty_round_to_24_bits(sum) * scale), bits) >> bits;
}

/* With those of a level, so many bits fit 64. */
enum { BTY_CLAHE_SCALE_BITS = 47 };

typedef struct bty_tile_curve {
    uint32_t area, levels;
    uint64_t scale;
} bty_tile_curve;

/* The area is not zero. */
BTY_INLINE bty_tile_curve bty_tile_curve_for(uint32_t area, uint32_t levels) {
    const bty_tile_curve curve = {
        area, levels, (((uint64_t)(levels - 1) << BTY_CLAHE_SCALE_BITS) + area - 1) / area};
    return curve;
}

/* The new level for a running sum of the clipped counts. */
BTY_INLINE uint64_t bty_tile_level(bty_tile_curve curve, uint64_t sum) {
    const uint64_t unit = UINT64_C(1) << BTY_CLAHE_SCALE_BITS;
    /* Three roundings to 24 bits move a level by less than this. */
    const uint64_t doubt = (uint64_t)curve.levels << (BTY_CLAHE_SCALE_BITS - 22);
    const uint64_t scaled = sum * curve.scale + unit / 2 + doubt;
    return BTY_UNLIKELY(scaled % unit < 2 * doubt)
               ? bty_level_near_tie(sum, curve.levels - 1, curve.area)
               : scaled / unit;
}

/* The bits of a weight. Those of 8-bit pixels leave room for a blend in 32 bits. */
#define BTY_CLAHE_WEIGHT_BITS(size) (12 * (size))

/* How far a pixel of a cell lies on the way from one tile's middle to the next. */
BTY_INLINE uint32_t bty_clahe_weight(int size, int64_t tile, int64_t pixel) {
    return (uint32_t)((((2 * pixel + tile % 2) << BTY_CLAHE_WEIGHT_BITS(size)) + tile) /
                      (2 * tile));
}

/* `four` has a level's entry in each of the four tables. */
BTY_INLINE uint32_t bty_blend_bytes(uint32_t four, uint32_t down, uint32_t right) {
    enum { BITS = BTY_CLAHE_WEIGHT_BITS(1) };
    const uint32_t upper_left = four & 0xff, lower_left = four >> 16 & 0xff;
    const uint32_t upper = (upper_left << BITS) + ((four >> 8 & 0xff) - upper_left) * right;
    const uint32_t lower = (lower_left << BITS) + ((four >> 24) - lower_left) * right;
    return ((upper << BITS) + (lower - upper) * down + (1U << (2 * BITS - 1))) >> 2 * BITS;
}

/* a + (b - a) * weight, with 16 bits more than a level has. No product needs more than 32 bits. */
BTY_INLINE uint32_t bty_blend_levels(uint32_t a, uint32_t b, uint32_t weight) {
    const int32_t rise = (int32_t)(b - a);
    return (a << 16) + (uint32_t)rise * (weight >> 8) +
           (uint32_t)(rise * (int32_t)(weight & 0xff) >> 8);
}

/* The whole parts of the two rows' blends are blended, and so are their fractions. */
BTY_INLINE uint32_t bty_blend_words(uint32_t uppers, uint32_t lowers, uint32_t down,
                                    uint32_t right) {
    static_assert(BTY_CLAHE_WEIGHT_BITS(2) == 16 + 8, "bty_blend_levels() splits a weight so");
    const uint32_t upper = bty_blend_levels(uppers & 0xffff, uppers >> 16, right);
    const uint32_t lower = bty_blend_levels(lowers & 0xffff, lowers >> 16, right);
    const uint32_t fractions =
        (upper & 0xffff) * (0x10000 - (down >> 8)) + (lower & 0xffff) * (down >> 8);
    return (bty_blend_levels(upper >> 16, lower >> 16, down) + (fractions >> 16) + 0x8000) >> 16;
}

#endif
