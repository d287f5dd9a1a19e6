/* Counts one run of a patch, by the kernels that the plan has chosen. */
#include "array/cpu/few_values.h"
#include "histogram/cpu/fill.h"

/* A run's first row of the table being counted into, and the step from one sample's to the next. */
typedef struct row_line {
    uint32_t first, step;
} row_line;

static row_line find_rows(const bty_fill_worker *worker, const bty_run *run) {
    const bty_fill_plan *plan = &worker->team->plan;
    const bty_tiling *tiling = &plan->tiling;
    const bool local = plan->method == BTY_FILL_PRIVATE || plan->method == BTY_FILL_PATTERNS;
    const int64_t slice_rows = local ? plan->slice_rows : plan->job->cells;
    const int64_t row_step = local ? tiling->local_row_step : tiling->row_step;
    const int64_t column_step = local ? tiling->local_column_step : tiling->column_step;
    const int64_t slice =
        (local ? 0 : worker->patch.first_slice) + run->row * row_step + run->column * column_step;
    return (row_line){(uint32_t)(slice * slice_rows),
                      (uint32_t)((run->down ? row_step : column_step) * slice_rows)};
}

static bty_counters counters_from(const bty_fill_worker *worker, uint32_t row) {
    bty_counters counters = worker->counters;
    counters.wide += row;
    counters.narrow = counters.narrow ? counters.narrow + row : NULL;
    return counters;
}

const void *bty_widened_operand(const bty_fill_plan *plan, const bty_run *run, int operand,
                                int64_t start, int count, void *buffer) {
    const bty_type type = plan->job->layout->operands[operand].type;
    const char *data = run->data[operand] + start * run->strides[operand];
    if (bty_size_of(type) >= 4 && run->strides[operand] == bty_size_of(type))
        return data;
    plan->loads->widen(type, data, run->strides[operand], count, buffer);
    return buffer;
}

/* The same without widening. */
static const void *gathered(const bty_fill_plan *plan, const bty_run *run, int operand,
                            int64_t start, int count, void *buffer) {
    const int size = bty_size_of(plan->job->layout->operands[operand].type);
    const char *data = run->data[operand] + start * run->strides[operand];
    if (run->strides[operand] == size)
        return data;
    plan->loads->gather(size, data, run->strides[operand], count, buffer);
    return buffer;
}

static const bty_class_kernels *class_kernels(const bty_fill_plan *plan, int operand) {
    return plan->kernels->classes[bty_class_of(plan->job->layout->operands[operand].type)];
}

static void count_patterns(const bty_fill_worker *worker, const bty_run *run) {
    const bty_fill_plan *plan = &worker->team->plan;
    const bty_counters counters = counters_from(worker, find_rows(worker, run).first);
    const int size = bty_size_of(plan->job->layout->operands[0].type);
    const int64_t most = run->strides[0] == size ? INT32_MAX : BTY_GATHER_BYTES / size;
    _Alignas(64) char buffer[BTY_GATHER_BYTES];
    for (int64_t done = 0; done < run->length; done += most) {
        const int count = (int)bty_min(run->length - done, most);
        const uint8_t *first = (const uint8_t *)run->data[0] + done * run->strides[0];
        if (size == 1 && plan->kernels->count_channel &&
            plan->kernels->count_channel(first, run->strides[0], count, counters))
            continue;
        const void *patterns = gathered(plan, run, 0, done, count, buffer);
        if (size == 1)
            plan->kernels->count_bytes(patterns, count, counters);
        else
            plan->kernels->count_u16(patterns, count, counters);
    }
}

