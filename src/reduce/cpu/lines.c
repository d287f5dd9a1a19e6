/* Sums and extremes of lines. One kernel serves all layouts, by taking the columns of a matrix.
 * Short lines are its columns in a block, and lines that lie side by side are its columns where
 * they are. If those are too few to fill the lanes, several of their places make one row. */
#include "array/cpu/shares.h"
#include "reduce/cpu/kernels.h"

#include <pthread.h>

enum { MAX_IN_LANES = 256, ROOM_BYTES = 16 << 10, PIECE = 1 << 16 };

typedef struct reducer {
    bty_work *work;
    const bty_reduce_job *job;
    const bty_line_reduce_kernels *kernels;
} reducer;

/* Gives the lanes the places from `begin` up to `end` of some neighbouring lines. Returns how many
 * lanes it has used: lane i has part of line i % lines. */
static int add_places(const reducer *self, const bty_line_set *set, bty_line first, int lines,
                      int64_t begin, int64_t end, bty_lane_partials *partials) {
    _Alignas(64) char values_room[ROOM_BYTES], mask_room[ROOM_BYTES];
    const int size = bty_size_of(set->arrays[BTY_VALUES].type);
    const int64_t wanted =
        bty_min(bty_max((end - begin) / 256, 1), 4) * BTY_ROW_BYTES / bty_min(size, 4);
    const int folded = (int)bty_max(wanted / lines, 1);
    const int64_t step = (int64_t)(ROOM_BYTES / size / lines / folded) * folded;
    self->kernels->clear(self->job, partials, folded * lines);
    for (int64_t at = begin; at < end; at += step) {
        const int64_t count = bty_min(end - at, step);
        bty_rows rows[2] = {
            bty_load_places(set, BTY_VALUES, first, lines, at, count, folded > 1, values_room)};
        if (set->arrays[BTY_MASK].data)
            rows[1] =
                bty_load_places(set, BTY_MASK, first, lines, at, count, folded > 1, mask_room);
        rows[0].pitch *= folded;
        rows[1].pitch *= folded;
        self->kernels->add(self->job, partials, folded * lines, count / folded, rows[0], rows[1]);
        if (count % folded == 0)
            continue;
        for (int i = 0; i < 2 && rows[i].data; i++)
            rows[i].data += count / folded * rows[i].pitch;
        self->kernels->add(self->job, partials, (int)(count % folded) * lines, 1, rows[0], rows[1]);
    }
    return folded * lines;
}

static void reduce_blocks(const reducer *self, const bty_bundle *bundle) {
    const int64_t size = bty_size_of(bundle->set->arrays[BTY_VALUES].type);
    const bool masked = bundle->lines || bundle->set->arrays[BTY_MASK].data;
    bty_lane_partials *partials = (bty_lane_partials *)bundle->extra;
    bty_load_lanes(bundle, BTY_VALUES, 0, bundle->tiles[0]);
    if (masked)
        bty_load_lanes(bundle, BTY_MASK, 0, bundle->tiles[1]);
    for (int first = 0; first < bundle->count; first += bundle->lanes) {
        const int lanes = (int)bty_min(bundle->lanes, bundle->count - first);
        const int64_t skipped = first * bundle->length;
        self->kernels->clear(self->job, partials, lanes);
        self->kernels->add(self->job, partials, lanes, bundle->length,
                           (bty_rows){bundle->tiles[0] + skipped * size, BTY_ROW_BYTES},
                           (bty_rows){masked ? bundle->tiles[1] + skipped : NULL, bundle->lanes});
        self->kernels->write(self->job, partials, bundle, first, lanes);
    }
}

static void reduce_bundle(void *state, const bty_bundle *bundle) {
    const reducer *self = state;
    if (bundle->lanes) {
        reduce_blocks(self, bundle);
        return;
    }
    bty_lane_partials *partials = (bty_lane_partials *)bundle->extra;
    const int together = bty_lie_side_by_side(bundle->set, BTY_VALUES) ? bundle->count : 1;
    for (int first = 0; first < bundle->count; first += together) {
        const int lanes = add_places(self, bundle->set, bty_bundle_line(bundle, first), together, 0,
                                     bundle->length, partials);
        if (lanes == together) {
            self->kernels->write(self->job, partials, bundle, first, lanes);
            continue;
        }
        for (int i = 0; i < together; i++) {
            bty_partial total = bty_empty_partial();
            self->kernels->join(self->job, partials, i, together, lanes, &total);
            const bty_line line = bty_bundle_line(bundle, first + i);
            if (bty_is_summed(self->job->statistic))
                bty_write_sum(self->job, line, bty_bundle_number(bundle, first + i), &total);
            else
                bty_write_extremes(self->job, line, bty_bundle_number(bundle, first + i), &total);
        }
    }
}

