#include "histogram/cpu/fill.h"

static void *take_scratch(char *scratch, size_t *used, size_t bytes) {
    void *memory = scratch && bytes ? scratch + *used : NULL;
    *used += (size_t)bty_round_up((int64_t)bytes, 128); /* cache lines are prefetched in pairs */
    return memory;
}

size_t bty_lay_out_worker(const bty_fill_plan *plan, char *scratch, bty_fill_worker *worker) {
    const size_t rows = plan->rows;
    const bool cached = plan->method == BTY_FILL_CACHED;
    size_t used = 0;
    worker->counters.copies = plan->copies;
    worker->counters.copy_stride = plan->copy_stride;
    worker->counters.scrambled = plan->scrambled;
    worker->counters.wide =
        take_scratch(scratch, &used, sizeof(uint32_t) * plan->copies * plan->copy_stride);
    worker->counters.narrow = take_scratch(scratch, &used, plan->narrow ? plan->copy_stride : 0);
    worker->tags = take_scratch(scratch, &used, cached ? sizeof(uint32_t) * rows : 0);
    BTY_FOR_EACH (i, bty_beside_counts(plan->job)) {
        bty_column *column = &worker->columns[i];
        *column = plan->job->storage->columns[i];
        column->words =
            take_scratch(scratch, &used, sizeof(int64_t) * rows * (size_t)column->shape.words);
    }
    const uint32_t copies = plan->lane_copies;
    for (int i = 0; !plan->has_moment_lanes && i < plan->piece_count; i++) {
        bty_lanes *lanes = &worker->lanes[i];
        lanes->copies = copies;
        lanes->copy_stride = plan->copy_stride + 2; /* again an odd number of lines */
        lanes->rows =
            take_scratch(scratch, &used, sizeof *lanes->rows * copies * lanes->copy_stride);
    }
    bty_moment_lanes *moments = &worker->moment_lanes;
    moments->copies = plan->has_moment_lanes ? copies : 0;
    moments->copy_stride = plan->copy_stride + 1;
    moments->rows = take_scratch(scratch, &used,
                                 sizeof *moments->rows * moments->copies * moments->copy_stride);
    worker->bucket_sizes = take_scratch(scratch, &used, sizeof(uint32_t) * plan->buckets);
    worker->bucket_keys =
        take_scratch(scratch, &used, sizeof(uint16_t) * plan->buckets * plan->bucket_stride);
    return used;
}

/* The private memory for one cell, with one wide and one narrow counter. */
static int64_t row_bytes(const bty_fill_job *job) {
    int64_t bytes = sizeof(uint32_t) + sizeof(uint8_t);
    BTY_FOR_EACH (i, bty_beside_counts(job)) {
        bytes += (int64_t)sizeof(int64_t) * job->storage->columns[i].shape.words;
    }
    return bytes;
}

static void tile(bty_fill_plan *plan, int64_t max_slices) {
    bty_tiling_init(&plan->tiling, plan->job->layout, bty_thread_goal(plan->workers, max_slices));
}

/* Slices are counted together only where they are interleaved, or too short to go one by one. */
static int64_t slices_at_once(const bty_layout *layout, int64_t slice_bytes) {
    const int64_t columns = layout->shape[layout->ndim - 1];
    const bool interleaved = layout->slice_steps[layout->ndim - 1] != 0;
    if (!interleaved && columns >= BTY_STRETCH)
        return 1;
    const int64_t fitting = bty_max(BTY_L2_BYTES / slice_bytes, 1);
    if (!interleaved)
        return fitting;
    return columns <= 4 && columns * slice_bytes <= BTY_PRIVATE_BYTES ? bty_max(fitting, columns)
                                                                      : fitting;
}

/* Each copy of a row must get enough samples to repay it, and fit the memory that is left. */
static uint32_t count_copies(const bty_fill_plan *plan, int64_t share, int64_t bytes_per_row,
                             uint32_t most) {
    const int64_t spare = BTY_PRIVATE_BYTES - plan->rows * row_bytes(plan->job);
    uint32_t copies = most;
    while (copies > 0 &&
           (share < (int64_t)plan->slice_rows * copies * 4 * BTY_SAMPLES_PER_COUNTER ||
            bytes_per_row * copies * plan->copy_stride > spare))
        copies /= 2;
    return copies;
}

/* `share` is roughly how many samples a worker puts in a slice between flushes. */
static void size_tables(bty_fill_plan *plan, bty_fill_method method, uint32_t slice_rows,
                        int64_t share) {
    plan->method = method;
    plan->slice_rows = slice_rows;
    plan->rows = slice_rows * plan->tiling.local_slices;
    plan->scrambled = slice_rows >= BTY_SCRAMBLED_CELLS && plan->rows == slice_rows &&
                      plan->job->layout->operand_count == 1;
    /* An odd number of cache lines apart, the copies of a counter fall in different sets. With a
     * gap of nine, so do those of an image's neighbouring levels. */
    plan->copy_stride =
        (uint32_t)bty_round_up(plan->rows, plan->scrambled ? BTY_SCRAMBLED_SPAN : 32) +
        (plan->rows < BTY_NARROW_CELLS ? 16 : 9 * 16);
    plan->narrow = slice_rows >= BTY_NARROW_CELLS;
    plan->has_moment_lanes = (plan->job->accumulators & BTY_SUM_ACCUMULATORS) ==
                             (1U << BTY_OF_VALUES | 1U << BTY_OF_SQUARED_VALUES);
    const int64_t lane_bytes =
        (int64_t)sizeof(uint64_t) *
        (plan->has_moment_lanes ? BTY_MOMENT_LANES : BTY_LANES * plan->piece_count);
    if (lane_bytes > 0 && plan->rows <= BTY_MAX_LANE_ROWS)
        plan->lane_copies = count_copies(plan, share / 2, lane_bytes, BTY_COPIES / 2);
    const uint32_t useful = plan->slice_rows < BTY_HALF_COPIED_ROWS ? BTY_COPIES : BTY_COPIES / 2;
    const uint32_t most = plan->lane_copies > 0 ? 1 : useful;
    plan->copies = (uint32_t)bty_max(count_copies(plan, share, sizeof(uint32_t), most), 1);
}

