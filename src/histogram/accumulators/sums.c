/* The exact sum of a cell's weights, and that of their squares. A row is one of base/sums.h: a word
 * of flags, and then the digits from the shape's origin up. The two differ only in the term that
 * they add. */
#include "base/float_mode.h"
#include "histogram/cpu/kernels.h"
#include "histogram/exported.h"

#include <float.h>
#include <math.h>

/* This lies beside the non-finite bits, in the first byte of an exported sum. */
enum { EXPORTED_NEGATIVE = 4 };

static bty_row_shape shape_of(bty_window window) {
    return (bty_row_shape){window.count + 1, window.first};
}

static bty_window window_in(bty_row_shape shape) {
    return bty_sums_of((bty_column){NULL, shape}).window;
}

static bty_row_shape shape_for(const bty_accumulator *self, bty_weight_range weights) {
    return shape_of(
        bty_window_for(weights.type, weights.least, weights.most, self->term == BTY_TERM_SQUARE));
}

static bty_row_shape join_shapes(bty_row_shape a, bty_row_shape b) {
    return shape_of(bty_window_union(window_in(a), window_in(b)));
}

/* The flags stay first, and the digits move to their place in the wider window. */
static bty_status copy_rows(bty_context *context, const bty_heap *heap, bty_copy copy,
                            bty_row_shape to, bty_row_shape from) {
    const bty_backend *backend =
        bty_backend_of(copy.to_space == BTY_CUDA ? BTY_CUDA : copy.from_space);
    copy.to_pitch = (size_t)to.words * sizeof(int64_t);
    copy.from_pitch = (size_t)from.words * sizeof(int64_t);
    copy.rows = copy.bytes / copy.to_pitch;
    copy.bytes = sizeof(int64_t);
    BTY_TRY(backend->copy(context, heap, copy));
    if (from.words == 1)
        return BTY_OK;
    copy.to = (int64_t *)copy.to + 1 + (from.origin - to.origin);
    copy.from = (const int64_t *)copy.from + 1;
    copy.bytes *= (size_t)from.words - 1;
    return backend->copy(context, heap, copy);
}

static void add(const bty_accumulator *self, const bty_row_batch *batch, bty_column to) {
    batch->kernels->add_weights(batch->weight_type, batch->weights, self->term == BTY_TERM_SQUARE,
                                batch->rows, batch->count, bty_sums_of(to));
}

static bty_status settle(bty_context *context, bty_space space, bty_column column, int64_t rows) {
    return BTY_BACKEND(histogram, space)->carry(context, bty_sums_of(column), rows);
}

static void merge(bty_column to, bty_column from, int64_t rows) {
    bty_sums_add(bty_sums_of(to), bty_sums_of(from), rows);
}

static void merge_atomically(bty_column to, bty_column from) {
    if (from.words[0])
        __atomic_fetch_or(to.words, from.words[0], __ATOMIC_RELAXED);
    for (int32_t word = 1; word < from.shape.words; word++)
        if (from.words[word])
            __atomic_fetch_add(&to.words[word], from.words[word], __ATOMIC_RELAXED);
}

static void add_unweighted(bty_column to, const uint64_t *counts, int64_t rows) {
    for (int64_t row = 0; row < rows; row++) {
        int64_t *digits = bty_rows_from(to, row).words + 1 + BTY_UNIT_DIGIT - to.shape.origin;
        digits[0] += (uint32_t)counts[row];
        digits[1] += (int64_t)(counts[row] >> 32);
    }
}

static uint32_t types_of(bty_quantity quantity, bty_weighting weighting) {
    return BTY_FLOAT_TYPES |
           (quantity == BTY_SUMS && weighting == BTY_INTEGER_WEIGHTS ? 1U << BTY_I64 : 0);
}

static bty_status read_sums(bty_work *work, bty_reading *reading, bty_column column,
                            bool cumulative) {
    bty_column counts = {(int64_t *)reading->counts, {1, 0}};
    if (cumulative && reading->as_means)
        BTY_TRY(bty_accumulate(work, reading, &bty_count_accumulator, &counts));
    if (cumulative && column.shape.words > 1)
        BTY_TRY(bty_accumulate(work, reading, &bty_sum_accumulator, &column));
    reading->counts = (const uint64_t *)counts.words;
    reading->sums = bty_sums_of(column);
    return BTY_BACKEND(histogram, work->processor)->read(work->context, reading);
}

/* Gives the host's column number `index` at least these digits. */
static bty_status reserve_window(bty_context *context, bty_histogram *histogram, int index,
                                 bty_window window, bty_sums *sums) {
    bty_row_shape shapes[BTY_MAX_ACCUMULATORS] = {{0}};
    shapes[index] = shape_of(window);
    BTY_TRY(bty_reserve_storage(context, histogram, BTY_HOST, shapes));
    *sums = bty_sums_of(histogram->storages[BTY_HOST].columns[index]);
    return BTY_OK;
}

static bty_window window_of(const double *values, int64_t count) {
    double least = DBL_MAX;
    double most = 0;
    for (int64_t i = 0; i < count; i++) {
        least = values[i] != 0 && isfinite(values[i]) ? fmin(least, fabs(values[i])) : least;
        most = isfinite(values[i]) ? fmax(most, fabs(values[i])) : most;
    }
    return most > 0 ? bty_window_for(BTY_F64, least, most, false)
                    : bty_window_for(BTY_F64, 1, 1, false);
}

