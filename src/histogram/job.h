/* The numbers of a histogram as they lie in one memory space, and what a back end is asked to do
 * with them.
 *
 * Each slice has a cell for every combination of slots below, in and above the axes, in C order,
 * then one for missing samples and one for masked samples. */
#ifndef BTY_HISTOGRAM_JOB_H
#define BTY_HISTOGRAM_JOB_H

#include "array/job.h"
#include "array/lines.h"
#include "device/backend.h"
#include "histogram/accumulators/accumulator.h"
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

typedef struct bty_storage {
    bty_column columns[BTY_ACCUMULATORS];
    int64_t unsettled; /* on a GPU, the samples added since its limbs were last carried */
    bool used;         /* false if all numbers are zero */
} bty_storage;

/* Moves a cell to the slice of its category, which is any integer taken as unsigned. Masked
 * samples stay in the first, as their categories may mean nothing. */
BTY_INLINE uint32_t bty_cell_in_category(uint32_t cell, uint64_t category, uint32_t category_cells,
                                         uint32_t category_count) {
    const uint32_t missing = bty_missing_cell(category_cells);
    return cell > missing              ? cell
           : category < category_count ? cell + (uint32_t)category * category_cells
                                       : missing;
}

/* Null if the histogram keeps no counts, as one that serves a single call need not. */
BTY_INLINE uint64_t *bty_counts_of(const bty_storage *storage) {
    return (uint64_t *)storage->columns[BTY_OF_COUNTS].words;
}

/* The operands of a fill are the samples of each axis, and then these. One that it lacks is 0. */
typedef struct bty_fill_operands {
    int factors[BTY_FACTORS], categories, mask;
} bty_fill_operands;

/* How a fill's weights and values become terms. */
typedef struct bty_fill_terms {
    bty_type types[BTY_FACTORS]; /* widened, and 0 for a factor that the fill lacks */
    bty_term of[BTY_ACCUMULATORS];
    bool skips_nan; /* the values are floats, and a NaN makes its sample missing */
    bool sifts;     /* some samples may not be ordinary */
    bool has_strays;
    bty_magnitudes ordinary[BTY_FACTORS];
    bty_magnitudes finite[BTY_FACTORS]; /* of all but zeros and strays; none if least > most */
} bty_fill_terms;

/* One fill. The binners' lookups and the storage are in the back end's memory, and its columns have
 * room for the terms. With categories, a slice of the job is that many of the histogram's. */
typedef struct bty_fill_job {
    const bty_layout *layout;
    bty_space space; /* of the operands */
    const bty_binner *binners[BTY_MAX_AXES];
    int axis_count;
    bty_fill_operands operands;
    const bty_fill_terms *terms;
    uint32_t category_cells, category_count;
    uint32_t cells;      /* per slice */
    int64_t total_cells; /* over all slices */
    bty_accumulators accumulators;
    const bty_storage *storage;
} bty_fill_job;

/* What a read computes from a cell's rows. */
typedef enum bty_formula {
    BTY_AS_COUNT,
    BTY_AS_SUM,
    BTY_AS_MEAN,
    BTY_AS_VARIANCE,
    BTY_AS_DEVIATION,
    BTY_AS_MINIMUM,
    BTY_AS_MAXIMUM
} bty_formula;

/* The columns of a read: what is read, what a mean divides that by, and the squares of each. */
enum { BTY_READ_OF, BTY_READ_OVER, BTY_READ_OF_SQUARED, BTY_READ_OVER_SQUARED, BTY_READ_COLUMNS };

/* What a read takes from a storage. The output is a series of lines along the last axis. */
typedef struct bty_reading {
    bty_grid grid;
    uint32_t flow; /* 1 if the cells below and above are read too, else 0 */
    bty_formula formula;
    bty_column columns[BTY_READ_COLUMNS]; /* counts stand in for weights, as sums of ones */
    uint32_t ddof;
    bty_type out_type;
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
    bty_status (*read)(bty_context *context, const bty_reading *reading);
    /* Makes each of the reading's rows of a column include those before it on its line. A GPU's
     * limbs have just been carried. */
    bty_status (*accumulate)(bty_context *context, const bty_reading *reading,
                             const bty_column *column);

    /* The GPU alone has the rest. This makes room in the limbs for BTY_ADDS_PER_CARRY terms. */
    bty_status (*carry)(bty_context *context, const bty_column *column, int64_t rows);
    /* This sets *done to false if the job has too many bins for it. */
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
