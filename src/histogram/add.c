/* Numbers that no samples gave: those that were found elsewhere, and scaled sums. */
#include "base/float_mode.h"
#include "histogram/accumulators/sums.h"

static int64_t cell_of(const bty_reading *bins, int64_t index) {
    return bty_first_cell_of(bins, (uint32_t)(index / bins->line_length)) +
           index % bins->line_length;
}

static bty_status check_bins(bty_context *context, const bty_histogram *histogram, uint32_t flags,
                             const bty_array *bins, const char *name, bty_reading *layout) {
    if (flags & ~(uint32_t)BTY_READ_FLOW)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "flags %#x are not those of an addition",
                        flags);
    if (bins->space != BTY_HOST)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%s must be in host memory", name);
    return bty_lay_out_bins(context, histogram, flags, bins, name, layout);
}

static bty_status add_counts(bty_context *context, bty_histogram *histogram,
                             const bty_reading *bins) {
    BTY_TRY(bty_gather_on_host(context, histogram));
    bty_u128 total = bty_count_samples(histogram);
    for (int64_t i = 0; i < bins->lines * bins->line_length; i++)
        total += bins->out[i];
    if (total > INT64_MAX)
        return BTY_FAIL(context, BTY_ERROR_OVERFLOW,
                        "a count is negative, or the histogram would hold 2^63 samples or more");
    for (int64_t line = 0; line < bins->lines; line++) {
        uint64_t *counts =
            bty_counts_of(&histogram->storages[BTY_HOST]) + bty_first_cell_of(bins, (uint32_t)line);
        for (int64_t i = 0; i < bins->line_length; i++)
            counts[i] += bins->out[line * bins->line_length + i];
    }
    return BTY_OK;
}

/* Takes BTY_PARTS digits of room. */
static bty_big big_of_double(double number, uint32_t *room) {
    const bty_addend addend = bty_split_f64(number);
    return addend.non_finite ? bty_big_non_finite(addend.non_finite)
                             : bty_big_of(memcpy(room, addend.parts, sizeof addend.parts),
                                          addend.digit, BTY_PARTS, addend.negative);
}

static bty_big given_sum(void *source, int64_t index, int64_t *row, uint32_t *room) {
    const bty_reading *bins = source;
    *row = cell_of(bins, index);
    return big_of_double(bty_f64_from_bits(bins->out[index]), room);
}

static bty_status add_sums(bty_context *context, bty_histogram *histogram, int accumulator,
                           bty_reading *bins) {
    const bty_numbers numbers = {bins->lines * bins->line_length, given_sum, bins};
    BTY_TRY(bty_reserve_for_numbers(context, histogram, accumulator, &numbers));
    bty_add_numbers(&histogram->storages[BTY_HOST].columns[accumulator], &numbers);
    return BTY_OK;
}

bty_status bty_histogram_add(bty_context *context, bty_histogram *histogram, bty_quantity quantity,
                             uint32_t flags, const bty_array *bins) {
    BTY_REQUIRE(context, histogram);
    BTY_REQUIRE(context, bins);
    bty_reading layout;
    int accumulator = 0;
    BTY_TRY(check_bins(context, histogram, flags, bins, "bins", &layout));
    BTY_TRY(bty_check_quantity(context, histogram, quantity, bins, "bins", &accumulator));
    if (quantity != BTY_COUNTS &&
        (quantity == BTY_MEANS || histogram->weighting != BTY_FLOAT_WEIGHTS))
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "only counts, and the sums and squares of float weights, can be added");
    if (quantity != BTY_COUNTS && bins->type != BTY_F64)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "sums are added as f64");
    BTY_TRY(quantity == BTY_COUNTS ? add_counts(context, histogram, &layout)
                                   : add_sums(context, histogram, accumulator, &layout));
    histogram->storages[BTY_HOST].used = true;
    return BTY_OK;
}

/* ---- Means and variances --------------------------------------------------------------------- */