static bool plan_patterns(bty_fill_plan *plan, int64_t share) {
    const bty_layout *layout = plan->job->layout;
    const int size = bty_size_of(layout->operands[0].type);
    if (layout->operand_count > 1 || size > 2 ||
        share < (size == 1 ? BTY_SAMPLES_FOR_BYTE_PATTERNS : BTY_SAMPLES_FOR_U16_PATTERNS))
        return false;
    const uint32_t patterns = 1U << 8 * size;
    const int64_t columns = layout->shape[layout->ndim - 1];
    const bool interleaved = layout->slice_steps[layout->ndim - 1] != 0;
    if (interleaved && columns > (size == 1 ? BTY_SHORT_ROW - 1 : 4))
        return false;
    tile(plan, interleaved ? columns : 1);
    if (interleaved && !bty_runs_go_down(&plan->tiling))
        return false;
    size_tables(plan, BTY_FILL_PATTERNS, patterns, share);
    return true;
}

static bool slices_are_exclusive(const bty_tiling *tiling) {
    for (int dim = 0; dim < tiling->outer_dims; dim++)
        if (tiling->slice_steps[dim] == 0 && tiling->shape[dim] > 1)
            return false;
    return (tiling->row_step || tiling->row_patches == 1) &&
           (tiling->column_step || tiling->column_patches == 1);
}

static bool can_use_buckets(const bty_fill_job *job) {
    return !bty_beside_counts(job) && job->total_cells >> 16 < BTY_MAX_FILL_BUCKETS;
}

static bool buckets_beat_direct_counting(const bty_fill_plan *plan) {
    return can_use_buckets(plan->job) && plan->job->cells >= BTY_MIN_BUCKETED_CELLS &&
           bty_layout_samples(plan->job->layout) / plan->workers >= BTY_MIN_BUCKETED_SAMPLES;
}

static void size_buckets(bty_fill_plan *plan) {
    const int64_t cells = plan->job->total_cells;
    const int64_t share = bty_layout_samples(plan->job->layout) / plan->workers;
    plan->bucket_bits = (uint32_t)bty_min(bty_bit_length((uint64_t)cells / BTY_FILL_BUCKETS), 16);
    plan->buckets = (uint32_t)(cells >> plan->bucket_bits) + 1;
    const int64_t keys = bty_min(share, BTY_PRIVATE_BYTES / (int64_t)sizeof(uint16_t));
    /* An odd number of cache lines apart, the buckets' ends fall in different sets. */
    plan->bucket_stride = (uint32_t)(bty_max(keys / plan->buckets / 64, 2) * 64 - 32);
}

static void plan_cache(bty_fill_plan *plan) {
    plan->method = BTY_FILL_CACHED;
    plan->rows = plan->copy_stride = BTY_CACHE_ROWS + BTY_BATCH;
    plan->copies = 1;
    if (can_use_buckets(plan->job))
        size_buckets(plan);
}

static void choose_method(bty_fill_plan *plan) {
    const bty_fill_job *job = plan->job;
    const int64_t slices = bty_layout_slices(job->layout);
    const int64_t per_slice = bty_layout_samples(job->layout) / slices;
    const bool many_slices = slices >= (int64_t)plan->workers * BTY_PATCHES_PER_THREAD;
    const int64_t share = many_slices ? per_slice : per_slice / plan->workers;
    if (plan_patterns(plan, share))
        return;

    const int64_t slice_bytes = job->cells * row_bytes(job);
    const int64_t min_share = (int64_t)job->cells * BTY_SAMPLES_PER_COUNTER;
    const bool fits = slice_bytes <= BTY_PRIVATE_BYTES;
    tile(plan, slices_at_once(job->layout, slice_bytes));
    const bool exclusive = plan->workers == 1 || slices_are_exclusive(&plan->tiling);
    if (fits && share >= min_share) {
        size_tables(plan, BTY_FILL_PRIVATE, job->cells, share);
    } else if (exclusive && !buckets_beat_direct_counting(plan)) {
        plan->method = BTY_FILL_DIRECT;
    } else if (!exclusive && fits && per_slice >= 2 * min_share) {
        plan->workers = (int)bty_min(plan->workers, per_slice / min_share);
        size_tables(plan, BTY_FILL_PRIVATE, job->cells, min_share);
    } else {
        plan_cache(plan);
    }
}

void bty_plan_fill(const bty_context *context, const bty_fill_job *job, bool frugal,
                   bty_fill_plan *plan) {
    *plan = (bty_fill_plan){.job = job,
                            .kernels = bty_histogram_kernels_for(context),
                            .loads = BTY_LOAD_KERNELS(context),
                            .workers = 1};
    for (int i = 0; i < BTY_ACCUMULATORS; i++)
        for (int number = 0; number < job->terms->of[i].pieces; number++)
            plan->pieces[plan->piece_count++] = (bty_piece){i, number};
    if (frugal) {
        tile(plan, INT64_MAX);
        return;
    }
    plan->workers = bty_workers_for(context, bty_layout_samples(job->layout));
    choose_method(plan);
    bty_fill_worker unused;
    plan->worker_bytes = bty_lay_out_worker(plan, NULL, &unused);
}
