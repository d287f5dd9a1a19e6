/* Reads a number for each bin, and the account of every sample. */
#include "base/float_mode.h"
#include "histogram/accumulators/sums.h"

#include <inttypes.h>

bty_status bty_lay_out_bins(bty_context *context, const bty_histogram *histogram, uint32_t flags,
                            const bty_array *bins, const char *name, bty_reading *reading) {
    *reading = (bty_reading){.grid = histogram->grid,
                             .flow = flags & BTY_READ_FLOW,
                             .out_type = bins->type,
                             .lines = histogram->grid.slices,
                             .line_length = 1,
                             .out = bins->data};
    for (int axis = 0; axis < histogram->grid.axis_count; axis++) {
        reading->lines *= reading->line_length;
        reading->line_length = histogram->grid.bins[axis] + 2 * reading->flow;
    }
    return bty_check_output(context, bins, name, reading->lines * reading->line_length);
}

static bty_status check_type(bty_context *context, const bty_array *bins, const char *name,
                             const char *contents, uint32_t types) {
    return types >> bins->type & 1
               ? BTY_OK
               : BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%s is %s, but these %s are read as %s",
                          name, bty_type_name(bins->type), contents,
                          bty_list_types(types, (char[BTY_TYPE_LIST_CHARS]){0}));
}

bty_status bty_check_quantity(bty_context *context, const bty_histogram *histogram,
                              bty_quantity quantity, const bty_array *bins, const char *name,
                              int *accumulator) {
    static const char *const names[] = {"counts", "sums", "squares", "means"};
    if ((unsigned)quantity > BTY_MEANS)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%d is not a quantity", (int)quantity);
    *accumulator = quantity == BTY_COUNTS    ? BTY_OF_COUNTS
                   : quantity == BTY_SQUARES ? BTY_OF_SQUARED_WEIGHTS
                                             : BTY_OF_WEIGHTS;
    if (!bty_has(histogram->accumulators, *accumulator))
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "the histogram was created without %s",
                        quantity == BTY_SQUARES ? "squares" : "weights");
    const bool are_whole = quantity == BTY_SUMS && histogram->weighting == BTY_INTEGER_WEIGHTS;
    return check_type(context, bins, name, names[quantity],
                      quantity == BTY_COUNTS ? BTY_COUNT_TYPES
                                             : BTY_FLOAT_TYPES | (are_whole ? 1U << BTY_I64 : 0));
}

/* The accumulators that a reading's columns come from. */
typedef struct sources {
    int count, of[BTY_READ_COLUMNS];
} sources;

/* Replaces a column with a copy in which each cell of the reading includes those before it on its
 * line. */
static bty_status accumulate(bty_work *work, const bty_reading *reading, bty_column *column) {
    const bty_histogram_backend *backend = BTY_BACKEND(histogram, work->processor);
    const int64_t cells = reading->grid.cells * reading->grid.slices;
    const int64_t bytes = cells * column->shape.words * (int64_t)sizeof(int64_t);
    const int64_t *own = column->words;
    if (column->spill) {
        BTY_TRY(bty_absorb_strays(work, column, cells));
    } else {
        BTY_TRY(bty_acquire(work, bytes, "running totals", &column->words));
        BTY_TRY(bty_copy_bytes(work->context, column->words, work->processor, own, work->processor,
                               (size_t)bytes));
    }
    if (backend->carry && column->shape.limbs > 1)
        BTY_TRY(backend->carry(work->context, column, cells));
    return backend->accumulate(work->context, reading, column);
}

/* A GPU reads its own storage, unless the host has part of the sums or there are strays. */
static bty_status choose_reader(bty_work *work, bty_histogram *histogram,
                                const bty_reading *reading) {
    const bty_storage *storages = histogram->storages;
    uint64_t *counts = NULL;
    if (reading->formula == BTY_AS_COUNT)
        return bty_gather_counts(work->context, histogram, work->space, &counts);
    bool needs_host = work->space == BTY_HOST || storages[BTY_HOST].used;
    for (int i = 0; i < BTY_ACCUMULATORS; i++)
        needs_host |= storages[BTY_CUDA].columns[i].spill != NULL;
    work->processor = needs_host ? BTY_HOST : BTY_CUDA;
    return needs_host ? bty_gather_on_host(work->context, histogram)
                      : bty_reserve_storage(work->context, histogram, BTY_CUDA, NULL);
}

static bty_status read_columns(bty_work *work, bty_histogram *histogram, bty_reading *reading,
                               sources from, bool cumulative) {
    BTY_TRY(choose_reader(work, histogram, reading));
    for (int i = 0; i < from.count; i++) {
        reading->columns[i] = histogram->storages[work->processor].columns[from.of[i]];
        bty_sort_strays(&reading->columns[i]);
        if (cumulative)
            BTY_TRY(accumulate(work, reading, &reading->columns[i]));
    }
    void *out = reading->out;
    const int64_t bytes = reading->lines * reading->line_length * bty_size_of(reading->out_type);
    if (work->processor != work->space)
        BTY_TRY(bty_acquire(work, bytes, "the bins", &reading->out));
    BTY_TRY(BTY_BACKEND(histogram, work->processor)->read(work->context, reading));
    return work->processor == work->space ? BTY_OK
                                          : bty_copy_bytes(work->context, out, work->space,
                                                           reading->out, BTY_HOST, (size_t)bytes);
}

