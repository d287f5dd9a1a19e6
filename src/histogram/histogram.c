/* A histogram's life: create, describe, clear, merge, destroy. */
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
                                 .squares = options->squares != 0,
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

void bty_histogram_destroy(bty_context *context, bty_histogram *histogram) {
    if (!context || !histogram)
        return;
    const bty_allocator allocator = histogram->heaps[BTY_HOST].allocator;
    bty_release_binners(context, histogram);
    for (bty_space space = 0; (int)space < BTY_SPACES; space++)
        bty_release_storage(context, histogram, space, &histogram->storages[space]);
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
    const bty_histogram_info ours = {
        sizeof ours,          histogram->axes,   histogram->grid.axis_count, histogram->grid.slices,
        histogram->weighting, histogram->squares};
    return bty_write_results(context, &ours, sizeof ours, info);
}

static const char *weighting_text(const bty_histogram *histogram) {
    static const char *const texts[][2] = {{"float weights", "float weights with squares"},
                                           {"integer weights", "integer weights with squares"}};
    return histogram->weighting ? texts[histogram->weighting - 1][histogram->squares]
                                : "no weights";
}

static bty_status check_alike(bty_context *context, const bty_histogram *a,
                              const bty_histogram *b) {
    if (a->grid.axis_count != b->grid.axis_count)
        return BTY_FAIL(context, BTY_ERROR_MISMATCH, "the histograms have %d and %d axes",
                        a->grid.axis_count, b->grid.axis_count);
    if (a->grid.slices != b->grid.slices)
        return BTY_FAIL(context, BTY_ERROR_MISMATCH,
                        "the histograms have %" PRId64 " and %" PRId64 " slices", a->grid.slices,
                        b->grid.slices);
    if (b->weighting != BTY_UNWEIGHTED &&
        ((a->weighting != b->weighting && a->weighting != BTY_FLOAT_WEIGHTS) ||
         a->accumulators.chosen != b->accumulators.chosen))
        return BTY_FAIL(context, BTY_ERROR_MISMATCH, "one histogram has %s and the other %s",
                        weighting_text(a), weighting_text(b));
    for (int i = 0; i < a->grid.axis_count; i++) {
        char difference[128];
        if (!bty_axes_agree(&a->axes[i], &b->axes[i], difference, sizeof difference))
            return BTY_FAIL(context, BTY_ERROR_MISMATCH, "the histograms differ on axis %d: %s", i,
                            difference);
    }
    return BTY_OK;
}

bty_u128 bty_count_samples(const bty_histogram *histogram) {
    bty_u128 total = 0;
    for (int64_t i = 0; i < bty_total_cells(histogram); i++)
        total += bty_counts_of(&histogram->storages[BTY_HOST])[i];
    return total;
}

bty_status bty_histogram_merge(bty_context *context, bty_histogram *histogram,
                               bty_histogram *other) {
    BTY_REQUIRE(context, histogram);
    BTY_REQUIRE(context, other);
    const bty_float_mode saved = bty_standard_floats();
    const bty_status alike = check_alike(context, histogram, other);
    bty_restore_floats(saved);
    BTY_TRY(alike);
    BTY_TRY(bty_gather_storages(context, histogram, BTY_HOST));
    BTY_TRY(bty_gather_storages(context, other, BTY_HOST));
    /* Filling cannot reach this, but merging can double a histogram again and again. */
    if (bty_count_samples(histogram) + bty_count_samples(other) > INT64_MAX)
        return BTY_FAIL(context, BTY_ERROR_OVERFLOW,
                        "the merged histogram would hold 2^63 samples or more");
    return bty_add_storage(context, histogram, &other->storages[BTY_HOST]);
}
