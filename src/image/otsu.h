/* Otsu's method: the split of some levels into two classes with the greatest variance between them.
 */
#ifndef BTY_IMAGE_OTSU_H
#define BTY_IMAGE_OTSU_H

#include "base/wide_float.h"

typedef struct bty_moments {
    uint64_t count;
    bty_i128 sum;
} bty_moments;

/* Levels are not negative. */
static inline void bty_add_level(bty_moments *to, bty_i128 level, uint64_t count) {
    to->count += count;
    to->sum += level * count;
}

/* Start with all zero, and add every level to `all`. */
typedef struct bty_splitter {
    bty_moments all, lower;
    bty_wide spread, sizes; /* of the best split so far */
    double assured;         /* a little less than their quotient */
} bty_splitter;

/* Takes each level that occurs, in ascending order. Returns whether the split just above it is the
 * best so far. The first of equals wins. */
bool bty_offer_split(bty_splitter *self, bty_i128 level, uint64_t count);

#endif
