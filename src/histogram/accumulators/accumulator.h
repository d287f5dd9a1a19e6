/* An accumulator is one thing that a cell keeps of its samples: their count, the sum of their
 * weights, or the sum of the squares. The rest of the library allocates, zeroes and moves its rows,
 * and asks it for all else. To add one, write its file here and list it in table.c. */
#ifndef BTY_HISTOGRAM_ACCUMULATORS_ACCUMULATOR_H
#define BTY_HISTOGRAM_ACCUMULATORS_ACCUMULATOR_H

#include "histogram/job.h"

BTY_BEGIN_C

/* The finite, non-zero weights of a fill lie between these magnitudes. */
typedef struct bty_weight_range {
    bty_type type;
    double least, most;
} bty_weight_range;

/* Some samples that a CPU thread has turned into rows. The weights are contiguous, and of a widened
 * type. */
typedef struct bty_row_batch {
    const struct bty_histogram_kernels *kernels;
    const uint32_t *rows;
    int count;
    bty_type weight_type;
    const void *weights;
} bty_row_batch;

/* The counting kernels add up these terms themselves, in the same pass. */
typedef enum bty_term { BTY_NO_TERM, BTY_TERM_WEIGHT, BTY_TERM_SQUARE } bty_term;

struct bty_work;
struct bty_writer;
struct bty_reader;

typedef struct bty_accumulator bty_accumulator;
struct bty_accumulator {
    bty_term term;
    uint32_t quantities; /* bit q is set if it gives bty_quantity q */
    bool (*is_wanted)(const bty_histogram_options *options);

    /* The rows that such weights need, and the rows that can hold what two shapes can. A zeroed
     * shape needs nothing. */
    bty_row_shape (*shape_for)(const bty_accumulator *self, bty_weight_range weights);
    bty_row_shape (*join_shapes)(bty_row_shape a, bty_row_shape b);
    /* Copies a column into zeros of a wider shape; null if it has only one. `whole` is the copy
     * that equal shapes would take. */
    bty_status (*copy)(bty_context *context, const bty_heap *heap, bty_copy whole, bty_row_shape to,
                       bty_row_shape from);

    /* A pass over the samples on a device, or null if the count's pass serves it too. That pass
     * calls `add` on the CPU, and on the GPU adds the `term`. */
    bty_status (*fill)(bty_context *context, const bty_fill_job *job, bty_space processor);
    void (*add)(const bty_accumulator *self, const bty_row_batch *batch, bty_column to);
    /* Makes room in the rows for BTY_ADDS_PER_CARRY more samples. Null if they always have it. */
    bty_status (*settle)(bty_context *context, bty_space space, bty_column column, int64_t rows);

    /* These work on the host. The second takes one row, while other threads add to `to`. The third
     * adds samples of weight 1, to rows with room for them. */
    void (*merge)(bty_column to, bty_column from, int64_t rows);
    void (*merge_atomically)(bty_column to, bty_column from);
    void (*add_unweighted)(bty_column to, const uint64_t *counts, int64_t rows);

    /* The types that a quantity is read as, with bit t set for type t. */
    uint32_t (*types_of)(bty_quantity quantity, bty_weighting weighting);
    /* The reading has the counts, and takes this column as well. */
    bty_status (*read)(struct bty_work *work, bty_reading *reading, bty_column column,
                       bool cumulative);
    /* Adds a quantity that was found elsewhere to the histogram's column number `index`. */
    bty_status (*add_bins)(bty_context *context, bty_histogram *histogram, int index,
                           const bty_reading *bins);
    /* Its part of the exported state. Equal contents give equal bytes, and imported bytes are not
     * trusted. */
    void (*export_rows)(struct bty_writer *out, bty_column column, int64_t rows);
    bty_status (*import_rows)(struct bty_reader *in, bty_histogram *histogram, int index);
};

extern const bty_accumulator bty_count_accumulator, bty_sum_accumulator, bty_square_accumulator;

/* Those of the table that a histogram with these options has, in the table's order. */
bty_accumulators bty_accumulators_for(const bty_histogram_options *options);

BTY_INLINE bty_column bty_rows_from(bty_column column, int64_t row) {
    column.words += row * column.shape.words;
    return column;
}

/* For the kernels that add a term: its column as exact sums. */
BTY_INLINE bty_sums bty_sums_of(bty_column column) {
    const bty_sums sums = {
        column.words, {column.shape.origin, column.shape.words > 0 ? column.shape.words - 1 : 0}};
    return sums;
}

BTY_END_C

#endif
