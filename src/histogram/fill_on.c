/* Prepares a back end's memory for a fill, and hands it the samples. */
#include "histogram/fill.h"

static bty_status reserve(bty_fill *fill, bty_space processor) {
    bty_histogram *histogram = fill->histogram;
    if (fill->has_reserved[processor])
        return BTY_OK;
    /* Only the host can put strays together, or give them limbs. */
    for (int i = 0; processor == BTY_CUDA && fill->terms.has_strays && i < BTY_ACCUMULATORS; i++)
        if (histogram->storages[BTY_CUDA].columns[i].spill_room > bty_total_cells(histogram))
            BTY_TRY(bty_download_storage(fill->context, histogram));
    BTY_TRY(bty_reserve_storage(fill->context, histogram, processor, fill->demands));
    fill->has_reserved[processor] = true;
    return BTY_OK;
}

bty_status bty_fill_on(bty_fill *fill, const bty_layout *layout, bty_space processor) {
    bty_context *context = fill->context;
    bty_histogram *histogram = fill->histogram;
    bty_storage *storage = &histogram->storages[processor];
    bty_layout piece;
    bty_fill_job job = {.layout = &piece,
                        .space = fill->space,
                        .axis_count = histogram->grid.axis_count,
                        .operands = fill->operands,
                        .terms = &fill->terms,
                        .category_cells = histogram->grid.cells,
                        .category_count = (uint32_t)fill->category_count,
                        .cells = histogram->grid.cells * (uint32_t)fill->category_count,
                        .total_cells = bty_total_cells(histogram),
                        .accumulators = histogram->accumulators,
                        .storage = storage};
    BTY_TRY(bty_backend_of(processor)->start(context));
    BTY_TRY(reserve(fill, processor));
    for (int i = 0; i < job.axis_count; i++)
        BTY_TRY(bty_find_binner(context, histogram, i, layout->operands[i].type, processor,
                                &job.binners[i]));

    const bool settles = processor == BTY_CUDA && job.accumulators & BTY_SUM_ACCUMULATORS;
    int pieces_each = 1;
    for (int i = 0; i < BTY_ACCUMULATORS; i++)
        pieces_each = (int)bty_max(pieces_each, fill->terms.of[i].pieces);
    int64_t max_samples = settles ? BTY_ADDS_PER_CARRY / pieces_each : INT64_MAX;
    if (context->tuning.piece_samples > 0)
        max_samples = bty_min(max_samples, context->tuning.piece_samples);
    histogram->in_graph |= fill->captured;
    const int64_t pieces = bty_piece_count(layout, max_samples);
    for (int64_t i = 0; i < pieces; i++) {
        bty_piece_at(layout, max_samples, i, &piece);
        const int64_t samples = bty_layout_samples(&piece);
        if (settles)
            BTY_TRY(bty_settle_before(context, histogram, samples * pieces_each));
        BTY_TRY(BTY_BACKEND(histogram, processor)->fill(context, &job));
        storage->used = true;
        BTY_TRY(bty_check_interrupt(context));
    }
    return BTY_OK;
}
