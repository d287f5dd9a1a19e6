/* Sorts lines: short ones across lanes, longer ones one to a thread, and the longest as whole
 * arrays. */
#include "sort/cpu/radix.h"

#include "array/cpu/bundles.h"
#include "base/rounding.h"

enum { KEYS, SORTED_KEYS, SPARE_KEYS, CARRIED, SORTED_CARRIED, SPARE_CARRIED };

typedef struct line_sorter {
    bty_work *work;
    const bty_line_sort_job *job;
    const bty_line_sort_kernels *kernels;
    bty_sorter sorter;
    bty_line_role carried_out; /* if the sorter has values */
    int64_t min_counted;       /* lines from this length get a counting sort */
} line_sorter;

/* No element comes after this one. */
static uint64_t last_element(const bty_order *order) {
    const uint64_t all = bty_all_bits(bty_size_of(order->type));
    if (order->sign)
        return order->flip & 1 ? order->sign | bty_infinity_bits(order->type)
                               : bty_nan_bits(order->type);
    return all ^ order->flip;
}

static void sort_blocks(const line_sorter *self, const bty_bundle *bundle) {
    const bty_sorter *sorter = &self->sorter;
    char *const *tiles = bundle->tiles;
    const int64_t length = bundle->length, block = length * bundle->lanes;
    const bool carries = bundle->set->arrays[BTY_CARRIED].data;
    bty_load_lanes(bundle, BTY_VALUES, last_element(&sorter->order), tiles[KEYS]);
    if (carries)
        bty_load_lanes(bundle, BTY_CARRIED, 0, tiles[CARRIED]);
    for (int64_t done = 0; done < length * bundle->count; done += block) {
        char *keys = tiles[KEYS] + done * sorter->key_size;
        if (sorter->value_size == 0 &&
            self->kernels->sort_lanes(&sorter->order, keys, length, bundle->extra))
            continue;
        char *rows = bundle->extra + BTY_NETWORK_BYTES(length);
        self->kernels->order_lanes(&sorter->order, keys, length, rows, bundle->extra);
        if (sorter->value_size > 0)
            self->kernels->permute_lanes(rows, length, sorter->value_size,
                                         carries ? tiles[CARRIED] + done * sorter->value_size
                                                 : NULL,
                                         tiles[SORTED_CARRIED] + done * sorter->value_size);
        if (sorter->keys_wanted) {
            self->kernels->permute_lanes(rows, length, sorter->key_size, keys, tiles[SPARE_KEYS]);
            memcpy(keys, tiles[SPARE_KEYS], (size_t)(block * sorter->key_size));
        }
    }
    if (sorter->keys_wanted)
        bty_store_lanes(bundle, BTY_OUT, tiles[KEYS]);
    if (sorter->value_size > 0)
        bty_store_lanes(bundle, self->carried_out, tiles[SORTED_CARRIED]);
}

/* For integers of 8 and 16 bits. Bytes are counted in four copies, as they often repeat. Each value
 * is written 16 bytes at a time, and the next overwrites the excess. */
BTY_INLINE void count_line(int size, const bty_order *order, const char *from, char *to,
                           int64_t length, uint32_t *counts) {
    const int64_t values = INT64_C(1) << 8 * size, copies = size == 1 ? 4 : 1;
    memset(counts, 0, (size_t)(values * copies) * sizeof *counts);
    for (int64_t i = 0; i < length; i++)
        counts[(int64_t)bty_load_bits(from + i * size, size) + (i & (copies - 1)) * values]++;
    const char *end = to + length * size;
    for (uint64_t key = 0; to < end; key++) {
        const uint64_t bits = key ^ order->flip, value = order->plain ? bits : bits != 0;
        const uint64_t repeated[] = {UINT64_MAX / bty_all_bits(size) * value,
                                     UINT64_MAX / bty_all_bits(size) * value};
        char *stop = to;
        for (int64_t copy = 0; copy < copies; copy++)
            stop += (size_t)counts[(int64_t)bits + copy * values] * (size_t)size;
        if (end - stop >= (ptrdiff_t)sizeof repeated) {
            do
                memcpy(to, repeated, sizeof repeated);
            while ((to += sizeof repeated) < stop);
        }
        for (; to < stop; to += size)
            bty_store_bits(to, size, value);
        to = stop;
    }
}

