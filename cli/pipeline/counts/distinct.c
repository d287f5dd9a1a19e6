/* Each batch appends its own distinct values. They are compacted whenever their number has doubled,
 * so the work stays in proportion to the input and the memory to the result.
 *
 * Listing samples that nearly all differ gains nothing, and they would be sorted again by every
 * compaction. So while a probe of every 32nd finds few repeats, the samples just pile up. */
#include "pipeline/counts/distinct.h"

#include "app/numbers.h"
#include "app/report.h"
#include "pipeline/convert.h"
#include "pipeline/ranks.h"
#include "store/spill.h"

#include <stdlib.h>
#include <string.h>

enum { PROBE_STEP = 32, MIN_PROBE = 256, MAX_PENDING_BYTES = 512 << 20 };

static void resize(distinct_values *self, int64_t length) {
    self->values = reallocate_pages(self->values, (size_t)length, bty_type_size(self->type));
    self->counts = reallocate_pages(self->counts, (size_t)length, sizeof *self->counts);
}

static void append(bty_context *context, distinct_values *self, const bty_array *keys,
                   const bty_array *weights) {
    const int64_t room = keys->shape[0];
    resize(self, self->length + room);
    const bty_array values =
        bty_vector(self->values + (size_t)self->length * bty_type_size(self->type), self->type,
                   BTY_HOST, room);
    const bty_array counts = bty_vector(self->counts + self->length, BTY_I64, BTY_HOST, room);
    const bty_distinct_options how = {sizeof how, weights};
    int64_t found = 0;
    check(context, bty_distinct(context, keys, &how, &values, &counts, &found));
    self->length += found;
    resize(self, self->length);
}

static void compact(bty_context *context, distinct_values *self) {
    const distinct_values parts = *self;
    const bty_array keys = values_of(&parts);
    const bty_array weights = counts_of(&parts);
    self->values = NULL;
    self->counts = NULL;
    self->length = 0;
    append(context, self, &keys, &weights);
    self->merged_length = self->length;
    free(parts.values);
    free(parts.counts);
}

static bool is_mostly_distinct(bty_context *context, bty_array samples) {
    samples.shape[0] /= PROBE_STEP;
    samples.strides[0] *= PROBE_STEP;
    if (samples.shape[0] < MIN_PROBE || bty_type_size(samples.type) < sizeof(uint32_t))
        return false;
    distinct_values probe = {.type = samples.type};
    append(context, &probe, &samples, NULL);
    free_distinct(&probe);
    return 10 * probe.length > 9 * samples.shape[0];
}

static bty_array pending_of(const distinct_values *self) {
    return bty_vector(self->pending, self->type, BTY_HOST, self->pending_length);
}

static void pile_up(bty_context *context, distinct_values *self, const bty_array *samples) {
    const size_t size = bty_type_size(self->type);
    const int64_t length = self->pending_length + samples->shape[0];
    if (length > self->pending_capacity) {
        self->pending_capacity = 2 * length;
        self->pending = reallocate_pages(self->pending, (size_t)self->pending_capacity, size);
    }
    const bty_array to = bty_vector(self->pending + (size_t)self->pending_length * size, self->type,
                                    BTY_HOST, samples->shape[0]);
    check(context, bty_array_copy(context, samples, &to));
    self->pending_length = length;
}

static void list(bty_context *context, distinct_values *self, const bty_array *samples) {
    append(context, self, samples, NULL);
    self->pending_length = 0;
    if (self->merged_length == 0)
        self->merged_length = self->length;
    else if (self->length > 2 * self->merged_length)
        compact(context, self);
}

void add_distinct(bty_context *context, distinct_values *self, const bty_array *samples) {
    const int64_t most = MAX_PENDING_BYTES / (int64_t)bty_type_size(self->type);
    const bool piles = self->pending_length > 0 || samples->shape[0] < self->patience;
    if (piles)
        pile_up(context, self, samples);
    const bty_array all = piles ? pending_of(self) : *samples;
    if (all.shape[0] < self->patience)
        return;
    if (all.shape[0] < most && is_mostly_distinct(context, all)) {
        if (!piles)
            pile_up(context, self, samples);
        self->patience = within(2 * all.shape[0], most);
        return;
    }
    list(context, self, &all);
    /* Enough samples to pay for a compaction. */
    self->patience = within(8 * self->merged_length, most);
}

void finish_distinct(bty_context *context, distinct_values *self) {
    const bty_array pending = pending_of(self);
    if (self->pending_length > 0)
        list(context, self, &pending);
    free(self->pending);
    self->pending = NULL;
    self->pending_capacity = 0;
    if (self->length == 0 || self->length > self->merged_length)
        compact(context, self);
}

int64_t absorb_distinct(bty_context *context, distinct_values *self, distinct_values *other,
                        const char *name) {
    finish_distinct(context, other);
    const field values = dense_field(other->values, other->type);
    /* NaN sorts last. */
    const bool drops =
        !is_float_type(self->type) && other->length > 0 && is_missing_at(values, other->length - 1);
    const int64_t kept = other->length - drops;
    const int64_t dropped = drops ? other->counts[kept] : 0;
    resize(self, self->length + kept);
    convert_rows(
        name, values, kept,
        dense_field(self->values + (size_t)self->length * bty_type_size(self->type), self->type),
        1);
    memcpy(self->counts + self->length, other->counts, (size_t)kept * sizeof *self->counts);
    self->merged_length = self->length == 0 ? kept : self->merged_length;
    self->length += kept;
    free_distinct(other);
    return dropped;
}

void merge_distinct(bty_context *context, distinct_values *self) {
    finish_distinct(context, self);
    bty_array values = values_of(self);
    bty_array counts = counts_of(self);
    ranks.merge_distinct(&values, &counts);
    *self = (distinct_values){self->type, values.data, counts.data, values.shape[0],
                              .merged_length = values.shape[0]};
}

void free_distinct(const distinct_values *self) {
    free(self->values);
    free(self->counts);
    free(self->pending);
}
