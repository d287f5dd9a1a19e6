/* Variations are weights that go with the same samples, and that each have a slice. They show in a
 * layout as a first dimension along which only the weights move.
 *
 * A thread finds the cells of a block of samples once. Its table has the lanes of all variations
 * side by side for each cell, so a sample's weights are split and added as vectors. */
#include "base/threads.h"
#include "histogram/cpu/fill.h"

enum { GROUP = BTY_GROUPED_VARIATIONS, MAX_SUMS = 2, MAX_VARIATIONS = 1 << 12 };

typedef struct varying {
    bty_fill_team team; /* of the job's first variation */
    bty_fill_job job;
    bty_layout layout;
    int variations, groups, sums;
    int64_t weight_stride, slice_step; /* from one variation to the next */
    size_t table_words;
} varying;

typedef struct varier {
    varying *all;
    bty_lanes lanes[MAX_SUMS];
    uint64_t *tables[MAX_SUMS], *counts;
    double *block;
    int64_t in_lanes, strays;
} varier;

static int64_t row_of(const varying *all, int variation, uint32_t cell) {
    return (all->layout.first_slice + variation * all->slice_step) * all->job.cells + cell;
}

static void flush_cell(const varier *self, uint32_t cell) {
    const varying *all = self->all;
    const bty_storage *storage = all->job.storage;
    const size_t row_words = (size_t)all->groups * BTY_GROUP_WORDS;
    for (int i = 0; bty_counts_of(storage) && i < all->variations; i++)
        bty_counts_of(storage)[row_of(all, i, cell)] += self->counts[cell];
    for (int sum = 0; sum < all->sums; sum++) {
        uint64_t *row = self->tables[sum] + cell * row_words;
        for (int i = 0; i < all->variations; i++)
            for (int lane = 1; lane < BTY_LANES; lane++)
                bty_add_lane(&self->lanes[sum], lane,
                             row[i / GROUP * BTY_GROUP_WORDS + (lane - 1) * GROUP + i % GROUP],
                             self->counts[cell], &storage->columns[BTY_OF_WEIGHTS + sum],
                             row_of(all, i, cell));
        memset(row, 0, row_words * sizeof *row);
    }
    self->counts[cell] = 0;
}

static void flush(varier *self) {
    bty_fill_guard guard = {&self->all->team, NULL};
    for (uint32_t cell = 0; cell < self->all->job.cells; cell++) {
        if (self->counts[cell] > 0) {
            bty_guard_part(&guard, cell / BTY_BLOCK);
            flush_cell(self, cell);
        }
    }
    bty_unguard(&guard);
    self->in_lanes = self->strays = 0;
}

/* Adds all the weights of one sample, or their squares, straight to the storage. */
static void add_strays(varier *self, int sum, uint32_t cell, const double *weights) {
    const varying *all = self->all;
    bty_fill_guard guard = {&self->all->team, NULL};
    bty_guard_part(&guard, cell / BTY_BLOCK);
    for (int first = 0; first < all->variations; first += BTY_BATCH) {
        const int count = (int)bty_min(all->variations - first, BTY_BATCH);
        uint32_t rows[BTY_BATCH];
        double terms[BTY_BATCH];
        for (int i = 0; i < count; i++) {
            rows[i] = (uint32_t)row_of(all, first + i, cell);
            terms[i] = sum ? weights[first + i] * weights[first + i] : weights[first + i];
        }
        all->team.plan.kernels->add_doubles(terms, rows, count,
                                            &all->job.storage->columns[BTY_OF_WEIGHTS + sum]);
    }
    bty_unguard(&guard);
    self->strays++;
}

/* Part of a run's weights, as doubles. */
static const double *load_reals(const bty_fill_plan *plan, const bty_run *run, int count,
                                double *buffer) {
    const bty_type type = plan->job->terms->types[BTY_WEIGHT];
    _Alignas(64) uint64_t elements[BTY_BLOCK];
    const void *own = bty_widened_operand(plan, run, plan->job->operands.factors[BTY_WEIGHT], 0,
                                          count, type == BTY_F64 ? (void *)buffer : elements);
    if (type == BTY_F64)
        return own;
    plan->kernels->round_factors(type, own, count, buffer);
    return buffer;
}

/* Weights that lie as a block does are used where they are. A last group is filled up with the
 * last variation. */
static void load_block(const varier *self, const bty_run *run, int64_t start,
                       bty_variation_block *block) {
    const varying *all = self->all;
    const bty_fill_plan *plan = &all->team.plan;
    const int operand = all->job.operands.factors[BTY_WEIGHT];
    const char *first = run->data[operand] + start * run->strides[operand];
    if (all->layout.operands[operand].type == BTY_F64 && all->weight_stride == sizeof(double) &&
        all->variations % GROUP == 0) {
        block->weights = (const double *)first;
        block->stride = run->strides[operand] / (int64_t)sizeof(double);
        return;
    }
    block->weights = self->block;
    block->stride = (int64_t)all->groups * GROUP;
    bty_run own;
    own.strides[operand] = run->strides[operand];
    for (int group = 0; group < all->groups; group++) {
        _Alignas(64) double buffers[GROUP][BTY_BLOCK];
        const double *rows[GROUP];
        for (int i = 0; i < GROUP; i++) {
            own.data[operand] =
                first + bty_min(group * GROUP + i, all->variations - 1) * all->weight_stride;
            rows[i] = load_reals(plan, &own, block->count, buffers[i]);
        }
        plan->kernels->interleave_variations(rows, block->count, block->stride,
                                             self->block + group * GROUP);
    }
}

