/* How many samples a cell has had: one unsigned word. */
#include "histogram/exported.h"

static bty_row_shape shape_for(const bty_accumulator *self, bty_weight_range weights) {
    (void)self, (void)weights;
    return (bty_row_shape){1, 0};
}

static bty_row_shape join_shapes(bty_row_shape a, bty_row_shape b) {
    (void)a, (void)b;
    return (bty_row_shape){1, 0};
}

static void add_unweighted(bty_column to, const uint64_t *counts, int64_t rows) {
    for (int64_t i = 0; i < rows; i++)
        to.words[i] += (int64_t)counts[i];
}

static void merge(bty_column to, bty_column from, int64_t rows) {
    add_unweighted(to, (const uint64_t *)from.words, rows);
}

static uint32_t types_of(bty_quantity quantity, bty_weighting weighting) {
    (void)quantity, (void)weighting;
    return BTY_COUNT_TYPES;
}

static bty_status read_counts(bty_work *work, bty_reading *reading, bty_column column,
                              bool cumulative) {
    if (cumulative)
        BTY_TRY(bty_accumulate(work, reading, &bty_count_accumulator, &column));
    reading->counts = (const uint64_t *)column.words;
    return BTY_BACKEND(histogram, work->processor)->read(work->context, reading);
}

static bty_status add_bins(bty_context *context, bty_histogram *histogram, int index,
                           const bty_reading *bins) {
    BTY_TRY(bty_gather_storages(context, histogram, BTY_HOST));
    bty_u128 total = bty_count_samples(histogram);
    for (int64_t i = 0; i < bins->lines * bins->line_length; i++)
        total += bins->out[i];
    if (total > INT64_MAX)
        return BTY_FAIL(context, BTY_ERROR_OVERFLOW,
                        "a count is negative, or the histogram would hold 2^63 samples or more");
    for (int64_t line = 0; line < bins->lines; line++) {
        uint64_t *counts = (uint64_t *)histogram->storages[BTY_HOST].columns[index].words +
                           bty_first_cell_of(bins, (uint32_t)line);
        for (int64_t i = 0; i < bins->line_length; i++)
            counts[i] += bins->out[line * bins->line_length + i];
    }
    return BTY_OK;
}

static void export_rows(bty_writer *out, bty_column column, int64_t rows) {
    for (int64_t row = 0; row < rows; row++)
        bty_put(out, (uint64_t)column.words[row], 8);
}

static bty_status import_rows(bty_reader *in, bty_histogram *histogram, int index) {
    for (int64_t cell = 0; cell < bty_total_cells(histogram); cell++)
        histogram->storages[BTY_HOST].columns[index].words[cell] = (int64_t)bty_take(in, 8);
    return bty_count_samples(histogram) > INT64_MAX
               ? bty_invalid(in, "it holds 2^63 samples or more")
               : BTY_OK;
}

/* The counting pass is the back end's, so this needs neither a term nor a fill. */
const bty_accumulator bty_count_accumulator = {.name = "the counts",
                                               .quantities = {[BTY_COUNTS] = "counts"},
                                               .shape_for = shape_for,
                                               .join_shapes = join_shapes,
                                               .merge = merge,
                                               .add_unweighted = add_unweighted,
                                               .types_of = types_of,
                                               .read = read_counts,
                                               .add_bins = add_bins,
                                               .export_rows = export_rows,
                                               .import_rows = import_rows};