typedef struct moments {
    bty_reading means;
    const double *variances; /* null while the sums of the values are asked for */
    const bty_column *weights, *squared_weights;
} moments;

static double rounded_sum(const bty_column *column, int64_t cell) {
    uint32_t room[BTY_SUM_ROOM];
    return bty_f64_from_bits(bty_round_big(bty_load_sum(column, cell, room), BTY_F64));
}

/* The sum of the values is W mean. That of their squares is W mean^2 + (W - W2 / W) variance. */
static bty_big given_moment(void *source, int64_t index, int64_t *row, uint32_t *room) {
    const moments *given = source;
    *row = cell_of(&given->means, index);
    uint32_t parts[4][BTY_PARTS], products[3][BTY_TERM_ROOM];
    const double weight = rounded_sum(given->weights, *row);
    const bty_big w = big_of_double(weight, parts[0]);
    const bty_big mean = big_of_double(bty_f64_from_bits(given->means.out[index]), parts[1]);
    if (weight == 0)
        return (bty_big){0};
    if (!given->variances)
        return bty_big_multiply(w, mean, room);
    const double degrees = weight - rounded_sum(given->squared_weights, *row) / weight;
    /* Other programs have their own ways of showing a variance that is undefined. */
    const double variance = given->variances[index];
    const bty_big spread = bty_big_multiply(
        big_of_double(degrees, parts[2]),
        big_of_double(degrees == 0 || isnan(variance) ? 0 : variance, parts[3]), products[0]);
    bty_big sum = bty_big_add(
        bty_big_multiply(bty_big_multiply(w, mean, products[1]), mean, products[2]), spread, room);
    if (sum.count > 0)
        sum.digits = memmove(room, sum.digits, (size_t)sum.count * sizeof *room);
    return sum;
}

static bty_status add_moments(bty_context *context, bty_histogram *histogram, moments *given) {
    BTY_TRY(bty_gather_on_host(context, histogram));
    bty_column *columns = histogram->storages[BTY_HOST].columns;
    if (columns[BTY_OF_VALUES].in_use || columns[BTY_OF_VALUES].spill)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "the histogram has had values already");
    const bool weighted = histogram->weighting != BTY_UNWEIGHTED;
    given->weights = &columns[weighted ? BTY_OF_WEIGHTS : BTY_OF_COUNTS];
    given->squared_weights = &columns[weighted ? BTY_OF_SQUARED_WEIGHTS : BTY_OF_COUNTS];
    bty_sort_strays(given->weights);
    bty_sort_strays(given->squared_weights);
    moments plain = *given;
    plain.variances = NULL;
    const int64_t count = given->means.lines * given->means.line_length;
    const bty_numbers numbers[] = {{count, given_moment, &plain}, {count, given_moment, given}};
    const int sums = given->variances ? 2 : 1;
    /* The sums of the values come last, as their room marks the histogram as having had them. */
    for (int i = sums; i-- > 0;)
        BTY_TRY(bty_reserve_for_numbers(context, histogram, BTY_OF_VALUES + i, &numbers[i]));
    for (int i = 0; i < sums; i++)
        bty_add_numbers(&columns[BTY_OF_VALUES + i], &numbers[i]);
    histogram->storages[BTY_HOST].used = true;
    return BTY_OK;
}

bty_status bty_histogram_add_moments(bty_context *context, bty_histogram *histogram, uint32_t flags,
                                     const bty_array *means, const bty_array *variances) {
    BTY_REQUIRE(context, histogram);
    BTY_REQUIRE(context, means);
    const bty_accumulators kept = histogram->accumulators;
    if (!bty_has(kept, BTY_OF_VALUES) || kept & BTY_EXTREME_ACCUMULATORS)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "the histogram must keep means, and must not keep extremes");
    if (!variances == bty_has(kept, BTY_OF_SQUARED_VALUES) ||
        (variances && histogram->weighting && !bty_has(kept, BTY_OF_SQUARED_WEIGHTS)))
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "variances go with a histogram that keeps them, and any squared weights");
    moments given = {.variances = variances ? variances->data : NULL};
    if (variances) {
        BTY_TRY(check_bins(context, histogram, flags, variances, "variances", &given.means));
        BTY_TRY(bty_check_types(context, variances, "variances", 1U << BTY_F64));
    }
    BTY_TRY(check_bins(context, histogram, flags, means, "means", &given.means));
    BTY_TRY(bty_check_types(context, means, "means", 1U << BTY_F64));
    const bty_float_mode saved = bty_standard_floats();
    const bty_status status = add_moments(context, histogram, &given);
    bty_restore_floats(saved);
    return status;
}