static void sort_rows(const line_sorter *self, const bty_bundle *bundle) {
    const bty_sorter *sorter = &self->sorter;
    char *const *tiles = bundle->tiles;
    const bty_rows keys = bty_load_rows(bundle, BTY_VALUES, tiles[KEYS]);
    const bty_rows sorted = sorter->keys_wanted
                                ? bty_place_rows(bundle, BTY_OUT, tiles[SORTED_KEYS])
                                : (bty_rows){tiles[SORTED_KEYS], 0};
    bty_rows carried = {0}, moved = {0};
    if (bundle->set->arrays[BTY_CARRIED].data)
        carried = bty_load_rows(bundle, BTY_CARRIED, tiles[CARRIED]);
    if (sorter->value_size > 0)
        moved = bty_place_rows(bundle, self->carried_out, tiles[SORTED_CARRIED]);
    for (int64_t i = 0; i < bundle->count; i++) {
        const bty_part part = {
            {keys.data + i * keys.pitch, carried.data ? carried.data + i * carried.pitch : NULL},
            {sorted.data + i * sorted.pitch, moved.data ? moved.data + i * moved.pitch : NULL},
            {tiles[SPARE_KEYS], tiles[SPARE_CARRIED]},
            bundle->length};
        if (part.length < self->min_counted)
            bty_sort_part(sorter, &part, true);
        else if (sorter->key_size == 1)
            count_line(1, &sorter->order, part.from.keys, part.to.keys, part.length,
                       (uint32_t *)bundle->extra);
        else
            count_line(2, &sorter->order, part.from.keys, part.to.keys, part.length,
                       (uint32_t *)bundle->extra);
    }
    if (sorter->keys_wanted)
        bty_store_rows(bundle, BTY_OUT, sorted);
    if (sorter->value_size > 0)
        bty_store_rows(bundle, self->carried_out, moved);
}

static void sort_bundle(void *state, const bty_bundle *bundle) {
    if (bundle->length > 0)
        (bundle->lanes ? sort_blocks : sort_rows)(state, bundle);
}

typedef struct scattering {
    const bty_line_set *set;
    bty_line_role role;
    bty_line line;
    const char *from;
} scattering;

static void scatter_share(void *shared, bty_share share) {
    const scattering *self = shared;
    const int size = bty_size_of(self->set->arrays[self->role].type);
    bty_store_places(self->set, self->role, self->line, 1, share.begin, share.end - share.begin,
                     self->from + share.begin * size);
}

/* An output that is not contiguous is written by way of one that is. */
static bty_status sort_long(void *state, bty_line line) {
    const line_sorter *self = state;
    bty_context *context = self->work->context;
    const bty_line_set *set = &self->job->lines;
    bty_array arrays[BTY_LINE_ROLES] = {{0}};
    for (bty_line_role role = BTY_VALUES; role < BTY_LINE_ROLES; role++) {
        if (set->arrays[role].data)
            arrays[role] = bty_line_as_array(set, role, line, BTY_HOST);
        if (set->arrays[role].data && role >= BTY_OUT && !bty_lines_are_contiguous(set, role)) {
            arrays[role] = bty_vector(NULL, arrays[role].type, BTY_HOST, line.length);
            BTY_TRY(bty_acquire(self->work, line.length * bty_size_of(arrays[role].type),
                                "a sorted line", &arrays[role].data));
        }
    }
    const bool carries = arrays[BTY_CARRIED].data;
    const bty_sort_options options = {sizeof options, (int32_t)(self->job->order.flip & 1),
                                      .values = carries ? &arrays[BTY_CARRIED] : NULL,
                                      .sorted_values = carries ? &arrays[BTY_CARRIED_OUT] : NULL};
    BTY_TRY((self->job->indices ? bty_argsort : bty_sort)(context, &arrays[BTY_VALUES], &options,
                                                          &arrays[BTY_OUT]));
    for (bty_line_role role = BTY_OUT; role < BTY_LINE_ROLES; role++) {
        if (!arrays[role].data || bty_lines_are_contiguous(set, role))
            continue;
        bty_run_shares(bty_share_out(context, line.length, 1), scatter_share,
                       &(scattering){set, role, line, arrays[role].data});
        bty_drop(self->work, arrays[role].data);
    }
    return bty_check_interrupt(context);
}

bty_status bty_cpu_sort_lines(bty_work *work, bty_line_sort_job *job) {
    bty_line_set *set = &job->lines;
    if (set->along.count == 0)
        return BTY_OK;
    const bty_line_role carried_out = job->indices ? BTY_OUT : BTY_CARRIED_OUT;
    const int size = bty_size_of(job->order.type),
              value_size = bty_size_of(set->arrays[carried_out].type);
    const bty_isa isa = bty_cpu_isa(work->context);
    const bool counts = value_size == 0 && size <= 2 && !bty_is_float(job->order.type);
    line_sorter self = {work,
                        job,
                        BTY_SIZED_KERNELS(bty_line_sort_kernels, size, isa),
                        bty_sorter_for(work->context, job->order, value_size, !job->indices),
                        carried_out,
                        !counts     ? INT64_MAX
                        : size == 1 ? 0
                                    : BTY_MIN_COUNTED_LINE};
    const int64_t max_in_lanes =
        value_size ? self.kernels->max_ranked_length : self.kernels->max_length;
    const int64_t counter_bytes = set->max_length < self.min_counted ? 0
                                  : size == 1                        ? 4 * 4 << 8
                                                                     : 4 << 16;
    const bty_bundling how = {
        max_in_lanes,
        BTY_MAX_SORTED_ALONE,
        .tiles = value_size ? 6 : 3,
        .tile_size = (int)bty_max(size, value_size),
        .extra_bytes =
            bty_max(2 * BTY_NETWORK_BYTES(bty_min(max_in_lanes, set->max_length)), counter_bytes),
        .cost = BTY_SAMPLES_PER_SORTED_KEY,
        sort_bundle,
        sort_long,
        &self};
    return bty_for_each_bundle(work, set, &how);
}
