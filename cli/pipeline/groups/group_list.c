#include "pipeline/groups/group_list.h"

#include "pipeline/ranks.h"
#include "store/spill.h"
#include "store/text_order.h"

#include <stdlib.h>

enum { SHARED_KEYS_AT_ONCE = 1 << 20 };

/* Each key's length, and then its bytes. */
static bty_array pack_keys(const dictionary *entries) {
    const entry_list all = list_entries(entries);
    size_t bytes = 0;
    for (int64_t i = 0; i < all.count; i++)
        bytes += sizeof(uint32_t) + span_length(all.texts[i]);
    char *packed = allocate_pages(bytes, 1);
    for (size_t i = 0, used = 0; i < (size_t)all.count; i++) {
        const uint32_t length = (uint32_t)span_length(all.texts[i]);
        memcpy(packed + used, &length, sizeof length);
        memcpy(packed + used + sizeof length, all.texts[i].begin, length);
        used += sizeof length + length;
    }
    free(all.texts);
    free(all.codes);
    return bty_vector(packed, BTY_U8, BTY_HOST, (int64_t)bytes);
}

static void add_packed_keys(dictionary *entries, const bty_array *packed, int threads) {
    span *keys = allocate_pages(SHARED_KEYS_AT_ONCE, sizeof *keys);
    uint32_t *codes = allocate_pages(SHARED_KEYS_AT_ONCE, sizeof *codes);
    for (const char *at = packed->data, *end = at + packed->shape[0]; at < end;) {
        int64_t count = 0;
        for (uint32_t length = 0; at < end && count < SHARED_KEYS_AT_ONCE; at += length) {
            memcpy(&length, at, sizeof length);
            at += sizeof length;
            keys[count++] = (span){at, at + length};
        }
        encode_texts(entries, keys, count, codes, threads);
    }
    free(keys);
    free(codes);
}

/* Each rank in turn tells the others the keys that it has read. */
static void share_keys(dictionary *entries, int threads) {
    const bty_array own = pack_keys(entries);
    for (int rank = 0; rank < ranks.count; rank++) {
        int64_t bytes = rank == ranks.rank ? own.shape[0] : 0;
        sum_over_ranks(&bytes, 1);
        const bty_array told = rank == ranks.rank ? own
                                                  : bty_vector(allocate_pages((size_t)bytes, 1),
                                                               BTY_U8, BTY_HOST, bytes);
        ranks.broadcast(&told, rank);
        if (rank != ranks.rank)
            add_packed_keys(entries, &told, threads);
        free(told.data);
    }
}

static bool may_be_numbers(const column_choice *from, int cell) {
    const key_set *keys = &from->keys;
    if (cell < keys->has_file)
        return false;
    return cell < keys->has_file + keys->by_count || !(from->settings.text || from->settings.lines);
}

/* A stable sort by each cell, from the last to the first. */
static uint32_t *order_by_cells(bty_context *context, const column_choice *from, const span *keys,
                                int64_t count, int threads) {
    const int cells = cells_in_key(&from->keys);
    uint32_t *order = allocate_pages((size_t)count, sizeof *order);
    uint32_t *cell_ranks = allocate_pages((size_t)count, sizeof *cell_ranks);
    span *texts = allocate_pages((size_t)count, sizeof *texts);
    for (int64_t i = 0; i < count; i++)
        order[i] = (uint32_t)i;
    for (int cell = cells; cell-- > 0;) {
        for (int64_t i = 0; i < count; i++) {
            span all[MAX_KEY_CELLS];
            split_key(keys[order[i]], cells, all);
            texts[i] = all[cell];
        }
        rank_texts(context, texts, count, may_be_numbers(from, cell), cell_ranks, threads);
        const bty_array sorted = bty_vector(cell_ranks, BTY_U32, BTY_HOST, count);
        const bty_array indices = bty_vector(order, BTY_U32, BTY_HOST, count);
        const bty_sort_options how = {sizeof how, .values = &indices, .sorted_values = &indices};
        check(context, bty_sort(context, &sorted, &how, &sorted));
    }
    free(cell_ranks);
    free(texts);
    return order;
}

