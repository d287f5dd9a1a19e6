/* Adds the bins of a histogram that was made elsewhere. */
#include "histogram/histogram.h"

#include "base/float_mode.h"

#include <float.h>

static bty_status add_counts(bty_context *context, bty_histogram *histogram,
                             const bty_reading *bins) {
    BTY_TRY(bty_gather_storages(context, histogram, BTY_HOST));
    bty_u128 total = bty_count_samples(histogram);
    for (int64_t i = 0; i < bins->lines * bins->line_length; i++)
        total += bins->out[i];
    if (total > INT64_MAX)
        return BTY_FAIL(context, BTY_ERROR_OVERFLOW,
                        "a count is negative, or the histogram would hold 2^63 samples or more");
    for (int64_t line = 0; line < bins->lines; line++) {
        uint64_t *counts =
            histogram->storages[BTY_HOST].counts + bty_first_cell_of(bins, (uint32_t)line);
        for (int64_t i = 0; i < bins->line_length; i++)
            counts[i] += bins->out[line * bins->line_length + i];
    }
    histogram->storages[BTY_HOST].used = true;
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

static bty_status add_sums(bty_context *context, bty_histogram *histogram, int index,
                           const bty_reading *bins) {
    const double *values = (const double *)bins->out;
    bty_window windows[BTY_MAX_SUMS] = {{0}};
    windows[index] = window_of(values, bins->lines * bins->line_length);
    BTY_TRY(bty_reserve_storage(context, histogram, BTY_HOST, windows));
    BTY_TRY(bty_carry_before(context, histogram, BTY_HOST, 1));
    const bty_sums sums = histogram->storages[BTY_HOST].sums[index];
    for (int64_t i = 0; i < bins->lines * bins->line_length; i++) {
        const int64_t cell =
            bty_first_cell_of(bins, (uint32_t)(i / bins->line_length)) + i % bins->line_length;
        int64_t *row = sums.words + cell * bty_row_words(sums.window);
        const bty_addend addend = bty_split_weight(BTY_F64, bty_f64_bits(values[i]));
        row[0] |= addend.non_finite;
        for (int part = 0; part < BTY_PARTS; part++)
            if (addend.parts[part] && bty_window_has(sums.window, addend.digit + part))
                row[1 + addend.digit - sums.window.first + part] += bty_signed_part(&addend, part);
    }
    histogram->storages[BTY_HOST].used = true;
    return BTY_OK;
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
    BTY_TRY(bty_lay_out_bins(context, histogram, quantity, flags, bins, "bins", &layout));
    if (quantity == BTY_COUNTS)
        return add_counts(context, histogram, &layout);
    if (quantity == BTY_MEANS || histogram->weighting != BTY_FLOAT_WEIGHTS)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "only counts, and the sums and squares of float weights, can be added");
    const bty_float_mode saved = bty_standard_floats();
    const bty_status status = add_sums(context, histogram, quantity == BTY_SQUARES, &layout);
    bty_restore_floats(saved);
    return status;
}
