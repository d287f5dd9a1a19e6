/* Quantiles of lines. Short ones are sorted across lanes. A longer one gets a quickselect: its keys
 * are split at a pivot on vectors, and only the sides that hold a wanted rank are split again. The
 * longest get the passes of a selection, on all threads. */
#include "select/cpu/kernels.h"
#include "select/selection.h"
#include "sort/cpu/radix.h"

enum { VALUES, MASK, KEYS, SPARE };

typedef struct selector {
    bty_work *work;
    const bty_quantile_job *job;
    const bty_line_select_kernels *kernels;
    bty_sorter sorter; /* of the keys */
} selector;

typedef struct wanted_rank {
    int64_t rank;
    uint64_t *key; /* where the answer goes */
} wanted_rank;

/* The keys of the ranks from `first` on, in any order, and as much spare room. */
typedef struct candidates {
    char *keys, *spare;
    int64_t first, length;
} candidates;

/* Moves the ranks that are below `limit` to the front, and returns their number. */
static int64_t split_ranks(wanted_rank *wanted, int64_t count, int64_t limit) {
    int64_t below = 0;
    for (int64_t i = 0; i < count; i++) {
        const wanted_rank each = wanted[i];
        wanted[i] = wanted[below];
        wanted[below] = each;
        below += each.rank < limit;
    }
    return below;
}

static void select_ranks(const bty_sorter *sorter, candidates part, wanted_rank *wanted,
                         int64_t count, int splits_left) {
    const int size = sorter->key_size;
    if (count == 0)
        return;
    if (part.length <= BTY_MAX_SELECTED_BY_SORTING * count / 2 || splits_left == 0 ||
        !sorter->kernels->partition) {
        bty_sort_part(
            sorter,
            &(bty_part){{part.keys, NULL}, {part.keys, NULL}, {part.spare, NULL}, part.length},
            true);
        for (int64_t i = 0; i < count; i++)
            *wanted[i].key = bty_load_bits(part.keys + (wanted[i].rank - part.first) * size, size);
        return;
    }
    const uint64_t pivot =
        bty_find_pivot(sorter, part.keys, part.length,
                       1 + (part.length > 256) + (part.length > 4096) + (part.length > 65536));
    int64_t lows = part.length;
    if (pivot != bty_all_bits(size))
        lows = sorter->kernels->partition(&sorter->order, pivot, part.keys, lows, part.keys,
                                          part.spare);
    /* If no key is greater than the pivot, its equals go high instead, and are settled. */
    const bool highs_are_equal = lows == part.length;
    if (highs_are_equal)
        lows = pivot == 0 ? 0
                          : sorter->kernels->partition(&sorter->order, pivot - 1, part.keys, lows,
                                                       part.keys, part.spare);
    const int64_t below = split_ranks(wanted, count, part.first + lows), highs = part.length - lows;
    select_ranks(sorter, (candidates){part.keys, part.spare + highs * size, part.first, lows},
                 wanted, below, splits_left - 1);
    for (int64_t i = below; highs_are_equal && i < count; i++)
        *wanted[i].key = pivot;
    if (!highs_are_equal)
        select_ranks(sorter,
                     (candidates){part.spare, part.keys + lows * size, part.first + lows, highs},
                     wanted + below, count - below, splits_left - 1);
}

/* What a thread keeps for each fraction. */
typedef struct answer {
    bty_aim aim;
    uint64_t keys[2];
} answer;

static void select_line(const selector *self, const bty_bundle *bundle, int64_t number,
                        int64_t values) {
    const bty_quantile_job *job = self->job;
    answer *answers = (answer *)bundle->extra;
    wanted_rank *wanted = (wanted_rank *)(answers + job->count);
    for (int64_t i = 0; values > 0 && i < job->count; i++) {
        answers[i].aim = bty_aim_at(job->method, (uint64_t)values, bty_fraction_at(job, i));
        wanted[2 * i] = (wanted_rank){(int64_t)answers[i].aim.rank, &answers[i].keys[0]};
        wanted[2 * i + 1] =
            (wanted_rank){(int64_t)bty_upper_rank(&answers[i].aim), &answers[i].keys[1]};
    }
    /* Bad pivots use up the splits, and what is left is then sorted, in linear time. */
    select_ranks(&self->sorter,
                 (candidates){bundle->tiles[KEYS], bundle->tiles[SPARE], 0, bundle->length}, wanted,
                 values > 0 ? 2 * job->count : 0, 2 * bty_bit_length((uint64_t)bundle->length));
    for (int64_t i = 0; i < job->count; i++) {
        if (values > 0)
            bty_write_quantile(job, job->filter.type, number, i, &answers[i].aim,
                               answers[i].keys[0], answers[i].keys[1]);
        else
            bty_write_no_quantile(job, number, i);
    }
}

static void select_bundle(void *state, const bty_bundle *bundle) {
    const selector *self = state;
    const bty_key_filter *filter = &self->job->filter;
    const bool masked = bundle->set->arrays[BTY_MASK].data;
    if (bundle->lanes) {
        /* Padding is the greatest number, so it comes after the values and is not counted. */
        bty_load_lanes(bundle, BTY_VALUES, filter->empty[0], bundle->tiles[VALUES]);
        if (masked)
            bty_load_lanes(bundle, BTY_MASK, 1, bundle->tiles[MASK]);
        self->kernels->select_lanes(self->job, bundle, bundle->tiles[VALUES],
                                    masked ? (uint8_t *)bundle->tiles[MASK] : NULL);
        return;
    }
    const bty_rows values = bty_load_rows(bundle, BTY_VALUES, bundle->tiles[VALUES]);
    const bty_rows mask = masked ? bty_load_rows(bundle, BTY_MASK, bundle->tiles[MASK]) : values;
    for (int i = 0; i < bundle->count; i++)
        select_line(self, bundle, bty_bundle_number(bundle, i),
                    self->kernels->make_keys(self->job, values.data + i * values.pitch,
                                             masked ? (uint8_t *)mask.data + i * mask.pitch : NULL,
                                             bundle->length, bundle->tiles[KEYS]));
}

