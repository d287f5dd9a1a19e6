/* Variations are weights that go with the same samples, and that each have a slice. They show in a
 * layout as a first dimension along which only the weights move.
 *
 * A thread finds the cells of a stretch of samples once. It then takes the variations a group at a
 * time. A group's table has their lanes side by side for each cell, so a sample's weights are split
 * and added as vectors. */
#include "base/threads.h"
#include "histogram/cpu/fill.h"

#include <stdlib.h>

enum { GROUP = BTY_GROUPED_VARIATIONS, MAX_SUMS = 2, MAX_VARIATIONS = 1 << 12 };
/* A stretch is long enough for each variation to stream from memory. Where a sample's weights lie
 * together, all groups read the same lines, so it fits the L1 cache instead. */
enum { STRETCH = 2048, INTERLEAVED_BYTES = 16 << 10 };
/* A cell is emptied after the stretch in which its count reaches this. */
enum { FULL_COUNT = BTY_MAX_WIDE_PARTS + 1 - STRETCH };

typedef struct varying {
    bty_fill_team team; /* of the job's first variation */
    bty_fill_job job;
    bty_layout layout;
    int variations, groups, sums;
    int64_t weight_stride, slice_step; /* from one variation to the next */
    size_t group_words;                /* of one group's tables */
} varying;

typedef struct varier {
    varying *all;
    bty_wide_lanes lanes[MAX_SUMS];
    uint64_t *tables, *counts;
    int64_t strays;
    bool is_centred;
} varier;

static int64_t row_of(const varying *all, int variation, uint32_t cell) {
    return (all->layout.first_slice + variation * all->slice_step) * all->job.cells + cell;
}

static size_t row_words(bool squares) {
    return GROUP * (size_t)bty_wide_lanes_for(squares);
}

static uint64_t *table_of(const varier *self, int group, int sum) {
    const size_t of_weights = (size_t)self->all->job.cells * row_words(false);
    return self->tables + (size_t)group * self->all->group_words + (size_t)sum * of_weights;
}

/* The last group ends with the last variation, so it may repeat some, whose results are not used.
 */
static int variation_at(const varying *all, int group, int place) {
    return (int)bty_max(bty_min(group * GROUP, all->variations - GROUP) + place, 0);
}

static int first_place_of(const varying *all, int group) {
    return (int)bty_max((group + 1) * GROUP - all->variations, 0);
}

static void flush_cell(const varier *self, bty_fill_guard *guard, uint32_t cell) {
    const varying *all = self->all;
    const bty_storage *storage = all->job.storage;
    bty_guard_part(guard, cell / BTY_BLOCK);
    for (int i = 0; bty_counts_of(storage) && i < all->variations; i++)
        bty_counts_of(storage)[row_of(all, i, cell)] += self->counts[cell];
    for (int sum = 0; sum < all->sums; sum++) {
        const bty_wide_lanes *lanes = &self->lanes[sum];
        const size_t words = row_words(sum);
        for (int group = 0; group < all->groups; group++) {
            uint64_t *row = table_of(self, group, sum) + cell * words;
            for (int place = first_place_of(all, group); place < GROUP; place++)
                for (int lane = 0; lane < bty_wide_lanes_for(sum); lane++)
                    bty_add_parts(&storage->columns[BTY_OF_WEIGHTS + sum],
                                  row_of(all, variation_at(all, group, place), cell),
                                  row[lane * GROUP + place], self->counts[cell],
                                  lanes->rounders[lane], lanes->grids[lane]);
            memset(row, 0, words * sizeof *row);
        }
    }
    self->counts[cell] = 0;
}

static void flush(varier *self) {
    bty_fill_guard guard = {&self->all->team, NULL};
    for (uint32_t cell = 0; cell < self->all->job.cells; cell++)
        if (self->counts[cell] > 0)
            flush_cell(self, &guard, cell);
    bty_unguard(&guard);
    self->strays = 0;
    self->is_centred = false;
}

/* Counts the samples of a stretch, whose weights are in the tables. */
static void count_cells(varier *self, uint32_t *cells, int count) {
    int full = 0;
    for (int i = 0; i < count; i++)
        if (BTY_UNLIKELY(++self->counts[cells[i]] == FULL_COUNT))
            cells[full++] = cells[i];
    bty_fill_guard guard = {&self->all->team, NULL};
    for (int i = 0; i < full; i++)
        flush_cell(self, &guard, cells[i]);
    bty_unguard(&guard);
}

/* Adds a group's weights of one sample, or their squares, straight to the storage. */
static void add_stray(varier *self, const bty_variation_group *own, int group, int sum, int index) {
    const varying *all = self->all;
    const int first = first_place_of(all, group);
    uint32_t rows[GROUP];
    double terms[GROUP];
    for (int place = 0; place < GROUP; place++) {
        const double weight = own->weights[place][index * own->stride];
        rows[place] = (uint32_t)row_of(all, variation_at(all, group, place), own->cells[index]);
        terms[place] = sum ? weight * weight : weight;
    }
    bty_fill_guard guard = {&self->all->team, NULL};
    bty_guard_part(&guard, own->cells[index] / BTY_BLOCK);
    all->team.plan.kernels->add_doubles(terms + first, rows + first, GROUP - first,
                                        &all->job.storage->columns[BTY_OF_WEIGHTS + sum]);
    bty_unguard(&guard);
    self->strays++;
}

static bool are_interleaved(const varying *all, const bty_run *run) {
    const int operand = all->job.operands.factors[BTY_WEIGHT];
    return all->layout.operands[operand].type == BTY_F64 && all->variations >= GROUP &&
           all->weight_stride == sizeof(double) && run->strides[operand] != sizeof(double);
}