/* One operand, one slice and private counters: a single kernel maps and counts. */
static void count_fused(const bty_fill_worker *worker, const bty_run *run, uint32_t row) {
    enum { BUFFERED = 1024 };
    const bty_fill_plan *plan = &worker->team->plan;
    const int size = bty_size_of(plan->job->layout->operands[0].type);
    const int64_t most = size >= 4 && run->strides[0] == size ? INT32_MAX : BUFFERED;
    _Alignas(64) uint64_t buffer[BUFFERED];
    for (int64_t done = 0; done < run->length; done += most) {
        const int count = (int)bty_min(run->length - done, most);
        class_kernels(plan, 0)->count(plan->job->binners[0],
                                      bty_widened_operand(plan, run, 0, done, count, buffer), count,
                                      counters_from(worker, row));
    }
}

void bty_find_cells(const bty_fill_plan *plan, const bty_run *run, int64_t start, int count,
                    uint32_t *cells, bty_factors *factors) {
    const bty_fill_job *job = plan->job;
    _Alignas(64) uint64_t buffer[BTY_BATCH];
    _Alignas(64) uint32_t slots[BTY_BATCH];
    uint32_t missing = 0;
    BTY_ASSUME(job->axis_count > 0);
    for (int axis = 0; axis < job->axis_count; axis++) {
        const bty_binner *binner = job->binners[axis];
        const void *samples = bty_widened_operand(plan, run, axis, start, count, buffer);
        class_kernels(plan, axis)->map(binner, samples, count, axis ? slots : cells);
        if (axis > 0)
            plan->kernels->extend_cells(cells, slots, count, binner->bins, missing);
        missing = axis ? missing * (binner->bins + 2) : binner->bins + 2;
    }
    if (factors)
        bty_sift_factors(plan, factors, cells);
    const bty_fill_operands *operands = &job->operands;
    if (operands->mask)
        plan->kernels->place_cells(cells, gathered(plan, run, operands->mask, start, count, buffer),
                                   count, job->category_cells, 0, 0);
    if (operands->categories)
        plan->kernels->choose_categories(
            cells, bty_widened_type(job->layout->operands[operands->categories].type),
            bty_widened_operand(plan, run, operands->categories, start, count, buffer), count,
            job->category_cells, job->category_count);
}

static void count_directly(const bty_fill_job *job, const uint32_t *cells, int count) {
    uint64_t *counts = bty_counts_of(job->storage);
    const bool beyond_cache = (int64_t)job->cells * (int64_t)sizeof *counts > BTY_L2_BYTES;
    int done = 0;
    if (beyond_cache) {
        for (int i = 0; i < count && i < BTY_PREFETCH_CELLS; i++)
            __builtin_prefetch(&counts[cells[i]], 1);
        for (; done + BTY_PREFETCH_CELLS < count; done++) {
            __builtin_prefetch(&counts[cells[done + BTY_PREFETCH_CELLS]], 1);
            counts[cells[done]]++;
        }
    }
#pragma GCC unroll 8
    for (; done < count; done++)
        counts[cells[done]]++;
}

static void count_batch(bty_fill_worker *worker, const uint32_t *cells, const bty_factors *factors,
                        int count) {
    const bty_fill_plan *plan = &worker->team->plan;
    const bty_fill_job *job = plan->job;
    if (plan->buckets > 0) {
        bty_count_through_buckets(worker, cells, count);
        return;
    }
    if (plan->method == BTY_FILL_CACHED) {
        bty_count_through_cache(worker, cells, factors, count);
        return;
    }
    if (plan->lane_copies > 0)
        bty_count_through_lanes(worker, cells, factors);
    else if (bty_counts_of(job->storage) && plan->method == BTY_FILL_DIRECT)
        count_directly(job, cells, count);
    else if (plan->method != BTY_FILL_DIRECT)
        plan->kernels->count_cells(cells, count, worker->counters);
    if (factors)
        bty_add_to_columns(worker, cells, cells, factors);
}

