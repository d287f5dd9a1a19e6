#include "array/cpu/bundles.h"

#include "array/cpu/runs.h"
#include "base/float_mode.h"
#include "base/threads.h"
#include "device/cpu/kernel.h"

/* Ragged lines wait in a class for each quarter of a doubling in length. */
enum { CLASSES = 48, MAX_RAGGED_IN_LANES = 4095 };

typedef struct bundler {
    const bty_context *context;
    bty_line_set *set;
    const bty_bundling *how;
    int lanes;
    int64_t min_long;
    bool in_lanes;        /* of regular lines */
    int64_t width, tasks; /* the lines in a bundle; the bundles, or the stretches of ragged lines */
    int64_t batch, next_batch;
    int64_t tile_bytes, worker_bytes;
    char *memory;
} bundler;

static int64_t innermost(const bty_line_grid *grid) {
    return grid->shape[grid->ndim - 1];
}

static void swap(int64_t *items, int a, int b) {
    const int64_t kept = items[a];
    items[a] = items[b];
    items[b] = kept;
}

/* A bundle lies along the last dimension, so one that would leave lanes empty yields to the
 * longest. */
static void choose_bundled_dim(bty_line_set *set, int lanes) {
    const int last = set->across.ndim - 1;
    int longest = last;
    for (int dim = 0; dim < last; dim++)
        longest = set->across.shape[dim] > set->across.shape[longest] ? dim : longest;
    if (2 * set->across.shape[last] > lanes)
        return;
    swap(set->across.shape, longest, last);
    swap(set->number_steps, longest, last);
    for (int role = 0; role < BTY_LINE_ROLES; role++)
        swap(set->arrays[role].across, longest, last);
}

/* Returns the elements that a tile must hold. */
static int64_t plan_regular(bundler *self, int workers) {
    bty_line_set *set = self->set;
    const int64_t length = bty_max(set->along.count, 1);
    const int size = bty_size_of(set->arrays[BTY_VALUES].type);
    if (length <= self->how->max_in_lanes)
        choose_bundled_dim(set, self->lanes);
    const int64_t row = innermost(&set->across);
    const bool side_by_side = bty_lie_side_by_side(set, BTY_VALUES);
    self->in_lanes = length <= self->how->max_in_lanes && 4 * row >= self->lanes;
    const int64_t unit = self->in_lanes || side_by_side ? self->lanes : 1;
    const int64_t shared = bty_divide_up(set->across.count, workers > 1 ? 4 * workers : 1);
    const int64_t wide = BTY_BUNDLE_ROW_BYTES / size;
    int64_t width = side_by_side ? BTY_COLUMN_BUNDLE_BYTES : BTY_ROW_BUNDLE_BYTES;
    width = self->how->streams && side_by_side ? wide : bty_min(width / (length * size), wide);
    width = bty_max(bty_min(width, shared) / unit, 1) * unit;
    /* Long columns are read a few at a time, and the longest one by one. */
    if (!self->in_lanes && !self->how->streams)
        width = bty_max(bty_min(bty_min(width, shared), BTY_BUNDLE_BYTES / (length * size)), 1);
    self->width = bty_min(width, row);
    self->tasks = set->across.count / row * bty_divide_up(row, self->width);
    if (self->in_lanes)
        return bty_round_up(self->width, self->lanes) * length;
    return self->how->streams ? 0 : self->width * (length + BTY_ROW_BYTES);
}

static void visit_regular(const bundler *self, bty_bundle *bundle, int64_t task) {
    const bty_line_set *set = self->set;
    const int64_t row = innermost(&set->across), per_row = bty_divide_up(row, self->width);
    const int64_t column = task % per_row * self->width;
    bundle->first = task / per_row * row + column;
    bundle->count = (int)bty_min(self->width, row - column);
    bundle->length = set->along.count;
    bundle->lanes = self->in_lanes ? self->lanes : 0;
    bundle->first_number = bty_grid_offset(&set->across, set->number_steps, bundle->first);
    bundle->number_step = set->number_steps[set->across.ndim - 1];
    self->how->visit(self->how->state, bundle);
}

typedef struct waiting_lines {
    int count;
    bty_line lines[BTY_ROW_BYTES];
} waiting_lines;

static void visit_lines(const bundler *self, bty_bundle *bundle, const bty_line *lines, int count) {
    bundle->lanes = 4 * count >= self->lanes ? self->lanes : 0;
    bundle->count = bundle->lanes ? count : 1;
    for (bundle->lines = lines; bundle->lines < lines + count; bundle->lines += bundle->count) {
        bundle->length = 0;
        for (int i = 0; i < bundle->count; i++)
            bundle->length = bty_max(bundle->length, bundle->lines[i].length);
        self->how->visit(self->how->state, bundle);
    }
}

/* The first line whose start, plus its number, reaches `place`. Tasks are cut by that measure, so
 * that they are even whether the lines are long or empty. */
static int64_t line_at_place(const bty_line_set *set, int64_t place) {
    int64_t passed = 0;
    for (int64_t left = set->across.count; left > 0; left /= 2) {
        const int64_t probe = passed + left / 2;
        passed += bty_line_of(set, probe).begin + probe < place ? left - left / 2 : 0;
    }
    return passed;
}

