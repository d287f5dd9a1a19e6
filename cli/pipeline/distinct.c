/* Each batch appends its own distinct values. They are merged whenever their number has doubled, so
 * the work stays in proportion to the input and the memory to the result. */
#include "pipeline/distinct.h"

#include "app/report.h"
#include "pipeline/ranks.h"

#include <stdlib.h>

static void resize(distinct_values *self, int64_t length) {
    self->values = reallocate(self->values, (size_t)length, bty_type_size(self->type));
    self->counts = reallocate(self->counts, (size_t)length, sizeof *self->counts);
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

static void merge(bty_context *context, distinct_values *self) {
    const distinct_values parts = *self;
    const bty_array keys = values_of(&parts);
    const bty_array weights = counts_of(&parts);
    *self = (distinct_values){.type = parts.type};
    append(context, self, &keys, &weights);
    self->merged_length = self->length;
    free_distinct(&parts);
}

void add_distinct(bty_context *context, distinct_values *self, const bty_array *samples) {
    append(context, self, samples, NULL);
    if (self->merged_length == 0)
        self->merged_length = self->length;
    else if (self->length > 2 * self->merged_length)
        merge(context, self);
}

void finish_distinct(bty_context *context, distinct_values *self, bool shared) {
    if (self->length == 0 || self->length > self->merged_length)
        merge(context, self);
    if (!shared)
        return;
    bty_array values = values_of(self);
    bty_array counts = counts_of(self);
    ranks.merge_distinct(&values, &counts);
    *self =
        (distinct_values){self->type, values.data, counts.data, values.shape[0], values.shape[0]};
}

void free_distinct(const distinct_values *self) {
    free(self->values);
    free(self->counts);
}