typedef struct compaction {
    const bty_line_set *set;
    bty_line line;
    int64_t begin;
    char *shown; /* each share fills the front of its own stretch */
    bty_share filled[BTY_MAX_SHARES];
} compaction;

static void compact_share(void *shared, bty_share share) {
    compaction *self = shared;
    const int size = bty_size_of(self->set->arrays[BTY_VALUES].type);
    _Alignas(64) char values_room[8 * BTY_KEY_BATCH], mask_room[BTY_KEY_BATCH];
    bty_share *filled = &self->filled[share.index];
    int64_t end = share.is_first ? share.begin : filled->end;
    for (int64_t at = share.begin; at < share.end; at += BTY_KEY_BATCH) {
        const int64_t count = bty_min(share.end - at, BTY_KEY_BATCH);
        const char *values = bty_load_places(self->set, BTY_VALUES, self->line, 1, self->begin + at,
                                             count, true, values_room)
                                 .data;
        const char *mask = bty_load_places(self->set, BTY_MASK, self->line, 1, self->begin + at,
                                           count, true, mask_room)
                               .data;
        for (int64_t i = 0; i < count; end += mask[i++] != 0)
            bty_store_bits(self->shown + end * size, size, bty_load_bits(values + i * size, size));
    }
    *filled = share.is_first ? share : *filled;
    filled->end = end;
}

/* A selection takes no mask, so it is shown the values that one leaves, a piece at a time. */
static bty_status count_unmasked(bty_context *context, compaction *piece,
                                 bty_selection *selection) {
    const bty_type type = piece->set->arrays[BTY_VALUES].type;
    const int size = bty_size_of(type);
    for (piece->begin = 0; piece->begin < piece->line.length;
         piece->begin += BTY_MAX_SELECTED_ALONE) {
        const int64_t length = bty_min(piece->line.length - piece->begin, BTY_MAX_SELECTED_ALONE);
        const int shares = bty_shares_for(context, length);
        bty_run_shares((bty_sharing){context, length, 1, shares}, compact_share, piece);
        BTY_TRY(bty_check_interrupt(context));
        bty_array shown = bty_vector(piece->shown, type, BTY_HOST, 0);
        for (const bty_share *each = piece->filled; each < piece->filled + shares; each++) {
            memmove(piece->shown + shown.shape[0] * size, piece->shown + each->begin * size,
                    (size_t)((each->end - each->begin) * size));
            shown.shape[0] += each->end - each->begin;
        }
        BTY_TRY(bty_selection_count(context, selection, &shown));
    }
    return BTY_OK;
}

static bty_status run_selection(bty_work *work, const bty_line_set *set, bty_line line,
                                bty_selection *selection) {
    if (!set->arrays[BTY_MASK].data)
        return bty_run_passes(work, selection, bty_line_as_array(set, BTY_VALUES, line, BTY_HOST));
    compaction piece = {set, .line = line};
    BTY_TRY(bty_acquire(work,
                        (int64_t)BTY_MAX_SELECTED_ALONE * bty_size_of(set->arrays[BTY_VALUES].type),
                        "the values that are not masked", &piece.shown));
    for (int done = 0; !done;) {
        BTY_TRY(count_unmasked(work->context, &piece, selection));
        BTY_TRY(bty_selection_narrow(work->context, selection, &done));
    }
    return BTY_OK;
}

static bty_status select_long(void *state, bty_line line) {
    const selector *self = state;
    const bty_quantile_job *job = self->job;
    bty_work work = bty_work_for(self->work->context, BTY_HOST);
    bty_selection *selection = NULL;
    BTY_TRY(bty_selection_for(work.context, job, &selection));
    const bty_status status = bty_finish(&work, run_selection(&work, &job->lines, line, selection));
    const int64_t number = bty_line_number(&job->lines, line);
    for (int64_t i = 0; status == BTY_OK && i < job->count; i++) {
        if (selection->present > 0)
            bty_put_quantile(job, number, i, bty_selected_bits(selection, i, job->out_type));
        else
            bty_write_no_quantile(job, number, i);
    }
    bty_selection_destroy(selection);
    return status;
}

bty_status bty_cpu_select_lines(bty_work *work, bty_quantile_job *job) {
    const int size = bty_size_of(job->filter.type);
    const bty_isa isa = bty_cpu_isa(work->context);
    selector self = {work, job, BTY_SIZED_KERNELS(bty_line_select_kernels, size, isa),
                     bty_sorter_for(work->context,
                                    bty_order_for(size == 8 ? BTY_U64 : BTY_U32, false), 0, true)};
    const bty_bundling how = {
        self.kernels->max_length,
        BTY_MAX_SELECTED_ALONE,
        .tiles = 4,
        .tile_size = self.sorter.key_size,
        .extra_bytes =
            bty_max(job->count * (int64_t)(sizeof(answer) + 2 * sizeof(wanted_rank)),
                    BTY_NETWORK_BYTES(bty_min(self.kernels->max_length, job->lines.max_length))),
        .kept_bytes = self.kernels->kept_bytes,
        .cost = 2,
        select_bundle,
        select_long,
        &self};
    bty_fault_word fault = BTY_NO_FAULT;
    job->fault = &fault;
    const bty_status status = bty_for_each_bundle(work, &job->lines, &how);
    job->fault = NULL;
    return status == BTY_OK ? bty_report(work->context, fault) : status;
}