static void count_samples(bty_fill_worker *worker, const bty_run *run) {
    const bty_fill_plan *plan = &worker->team->plan;
    const bty_fill_job *job = plan->job;
    const row_line rows = find_rows(worker, run);
    if (plan->method == BTY_FILL_PRIVATE && job->layout->operand_count == 1 &&
        (rows.step == 0 || plan->scrambled)) {
        count_fused(worker, run, rows.first);
        return;
    }
    _Alignas(64) uint32_t cells[BTY_BATCH];
    _Alignas(64) uint64_t buffers[BTY_FACTORS][BTY_BATCH];
    bty_factors own;
    bty_factors *factors = bty_beside_counts(job) ? &own : NULL;
    for (int64_t done = 0; done < run->length; done += BTY_BATCH) {
        const int count = own.count = (int)bty_min(run->length - done, BTY_BATCH);
        for (int i = 0; i < BTY_FACTORS; i++) {
            const int operand = job->operands.factors[i];
            own.elements[i] =
                operand ? bty_widened_operand(plan, run, operand, done, count, buffers[i]) : NULL;
        }
        own.likely =
            plan->has_moment_lanes && worker->in_lanes > 0 ? &worker->moment_lanes.range : NULL;
        bty_find_cells(plan, run, done, count, cells, factors);
        if (rows.first || rows.step)
            plan->kernels->place_cells(cells, NULL, count, job->cells,
                                       rows.first + (uint32_t)done * rows.step, rows.step);
        count_batch(worker, cells, factors, count);
    }
}

static void add_count(bty_fill_worker *worker, uint32_t row, uint64_t count) {
    const bty_fill_plan *plan = &worker->team->plan;
    if (plan->method == BTY_FILL_PRIVATE || plan->method == BTY_FILL_PATTERNS) {
        worker->counters.wide[bty_place_of(row, plan->scrambled)] += (uint32_t)count;
        return;
    }
    bty_fill_guard guard = {worker->team, NULL};
    if (plan->buckets > 0)
        bty_guard_part(&guard, row >> plan->bucket_bits);
    __atomic_fetch_add(&bty_counts_of(plan->job->storage)[row], count, __ATOMIC_RELAXED);
    bty_unguard(&guard);
}

/* Increments of a few counters wait for each other, so each value of such a run is counted on
 * vectors, and binned once. Returns how many samples from the run's start that has dealt with. */
static int64_t count_few_values(bty_fill_worker *worker, const bty_run *run) {
    const bty_fill_plan *plan = &worker->team->plan;
    const bty_layout *layout = plan->job->layout;
    const int size = bty_size_of(layout->operands[0].type);
    bty_few_values few;
    if (run->length < BTY_MIN_SAMPLED_RUN || layout->operand_count > 1 || size == 1 ||
        run->strides[0] != size)
        return 0;
    const row_line rows = find_rows(worker, run);
    if (rows.step != 0 ||
        !bty_sample_few_values(run->data[0], size, run->length, BTY_FEW_VALUES_SAMPLE, &few))
        return 0;
    const int64_t counted =
        bty_count_few_values(worker->team->context, run->data[0], run->length, &few);
    for (int i = 0; i < few.found; i++) {
        uint64_t element = 0;
        uint32_t cell = (uint32_t)few.values[i];
        bty_store_bits((char *)&element, size, few.values[i]);
        if (plan->method != BTY_FILL_PATTERNS)
            bty_find_cells(plan, &(bty_run){.data = {(char *)&element}, .strides = {size}}, 0, 1,
                           &cell, NULL);
        add_count(worker, rows.first + cell, few.counts[i]);
    }
    return counted;
}

void bty_count_run(void *visitor, const bty_run *run) {
    bty_fill_worker *worker = visitor;
    const int64_t counted = count_few_values(worker, run);
    bty_run rest;
    if (counted > 0) {
        rest = *run;
        rest.data[0] += counted * run->strides[0];
        rest.length -= counted;
        run = &rest;
    }
    if (worker->team->plan.method == BTY_FILL_PATTERNS)
        count_patterns(worker, run);
    else
        count_samples(worker, run);
}
