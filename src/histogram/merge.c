/* Adds one histogram to another: cell to cell, or by a list of cells. */
#include "base/float_mode.h"
#include "histogram/axes/axis.h"
#include "histogram/histogram.h"

#include <inttypes.h>

static const char *weighting_text(const bty_histogram *histogram) {
    static const char *const texts[][2] = {{"float weights", "float weights with squares"},
                                           {"integer weights", "integer weights with squares"}};
    const bool squares = bty_has(histogram->accumulators, BTY_OF_SQUARED_WEIGHTS);
    return histogram->weighting ? texts[histogram->weighting - 1][squares] : "no weights";
}

static bty_status check_contents(bty_context *context, const bty_histogram *a,
                                 const bty_histogram *b) {
    BTY_FOR_EACH (i, (a->accumulators ^ b->accumulators) & BTY_VALUE_ACCUMULATORS) {
        return BTY_FAIL(context, BTY_ERROR_MISMATCH,
                        "the histograms differ in their statistics: only one keeps %s",
                        bty_accumulator_table[i].name);
    }
    if (b->weighting != BTY_UNWEIGHTED &&
        ((a->weighting != b->weighting && a->weighting != BTY_FLOAT_WEIGHTS) ||
         a->accumulators != b->accumulators))
        return BTY_FAIL(context, BTY_ERROR_MISMATCH, "one histogram has %s and the other %s",
                        weighting_text(a), weighting_text(b));
    return BTY_OK;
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
    BTY_TRY(check_contents(context, a, b));
    for (int i = 0; i < a->grid.axis_count; i++) {
        char difference[128];
        if (!bty_axes_agree(&a->axes[i], &b->axes[i], difference, sizeof difference))
            return BTY_FAIL(context, BTY_ERROR_MISMATCH, "the histograms differ on axis %d: %s", i,
                            difference);
    }
    return BTY_OK;
}

static bty_status check_pairs(bty_context *context, const bty_histogram *histogram,
                              const bty_histogram *other, bty_row_pairs pairs) {
    for (int64_t i = 0; i < pairs.count; i++) {
        if (pairs.from[i] <= (i > 0 ? pairs.from[i - 1] : -1) ||
            pairs.from[i] >= bty_total_cells(other))
            return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                            "from[%" PRId64 "] is %" PRId64 ", but they must rise among %" PRId64
                            " cells",
                            i, pairs.from[i], bty_total_cells(other));
        if (pairs.to[i] < 0 || pairs.to[i] >= bty_total_cells(histogram))
            return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                            "to[%" PRId64 "] is %" PRId64 ", but there are %" PRId64 " cells", i,
                            pairs.to[i], bty_total_cells(histogram));
    }
    return check_contents(context, histogram, other);
}

static bty_status merge(bty_context *context, bty_histogram *histogram, bty_histogram *other,
                        bty_row_pairs pairs) {
    BTY_TRY(pairs.from ? check_pairs(context, histogram, other, pairs)
                       : check_alike(context, histogram, other));
    BTY_TRY(bty_download_storage(context, histogram));
    BTY_TRY(bty_download_storage(context, other));
    const bty_storage *storage = &other->storages[BTY_HOST];
    const uint64_t *counts = bty_counts_of(storage);
    bty_u128 samples = pairs.from ? 0 : bty_count_samples(other);
    for (int64_t i = 0; counts && pairs.from && i < pairs.count; i++)
        samples += counts[pairs.from[i]];
    /* Filling cannot reach this, but merging can double a histogram again and again. */
    if (bty_count_samples(histogram) + samples > INT64_MAX)
        return BTY_FAIL(context, BTY_ERROR_OVERFLOW,
                        "the merged histogram would hold 2^63 samples or more");
    const bty_column ones = bty_counts_as_sums(storage->columns, BTY_HOST, (uint64_t)samples);
    const bty_column *added[BTY_ACCUMULATORS];
    for (int i = 0; i < BTY_ACCUMULATORS; i++)
        added[i] = bty_has(other->accumulators, i) ? &storage->columns[i] : &ones;
    return bty_add_columns(context, histogram, added, pairs);
}

static bty_status merge_exactly(bty_context *context, bty_histogram *histogram,
                                bty_histogram *other, bty_row_pairs pairs) {
    const bty_float_mode saved = bty_standard_floats();
    const bty_status status = merge(context, histogram, other, pairs);
    bty_restore_floats(saved);
    return status;
}

bty_status bty_histogram_merge(bty_context *context, bty_histogram *histogram,
                               bty_histogram *other) {
    BTY_REQUIRE(context, histogram);
    BTY_REQUIRE(context, other);
    return merge_exactly(context, histogram, other,
                         (bty_row_pairs){.count = bty_total_cells(histogram)});
}

bty_status bty_histogram_merge_cells(bty_context *context, bty_histogram *histogram,
                                     bty_histogram *other, const int64_t *from, const int64_t *to,
                                     int64_t count) {
    BTY_REQUIRE(context, histogram);
    BTY_REQUIRE(context, other);
    if (count < 0 || other == histogram)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%s",
                        count < 0 ? "count is negative" : "other is the histogram itself");
    if (count == 0)
        return check_contents(context, histogram, other);
    BTY_REQUIRE(context, from);
    BTY_REQUIRE(context, to);
    return merge_exactly(context, histogram, other, (bty_row_pairs){count, from, to});
}
