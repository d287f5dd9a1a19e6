/* The histogram as the library sees it, and the upkeep of its memory. */
#ifndef BTY_HISTOGRAM_HISTOGRAM_H
#define BTY_HISTOGRAM_HISTOGRAM_H

#include "array/work.h"
#include "histogram/job.h"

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
    bool is_transient; /* it serves one call, in which a GPU does best without strays */
    bool keeps_nan;    /* as a value, where it would otherwise make its sample missing */
    bty_grid grid;
    bty_weighting weighting;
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

/* Of the host's storage. */
bty_u128 bty_count_samples(const bty_histogram *histogram);

/* A histogram for one call, which keeps counts only if they are asked for. */
bty_status bty_create_transient(bty_context *context, const bty_axis *axes, int axis_count,
                                const bty_histogram_options *options, bool counts,
                                bty_histogram **histogram);

/* ---- storage.c ------------------------------------------------------------------------------- */

static inline size_t bty_spill_bytes(int64_t room) {
    return sizeof(bty_spill) + (size_t)room * sizeof(bty_stray);
}

/* With its strays. */
size_t bty_column_bytes(const bty_histogram *histogram, const bty_column *column);
/* Gives a column new rows of zeros, in its shape. */
bty_status bty_allocate_rows(bty_context *context, const bty_histogram *histogram, bty_space space,
                             int accumulator, bty_column *column);
void bty_release_rows(bty_context *context, const bty_histogram *histogram, bty_space space,
                      const bty_column *column);
/* Releases its strays too. */
void bty_release_column(bty_context *context, const bty_histogram *histogram, bty_space space,
                        const bty_column *column);

/* Makes a column of counts or extremes exist. */
bty_status bty_reserve_words(bty_context *context, bty_histogram *histogram, bty_space space,
                             int accumulator);
/* Makes the storage in `space` exist. `demands` has one for each accumulator, or is null. */
struct bty_demand;
bty_status bty_reserve_storage(bty_context *context, bty_histogram *histogram, bty_space space,
                               const struct bty_demand *demands);
/* Moves whatever the GPU's storage holds into the host's. */
bty_status bty_download_storage(bty_context *context, bty_histogram *histogram);
/* The same, and the host's storage then exists. */
bty_status bty_gather_on_host(bty_context *context, bty_histogram *histogram);
/* Moves all the counts into the storage in `space`, and sets *counts to them. */
bty_status bty_gather_counts(bty_context *context, bty_histogram *histogram, bty_space space,
                             uint64_t **counts);
/* Carries the GPU's limbs, if they lack room for so many more terms. */
bty_status bty_settle_before(bty_context *context, bty_histogram *histogram, int64_t terms);
/* Counts, as the sums of weights of 1. There are at most `total` in all. */
bty_column bty_counts_as_sums(const bty_column *counts, bty_space space, uint64_t total);
/* Adds columns in host memory to the histogram's. Those that have no rows are left out. */
bty_status bty_add_columns(bty_context *context, bty_histogram *histogram,
                           const bty_column *const added[BTY_ACCUMULATORS], bty_row_pairs pairs);
bty_status bty_clear_storage(bty_context *context, bty_histogram *histogram, bty_space space);

/* ---- read.c ---------------------------------------------------------------------------------- */

/* Checks an array that has a number for each bin, and says how it lies among the cells. */
bty_status bty_lay_out_bins(bty_context *context, const bty_histogram *histogram, uint32_t flags,
                            const bty_array *bins, const char *name, bty_reading *reading);
/* Fails unless the histogram has a quantity, which `bins` has a type for. Sets *accumulator to the
 * one that holds it. */
bty_status bty_check_quantity(bty_context *context, const bty_histogram *histogram,
                              bty_quantity quantity, const bty_array *bins, const char *name,
                              int *accumulator);
/* Fails unless a statistic is one of a bin's, and can go into `out`. */
bty_status bty_check_statistic(bty_context *context, bty_statistic statistic, const bty_array *out);

/* ---- binners.c ------------------------------------------------------------------------------- */

/* Writes the edges of an even or a log axis, from the context's plans if they are there. */
void bty_find_edges(bty_context *context, const bty_axis *axis, double *edges);
/* The binner for samples of `type` on an axis. The storage in `space` has been reserved. */
bty_status bty_find_binner(bty_context *context, bty_histogram *histogram, int axis, bty_type type,
                           bty_space space, const bty_binner **binner);
void bty_release_binners(bty_context *context, bty_histogram *histogram);

#endif
