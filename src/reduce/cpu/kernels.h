/* The CPU's kernel for extremes. */
#ifndef BTY_REDUCE_CPU_KERNELS_H
#define BTY_REDUCE_CPU_KERNELS_H

#include "device/cpu/isa.h"
#include "reduce/job.h"

typedef struct bty_reduce_kernels {
    /* Lowers the margins to take in contiguous elements. */
    void (*find_margins)(const bty_key_filter *filter, const void *data, int64_t count,
                         bty_margins *margins);
} bty_reduce_kernels;

BTY_DECLARE_KERNELS(bty_reduce_kernels, bty_reduce_kernels);

#endif
