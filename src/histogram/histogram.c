/* A histogram's life: create, describe, clear, destroy. */
#include "histogram/histogram.h"

#include "base/float_mode.h"
#include "histogram/axes/axis.h"

#include <inttypes.h>
#include <stdio.h>

static bty_status check_options(bty_context *context, const bty_histogram_options *options) {
    if (options->slices < 0)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "slices is %" PRId64, options->slices);
    if ((unsigned)options->weighting > BTY_INTEGER_WEIGHTS)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%d is not a weighting",
                        (int)options->weighting);
    if (options->squares && options->weighting == BTY_UNWEIGHTED)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "squares needs a weighting");
    if (options->statistics >> BTY_QUANTILES)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "statistics is %#" PRIx64 ", but a histogram can keep none past BTY_COUNT",
                        options->statistics);
    return BTY_OK;
}

static bty_status lay_out_grid(bty_context *context, const bty_axis *axes, int axis_count,
                               int64_t slices, bty_grid *grid) {
    BTY_TRY(bty_check_axis_count(context, axis_count));
    *grid = (bty_grid){.axis_count = axis_count, .slices = slices};
    double cells = 1;
    for (int i = 0; i < axis_count; i++) {
        char name[24] = "axis";
        if (axis_count > 1)
            (void)snprintf(name, sizeof name, "axis %d", i);
        BTY_TRY(bty_axis_check(context, &axes[i], name));
        grid->bins[i] = (uint32_t)axes[i].bins;
        cells *= grid->bins[i] + 2;
    }
    if (cells * (double)slices > (double)BTY_MAX_CELLS)
        return BTY_FAIL(context, BTY_ERROR_LIMIT,
                        "the histogram would have %.4g cells; the limit is %" PRId64,
                        cells * (double)slices, BTY_MAX_CELLS);
    grid->cells = (uint32_t)cells + 2;
    return BTY_OK;
}

/* Keeps only the fields of the axis's kind, so that equal axes are exported alike. */
static bty_status resolve_axis(bty_context *context, const bty_axis *given, bty_axis *axis) {
    if (given->kind == BTY_AXIS_INTEGER) {
        *axis = bty_integer_axis(given->bins, given->first, given->width);
        axis->flags = given->flags;
        return BTY_OK;
    }
    void *edges = bty_allocate(context, &context->host_allocator, bty_edge_bytes(given), "edges");
    if (!edges)
        return BTY_ERROR_MEMORY;
    if (bty_axis_has_computed_edges(given)) {
        *axis = bty_even_axis(given->bins, given->lo, given->hi);
    } else {
        *axis = bty_edges_axis(given->bins, NULL);
        axis->edge_type = given->edge_type;
        memcpy(edges, given->edges, bty_edge_bytes(given));
    }
    axis->kind = given->kind;
    axis->flags = given->flags;
    if (bty_axis_has_computed_edges(given))
        bty_find_edges(context, axis, edges);
    axis->edges = edges;
    return BTY_OK;
}

static bty_status create(bty_context *context, const bty_axis *axes, int axis_count,
                         const bty_histogram_options *options, bty_histogram **created) {
    bty_grid grid;
    BTY_TRY(check_options(context, options));
    BTY_TRY(lay_out_grid(context, axes, axis_count, bty_max(options->slices, 1), &grid));
    bty_histogram *histogram =
        bty_allocate(context, &context->host_allocator, sizeof *histogram, "a histogram");
    if (!histogram)
        return BTY_ERROR_MEMORY;
    *histogram = (bty_histogram){.heaps[BTY_HOST].allocator = context->host_allocator,
                                 .grid = grid,
                                 .weighting = options->weighting,
                                 .accumulators = bty_accumulators_for(options)};
    for (int i = 0; i < axis_count; i++) {
        const bty_status status = resolve_axis(context, &axes[i], &histogram->axes[i]);
        if (status != BTY_OK) {
            bty_histogram_destroy(context, histogram);
            return status;
        }
    }
    *created = histogram;
    return BTY_OK;
}

bty_status bty_histogram_create(bty_context *context, const bty_axis *axes, int axis_count,
                                const bty_histogram_options *options, bty_histogram **histogram) {
    BTY_REQUIRE(context, histogram);
    *histogram = NULL;
    BTY_REQUIRE(context, axes);
    bty_histogram_options chosen;
    BTY_TRY(bty_read_options(context, options, &chosen, sizeof chosen));
    const bty_float_mode saved = bty_standard_floats();
    const bty_status status = create(context, axes, axis_count, &chosen, histogram);
    bty_restore_floats(saved);
    return status;
}

bty_status bty_create_transient(bty_context *context, const bty_axis *axes, int axis_count,
                                const bty_histogram_options *options, bool counts,
                                bty_histogram **histogram) {
    BTY_TRY(bty_histogram_create(context, axes, axis_count, options, histogram));
    (*histogram)->is_transient = true;
    (*histogram)->accumulators &= ~(counts ? 0 : 1U << BTY_OF_COUNTS);
    return BTY_OK;
}

void bty_histogram_destroy(bty_context *context, bty_histogram *histogram) {
    if (!context || !histogram)
        return;
    const bty_allocator allocator = histogram->heaps[BTY_HOST].allocator;
    bty_release_binners(context, histogram);
    for (bty_space space = 0; (int)space < BTY_SPACES; space++)
        for (int i = 0; i < BTY_ACCUMULATORS; i++)
            bty_release_column(context, histogram, space, &histogram->storages[space].columns[i]);
    for (int i = 0; i < histogram->grid.axis_count; i++)
        bty_release(&allocator, (void *)histogram->axes[i].edges,
                    bty_edge_bytes(&histogram->axes[i]));
    bty_release(&allocator, histogram, sizeof *histogram);
}

bty_status bty_histogram_clear(bty_context *context, bty_histogram *histogram) {
    BTY_REQUIRE(context, histogram);
    BTY_TRY(bty_clear_storage(context, histogram, BTY_CUDA));
    return bty_clear_storage(context, histogram, BTY_HOST);
}

bty_status bty_histogram_describe(bty_context *context, const bty_histogram *histogram,
                                  bty_histogram_info *info) {
    BTY_REQUIRE(context, histogram);
    BTY_REQUIRE(context, info);
    bty_histogram_info ours = {sizeof ours,
                               histogram->axes,
                               histogram->grid.axis_count,
                               histogram->grid.slices,
                               histogram->weighting,
                               bty_has(histogram->accumulators, BTY_OF_SQUARED_WEIGHTS),
                               bty_statistics_of(histogram->accumulators),
                               0};
    for (int space = 0; space < BTY_SPACES; space++)
        for (int i = 0; i < BTY_ACCUMULATORS; i++)
            ours.bytes += bty_column_bytes(histogram, &histogram->storages[space].columns[i]);
    return bty_write_results(context, &ours, sizeof ours, info);
}

bty_u128 bty_count_samples(const bty_histogram *histogram) {
    const uint64_t *counts = bty_counts_of(&histogram->storages[BTY_HOST]);
    const int64_t cells = counts ? bty_total_cells(histogram) : 0;
    /* Halves cannot overflow, so they add up on vectors. */
    uint64_t lower = 0;
    uint64_t upper = 0;
    for (int64_t i = 0; i < cells; i++) {
        lower += counts[i] & UINT32_MAX;
        upper += counts[i] >> 32;
    }
    return ((bty_u128)upper << 32) + lower;
}