static bty_status read_into(bty_context *context, bty_histogram *histogram, bty_space space,
                            bty_reading *reading, sources from, bool cumulative) {
    bty_work work = {context, space, space, .owned = NULL};
    const bty_float_mode saved = bty_standard_floats();
    const bty_status status = read_columns(&work, histogram, reading, from, cumulative);
    bty_restore_floats(saved);
    return bty_finish(&work, status);
}

bty_status bty_histogram_read(bty_context *context, bty_histogram *histogram, bty_quantity quantity,
                              uint32_t flags, const bty_array *out) {
    BTY_REQUIRE(context, histogram);
    BTY_REQUIRE(context, out);
    if (flags & ~(uint32_t)(BTY_READ_FLOW | BTY_READ_CUMULATIVE))
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "flags %#x are not those of a read", flags);
    bty_reading reading;
    sources from = {1 + (quantity == BTY_MEANS), {[BTY_READ_OVER] = BTY_OF_COUNTS}};
    BTY_TRY(bty_lay_out_bins(context, histogram, flags, out, "out", &reading));
    BTY_TRY(bty_check_quantity(context, histogram, quantity, out, "out", &from.of[BTY_READ_OF]));
    reading.formula = quantity == BTY_COUNTS  ? BTY_AS_COUNT
                      : quantity == BTY_MEANS ? BTY_AS_MEAN
                                              : BTY_AS_SUM;
    return read_into(context, histogram, out->space, &reading, from, flags & BTY_READ_CUMULATIVE);
}

static const struct {
    const char *name;
    bty_formula formula;
    int accumulator, columns;
    uint32_t types;
} statistics[BTY_QUANTILES] = {
    [BTY_MIN] = {"minima", BTY_AS_MINIMUM, BTY_OF_MINIMA, 1, BTY_FLOAT_TYPES},
    [BTY_MAX] = {"maxima", BTY_AS_MAXIMUM, BTY_OF_MAXIMA, 1, BTY_FLOAT_TYPES},
    [BTY_SUM] = {"sums", BTY_AS_SUM, BTY_OF_VALUES, 1, BTY_FLOAT_TYPES | BTY_COUNT_TYPES},
    [BTY_MEAN] = {"means", BTY_AS_MEAN, BTY_OF_VALUES, 2, BTY_FLOAT_TYPES},
    [BTY_VARIANCE] = {"variances", BTY_AS_VARIANCE, BTY_OF_VALUES, 3, BTY_FLOAT_TYPES},
    [BTY_DEVIATION] = {"deviations", BTY_AS_DEVIATION, BTY_OF_VALUES, 3, BTY_FLOAT_TYPES},
    [BTY_COUNT] = {"counts", BTY_AS_COUNT, BTY_OF_COUNTS, 1, BTY_COUNT_TYPES}};

bty_status bty_check_statistic(bty_context *context, bty_statistic statistic,
                               const bty_array *out) {
    if ((unsigned)statistic >= BTY_QUANTILES || statistic == BTY_EXTREMES)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%d is not one statistic of a bin",
                        (int)statistic);
    return check_type(context, out, "out", statistics[statistic].name, statistics[statistic].types);
}

bty_status bty_histogram_statistic(bty_context *context, bty_histogram *histogram,
                                   bty_statistic statistic, const bty_statistic_options *options,
                                   const bty_array *out) {
    BTY_REQUIRE(context, histogram);
    BTY_REQUIRE(context, out);
    bty_statistic_options chosen;
    BTY_TRY(bty_read_options(context, options, &chosen, sizeof chosen));
    if (chosen.flags & ~(uint32_t)BTY_READ_FLOW)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "flags %#x are not those of a statistic",
                        chosen.flags);
    bty_reading reading;
    BTY_TRY(bty_lay_out_bins(context, histogram, chosen.flags, out, "out", &reading));
    BTY_TRY(bty_check_statistic(context, statistic, out));
    reading.formula = statistics[statistic].formula;
    reading.ddof = chosen.ddof;
    const bool weighted = histogram->weighting != BTY_UNWEIGHTED;
    sources from = {statistics[statistic].columns,
                    {statistics[statistic].accumulator, weighted ? BTY_OF_WEIGHTS : BTY_OF_COUNTS,
                     BTY_OF_SQUARED_VALUES, weighted ? BTY_OF_SQUARED_WEIGHTS : BTY_OF_COUNTS}};
    from.count += from.count == BTY_READ_OVER_SQUARED && chosen.ddof > 0;
    for (int i = 0; i < from.count; i++)
        if (!bty_has(histogram->accumulators, from.of[i]))
            return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                            "%s need %s, which the histogram was created without",
                            statistics[statistic].name, bty_accumulator_table[from.of[i]].name);
    return read_into(context, histogram, out->space, &reading, from, false);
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
    BTY_TRY(bty_gather_on_host(context, histogram));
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
