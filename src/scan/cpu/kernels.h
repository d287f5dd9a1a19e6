/* The CPU's kernels for prefix sums. Each does the elements of a job from `begin` up to `end`. */
#ifndef BTY_SCAN_CPU_KERNELS_H
#define BTY_SCAN_CPU_KERNELS_H

#include "device/cpu/isa.h"
#include "scan/job.h"

typedef struct bty_scan_kernels {
    uint64_t (*add_up)(const bty_scan_job *job, int64_t begin, int64_t end);
    /* Starts from `carry`, and returns whether all its sums fit. */
    bool (*scan)(const bty_scan_job *job, int64_t begin, int64_t end, uint64_t carry);
} bty_scan_kernels;

BTY_DECLARE_KERNELS(bty_scan_kernels, bty_scan_kernels);

#endif
