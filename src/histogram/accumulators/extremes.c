/* The least or the greatest value of a cell: one word, which is the greatest of the values' keys.
 */
#include "histogram/state/exported.h"

static void merge(const bty_column *to, const bty_merging *merging) {
    const bty_row_pairs pairs = merging->pairs;
    for (int64_t i = 0; i < pairs.count; i++) {
        uint64_t *own = (uint64_t *)to->words + bty_listed_row(pairs.to, i);
        const uint64_t key = (uint64_t)merging->from->words[bty_listed_row(pairs.from, i)];
        *own = key > *own ? key : *own;
    }
}

static void merge_atomically(int64_t *to, const int64_t *from, bty_row_shape shape) {
    (void)shape;
    int64_t known = __atomic_load_n(to, __ATOMIC_RELAXED);
    while (
        (uint64_t)*from > (uint64_t)known &&
        !__atomic_compare_exchange_n(to, &known, *from, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
}

static bty_status import_rows(bty_reader *in, bty_histogram *histogram, int accumulator) {
    BTY_TRY(bty_import_words(in, histogram, accumulator));
    const int64_t *keys = histogram->storages[BTY_HOST].columns[accumulator].words;
    for (int64_t cell = 0; cell < bty_total_cells(histogram); cell++)
        if (keys[cell] && isnan(bty_extreme_of(accumulator == BTY_OF_MINIMA, (uint64_t)keys[cell])))
            return bty_invalid(in, "an extreme is not a number");
    return BTY_OK;
}

const bty_accumulator_kind bty_extremes_kind = {.merge = merge,
                                                .merge_atomically = merge_atomically,
                                                .export_rows = bty_export_words,
                                                .import_rows = import_rows};
