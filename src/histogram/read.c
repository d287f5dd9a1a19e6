/* Arrays with a number for each bin: reading them, and adding those that were found elsewhere. Also
 * the account of every sample. */
#include "histogram/histogram.h"

#include <inttypes.h>

/* Sets *index to that of the accumulator that gives the quantity. */
static bty_status check_quantity(bty_context *context, const bty_histogram *histogram,
                                 bty_quantity quantity, const char *name, bty_type type,
                                 int *index) {
    const bty_accumulators *all = &histogram->accumulators;
    const bty_accumulator *giver = bty_accumulator_giving(quantity);
    if (!giver)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%d is not a quantity", (int)quantity);
    for (*index = 0; *index < all->count && all->list[*index] != giver;)
        ++*index;
    if (*index == all->count)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "the histogram was created without %s",
                        giver->option_name);
    const uint32_t types = giver->types_of(quantity, histogram->weighting);
    return types >> type & 1
               ? BTY_OK
               : BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%s is %s, but these %s are read as %s",
                          name, bty_type_name(type), giver->quantities[quantity],
                          bty_list_types(types, (char[BTY_TYPE_LIST_CHARS]){0}));
}

/* Checks such an array, and says how it lies among the cells. */
static bty_status lay_out_bins(bty_context *context, const bty_histogram *histogram,
                               bty_quantity quantity, uint32_t flags, const bty_array *bins,
                               const char *name, bty_reading *reading, int *index) {
    *reading = (bty_reading){.grid = histogram->grid,
                             .flow = flags & BTY_READ_FLOW,
                             .out_type = bins->type,
                             .as_means = quantity == BTY_MEANS,
                             .lines = histogram->grid.slices,
                             .line_length = 1,
                             .out = bins->data};
    for (int axis = 0; axis < histogram->grid.axis_count; axis++) {
        reading->lines *= reading->line_length;
        reading->line_length = histogram->grid.bins[axis] + 2 * reading->flow;
    }
    BTY_TRY(bty_check_output(context, bins, name, reading->lines * reading->line_length));
    return check_quantity(context, histogram, quantity, name, bins->type, index);
}

bty_status bty_accumulate(bty_work *work, const bty_reading *reading, const bty_accumulator *owner,
                          bty_column *column) {
    const int64_t cells = reading->grid.cells * reading->grid.slices;
    const int64_t bytes = cells * column->shape.words * (int64_t)sizeof(int64_t);
    const int64_t *own = column->words;
    BTY_TRY(bty_acquire(work, bytes, "running totals", &column->words));
    BTY_TRY(bty_copy_bytes(work->context, column->words, work->processor, own, work->processor,
                           (size_t)bytes));
    if (owner->settle)
        BTY_TRY(owner->settle(work->context, work->processor, *column, cells));
    return BTY_BACKEND(histogram, work->processor)
        ->accumulate(work->context, reading, (uint64_t *)column->words, column->shape.words);
}

bty_status bty_histogram_read(bty_context *context, bty_histogram *histogram, bty_quantity quantity,
                              uint32_t flags, const bty_array *out) {
    BTY_REQUIRE(context, histogram);
    BTY_REQUIRE(context, out);
    if (flags & ~(uint32_t)(BTY_READ_FLOW | BTY_READ_CUMULATIVE))
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "flags %#x are not those of a read", flags);
    bty_reading reading;
    int index = 0;
    BTY_TRY(lay_out_bins(context, histogram, quantity, flags, out, "out", &reading, &index));
    BTY_TRY(bty_gather_storages(context, histogram, out->space));
    const bty_storage *storage = &histogram->storages[out->space];
    reading.counts = bty_counts_of(storage);
    bty_work work = {context, out->space, out->space, .owned = NULL};
    return bty_finish(
        &work, histogram->accumulators.list[index]->read(&work, &reading, storage->columns[index],
                                                         flags & BTY_READ_CUMULATIVE));
}

bty_status bty_histogram_add(bty_context *context, bty_histogram *histogram, bty_quantity quantity,
                             uint32_t flags, const bty_array *bins) {
    BTY_REQUIRE(context, histogram);
    BTY_REQUIRE(context, bins);
    if (flags & ~(uint32_t)BTY_READ_FLOW)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "flags %#x are not those of an addition",
                        flags);
    if (bins->space != BTY_HOST)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "bins must be in host memory");
    bty_reading layout;
    int index = 0;
    BTY_TRY(lay_out_bins(context, histogram, quantity, flags, bins, "bins", &layout, &index));
    BTY_TRY(histogram->accumulators.list[index]->add_bins(context, histogram, index, &layout));
    histogram->storages[BTY_HOST].used = true;
    return BTY_OK;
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
        const uint64_t *counts = bty_counts_of(&histogram->storages[BTY_HOST]) + i * grid->cells;
        account(grid, 0, counts, bty_missing_cell(grid->cells), &ours);
        ours.missing += counts[bty_missing_cell(grid->cells)];
        ours.masked += counts[bty_masked_cell(grid->cells)];
    }
    ours.total = ours.in_range + ours.below + ours.above + ours.missing + ours.masked;
    return bty_write_results(context, &ours, sizeof ours, totals);
}
