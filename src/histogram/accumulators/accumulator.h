/* An accumulator is one thing that a cell keeps of its samples. There are three kinds, each with a
 * file here: the count, exact sums of terms, and extremes. table.c lists them all. The rest of the
 * library asks an accumulator's kind to make room, to merge and to store. */
#ifndef BTY_HISTOGRAM_ACCUMULATORS_ACCUMULATOR_H
#define BTY_HISTOGRAM_ACCUMULATORS_ACCUMULATOR_H

#include "base/context.h"
#include "histogram/accumulators/column.h"
#include "histogram/accumulators/terms.h"

BTY_BEGIN_C

/* The exported state has them in this order, so new ones go last. In a weighted histogram, each
 * value and each squared value is multiplied by its weight. */
typedef enum bty_accumulator {
    BTY_OF_COUNTS,
    BTY_OF_WEIGHTS,
    BTY_OF_SQUARED_WEIGHTS,
    BTY_OF_VALUES,
    BTY_OF_SQUARED_VALUES,
    BTY_OF_MINIMA,
    BTY_OF_MAXIMA,
    BTY_ACCUMULATORS
} bty_accumulator;

/* Some accumulators, with bit i set for number i. */
typedef uint32_t bty_accumulators;

enum {
    BTY_SUM_ACCUMULATORS = (1U << BTY_OF_MINIMA) - (1U << BTY_OF_WEIGHTS),
    BTY_EXTREME_ACCUMULATORS = 1U << BTY_OF_MINIMA | 1U << BTY_OF_MAXIMA,
    BTY_VALUE_ACCUMULATORS = (1U << BTY_ACCUMULATORS) - (1U << BTY_OF_VALUES)
};

BTY_INLINE bool bty_has(bty_accumulators set, int accumulator) {
    return set >> accumulator & 1;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is the name that the loop declares
#define BTY_FOR_EACH(accumulator, set)                                                             \
    for (int accumulator = 0; (accumulator) < BTY_ACCUMULATORS; (accumulator)++)                   \
        if (bty_has(set, accumulator))
// NOLINTEND(bugprone-macro-parentheses)

/* An extreme is kept as a key that is greater the more extreme its double is, and is never zero.
 * -0 is less than +0, and NaN is greater than any number. */
BTY_INLINE uint64_t bty_extreme_key(bool is_minimum, double value) {
    const uint64_t bits = value == value ? bty_f64_bits(value) : bty_nan_bits(BTY_F64);
    const uint64_t rising = bits ^ (bits >> 63 ? UINT64_MAX : bty_sign_bit(BTY_F64));
    return is_minimum ? ~rising : rising;
}

/* The double of such a key, and NaN for a row that has none. */
BTY_INLINE double bty_extreme_of(bool is_minimum, uint64_t key) {
    const uint64_t rising = is_minimum ? ~key : key;
    return bty_f64_from_bits(key == 0
                                 ? bty_nan_bits(BTY_F64)
                                 : rising ^ (rising >> 63 ? bty_sign_bit(BTY_F64) : UINT64_MAX));
}

/* Row from[i] of one column goes to row to[i] of another. With null lists, row i goes to row i. */
typedef struct bty_row_pairs {
    int64_t count;
    const int64_t *from, *to;
} bty_row_pairs;

static inline int64_t bty_listed_row(const int64_t *list, int64_t index) {
    return list ? list[index] : index;
}

/* One column in host memory that is to be added to another. */
typedef struct bty_merging {
    const bty_column *from;
    bty_row_pairs pairs;
    bool by_numbers; /* `prepare` has found that the sums must be taken one by one */
    bool is_first;   /* it has found that the histogram's rows are all zero */
} bty_merging;

struct bty_writer;
struct bty_reader;

typedef struct bty_accumulator_kind {
    /* Makes the histogram's host column able to take a merging, which then cannot fail. Null if
     * rows of one word always can. */
    bty_status (*prepare)(bty_context *context, bty_histogram *histogram, int accumulator,
                          bty_merging *merging);
    void (*merge)(const bty_column *to, const bty_merging *merging);
    /* Merges one row of the same shape into a row that other threads may be changing. */
    void (*merge_atomically)(int64_t *to, const int64_t *from, bty_row_shape shape);
    /* Its part of the exported state. Equal contents give equal bytes, and imported bytes are not
     * trusted. */
    void (*export_rows)(struct bty_writer *out, const bty_column *column, int64_t rows);
    bty_status (*import_rows)(struct bty_reader *in, bty_histogram *histogram, int accumulator);
} bty_accumulator_kind;

extern const bty_accumulator_kind bty_counts_kind, bty_sums_kind, bty_extremes_kind;

typedef struct bty_accumulator_entry {
    const char *name; /* of what it holds, for the error texts */
    const bty_accumulator_kind *kind;
    int powers[BTY_FACTORS]; /* of the factors in a sum's term */
    uint64_t statistics;     /* the bits of the option that ask for it */
} bty_accumulator_entry;

extern const bty_accumulator_entry bty_accumulator_table[BTY_ACCUMULATORS];

bty_accumulators bty_accumulators_for(const bty_histogram_options *options);
/* All the statistics that a histogram with these accumulators can give, as the option has them. */
uint64_t bty_statistics_of(bty_accumulators set);
/* `types` are those of the factors, and 0 for one that the histogram lacks. */
bty_term bty_term_for(int accumulator, bty_accumulators set, const bty_type types[BTY_FACTORS]);

BTY_END_C

#endif
