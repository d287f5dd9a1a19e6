/* Prepares a back end's memory for a fill, and hands it the samples. */
#include "histogram/fill.h"
#include "reduce/job.h"

#include <float.h>

/* Up to this many cells (37 MB of f64 sums), a storage can have every digit that the weights' type
 * could touch. That saves reading the weights twice, and on the GPU saves a wait. */
#define MAX_CELLS_WITH_ALL_DIGITS (INT64_C(1) << 16)

/* On the CPU, reading the weights twice costs less than wide rows do, below this many per cell. */
enum { SAMPLES_PER_CELL_FOR_ALL_DIGITS = 4096 };

/* Finds the least and greatest magnitude of the finite, non-zero weights. */
static bty_status measure_weights(const bty_fill *fill, const bty_layout *layout, double *least,
                                  double *most) {
    bty_layout weights;
    bty_layout_select(layout, fill->histogram->grid.axis_count, &weights);
    const bty_type type = weights.operands[0].type;
    const bty_key_filter filter =
        bty_key_filter_for(type, BTY_ONLY_FINITE | BTY_ONLY_POSITIVE | BTY_IGNORE_SIGN);
    uint64_t extremes[2];
    BTY_TRY(BTY_BACKEND(reduce, fill->space)
                ->extremes(fill->context, &weights, &filter, extremes, BTY_HOST));
    const int size = bty_size_of(type);
    *least = bty_float_value(type, bty_load_bits(extremes, size));
    *most = bty_float_value(type, bty_load_bits((char *)extremes + size, size));
    if (*least > DBL_MAX)
        *least = *most = 1;
    return BTY_OK;
}

bty_status bty_fill_find_shapes(bty_fill *fill, const bty_layout *layout) {
    const bty_histogram *histogram = fill->histogram;
    if (histogram->weighting == BTY_UNWEIGHTED)
        return BTY_OK;
    const bty_type type = layout->operands[histogram->grid.axis_count].type;
    const int64_t cells = bty_total_cells(histogram);
    const bool few_samples = bty_layout_samples(layout) < cells * SAMPLES_PER_CELL_FOR_ALL_DIGITS;
    const bool many_cells = cells - 2 * histogram->grid.slices > MAX_CELLS_WITH_ALL_DIGITS;
    double least = type == BTY_F64 ? DBL_TRUE_MIN : FLT_TRUE_MIN;
    double most = type == BTY_F64 ? DBL_MAX : FLT_MAX;
    if (bty_is_float(type) && !fill->captured &&
        (many_cells || (fill->space == BTY_HOST && few_samples)))
        BTY_TRY(measure_weights(fill, layout, &least, &most));
    const bty_accumulators *all = &histogram->accumulators;
    for (int i = 0; i < all->count; i++)
        fill->shapes[i] =
            all->list[i]->shape_for(all->list[i], (bty_weight_range){type, least, most});
    return BTY_OK;
}

bty_status bty_fill_on(const bty_fill *fill, const bty_layout *layout, bty_space processor) {
    bty_context *context = fill->context;
    bty_histogram *histogram = fill->histogram;
    bty_layout piece;
    bty_fill_job job = {.layout = &piece,
                        .space = fill->space,
                        .axis_count = histogram->grid.axis_count,
                        .weighted = histogram->weighting != BTY_UNWEIGHTED,
                        .accumulators = &histogram->accumulators,
                        .masked = fill->masked,
                        .cells = histogram->grid.cells,
                        .total_cells = bty_total_cells(histogram),
                        .storage = &histogram->storages[processor]};
    BTY_TRY(bty_backend_of(processor)->start(context));
    BTY_TRY(bty_reserve_storage(context, histogram, processor, fill->shapes));
    for (int i = 0; i < job.axis_count; i++)
        BTY_TRY(bty_find_binner(context, histogram, i, layout->operands[i].type, processor,
                                &job.binners[i]));

    int64_t max_samples = job.weighted ? BTY_ADDS_PER_CARRY : INT64_MAX;
    if (context->tuning.piece_samples > 0)
        max_samples = bty_min(max_samples, context->tuning.piece_samples);
    histogram->in_graph |= fill->captured;
    const int64_t pieces = bty_piece_count(layout, max_samples);
    for (int64_t i = 0; i < pieces; i++) {
        bty_piece_at(layout, max_samples, i, &piece);
        BTY_TRY(bty_settle_before(context, histogram, processor, bty_layout_samples(&piece)));
        BTY_TRY(BTY_BACKEND(histogram, processor)->fill(context, &job));
        histogram->storages[processor].used = true;
        for (int k = job.accumulators->fused; k < job.accumulators->count; k++)
            BTY_TRY(
                job.accumulators->list[k]->fill(context, &job, job.storage->columns[k], processor));
        BTY_TRY(bty_check_interrupt(context));
    }
    return BTY_OK;
}