typedef struct long_line {
    const reducer *owner;
    bty_line line;
    char *partials; /* for each share */
    pthread_mutex_t lock;
    bty_partial total;
    bty_full_row row;
} long_line;

/* Each piece has a pair of its own, so that the pairs need few bits, and one stray value makes only
 * its piece be added again. */
static void reduce_share(void *shared, bty_share share) {
    long_line *self = shared;
    const reducer *owner = self->owner;
    const bool summed = bty_is_summed(owner->job->statistic);
    bty_lane_partials *partials =
        (bty_lane_partials *)(self->partials +
                              (size_t)share.index * owner->kernels->partials_bytes);
    for (int64_t at = share.begin; at < share.end; at += PIECE) {
        const int64_t end = bty_min(at + PIECE, share.end);
        const int lanes = add_places(owner, &owner->job->lines, self->line, 1, at, end, partials);
        bty_partial piece = bty_empty_partial();
        bty_full_row row = {{0}};
        owner->kernels->join(owner->job, partials, 0, 1, lanes, &piece);
        bty_add_part(&owner->job->lines, self->line, at, end, piece.sum, &row);
        pthread_mutex_lock(&self->lock);
        bty_join_partials(&self->total, &piece, summed);
        bty_add_full_rows(&self->row, &row);
        bty_carry_digits(self->row.words + 1, BTY_DIGITS);
        pthread_mutex_unlock(&self->lock);
    }
}

static bty_status reduce_long(void *state, bty_line line) {
    const reducer *self = state;
    const bty_reduce_job *job = self->job;
    const int shares = bty_shares_for(self->work->context, line.length);
    long_line all = {
        self, line,
        bty_scratch(self->work->context, (size_t)shares * self->kernels->partials_bytes),
        PTHREAD_MUTEX_INITIALIZER, .total = bty_empty_partial()};
    if (!all.partials)
        return BTY_ERROR_MEMORY;
    bty_run_shares((bty_sharing){self->work->context, line.length, 1, shares}, reduce_share, &all);
    BTY_TRY(bty_check_interrupt(self->work->context));
    const int64_t number = bty_line_number(&job->lines, line);
    if (bty_is_summed(job->statistic))
        bty_write_row(job, number, all.row.words, bty_divisor_for(job, line.length, &all.total));
    else
        bty_write_extremes(job, line, number, &all.total);
    return BTY_OK;
}

bty_status bty_cpu_reduce_lines(bty_work *work, bty_reduce_job *job) {
    const int size = bty_size_of(job->filter.type);
    const bty_isa isa = bty_cpu_isa(work->context);
    reducer self = {work, job, BTY_SIZED_KERNELS(bty_line_reduce_kernels, size, isa)};
    const bty_line_grid *across = &job->lines.across;
    /* Columns that fill the lanes where they lie are not worth copying, however short. */
    const bool fill_lanes = bty_lie_side_by_side(&job->lines, BTY_VALUES) &&
                            across->shape[across->ndim - 1] * size >= BTY_BUNDLE_ROW_BYTES;
    const bty_bundling how = {fill_lanes ? 0 : MAX_IN_LANES,
                              BTY_MAX_PLAINLY_ADDED,
                              .streams = true,
                              .tiles = 2,
                              .tile_size = size,
                              .extra_bytes = (int64_t)self.kernels->partials_bytes,
                              .cost = 1,
                              reduce_bundle,
                              reduce_long,
                              &self};
    bty_fault_word fault = BTY_NO_FAULT;
    job->fault = &fault;
    const bty_status status = bty_for_each_bundle(work, &job->lines, &how);
    job->fault = NULL;
    return status == BTY_OK ? bty_report(work->context, fault) : status;
}
