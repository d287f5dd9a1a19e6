/* Counts into a table too large for each thread to have a copy. Threads add to it atomically or
 * under locks, which would collapse if they all hit a few cells. So each has a small cache, whose
 * rows go to the first cells to come: the busy ones, most likely. It is emptied now and then to
 * follow the data. */
#include "histogram/cpu/fill.h"

enum { SAMPLES_PER_FLUSH = 64 * BTY_CACHE_ROWS };

static void move_row(const bty_fill_worker *worker, uint32_t row, uint32_t cell) {
    const bty_fill_job *job = worker->team->plan.job;
    BTY_FOR_EACH (i, bty_beside_counts(job)) {
        const bty_row_shape shape = worker->columns[i].shape;
        int64_t *from = bty_row_at(&worker->columns[i], row);
        bty_accumulator_table[i].kind->merge_atomically(bty_row_at(&job->storage->columns[i], cell),
                                                        from, shape);
        memset(from, 0, (size_t)shape.words * sizeof *from);
    }
}

static void move_cache_atomically(bty_fill_worker *worker) {
    uint64_t *counts = bty_counts_of(worker->team->plan.job->storage);
    for (uint32_t row = 0; row < BTY_CACHE_ROWS; row++) {
        if (worker->tags[row] == 0)
            continue;
        const uint32_t cell = worker->tags[row] - 1;
        if (counts)
            __atomic_fetch_add(&counts[cell], worker->counters.wide[row], __ATOMIC_RELAXED);
        move_row(worker, row, cell);
        worker->tags[row] = worker->counters.wide[row] = 0;
    }
}

void bty_flush_cache(bty_fill_worker *worker) {
    if (worker->team->plan.buckets > 0)
        bty_move_cache_beside_buckets(worker);
    else
        move_cache_atomically(worker);
    worker->unflushed = 0;
}

/* Gives each sample its cell's row, or failing that a spare row of its own past the cache's end.
 * Lists the cells of the latter in `misses`, and returns their number. */
static int assign_rows(bty_fill_worker *worker, const uint32_t *cells, int count, uint32_t *rows,
                       uint32_t *misses) {
    uint32_t missed = 0;
    for (int i = 0; i < count; i++) {
        const uint32_t row = (uint32_t)((uint64_t)(cells[i] * 0x9e3779b1U) * BTY_CACHE_ROWS >> 32);
        if (BTY_UNLIKELY(worker->tags[row] == 0))
            worker->tags[row] = cells[i] + 1;
        const bool hit = worker->tags[row] == cells[i] + 1;
        rows[i] = hit ? row : BTY_CACHE_ROWS + missed;
        misses[missed] = cells[i];
        missed += !hit;
    }
    return (int)missed;
}

static void prefetch_cell(const bty_fill_job *job, uint32_t cell) {
    BTY_FOR_EACH (i, job->accumulators) {
        __builtin_prefetch(bty_row_at(&job->storage->columns[i], cell), 1);
    }
}

static void age_cache(bty_fill_worker *worker, int count) {
    if (worker->unflushed >= SAMPLES_PER_FLUSH)
        bty_flush_cache(worker);
    worker->unflushed += count;
}

bool bty_cache_takes_run(bty_fill_worker *worker, uint32_t cell, int count) {
    uint32_t row;
    uint32_t miss;
    age_cache(worker, count);
    if (assign_rows(worker, &cell, 1, &row, &miss) > 0)
        return false;
    worker->counters.wide[row] += (uint32_t)count;
    return true;
}

int bty_count_cached_cells(bty_fill_worker *worker, const uint32_t *cells,
                           const bty_factors *factors, int count, uint32_t *misses) {
    const bty_fill_plan *plan = &worker->team->plan;
    const bty_fill_job *job = plan->job;
    uint32_t rows[BTY_BATCH];
    BTY_ASSUME(count > 0);
    age_cache(worker, count);
    const int missed = assign_rows(worker, cells, count, rows, misses);
    /* The first cells for the atomics arrive while the hits are counted. */
    for (int i = 0; plan->buckets == 0 && i < missed && i < BTY_PREFETCH_CELLS; i++)
        prefetch_cell(job, misses[i]);
    /* The counters of the spare rows are never read. */
    plan->kernels->count_cells(rows, count, worker->counters);
    if (factors)
        bty_add_to_columns(worker, rows, cells, factors);
    return missed;
}

void bty_count_through_cache(bty_fill_worker *worker, const uint32_t *cells,
                             const bty_factors *factors, int count) {
    const bty_fill_job *job = worker->team->plan.job;
    uint32_t misses[BTY_BATCH];
    const int missed = bty_count_cached_cells(worker, cells, factors, count, misses);
    for (int i = 0; i < missed; i++) {
        if (i + BTY_PREFETCH_CELLS < missed)
            prefetch_cell(job, misses[i + BTY_PREFETCH_CELLS]);
        if (bty_counts_of(job->storage))
            __atomic_fetch_add(&bty_counts_of(job->storage)[misses[i]], 1, __ATOMIC_RELAXED);
        if (factors)
            move_row(worker, BTY_CACHE_ROWS + (uint32_t)i, misses[i]);
    }
}
