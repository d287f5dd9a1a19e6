/* The CPU's kernel for bty_digitize(). */
#ifndef BTY_GROUP_CPU_KERNELS_H
#define BTY_GROUP_CPU_KERNELS_H

#include "device/cpu/isa.h"
#include "group/job.h"

/* Edges are mostly even, so a value is first taken to have passed value * scale + offset of them. A
 * scale of 0 makes no guess. */
typedef struct bty_guess {
    double scale, offset;
} bty_guess;

typedef struct bty_group_kernels {
    /* Takes up to BTY_BATCH values of their widened type, from `first` on. Returns the number of
     * wrong guesses. */
    int (*digitize)(const bty_digitize_job *job, bty_guess guess, const void *values, int64_t first,
                    int count);
} bty_group_kernels;

BTY_DECLARE_KERNELS(bty_group_kernels, bty_group_kernels);

#endif