/* ---- Scaling --------------------------------------------------------------------------------- */

typedef struct scaling {
    const bty_column *column;
    bty_big multiplier, divisor;
} scaling;

static bty_big scaled_sum(void *source, int64_t index, int64_t *row, uint32_t *room) {
    const scaling *by = source;
    uint32_t product[BTY_SUM_ROOM + 2 * BTY_PARTS], spare[2 * BTY_PARTS + BTY_RATIO_ROOM];
    const bty_big sum = bty_load_sum(by->column, *row = index, room);
    const uint64_t bits = bty_round_ratio(bty_big_multiply(sum, by->multiplier, product),
                                          by->divisor, false, BTY_F64, spare);
    return big_of_double(bty_f64_from_bits(bits), room);
}

/* Makes new columns from the old, which stay as they are. */
static bty_status fill_scaled(bty_context *context, bty_histogram *histogram, const bty_column *old,
                              double multiplier, double divisor) {
    uint32_t parts[2][BTY_PARTS], squares[2][2 * BTY_PARTS];
    scaling by = {NULL, big_of_double(multiplier, parts[0]), big_of_double(divisor, parts[1])};
    const bty_numbers numbers = {bty_total_cells(histogram), scaled_sum, &by};
    BTY_FOR_EACH (i, histogram->accumulators & BTY_SUM_ACCUMULATORS) {
        by.column = &old[i];
        bty_sort_strays(by.column);
        if (i == BTY_OF_SQUARED_WEIGHTS) {
            by.multiplier = bty_big_multiply(by.multiplier, by.multiplier, squares[0]);
            by.divisor = bty_big_multiply(by.divisor, by.divisor, squares[1]);
        }
        BTY_TRY(bty_reserve_for_numbers(context, histogram, i, &numbers));
        bty_add_numbers(&histogram->storages[BTY_HOST].columns[i], &numbers);
    }
    return BTY_OK;
}

static bty_status scale(bty_context *context, bty_histogram *histogram, double multiplier,
                        double divisor) {
    if (!isfinite(multiplier) || !isfinite(divisor) || divisor == 0)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "the factor %g / %g is not finite", multiplier,
                        divisor);
    BTY_TRY(bty_gather_on_host(context, histogram));
    bty_storage *own = &histogram->storages[BTY_HOST];
    const bty_storage old = *own;
    own->columns[BTY_OF_WEIGHTS] = own->columns[BTY_OF_SQUARED_WEIGHTS] = (bty_column){0};
    const bty_status status = fill_scaled(context, histogram, old.columns, multiplier, divisor);
    BTY_FOR_EACH (i, BTY_SUM_ACCUMULATORS) {
        bty_release_column(context, histogram, BTY_HOST,
                           &(status == BTY_OK ? &old : own)->columns[i]);
    }
    *own = status == BTY_OK ? *own : old;
    return status;
}

bty_status bty_histogram_scale(bty_context *context, bty_histogram *histogram, double multiplier,
                               double divisor) {
    BTY_REQUIRE(context, histogram);
    if (histogram->weighting != BTY_FLOAT_WEIGHTS ||
        bty_has(histogram->accumulators, BTY_OF_VALUES))
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "only a histogram of float weights, with no sums of values, can be scaled");
    const bty_float_mode saved = bty_standard_floats();
    const bty_status status = scale(context, histogram, multiplier, divisor);
    bty_restore_floats(saved);
    return status;
}
