/* The histogram as the API layer sees it, and the upkeep of its memory. */
#ifndef BTY_HISTOGRAM_HISTOGRAM_H
#define BTY_HISTOGRAM_HISTOGRAM_H

#include "array/checks.h"

enum { BTY_SPACES = 2 };

/* A binner in each space, planned by the first fill with its type. */
typedef struct bty_cached_binner {
    bty_binner in[BTY_SPACES];
    bool ready[BTY_SPACES];
} bty_cached_binner;

/* The histogram's numbers are the sum of its two storages, so that the CPU and the GPU can each
 * count into their own. They are brought together only to be read. */
struct bty_histogram {
    bty_heap heaps[BTY_SPACES];
    bool uses_gpu; /* heaps[BTY_CUDA] is set */
    /* A graph may add to the GPU's storage at any time, so that is never known to be empty or
     * carried, and must stay where it is. */
    bool in_graph;
    bty_grid grid;
    bty_weighting weighting;
    int sum_count;
    bty_storage storages[BTY_SPACES];
    bty_space faster;            /* for host data, when the devices were last compared */
    int trusted_fills;           /* how many more fills follow that verdict */
    bty_axis axes[BTY_MAX_AXES]; /* resolved, and owning their edges */
    bty_cached_binner *binners[BTY_MAX_AXES][BTY_TYPE_END];
};

static inline int64_t bty_total_cells(const bty_histogram *histogram) {
    return histogram->grid.cells * histogram->grid.slices;
}

/* The size of an axis's edges, once resolved. */
static inline size_t bty_edge_bytes(const bty_axis *axis) {
    return axis->kind == BTY_AXIS_INTEGER ? 0 : (size_t)(axis->bins + 1) * 8;
}

/* Of the host's storage, which exists. */
bty_u128 bty_count_samples(const bty_histogram *histogram);
/* Checks an array of a quantity for each bin, and says how it lies among the cells. */
bty_status bty_lay_out_bins(bty_context *context, const bty_histogram *histogram,
                            bty_quantity quantity, uint32_t flags, const bty_array *bins,
                            const char *name, bty_reading *reading);

/* Makes the storage in `space` exist, with at least the given windows (NULL for any). */
bty_status bty_reserve_storage(bty_context *context, bty_histogram *histogram, bty_space space,
                               const bty_window *windows);
/* Moves all the numbers into the storage in `space`. */
bty_status bty_gather_storages(bty_context *context, bty_histogram *histogram, bty_space space);
/* Propagates the carries of the storage in `space`, if `additions` more would be too many. */
bty_status bty_carry_before(bty_context *context, bty_histogram *histogram, bty_space space,
                            int64_t additions);
/* Adds a host storage of the same shape to the histogram's. One without sums has weights of 1. */
bty_status bty_add_storage(bty_context *context, bty_histogram *histogram,
                           const bty_storage *added);
bty_status bty_clear_storage(bty_context *context, bty_histogram *histogram, bty_space space);
void bty_release_storage(bty_context *context, const bty_histogram *histogram, bty_space space,
                         bty_storage *storage);

/* The binner for samples of `type` on an axis. The storage in `space` has been reserved. */
bty_status bty_find_binner(bty_context *context, bty_histogram *histogram, int axis, bty_type type,
                           bty_space space, const bty_binner **binner);
void bty_release_binners(bty_context *context, bty_histogram *histogram);

#endif