static void visit_ragged(const bundler *self, bty_bundle *bundle, int64_t task,
                         waiting_lines *classes) {
    const bty_line_set *set = self->set;
    const bty_line_array *values = &set->arrays[BTY_VALUES];
    const int64_t end = line_at_place(set, (task + 1) * self->width);
    for (int64_t index = line_at_place(set, task * self->width); index < end; index++) {
        const bty_line line = bty_line_of(set, index);
        if (line.length <= bty_min(self->how->max_in_lanes, MAX_RAGGED_IN_LANES)) {
            const int dropped = (int)bty_max(bty_bit_length((uint64_t)line.length) - 3, 0);
            waiting_lines *waiting = &classes[4 * dropped + (int)(line.length >> dropped)];
            waiting->lines[waiting->count++] = line;
            /* A block's lines are copied in no order that the processor could foresee. */
            prefetch((uintptr_t)values->data + (uintptr_t)(line.begin * values->along[0]),
                     BTY_RAGGED_PREFETCH_BYTES);
            if (waiting->count == self->lanes)
                visit_lines(self, bundle, waiting->lines, self->lanes);
            waiting->count &= self->lanes - 1;
        } else if (line.length < self->min_long) {
            visit_lines(self, bundle, &line, 1);
        }
    }
}

static void take_bundles(void *shared, int worker) {
    bundler *self = shared;
    char *memory = self->memory + worker * self->worker_bytes;
    bty_bundle bundle = {self->set, .staging = memory};
    for (int i = 0; i < self->how->tiles; i++)
        bundle.tiles[i] = memory + (i + 1) * self->tile_bytes;
    bundle.extra = memory + (self->how->tiles + 1) * self->tile_bytes;
    bundle.kept = memset(bundle.extra + bty_round_up(self->how->extra_bytes, BTY_ROW_BYTES), 0,
                         (size_t)self->how->kept_bytes);
    waiting_lines classes[CLASSES];
    for (int i = 0; i < CLASSES; i++)
        classes[i].count = 0;
    for (int64_t first; (first = bty_take_next(&self->next_batch) * self->batch) < self->tasks;) {
        for (int64_t task = first; task < bty_min(first + self->batch, self->tasks); task++) {
            if (bty_is_interrupted(self->context))
                return;
            if (self->set->offsets)
                visit_ragged(self, &bundle, task, classes);
            else
                visit_regular(self, &bundle, task);
        }
    }
    for (int i = 0; i < CLASSES; i++)
        if (classes[i].count > 0)
            visit_lines(self, &bundle, classes[i].lines, classes[i].count);
}

static bty_status run_bundles(bty_work *work, bundler *self, int workers) {
    const bty_line_set *set = self->set;
    int64_t elements = 0;
    if (set->offsets) {
        self->width = BTY_RAGGED_TASK;
        self->tasks = (set->along.count + set->across.count) / BTY_RAGGED_TASK + 1;
        const int64_t longest = self->how->streams ? 0 : bty_min(set->max_length, self->min_long);
        elements =
            bty_max(self->lanes * bty_min(set->max_length, self->how->max_in_lanes), longest);
    } else {
        elements = plan_regular(self, workers);
    }
    workers = (int)bty_min(workers, self->tasks);
    self->batch = bty_max(self->tasks / workers / BTY_PATCHES_PER_THREAD, 1);
    /* An odd number of cache lines apart, the tiles' rows fall in different sets. */
    self->tile_bytes =
        bty_round_up(elements * self->how->tile_size, 512) + 5 * (int64_t)BTY_ROW_BYTES;
    self->worker_bytes =
        bty_round_up((self->how->tiles + 1) * self->tile_bytes + self->how->extra_bytes +
                         BTY_ROW_BYTES + self->how->kept_bytes,
                     128);
    char *memory = NULL;
    BTY_TRY(
        bty_acquire(work, workers * self->worker_bytes + BTY_ROW_BYTES, "tiles of lines", &memory));
    self->memory = memory + (0 - (uintptr_t)memory) % BTY_ROW_BYTES;
    bty_run_workers(work->context, workers, take_bundles, self);
    bty_drop(work, memory);
    return bty_check_interrupt(work->context);
}

static bty_status run_all(bty_work *work, bty_line_set *set, const bty_bundling *how) {
    const int64_t total = set->offsets ? set->along.count : set->along.count * set->across.count;
    const int workers = bty_workers_for(work->context, (total + set->across.count) * how->cost);
    bundler self = {work->context, set, how,
                    .lanes = BTY_ROW_BYTES / bty_size_of(set->arrays[BTY_VALUES].type)};
    /* A line that is more than a thread's share would keep the others waiting. */
    self.min_long = bty_min(how->max_alone, bty_max(total / workers, BTY_MIN_SHARED_LINE)) + 1;
    self.min_long = how->visit_long ? self.min_long : INT64_MAX;
    if (set->offsets || set->along.count < self.min_long)
        BTY_TRY(run_bundles(work, &self, workers));
    for (int64_t index = 0;
         how->visit_long && set->max_length >= self.min_long && index < set->across.count;
         index++) {
        const bty_line line = bty_line_of(set, index);
        if (line.length >= self.min_long)
            BTY_TRY(how->visit_long(how->state, line));
    }
    return BTY_OK;
}

bty_status bty_for_each_bundle(bty_work *work, bty_line_set *set, const bty_bundling *how) {
    const bty_float_mode saved = bty_standard_floats();
    const bty_status status = run_all(work, set, how);
    bty_restore_floats(saved);
    return status;
}
