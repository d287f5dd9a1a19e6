/* A fill on the CPU.
 *
 * fill_plan.c chooses a method, and cuts the samples into patches. Each thread then takes patches
 * until none are left (fill.c), turns blocks of samples into cells on vectors, and increments a
 * counter for each (fill_runs.c). Usually those counters are the thread's own, in several copies so
 * that equal neighbours do not wait for each other, and are added to the histogram when the slices
 * change (fill_flush.c). Weights and values become terms (fill_terms.c), which go through lanes
 * (fill_lanes.c). Where the cells are too many to copy for every thread, the threads share the
 * histogram's own, through fill_cache.c and fill_buckets.c. Variations of the weights have a way of
 * their own (fill_variations.c). */
#ifndef BTY_HISTOGRAM_CPU_FILL_H
#define BTY_HISTOGRAM_CPU_FILL_H

#include "array/cpu/runs.h"
#include "histogram/accumulators/sums.h"
#include "histogram/cpu/kernels.h"

#include <pthread.h>

typedef enum bty_fill_method {
    BTY_FILL_DIRECT,   /* into the storage, of which no two threads touch the same slice */
    BTY_FILL_PRIVATE,  /* into each thread's own counters and sums */
    BTY_FILL_PATTERNS, /* the same, but counting 8- or 16-bit patterns, later folded into bins */
    BTY_FILL_CACHED    /* through each thread's cache of busy cells, then buckets or atomics */
} bty_fill_method;

enum { BTY_FILL_LOCKS = 64 };

/* One of the doubles that a sample adds to a sum. */
typedef struct bty_piece {
    int accumulator, number;
} bty_piece;

enum { BTY_MAX_PIECES = 1 + 2 + 2 + 4 };

typedef struct bty_fill_plan {
    const bty_fill_job *job;
    const bty_histogram_kernels *kernels;
    const bty_load_kernels *loads;
    bty_fill_method method;
    int workers;
    bty_tiling tiling;
    uint32_t slice_rows; /* private rows per slice: its cells, or the bit patterns */
    uint32_t rows;       /* private rows in all */
    uint32_t copies, copy_stride;
    uint32_t lane_copies; /* 0 without lanes */
    int piece_count;
    bty_piece pieces[BTY_MAX_PIECES];
    bool has_moment_lanes; /* which take all the pieces, in place of lanes for each */
    bool narrow, scrambled;
    uint32_t buckets;       /* that take what the cache misses; 0 if atomics do */
    uint32_t bucket_bits;   /* of a cell, that are kept as its key */
    uint32_t bucket_stride; /* in keys */
    size_t worker_bytes;    /* of scratch */
} bty_fill_plan;

typedef struct bty_fill_team {
    const bty_context *context;
    bty_fill_plan plan;
    char *scratch;
    int64_t next_patch;
    pthread_mutex_t locks[BTY_FILL_LOCKS]; /* each guards parts of the storage */
} bty_fill_team;

/* Holds at most one of the team's locks, and none if the team is one thread. */
typedef struct bty_fill_guard {
    bty_fill_team *team;
    pthread_mutex_t *held;
} bty_fill_guard;

static inline void bty_unguard(bty_fill_guard *guard) {
    if (guard->held)
        pthread_mutex_unlock(guard->held);
    guard->held = NULL;
}

/* All threads of a fill must number the storage's parts alike: by stripes, or by buckets. */
static inline void bty_guard_part(bty_fill_guard *guard, uint64_t part) {
    pthread_mutex_t *lock = &guard->team->locks[part % BTY_FILL_LOCKS];
    if (lock == guard->held || guard->team->plan.workers == 1)
        return;
    bty_unguard(guard);
    pthread_mutex_lock(lock);
    guard->held = lock;
}

typedef struct bty_fill_worker {
    bty_fill_team *team;
    int index;
    bty_patch patch;
    int64_t unflushed; /* samples */
    bty_counters counters;
    /* For each accumulator but the count. */
    bty_column columns[BTY_ACCUMULATORS];
    bty_lanes lanes[BTY_MAX_PIECES];
    bty_moment_lanes moment_lanes;
    int64_t in_lanes, strays; /* samples since the lanes were flushed */
    uint32_t *tags;       /* of the cache: a row's cell plus one, or zero while the row is free */
    int uncached_batches; /* still to go straight to the buckets */
    uint32_t *bucket_sizes;
    uint16_t *bucket_keys;
} bty_fill_worker;

