/* A point between two elements, in exact arithmetic. */
#ifndef BTY_SELECT_INTERPOLATE_H
#define BTY_SELECT_INTERPOLATE_H

#include "base/base.h"

/* numerator / (denominator * 2^twos * 5^fives), which is at most 1. */
typedef struct bty_proportion {
    bty_u128 numerator;
    uint64_t denominator;
    bty_fraction_scale scale;
} bty_proportion;

/* The bits of the double nearest a + (b - a) * part, for the bits of two elements with a <= b. */
uint64_t bty_interpolate(bty_type type, uint64_t a, uint64_t b, bty_proportion part);

#endif