static bty_status add_bins(bty_context *context, bty_histogram *histogram, int index,
                           const bty_reading *bins) {
    if (bins->as_means || histogram->weighting != BTY_FLOAT_WEIGHTS)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "only counts, and the sums and squares of float weights, can be added");
    if (bins->out_type != BTY_F64)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "sums are added as f64");
    const double *values = (const double *)bins->out;
    const bty_float_mode saved = bty_standard_floats();
    const bty_window window = window_of(values, bins->lines * bins->line_length);
    bty_restore_floats(saved);
    bty_sums sums;
    BTY_TRY(reserve_window(context, histogram, index, window, &sums));
    BTY_TRY(bty_settle_before(context, histogram, BTY_HOST, 1));
    for (int64_t i = 0; i < bins->lines * bins->line_length; i++) {
        const int64_t cell =
            bty_first_cell_of(bins, (uint32_t)(i / bins->line_length)) + i % bins->line_length;
        const bty_addend addend = bty_split_f64(values[i]);
        bty_add_to_row(sums, cell, &addend);
    }
    return BTY_OK;
}

/* The digits of a row's magnitude. A sum that is not finite has none that matter. */
static void magnitude_at(bty_sums sums, int64_t cell, bty_magnitude *sum) {
    const int64_t *row = sums.words + cell * bty_row_words(sums.window);
    bty_row_magnitude(row, row[0] ? (bty_window){0} : sums.window, sum);
}

/* The digits that any sum uses. Unlike the table's window, this depends on the values alone. */
static bty_window digits_in_use(bty_sums sums, int64_t cells) {
    bty_window used = {0};
    for (int64_t cell = 0; cell < cells; cell++) {
        bty_magnitude sum;
        magnitude_at(sums, cell, &sum);
        int bottom = 2;
        while (bottom <= sum.top && sum.digits[bottom] == 0)
            bottom++;
        if (bottom <= sum.top)
            used = bty_window_union(
                used, (bty_window){sums.window.first + bottom - 2, sum.top - bottom + 1});
    }
    return used;
}

static void export_rows(bty_writer *out, bty_column column, int64_t rows) {
    const bty_sums sums = bty_sums_of(column);
    const bty_window used = digits_in_use(sums, rows);
    bty_put(out, (uint64_t)used.first, 4);
    bty_put(out, (uint64_t)used.count, 4);
    out->size += out->buffer ? 0 : (size_t)(rows * (1 + 4 * used.count));
    for (int64_t row = 0; out->buffer && row < rows; row++) {
        bty_magnitude sum;
        magnitude_at(sums, row, &sum);
        bty_put(out,
                (uint64_t)*bty_rows_from(column, row).words |
                    (sum.negative ? EXPORTED_NEGATIVE : 0),
                1);
        for (int i = 0; i < used.count; i++) {
            const int index = used.first + i + 2 - sums.window.first;
            bty_put(out, index <= sum.top ? (uint64_t)sum.digits[index] : 0, 4);
        }
    }
}

/* Reads one sum, and returns false if no weights could have given it. */
static bool take_row(bty_reader *in, bty_window used, bool integers, int64_t *row) {
    enum { BITS_BELOW_LEAST_DOUBLE = 32 * BTY_UNIT_DIGIT - 1074 };
    const uint64_t state = bty_take(in, 1);
    bool possible = state <= EXPORTED_NEGATIVE;
    row[0] = (int64_t)(state & BTY_SUM_NAN);
    for (int i = 0; i < used.count; i++) {
        const int64_t digit = (int64_t)bty_take(in, 4);
        row[1 + i] = state == EXPORTED_NEGATIVE ? -digit : digit;
        possible = possible && (used.first + i > 0 || digit % (1 << BITS_BELOW_LEAST_DOUBLE) == 0);
    }
    return possible && !(integers && row[0]);
}

static bty_status import_rows(bty_reader *in, bty_histogram *histogram, int index) {
    const int64_t cells = bty_total_cells(histogram);
    const bool integers = histogram->weighting == BTY_INTEGER_WEIGHTS;
    const uint64_t first = bty_take(in, 4);
    const uint64_t count = bty_take(in, 4);
    if (first + count >= BTY_DIGITS || (integers && count > 0 && first < BTY_UNIT_DIGIT))
        return bty_invalid(in, "its sums are out of range");
    if ((uint64_t)cells * (1 + 4 * count) > in->left)
        return bty_invalid(in, "it is too short for its sums");
    const bty_window used = {(int32_t)first, (int32_t)count};
    bty_sums sums;
    BTY_TRY(reserve_window(in->context, histogram, index,
                           (bty_window){used.first, count > 0 ? used.count + 1 : 0}, &sums));
    for (int64_t cell = 0; cell < cells; cell++)
        if (!take_row(in, used, integers, sums.words + cell * bty_row_words(sums.window)))
            return bty_invalid(in, "it holds a sum that no weights could give");
    return BTY_OK;
}

#define EXACT_SUM                                                                                  \
    .shape_for = shape_for, .join_shapes = join_shapes, .copy = copy_rows, .add = add,             \
    .settle = settle, .merge = merge, .merge_atomically = merge_atomically,                        \
    .add_unweighted = add_unweighted, .types_of = types_of, .read = read_sums,                     \
    .add_bins = add_bins, .export_rows = export_rows, .import_rows = import_rows

const bty_accumulator bty_sum_accumulator = {"the sums of weights",
                                             offsetof(bty_histogram_options, weighting),
                                             "weights",
                                             {[BTY_SUMS] = "sums", [BTY_MEANS] = "means"},
                                             .term = BTY_TERM_WEIGHT,
                                             EXACT_SUM};
const bty_accumulator bty_square_accumulator = {"the sums of squared weights",
                                                offsetof(bty_histogram_options, squares),
                                                "squares",
                                                {[BTY_SQUARES] = "squares"},
                                                .term = BTY_TERM_SQUARE,
                                                EXACT_SUM};