group_list list_groups(bty_context *context, const column_choice *from) {
    const int threads = thread_allowance(&from->settings.device);
    dictionary *entries = from->keys.entries;
    if (is_shared(from->inputs.sources))
        share_keys(entries, threads);
    const entry_list all = list_entries(entries);
    group_list self = {all.count, cells_in_key(&from->keys), .code_limit = code_limit(entries)};
    uint32_t *order = self.cells > 1 ? order_by_cells(context, from, all.texts, all.count, threads)
                                     : order_texts(context, all.texts, all.count,
                                                   may_be_numbers(from, 0), threads);
    self.keys = allocate_pages((size_t)(self.count * self.cells), sizeof *self.keys);
    self.group_of = allocate((size_t)self.code_limit, sizeof *self.group_of);
    const int team = threads_for_rows(threads, self.count);
#pragma omp parallel for if (team > 1) num_threads(team)
    for (int64_t group = 0; group < self.count; group++) {
        split_key(all.texts[order[group]], self.cells, self.keys + group * self.cells);
        self.group_of[all.codes[order[group]]] = (uint32_t)group;
    }
    free(order);
    free(all.texts);
    free(all.codes);
    return self;
}

void free_groups(const group_list *self) {
    free(self->keys);
    free(self->group_of);
}

void translate_codes(const uint32_t *table, const uint32_t *codes, int64_t count, uint32_t *to,
                     int threads) {
    const int team = threads_for_rows(threads, count);
#pragma omp parallel for if (team > 1) num_threads(team)
    for (int64_t i = 0; i < count; i++)
        to[i] = table[codes[i]];
}

/* Adds the histogram's counts to the earlier ones, which get room for `length`. */
static void empty_histogram(bty_context *context, code_counts *self, int64_t length) {
    int64_t *counts = allocate_pages((size_t)length, sizeof *counts);
    const bty_array out = bty_vector(counts, BTY_I64, BTY_HOST, self->bins);
    if (self->histogram)
        check(context, bty_histogram_read(context, self->histogram, BTY_COUNTS, 0, &out));
    bty_histogram_destroy(context, self->histogram);
    for (int64_t code = 0; code < self->bins; code++)
        counts[code] += self->earlier[code];
    memset(counts + self->bins, 0, (size_t)(length - self->bins) * sizeof *counts);
    free(self->earlier);
    self->earlier = counts;
    self->histogram = NULL;
    self->bins = length;
}

void count_codes(bty_context *context, code_counts *self, const key_set *keys, const chunk *rows) {
    const int64_t limit = code_limit(keys->entries);
    if (limit > self->bins) {
        empty_histogram(context, self, within(limit + limit / 2, BTY_MAX_BINS));
        const bty_axis axis = bty_integer_axis(self->bins, 0, 1);
        check(context, bty_histogram_create(context, &axis, 1, NULL, &self->histogram));
    }
    const bty_array codes = bty_vector(rows->codes, BTY_U32, BTY_HOST, rows->rows);
    check(context, bty_histogram_fill(context, self->histogram, &codes, NULL));
}

int64_t *count_groups(bty_context *context, code_counts *self, const group_list *groups,
                      int threads) {
    empty_histogram(context, self,
                    self->bins > groups->code_limit ? self->bins : groups->code_limit);
    int64_t *counts = allocate((size_t)groups->count, sizeof *counts);
    const int team = threads_for_rows(threads, groups->count);
#pragma omp parallel for if (team > 1) num_threads(team)
    for (int64_t code = 0; code < groups->code_limit; code++)
        if (self->earlier[code] > 0)
            counts[groups->group_of[code]] = self->earlier[code];
    free(self->earlier);
    sum_over_ranks(counts, groups->count);
    return counts;
}
