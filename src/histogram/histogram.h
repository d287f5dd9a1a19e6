/* The histogram as the library sees it, and the upkeep of its memory. */
#ifndef BTY_HISTOGRAM_HISTOGRAM_H
#define BTY_HISTOGRAM_HISTOGRAM_H

#include "array/work.h"
#include "histogram/accumulators/accumulator.h"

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
     * settled, and must stay where it is. */
    bool in_graph;
    bty_grid grid;
    bty_weighting weighting;
    bool squares;
    bty_accumulators accumulators;
    bty_storage storages[BTY_SPACES];
    bty_space faster;            /* for host data, when the devices were last compared */
    int trusted_fills;           /* how many more fills follow that verdict */
    bty_axis axes[BTY_MAX_AXES]; /* resolved, and owning their edges */
    bty_cached_binner *binners[BTY_MAX_AXES][BTY_TYPE_END];
};

static inline bty_status bty_check_axis_count(bty_context *context, int count) {
    if (count < 1 || count > BTY_MAX_AXES)
        return BTY_FAIL(context, count < 1 ? BTY_ERROR_ARGUMENT : BTY_ERROR_LIMIT,
                        "%d axes; a histogram has from 1 to %d", count, BTY_MAX_AXES);
    return BTY_OK;
}

static inline int64_t bty_total_cells(const bty_histogram *histogram) {
    return histogram->grid.cells * histogram->grid.slices;
}

/* The size of an axis's edges, once resolved. */
static inline size_t bty_edge_bytes(const bty_axis *axis) {
    return axis->kind == BTY_AXIS_INTEGER ? 0 : (size_t)(axis->bins + 1) * 8;
}

/* Of the host's storage, which exists. */
bty_u128 bty_count_samples(const bty_histogram *histogram);
/* Replaces a column with a copy in which each cell of the reading includes those before it on its
 * line. */
bty_status bty_accumulate(bty_work *work, const bty_reading *reading, const bty_accumulator *owner,
                          bty_column *column);

/* Makes the storage in `space` exist, with rows of at least the given shapes (NULL for any). */
bty_status bty_reserve_storage(bty_context *context, bty_histogram *histogram, bty_space space,
                               const bty_row_shape *shapes);
/* Moves all the numbers into the storage in `space`. */
bty_status bty_gather_storages(bty_context *context, bty_histogram *histogram, bty_space space);
/* Settles the storage in `space`, if it lacks room for `additions` more samples. */
bty_status bty_settle_before(bty_context *context, bty_histogram *histogram, bty_space space,
                             int64_t additions);
/* Adds a host storage of the same shape to the histogram's. One that has only counts has weights
 * of 1. */
bty_status bty_add_storage(bty_context *context, bty_histogram *histogram,
                           const bty_storage *added);
bty_status bty_clear_storage(bty_context *context, bty_histogram *histogram, bty_space space);
void bty_release_storage(bty_context *context, const bty_histogram *histogram, bty_space space,
                         bty_storage *storage);

/* Writes the edges of an even or a log axis, from the context's plans if they are there. */
void bty_find_edges(bty_context *context, const bty_axis *axis, double *edges);
/* The binner for samples of `type` on an axis. The storage in `space` has been reserved. */
bty_status bty_find_binner(bty_context *context, bty_histogram *histogram, int axis, bty_type type,
                           bty_space space, const bty_binner **binner);
void bty_release_binners(bty_context *context, bty_histogram *histogram);

#endif
