/* How many samples a cell has had: one unsigned word. */
#include "histogram/state/exported.h"

static void merge(const bty_column *to, const bty_merging *merging) {
    const bty_row_pairs pairs = merging->pairs;
    const int64_t *from = merging->from->words;
    int64_t *counts = to->words;
    for (int64_t i = 0; !pairs.from && i < pairs.count; i++)
        counts[i] += from[i];
    for (int64_t i = 0; pairs.from && i < pairs.count; i++)
        counts[pairs.to[i]] += from[pairs.from[i]];
}

static bty_status import_rows(bty_reader *in, bty_histogram *histogram, int accumulator) {
    BTY_TRY(bty_import_words(in, histogram, accumulator));
    return bty_count_samples(histogram) > INT64_MAX
               ? bty_invalid(in, "it holds 2^63 samples or more")
               : BTY_OK;
}

/* The counting kernels keep their own counters, so nothing merges counts atomically. */
const bty_accumulator_kind bty_counts_kind = {
    .merge = merge, .export_rows = bty_export_words, .import_rows = import_rows};