static void centre(varier *self, const bty_variation_block *block) {
    double some[MAX_SUMS][BTY_BLOCK];
    for (int i = 0; i < block->count; i++) {
        some[0][i] = block->weights[i * block->stride + i % self->all->variations];
        some[1][i] = some[0][i] * some[0][i];
    }
    for (int sum = 0; sum < MAX_SUMS; sum++)
        bty_centre_lanes(&self->lanes[sum], some[sum], block->count, 53);
}

static void count_run(void *visitor, const bty_run *run) {
    varier *self = visitor;
    const varying *all = self->all;
    _Alignas(64) uint32_t cells[BTY_BLOCK];
    for (int64_t done = 0; done < run->length; done += BTY_BLOCK) {
        bty_variation_block block = {.groups = all->groups,
                                     .count = (int)bty_min(run->length - done, BTY_BLOCK),
                                     .cells = cells};
        bty_find_cells(&all->team.plan, run, done, block.count, cells, NULL);
        load_block(self, run, done, &block);
        if (self->in_lanes + block.count > BTY_MAX_LANE_SAMPLES ||
            self->strays > 8 * (int64_t)all->job.cells)
            flush(self);
        if (self->in_lanes == 0)
            centre(self, &block);
        self->in_lanes += block.count;
        for (int i = 0; i < block.count; i++)
            self->counts[cells[i]]++;
        for (int sum = 0; sum < all->sums; sum++) {
            uint64_t strays = all->team.plan.kernels->add_variations(&self->lanes[sum], &block,
                                                                     sum > 0, self->tables[sum]);
            for (; strays; strays &= strays - 1) {
                const int i = __builtin_ctzll(strays);
                add_strays(self, sum, cells[i], block.weights + i * block.stride);
            }
        }
    }
}

static void count_patches(void *shared, int index) {
    varying *all = shared;
    const bty_fill_plan *plan = &all->team.plan;
    uint64_t *words =
        memset(all->team.scratch + (size_t)index * plan->worker_bytes, 0, plan->worker_bytes);
    varier self = {all, .tables = {words, words + (size_t)(all->sums - 1) * all->table_words}};
    self.block = (double *)(words + (size_t)all->sums * all->table_words);
    self.counts = (uint64_t *)self.block + BTY_BLOCK * GROUP * all->groups;
    for (int64_t next; (next = bty_take_next(&all->team.next_patch)) < plan->tiling.patches;) {
        const bty_patch patch = bty_patch_at(&plan->tiling, next);
        if (!bty_for_each_run(all->team.context, &all->layout, &plan->tiling, &patch, count_run,
                              &self))
            break;
    }
    flush(&self);
}

static bool has_variations(const bty_fill_job *job) {
    const bty_layout *layout = job->layout;
    const int weights = job->operands.factors[BTY_WEIGHT];
    bool has = weights && !job->operands.factors[BTY_VALUE] && !job->terms->sifts &&
               layout->shape[0] >= GROUP - 1 && layout->shape[0] <= MAX_VARIATIONS &&
               bty_layout_slices(layout) == layout->shape[0] && layout->slice_steps[0] != 0;
    for (int i = 0; has && i < layout->operand_count; i++)
        has = i == weights || layout->operands[i].strides[0] == 0;
    return has;
}

bool bty_fill_variations(bty_context *context, const bty_fill_job *job) {
    if (!has_variations(job))
        return false;
    const bty_layout *whole = job->layout;
    varying all = {.team.context = context,
                   .job = *job,
                   .layout = *whole,
                   .variations = (int)whole->shape[0],
                   .groups = (int)bty_divide_up(whole->shape[0], GROUP),
                   .sums = 1 + bty_has(job->accumulators, BTY_OF_SQUARED_WEIGHTS),
                   .weight_stride = whole->operands[job->operands.factors[BTY_WEIGHT]].strides[0],
                   .slice_step = whole->slice_steps[0]};
    all.job.layout = &all.layout;
    all.layout.shape[0] = 1;
    all.layout.slice_steps[0] = 0;
    all.table_words = (size_t)job->cells * (size_t)all.groups * BTY_GROUP_WORDS;
    const int64_t words =
        all.sums * (int64_t)all.table_words + BTY_BLOCK * GROUP * all.groups + job->cells;
    const int64_t max_workers =
        bty_layout_samples(&all.layout) / job->cells / (2 * BTY_SAMPLES_PER_COUNTER);
    bty_fill_plan *plan = &all.team.plan;
    *plan = (bty_fill_plan){
        .job = &all.job,
        .kernels = bty_histogram_kernels_for(context),
        .loads = BTY_LOAD_KERNELS(context),
        .workers = (int)bty_min(bty_workers_for(context, bty_layout_samples(whole)), max_workers),
        .worker_bytes = (size_t)bty_round_up(8 * words, 128)};
    if (plan->workers == 0 || plan->worker_bytes > BTY_PRIVATE_BYTES)
        return false;
    all.team.scratch = bty_scratch(context, plan->worker_bytes * (size_t)plan->workers);
    if (!all.team.scratch)
        return false;
    bty_tiling_goal goal = bty_thread_goal(plan->workers, 1);
    goal.min_samples = bty_divide_up(goal.min_samples, all.variations);
    bty_tiling_init(&plan->tiling, &all.layout, goal);
    for (int i = 0; i < BTY_FILL_LOCKS; i++)
        all.team.locks[i] = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    bty_run_workers(plan->workers, count_patches, &all);
    return true;
}
