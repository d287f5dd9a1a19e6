/* An accumulator is one thing that a cell keeps of its samples: their count, the sum of their
 * weights, or the sum of the squares. The rest of the library allocates, zeroes and moves its rows,
 * and asks it for all else. To add one, write its file here and list it in table.c,
 * and give it an option and a quantity in bintally.h. */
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

enum { BTY_MAX_QUANTITIES = 16 };

struct bty_work;
struct bty_writer;
struct bty_reader;

typedef struct bty_accumulator bty_accumulator;
struct bty_accumulator {
    const char *name; /* of what it holds, for the error texts */
    /* What asks for it: the offset of a 32-bit option that is not zero, and that option's name. */
    size_t option;
    const char *option_name;
    const char *quantities[BTY_MAX_QUANTITIES]; /* the name of each bty_quantity that it gives */

    /* The rows that such weights need, and the rows that can hold what two shapes can. A zeroed
     * shape needs nothing. */
    bty_row_shape (*shape_for)(const bty_accumulator *self, bty_weight_range weights);
    bty_row_shape (*join_shapes)(bty_row_shape a, bty_row_shape b);
    /* Copies a column into zeros of a wider shape; null if it has only one. `whole` is the copy
     * that equal shapes would take. */
    bty_status (*copy)(bty_context *context, const bty_heap *heap, bty_copy whole, bty_row_shape to,
                       bty_row_shape from);

    /* It gets its samples in one of two ways. With a `term`, the counting pass serves it: the GPU's
     * kernels add that term, and the CPU's call `add`, and `merge_atomically` for single rows that
     * threads share. Otherwise `fill` is a pass of its own over the job's samples. That comes after
     * the counts have changed, so it allocates nothing. */
    bty_term term;
    void (*add)(const bty_accumulator *self, const bty_row_batch *batch, bty_column to);
    void (*merge_atomically)(bty_column to, bty_column from);
    bty_status (*fill)(bty_context *context, const bty_fill_job *job, bty_column to,
                       bty_space processor);
    /* Makes room in the rows for BTY_ADDS_PER_CARRY more samples. Null if they always have it. */
    bty_status (*settle)(bty_context *context, bty_space space, bty_column column, int64_t rows);

    /* These work on the host. The second adds samples of weight 1, to rows with room for them. */
    void (*merge)(bty_column to, bty_column from, int64_t rows);
    void (*add_unweighted)(bty_column to, const uint64_t *counts, int64_t rows);

    /* The types that a quantity is read as, with bit t set for type t. */
    uint32_t (*types_of)(bty_quantity quantity, bty_weighting weighting);
    /* Writes the reading's output from this column, on the work's processor. The back ends' `read`
     * serves counts and exact sums; rows of another form need kernels of their own. */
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
/* Sets the options that ask for the accumulators whose bits are in `chosen`. Returns false if one
 * of them is unknown. */
bool bty_ask_for_accumulators(uint32_t chosen, bty_histogram_options *options);
/* The accumulator that gives a quantity, or NULL if there is no such quantity. */
const bty_accumulator *bty_accumulator_giving(bty_quantity quantity);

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
