/* Results: the bins, and the account of every sample. */
#include "array/work.h"
#include "histogram/histogram.h"

#include <inttypes.h>

static bty_status check_quantity(bty_context *context, const bty_histogram *histogram,
                                 bty_quantity quantity, const char *name, bty_type type) {
    static const char *const names[] = {"counts", "sums", "squares", "means"};
    if ((unsigned)quantity >= BTY_COUNT_OF(names))
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%d is not a quantity", (int)quantity);
    if ((quantity == BTY_MEANS ? BTY_SUMS : (int)quantity) > histogram->sum_count)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "the histogram was created without %s",
                        quantity == BTY_SQUARES ? "squares" : "weights");
    const bool integers = quantity == BTY_SUMS && histogram->weighting == BTY_INTEGER_WEIGHTS;
    if (quantity == BTY_COUNTS ? type == BTY_U64 || type == BTY_I64
                               : type == BTY_F64 || (integers && type == BTY_I64))
        return BTY_OK;
    const char *sum_types = integers ? "i64 or f64" : "f64";
    return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%s is %s, but these %s are read as %s", name,
                    bty_type_name(type), names[quantity],
                    quantity == BTY_COUNTS ? "u64 or i64" : sum_types);
}

bty_status bty_lay_out_bins(bty_context *context, const bty_histogram *histogram,
                            bty_quantity quantity, uint32_t flags, const bty_array *bins,
                            const char *name, bty_reading *reading) {
    *reading = (bty_reading){.grid = histogram->grid,
                             .flow = flags & BTY_READ_FLOW,
                             .as_integers = bins->type != BTY_F64,
                             .as_means = quantity == BTY_MEANS,
                             .lines = histogram->grid.slices,
                             .line_length = 1,
                             .out = bins->data};
    for (int axis = 0; axis < histogram->grid.axis_count; axis++) {
        reading->lines *= reading->line_length;
        reading->line_length = histogram->grid.bins[axis] + 2 * reading->flow;
    }
    BTY_TRY(bty_check_output(context, bins, name, reading->lines * reading->line_length));
    return check_quantity(context, histogram, quantity, name, bins->type);
}

/* Replaces a table of the reading with a copy of running totals. */
static bty_status accumulate(bty_work *work, const bty_reading *reading, const void *table,
                             bty_window window, void **totals) {
    const int64_t cells = reading->grid.cells * reading->grid.slices;
    const int64_t words = bty_row_words(window);
    const bty_heap heap = {work->context->cuda_allocator, work->context->gpu};
    BTY_TRY(bty_acquire(work, 8 * words * cells, "running totals", totals));
    BTY_TRY(work->backend->copy(work->context, &heap,
                                bty_flat_copy(*totals, work->processor, table, work->processor,
                                              (size_t)(8 * words * cells))));
    if (words > 1)
        BTY_TRY(work->backend->carry(work->context, (bty_sums){*totals, window}, cells));
    return work->backend->accumulate(work->context, reading, *totals, words);
}

static bty_status read_cumulative(bty_work *work, bty_reading *reading) {
    void *totals = NULL;
    if (!reading->sums.words || reading->as_means) {
        BTY_TRY(accumulate(work, reading, reading->counts, (bty_window){0}, &totals));
        reading->counts = totals;
    }
    if (reading->sums.words && reading->sums.window.count > 0) {
        BTY_TRY(accumulate(work, reading, reading->sums.words, reading->sums.window, &totals));
        reading->sums.words = totals;
    }
    return work->backend->read(work->context, reading);
}

bty_status bty_histogram_read(bty_context *context, bty_histogram *histogram, bty_quantity quantity,
                              uint32_t flags, const bty_array *out) {
    BTY_REQUIRE(context, histogram);
    BTY_REQUIRE(context, out);
    if (flags & ~(uint32_t)(BTY_READ_FLOW | BTY_READ_CUMULATIVE))
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "flags %#x are not those of a read", flags);
    bty_reading reading;
    BTY_TRY(bty_lay_out_bins(context, histogram, quantity, flags, out, "out", &reading));
    BTY_TRY(bty_gather_storages(context, histogram, out->space));
    const bty_storage *storage = &histogram->storages[out->space];
    reading.counts = storage->counts;
    if (quantity != BTY_COUNTS)
        reading.sums = storage->sums[quantity == BTY_SQUARES];
    bty_work work = {context, out->space, out->space, .backend = bty_backend_of(out->space)};
    return bty_finish(&work, flags & BTY_READ_CUMULATIVE ? read_cumulative(&work, &reading)
                                                         : work.backend->read(context, &reading));
}

static uint64_t sum_of(const uint64_t *counts, int64_t length) {
    uint64_t sum = 0;
    for (int64_t i = 0; i < length; i++)
        sum += counts[i];
    return sum;
}

/* Accounts for `cells` cells, which are in range on the axes before `axis`. */
static void account(const bty_grid *grid, int axis, const uint64_t *counts, int64_t cells,
                    bty_totals *totals) {
    const int64_t bins = grid->bins[axis];
    const int64_t per_slot = cells / (bins + 2);
    totals->below += sum_of(counts, per_slot);
    totals->above += sum_of(counts + (bins + 1) * per_slot, per_slot);
    if (axis + 1 == grid->axis_count)
        totals->in_range += sum_of(counts + 1, bins);
    else
        for (int64_t slot = 1; slot <= bins; slot++)
            account(grid, axis + 1, counts + slot * per_slot, per_slot, totals);
}

bty_status bty_histogram_totals(bty_context *context, bty_histogram *histogram, int64_t slice,
                                bty_totals *totals) {
    BTY_REQUIRE(context, histogram);
    BTY_REQUIRE(context, totals);
    const bty_grid *grid = &histogram->grid;
    if (slice < BTY_ALL_SLICES || slice >= grid->slices)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "slice is %" PRId64 ", but the histogram has %" PRId64, slice,
                        grid->slices);
    BTY_TRY(bty_gather_storages(context, histogram, BTY_HOST));
    bty_totals ours = BTY_INIT(ours);
    const int64_t end = slice == BTY_ALL_SLICES ? grid->slices : slice + 1;
    for (int64_t i = bty_max(slice, 0); i < end; i++) {
        const uint64_t *counts = histogram->storages[BTY_HOST].counts + i * grid->cells;
        account(grid, 0, counts, bty_missing_cell(grid->cells), &ours);
        ours.missing += counts[bty_missing_cell(grid->cells)];
        ours.masked += counts[bty_masked_cell(grid->cells)];
    }
    ours.total = ours.in_range + ours.below + ours.above + ours.missing + ours.masked;
    return bty_write_results(context, &ours, sizeof ours, totals);
}