/* One variation's weights, as contiguous doubles: in place, or in `buffer`. */
static const double *load_reals(const bty_fill_plan *plan, const bty_run *run, int count,
                                double *buffer) {
    const bty_type type = plan->job->terms->types[BTY_WEIGHT];
    _Alignas(64) uint64_t elements[STRETCH];
    const void *own = bty_widened_operand(plan, run, plan->job->operands.factors[BTY_WEIGHT], 0,
                                          count, type == BTY_F64 ? (void *)buffer : elements);
    if (type == BTY_F64)
        return own;
    plan->kernels->round_factors(type, own, count, buffer);
    return buffer;
}

static void centre(varier *self, const bty_variation_group *own) {
    const int count = (int)bty_min(own->count, BTY_BLOCK);
    double some[MAX_SUMS][BTY_BLOCK];
    for (int i = 0; i < count; i++) {
        some[0][i] = own->weights[i % GROUP][i * own->stride];
        some[1][i] = some[0][i] * some[0][i];
    }
    for (int sum = 0; sum < MAX_SUMS; sum++) {
        const int lanes = bty_wide_lanes_for(sum), span = lanes * BTY_WIDE_PART_BITS;
        const int centred = bty_mean_exponent(some[sum], count) - (span + 53) / 2;
        /* Between these, every rounder is a normal double. */
        const int finest = (int)bty_min(bty_max(centred, -1074), 1020 - span);
        for (int lane = 0; lane < lanes; lane++) {
            self->lanes[sum].grids[lane] = finest + (lanes - 1 - lane) * BTY_WIDE_PART_BITS;
            self->lanes[sum].rounders[lane] = ldexp(0x1.8p52, self->lanes[sum].grids[lane]);
        }
    }
    self->is_centred = true;
}

/* `own` has the cells of a stretch, which starts at that sample of the run. */
static void add_group(varier *self, const bty_run *run, int64_t start, int group,
                      bty_variation_group own) {
    const varying *all = self->all;
    const int operand = all->job.operands.factors[BTY_WEIGHT];
    const int64_t stride = run->strides[operand];
    const char *first = run->data[operand] + start * stride;
    const bool in_place = are_interleaved(all, run);
    _Alignas(64) double buffers[GROUP][STRETCH];
    bty_run part;
    part.strides[operand] = stride;
    for (int place = 0; place < GROUP; place++) {
        part.data[operand] = first + variation_at(all, group, place) * all->weight_stride;
        own.weights[place] = in_place
                                 ? (const double *)part.data[operand]
                                 : load_reals(&all->team.plan, &part, own.count, buffers[place]);
    }
    own.stride = in_place ? stride / (int64_t)sizeof(double) : 1;
    own.upcoming = (uintptr_t)first +
                   (uintptr_t)(own.count * (stride + group * GROUP * (int64_t)sizeof(double)));
    if (!self->is_centred)
        centre(self, &own);
    int strays[STRETCH];
    for (int sum = 0; sum < all->sums; sum++) {
        const int count = all->team.plan.kernels->add_variations(
            &self->lanes[sum], &own, sum > 0, table_of(self, group, sum), strays);
        for (int i = 0; i < count; i++)
            add_stray(self, &own, group, sum, strays[i]);
    }
}

/* An addition to a cell waits for the one before it, so runs of a cell are summed apart. Looking
 * for them costs wrong guesses of a branch unless they are long. */
static bool has_runs(const uint32_t *cells, int count) {
    enum { MIN_MEAN_RUN = 16 };
    int changes = 0;
    for (int i = 1; i < count; i++)
        changes += cells[i] != cells[i - 1];
    return changes * MIN_MEAN_RUN < count;
}

static void count_run(void *visitor, const bty_run *run) {
    varier *self = visitor;
    const varying *all = self->all;
    const int64_t fitting = INTERLEAVED_BYTES / (all->variations * (int64_t)sizeof(double));
    const int64_t stretch = llabs(all->weight_stride) <= (int64_t)sizeof(double)
                                ? bty_round_up(fitting + 1, BTY_BLOCK)
                                : STRETCH;
    _Alignas(64) uint32_t cells[STRETCH];
    for (int64_t done = 0; done < run->length; done += stretch) {
        const int count = (int)bty_min(run->length - done, stretch);
        if (self->strays > 8 * (int64_t)all->job.cells * all->groups)
            flush(self);
        for (int first = 0; first < count; first += BTY_BATCH)
            bty_find_cells(&all->team.plan, run, done + first,
                           (int)bty_min(count - first, BTY_BATCH), cells + first, NULL);
        const bty_variation_group own = {
            .count = count, .cells = cells, .has_runs = has_runs(cells, count)};
        for (int group = 0; group < all->groups; group++)
            add_group(self, run, done, group, own);
        count_cells(self, cells, count);
    }
}

static void count_patches(void *shared, int index) {
    varying *all = shared;
    const bty_fill_plan *plan = &all->team.plan;
    uint64_t *words =
        memset(all->team.scratch + (size_t)index * plan->worker_bytes, 0, plan->worker_bytes);
    varier self = {all, .tables = words};
    self.counts = table_of(&self, all->groups, 0);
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
    for (int sum = 0; sum < all.sums; sum++)
        all.group_words += (size_t)job->cells * row_words(sum);
    const int64_t words = (int64_t)all.group_words * all.groups + job->cells;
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
    bty_run_workers(context, plan->workers, count_patches, &all);
    return true;
}
