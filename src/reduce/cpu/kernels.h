/* The CPU's kernels for extremes and sums. */
#ifndef BTY_REDUCE_CPU_KERNELS_H
#define BTY_REDUCE_CPU_KERNELS_H

#include "array/cpu/bundles.h"
#include "device/cpu/isa.h"
#include "reduce/partials.h"

typedef struct bty_reduce_kernels {
    /* Lowers the margins to take in contiguous elements. */
    void (*find_margins)(const bty_key_filter *filter, const void *data, int64_t count,
                         bty_margins *margins);
} bty_reduce_kernels;

BTY_DECLARE_KERNELS(bty_reduce_kernels, bty_reduce_kernels);

/* The partial results of some lanes, each of which takes the elements of one column of a matrix. */
enum { BTY_MAX_REDUCED_LANES = BTY_BUNDLE_ROW_BYTES };
typedef struct bty_lane_partials bty_lane_partials;

/* These are compiled once for each size of element. */
typedef struct bty_line_reduce_kernels {
    size_t partials_bytes;
    void (*clear)(const bty_reduce_job *job, bty_lane_partials *partials, int lanes);
    /* `mask` has null data if all values are to be taken. */
    void (*add)(const bty_reduce_job *job, bty_lane_partials *partials, int lanes, int64_t rows,
                bty_rows values, bty_rows mask);
    /* Joins the lanes from `first` on, `step` apart, to *total. */
    void (*join)(const bty_reduce_job *job, const bty_lane_partials *partials, int first, int step,
                 int lanes, bty_partial *total);
    /* Writes the results of a bundle's lines from `first` on, which have had one lane and all of
     * the bundle's rows each. */
    void (*write)(const bty_reduce_job *job, const bty_lane_partials *partials,
                  const bty_bundle *bundle, int first, int lanes);
} bty_line_reduce_kernels;

BTY_DECLARE_SIZED_KERNELS(bty_line_reduce_kernels, bty_line_reduce_kernels);

bty_status bty_cpu_reduce_lines(bty_work *work, bty_reduce_job *job);

#endif