/* The weights and the values of a batch. */
typedef struct bty_factors {
    int count;
    const void
        *elements[BTY_FACTORS]; /* of their widened types; null for one that the fill lacks */
    /* As doubles. A value that makes its sample missing is 0 here, and so are both factors of a
     * sample that is not ordinary. */
    const double *reals[BTY_FACTORS];
    const double *values; /* as doubles, with nothing left out */
    /* The caller may give a range of ordinary values. It is set to null unless they all lie in it.
     */
    const bty_magnitudes *likely;
    int unusual_count;
    int unusual[BTY_BATCH]; /* the samples that are not ordinary */
    _Alignas(64) double rounded[BTY_FACTORS][BTY_BATCH], sifted[BTY_FACTORS][BTY_BATCH];
} bty_factors;

static inline bty_accumulators bty_beside_counts(const bty_fill_job *job) {
    return job->accumulators & ~(1U << BTY_OF_COUNTS);
}

bty_status bty_cpu_fill(bty_context *context, const bty_fill_job *job);
/* With `frugal`, the plan needs no scratch. */
void bty_plan_fill(const bty_context *context, const bty_fill_job *job, bool frugal,
                   bty_fill_plan *plan);
/* Points a worker's tables into `scratch`, and returns the bytes that they take. */
size_t bty_lay_out_worker(const bty_fill_plan *plan, char *scratch, bty_fill_worker *worker);

/* Adds the worker's tables to the storage and zeroes them. They hold the slices of its patch. */
void bty_flush_private(bty_fill_worker *worker);
void bty_flush_patterns(bty_fill_worker *worker);
void bty_flush_cache(bty_fill_worker *worker);

/* Part of a run's operand as contiguous elements of its widened type: in place, or in `buffer`. */
const void *bty_widened_operand(const bty_fill_plan *plan, const bty_run *run, int operand,
                                int64_t start, int count, void *buffer);
/* The cells of part of a run, within one slice. `factors` is null, or gets the batch's. */
void bty_find_cells(const bty_fill_plan *plan, const bty_run *run, int64_t start, int count,
                    uint32_t *cells, bty_factors *factors);

/* Completes factors whose elements are set, and sends the samples of NaN values to their cell. */
void bty_sift_factors(const bty_fill_plan *plan, bty_factors *factors, uint32_t *cells);
/* One piece of every sample: in place, or in `buffer`. */
const double *bty_find_pieces(const bty_fill_plan *plan, const bty_factors *factors,
                              bty_piece piece, double *buffer);
/* Gives a batch to every accumulator but the count, in `rows` of the worker's columns or, for the
 * direct method, of the storage's. `cells` are the rows that the batch had before any cache. */
void bty_add_to_columns(bty_fill_worker *worker, const uint32_t *rows, const uint32_t *cells,
                        const bty_factors *factors);

/* Lanes are emptied after this many samples at most. */
enum { BTY_MAX_LANE_SAMPLES = 1 << 19 };
/* Lanes are centred on this, which a few outliers hardly move. */
int bty_mean_exponent(const double *numbers, int count);
/* Adds a lane's total, which has the bits of so many rounders too, to a row. The numbers' own bits
 * all lie within the row's limbs. */
void bty_add_parts(const bty_column *column, int64_t row, uint64_t total, uint64_t rounders,
                   double rounder, int grid);
/* Counts a batch of private rows, and adds the pieces of its ordinary samples. */
void bty_count_through_lanes(bty_fill_worker *worker, const uint32_t *rows,
                             const bty_factors *factors);
/* Moves the lanes into the worker's other tables. */
void bty_flush_lanes(bty_fill_worker *worker);

/* Counts a batch of cells of the storage. `factors` is null if it has none. */
void bty_count_through_cache(bty_fill_worker *worker, const uint32_t *cells,
                             const bty_factors *factors, int count);

/* Counts only the cells that the cache holds or has room for. Lists the rest, and returns their
 * number. Their terms are left in the rows after the cache's. */
int bty_count_cached_cells(bty_fill_worker *worker, const uint32_t *cells,
                           const bty_factors *factors, int count, uint32_t *misses);
/* Counts unweighted samples of one cell, or returns false if the cache has no room for it. */
bool bty_cache_takes_run(bty_fill_worker *worker, uint32_t cell, int count);

/* Counts cells of the storage, which has them all only after a flush. */
void bty_count_through_buckets(bty_fill_worker *worker, const uint32_t *cells, int count);
void bty_flush_buckets(bty_fill_worker *worker);
/* Empties the cache into the storage, while other threads may be emptying their buckets. */
void bty_move_cache_beside_buckets(bty_fill_worker *worker);

/* Returns false, having done nothing, unless the job is one of variations that suit their lanes. */
bool bty_fill_variations(bty_context *context, const bty_fill_job *job);

/* For bty_for_each_run(), whose visitor is a bty_fill_worker. */
void bty_count_run(void *visitor, const bty_run *run);

#endif
