/* The numbers of a histogram as they lie in one memory space, and what a back end is asked to do
 * with them.
 *
 * Each slice has a cell for every combination of slots below, in and above the axes, in C order,
 * then one for missing samples and one for masked samples. */
#ifndef BTY_HISTOGRAM_JOB_H
#define BTY_HISTOGRAM_JOB_H

#include "array/job.h"
#include "array/lines.h"
#include "base/sums.h"
#include "device/backend.h"
#include "histogram/axes/binner.h"

BTY_BEGIN_C

typedef struct bty_grid {
    int axis_count;
    uint32_t bins[BTY_MAX_AXES];
    uint32_t cells; /* per slice */
    int64_t slices;
} bty_grid;

BTY_INLINE uint32_t bty_missing_cell(uint32_t cells) {
    return cells - 2;
}

BTY_INLINE uint32_t bty_masked_cell(uint32_t cells) {
    return cells - 1;
}

/* Appends an axis to the cell of the axes before it, of which `missing` is the missing cell. */
BTY_INLINE uint32_t bty_extend_cell(uint32_t cell, uint32_t missing, uint32_t slot, uint32_t bins) {
    const uint32_t extended = slot > bins + 1 ? UINT32_MAX : cell * (bins + 2) + slot;
    return extended < missing * (bins + 2) ? extended : missing * (bins + 2);
}

/* How many 64-bit words an accumulator keeps for each cell. What they mean, and what `origin` does,
 * is its own affair, but a row of zeros holds no samples. */
typedef struct bty_row_shape {
    int32_t words, origin;
} bty_row_shape;

/* One accumulator's rows, for every cell. */
typedef struct bty_column {
    int64_t *words; /* null until needed */
    bty_row_shape shape;
} bty_column;

enum { BTY_MAX_ACCUMULATORS = 8 };

/* What a cell holds. The first is always the count. */
typedef struct bty_accumulators {
    int count;
    int fused;       /* how many of them, from the first on, the counting pass serves */
    uint32_t chosen; /* bit i is set if row i of accumulators/table.c is among them */
    const struct bty_accumulator *list[BTY_MAX_ACCUMULATORS];
} bty_accumulators;

typedef struct bty_storage {
    bty_column columns[BTY_MAX_ACCUMULATORS];
    int64_t unsettled; /* samples added since the columns were last settled */
    bool used;         /* false if all numbers are zero */
} bty_storage;

BTY_INLINE uint64_t *bty_counts_of(const bty_storage *storage) {
    return (uint64_t *)storage->columns[0].words;
}

/* One fill. The layout's operands are the samples of each axis, then any weights, then any mask.
 * The binners' lookups and the storage are in the back end's memory, and its rows have room for the
 * weights. */
typedef struct bty_fill_job {
    const bty_layout *layout;
    bty_space space; /* of the operands */
    const bty_binner *binners[BTY_MAX_AXES];
    int axis_count;
    bool weighted, masked;
    uint32_t cells;      /* per slice */
    int64_t total_cells; /* over all slices */
    const bty_accumulators *accumulators;
    const bty_storage *storage;
} bty_fill_job;

/* What a read takes from a storage. The output is a series of lines along the last axis. */
typedef struct bty_reading {
    bty_grid grid;
    uint32_t flow; /* 1 if the cells below and above are read too, else 0 */
    const uint64_t *counts;
    bty_sums sums; /* read in place of the counts, unless its words are null */
    bty_type out_type;
    bool as_means;
    int64_t lines, line_length;
    uint64_t *out;
} bty_reading;

/* The cell, counted over all slices, where a line of the output starts. */
BTY_INLINE int64_t bty_first_cell_of(const bty_reading *reading, uint32_t line) {
    const bty_grid *grid = &reading->grid;
    const uint32_t skipped = 1 - reading->flow;
    uint32_t cell = skipped;
    uint32_t stride = 1;
    for (int axis = grid->axis_count - 2; axis >= 0; axis--) {
        const uint32_t length = grid->bins[axis] + 2 * reading->flow;
        stride *= grid->bins[axis + 1] + 2;
        cell += (line % length + skipped) * stride;
        line /= length;
    }
    return (int64_t)line * grid->cells + cell;
}

/* Returns false if the cell's integer sum overflows. */
BTY_INLINE bool bty_read_sum(const bty_reading *reading, int64_t cell, int64_t index) {
    const int64_t *row = reading->sums.words + cell * bty_row_words(reading->sums.window);
    if (reading->out_type == BTY_I64)
        return bty_row_to_integer(row, reading->sums.window, BTY_I64, &reading->out[index]);
    const int size = bty_size_of(reading->out_type);
    bty_store_bits((char *)reading->out + index * size, size,
                   bty_round_row(row, reading->sums.window,
                                 reading->as_means ? reading->counts[cell] : 1, reading->out_type));
    return true;
}

/* How the edges of one axis of bty_count_between() are found, in the GPU's memory. */
typedef struct bty_edge_source {
    const void *edges; /* contiguous; null if they are spread between `ends` */
    const void *ends;  /* two elements of `end_type`, as bty_minmax() writes them */
    bty_type type, end_type;
    int64_t bins;
    uint32_t flags;        /* of bty_count_between() */
    void *copy;            /* gets the edges, unless it is null */
    bty_fault_word *fault; /* the back end sets this */
} bty_edge_source;

/* One launch from a few samples to the bins of one axis. The arrays are vectors in GPU memory. */
typedef struct bty_short_count {
    bty_line_view samples, weights, mask; /* the last two may have null data */
    bty_type sample_type, weight_type, out_type;
    /* Without a type, it has only `bins`, and sample i belongs to bin i. */
    bty_edge_source axis;
    const double *host_edges; /* if not null, these take the place of the source's */
    void *out;
} bty_short_count;

typedef struct bty_histogram_backend {
    /* Either fails before it changes the storage, or succeeds: early, if it is interrupted. */
    bty_status (*fill)(bty_context *context, const bty_fill_job *job);
    bty_status (*carry)(bty_context *context, bty_sums sums, int64_t rows);
    bty_status (*read)(bty_context *context, const bty_reading *reading);
    /* Makes each of the reading's rows in `words` include those before it on its line. Rows of more
     * than one word are carried sums. */
    bty_status (*accumulate)(bty_context *context, const bty_reading *reading, uint64_t *words,
                             int64_t row_words);

    /* The GPU alone has the rest. This sets *done to false if the job has too many bins for it. */
    bty_status (*count_short)(bty_context *context, const bty_short_count *job, bool *done);
    /* Checks the source's edges, and writes its copy. */
    bty_status (*write_edges)(bty_context *context, bty_edge_source source);
    /* Writes the bin of each sample, or -1, by the source's `edges`. */
    bty_status (*find_bins)(bty_context *context, bty_edge_source source,
                            const bty_sequence *samples, bty_type type, int32_t *bins);
} bty_histogram_backend;

BTY_DECLARE_BACKENDS(histogram);

BTY_END_C

#endif
