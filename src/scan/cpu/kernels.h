/* The CPU's kernels for prefix sums. Each does the elements of a job from `begin` up to `end`. */
#ifndef BTY_SCAN_CPU_KERNELS_H
#define BTY_SCAN_CPU_KERNELS_H

#include "array/cpu/bundles.h"
#include "device/cpu/isa.h"
#include "scan/job.h"

typedef struct bty_scan_kernels {
    uint64_t (*add_up)(const bty_scan_job *job, int64_t begin, int64_t end);
    /* Starts from *total and moves it on. Returns whether all its sums fit. */
    bool (*scan)(const bty_scan_job *job, int64_t begin, int64_t end, uint64_t *total);
} bty_scan_kernels;

BTY_DECLARE_KERNELS(bty_scan_kernels, bty_scan_kernels);

/* These are compiled once for each size of element. Each returns whether all its sums fit. */
typedef struct bty_line_scan_kernels {
    /* Scans the columns of a matrix from their carries, and leaves those ready for the next rows.
     */
    bool (*scan_columns)(const bty_scan_job *job, int columns, int64_t rows, bty_rows values,
                         bty_rows out, uint64_t *carries, bool ends);
    /* Scans whole, contiguous lines of one length. */
    bool (*scan_rows)(const bty_scan_job *job, int64_t length, int64_t rows, bty_rows values,
                      bty_rows out);
} bty_line_scan_kernels;

BTY_DECLARE_SIZED_KERNELS(bty_line_scan_kernels, bty_line_scan_kernels);

bty_status bty_cpu_scan_lines(bty_work *work, const bty_scan_job *job, const bty_line_set *lines);

#endif
