/* The CPU's kernels for quantiles. */
#ifndef BTY_SELECT_CPU_KERNELS_H
#define BTY_SELECT_CPU_KERNELS_H

#include "array/cpu/bundles.h"
#include "device/cpu/isa.h"
#include "select/job.h"

/* Finds a key's interval among many. The keys from the first start on are cut into even buckets,
 * and a binary search starts from the last interval that begins at or before the key's bucket. */
typedef struct bty_interval_directory {
    const int32_t *first_intervals; /* by bucket; null where the intervals are few */
    const void *starts;             /* as wide as the keys, and padded with the greatest key */
    uint32_t shift, last_bucket;
    int32_t first_step; /* a power of two, or 0 */
} bty_interval_directory;

/* Narrower elements than these are counted by their bit patterns. */
typedef struct bty_select_kernels {
    /* cells[i] = bty_pass_cell(pass, key i) */
    void (*find_cells)(const bty_selection_pass *pass, const bty_interval_directory *directory,
                       const void *elements, int count, uint32_t *cells);
} bty_select_kernels;

BTY_DECLARE_KERNELS(bty_select_kernels, bty_select_kernels_4);
BTY_DECLARE_KERNELS(bty_select_kernels, bty_select_kernels_8);

/* These are compiled once for each size of element. */
typedef struct bty_line_select_kernels {
    /* The longest lines that are sooner sorted across lanes than selected from one by one. */
    int64_t max_length;
    int64_t kept_bytes; /* that a thread keeps from one bundle to the next */
    /* Writes the quantiles of a bundle's blocks. `mask` may be null. The bundle's extra memory is
     * the network's scratch. */
    void (*select_lanes)(const bty_quantile_job *job, const bty_bundle *bundle, const void *blocks,
                         const uint8_t *mask);
    /* Makes the job's keys of a line, as u64 if the elements are that wide and otherwise as u32.
     * Returns how many values are left. */
    int64_t (*make_keys)(const bty_quantile_job *job, const void *values, const uint8_t *mask,
                         int64_t length, void *keys);
} bty_line_select_kernels;

BTY_DECLARE_SIZED_KERNELS(bty_line_select_kernels, bty_line_select_kernels);

bty_status bty_cpu_select_lines(bty_work *work, bty_quantile_job *job);
bty_status bty_cpu_weigh_lines(bty_work *work, bty_weighted_job *job);

#endif
