/* Adds a thread's private tables to the storage. The storage is locked in stripes, and threads
 * start at different ones, so that they flush side by side with plain additions. */
#include "histogram/cpu/fill.h"

enum { STRIPE = 2048 };

static void guard_cell(bty_fill_guard *guard, int64_t slice, uint32_t cell) {
    bty_guard_part(guard, (uint64_t)(slice + cell / STRIPE));
}

/* Moves the counts of `length` rows into `totals`. Returns whether any is non-zero. */
static bool collect(const bty_counters *counters, uint32_t row, uint32_t length,
                    uint32_t *restrict totals) {
    memset(totals, 0, length * sizeof *totals);
    for (uint32_t copy = 0; copy < counters->copies; copy++) {
        uint32_t *restrict wide = counters->wide + (size_t)copy * counters->copy_stride + row;
        for (size_t i = 0; i < length; i++) {
            totals[i] += wide[i];
            wide[i] = 0;
        }
    }
    if (counters->narrow) {
        uint8_t *restrict narrow = counters->narrow + row;
        for (size_t i = 0; i < length; i++) {
            totals[i] += narrow[i];
            narrow[i] = 0;
        }
    }
    uint32_t any = 0;
    for (size_t i = 0; i < length; i++)
        any |= totals[i];
    return any != 0;
}

/* The same for a stripe of a scrambled table, whose rows lie in one stripe of places. */
static bool collect_scrambled(const bty_counters *counters, uint32_t row, uint32_t *totals) {
    uint32_t placed[STRIPE];
    if (!collect(counters, bty_place_of(row, true) / STRIPE * STRIPE, STRIPE, placed))
        return false;
    for (uint32_t i = 0; i < STRIPE; i += BTY_SCRAMBLED_RUN)
        memcpy(totals + i, placed + bty_place_of(row + i, true) % STRIPE,
               BTY_SCRAMBLED_RUN * sizeof *totals);
    return true;
}

/* A stripe of one slice's private rows, whose counts have been collected. */
typedef struct stripe {
    int64_t slice;
    uint32_t start, length; /* within the slice */
    uint32_t row;           /* within the private tables */
    const uint32_t *totals;
} stripe;

static void flush_stripes(bty_fill_worker *worker,
                          void (*add)(bty_fill_worker *, bty_fill_guard *, const stripe *)) {
    const bty_fill_plan *plan = &worker->team->plan;
    const uint32_t stripes = (uint32_t)bty_divide_up(plan->slice_rows, STRIPE);
    const uint32_t head_start = stripes * (uint32_t)worker->index / (uint32_t)plan->workers;
    bty_fill_guard guard = {worker->team, NULL};
    uint32_t totals[STRIPE];
    /* A patch at the edge has fewer slices, but the rows of the others are zero. */
    for (uint32_t local = 0; local < plan->tiling.local_slices; local++) {
        for (uint32_t i = 0; i < stripes; i++) {
            const uint32_t start = (i + head_start) % stripes * STRIPE;
            const stripe part = {worker->patch.first_slice + bty_slice_offset(&plan->tiling, local),
                                 start, (uint32_t)bty_min(plan->slice_rows - start, STRIPE),
                                 local * plan->slice_rows + start, totals};
            if (plan->scrambled ? collect_scrambled(&worker->counters, part.row, totals)
                                : collect(&worker->counters, part.row, part.length, totals))
                add(worker, &guard, &part);
            bty_unguard(&guard);
        }
    }
}

static void add_cells(bty_fill_worker *worker, bty_fill_guard *guard, const stripe *part) {
    const bty_fill_job *job = worker->team->plan.job;
    const int64_t first = part->slice * job->cells + part->start;
    guard_cell(guard, part->slice, part->start);
    uint64_t *counts = bty_counts_of(job->storage);
    for (size_t i = 0; counts && i < part->length; i++)
        counts[first + (int64_t)i] += part->totals[i];
    BTY_FOR_EACH (i, bty_beside_counts(job)) {
        bty_column from = bty_rows_from(worker->columns[i], part->row);
        const bty_column to = bty_rows_from(job->storage->columns[i], first);
        from.spill = NULL; /* as strays have gone straight to the storage */
        bty_accumulator_table[i].kind->merge(&to,
                                             &(bty_merging){&from, .pairs.count = part->length});
        memset(from.words, 0, (size_t)part->length * (size_t)from.shape.words * sizeof *from.words);
    }
}

static void fold_patterns(bty_fill_worker *worker, bty_fill_guard *guard, const stripe *part) {
    const bty_fill_plan *plan = &worker->team->plan;
    const bty_fill_job *job = plan->job;
    const bty_type type = job->layout->operands[0].type;
    uint32_t samples[STRIPE];
    uint32_t slots[STRIPE];
    for (uint32_t i = 0; i < part->length; i++)
        samples[i] = bty_widen(type, part->start + i);
    plan->kernels->classes[bty_class_of(type)]->map(job->binners[0], samples, (int)part->length,
                                                    slots);
    uint64_t *counts = bty_counts_of(job->storage) + part->slice * job->cells;
    for (uint32_t i = 0; i < part->length; i++) {
        guard_cell(guard, part->slice, slots[i]);
        counts[slots[i]] += part->totals[i];
    }
}

void bty_flush_private(bty_fill_worker *worker) {
    flush_stripes(worker, add_cells);
}

void bty_flush_patterns(bty_fill_worker *worker) {
    flush_stripes(worker, fold_patterns);
}
