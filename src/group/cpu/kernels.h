/* The CPU's kernels for bty_digitize() and for the medians of groups. */
#ifndef BTY_GROUP_CPU_KERNELS_H
#define BTY_GROUP_CPU_KERNELS_H

#include "device/cpu/isa.h"
#include "group/job.h"

/* Edges are mostly even, so a value is first taken to have passed as many of them as its place
 * says. A scale of 0 makes no guess. Places never fall as values rise, so a guess needs no check if
 * its place is nearer to a whole number and a half than that of any edge is. */
typedef struct bty_guess {
    double scale, offset;
    double sure; /* up to this far from there */
} bty_guess;

BTY_INLINE double bty_place_of(bty_guess guess, double value) {
    return value * guess.scale + guess.offset;
}

typedef struct bty_group_kernels {
    /* Takes up to BTY_BATCH values of their widened type, from `first` on. Returns the number of
     * wrong guesses. */
    int (*digitize)(const bty_digitize_job *job, bty_guess guess, const void *values, int64_t first,
                    int count);
    bool (*has_nan)(const bty_nan_job *job, uint64_t begin, uint64_t end);
} bty_group_kernels;

BTY_DECLARE_KERNELS(bty_group_kernels, bty_group_kernels);

#endif
