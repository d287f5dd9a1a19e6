/* Each batch appends its own distinct values. They are compacted whenever their number has doubled,
 * so the work stays in proportion to the input and the memory to the result. */
#include "pipeline/distinct.h"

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

static void compact(bty_context *context, distinct_values *self) {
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
        compact(context, self);
}

void finish_distinct(bty_context *context, distinct_values *self) {
    if (self->length == 0 || self->length > self->merged_length)
        compact(context, self);
}

void merge_distinct(bty_context *context, distinct_values *self) {
    finish_distinct(context, self);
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

typedef struct counting {
    bty_context *context;
    const value_sets *from;
    tally_list *list;
    tally *tallies; /* of one set */
} counting;

static void add(void *state, int index, const bty_array *samples) {
    const counting *self = state;
    add_distinct(self->context, &self->tallies[index].found, samples);
}

static void merge(void *state, int index) {
    const counting *self = state;
    merge_distinct(self->context, &self->tallies[index].found);
}

/* NaN, which sorts last, leaves the tally. */
static void finish(void *state, int index) {
    const counting *self = state;
    distinct_values *found = &self->tallies[index].found;
    finish_distinct(self->context, found);
    if (found->length > 0 && isnan(element_at(found->type, found->values, found->length - 1).real))
        self->list->missing += found->counts[--found->length];
    for (int64_t i = 0; i < found->length; i++)
        self->list->present += found->counts[i];
}

static void count_set(void *state, int index) {
    counting self = *(counting *)state;
    value_set *set = &self.from->sets[index];
    self.tallies = self.list->items + self.list->count;
    self.list->count += set->series;
    for (int i = 0; i < set->series; i++)
        self.tallies[i] = (tally){series_in(set, i), {.type = set->type}};
    visit_values(set, &(value_consumer){add, merge, finish}, &self);
    for (int i = 0; i < set->series; i++)
        self.list->missing += set->dropped[i];
}

tally_list count_distinct(bty_context *context, const value_sets *from) {
    size_t count = 0;
    for (int i = 0; i < from->inputs.count; i++)
        count += (size_t)from->sets[i].series;
    tally_list list = {.items = allocate(count, sizeof(tally))};
    for_each_input(&from->inputs, count_set, &(counting){context, from, .list = &list});
    if (from->inputs.given->per.kind == PER_FILE) {
        sum_over_ranks(&list.present, 1);
        sum_over_ranks(&list.missing, 1);
    }
    return list;
}

void free_tallies(const tally_list *list) {
    for (int i = 0; i < list->count; i++)
        free_distinct(&list->items[i].found);
    free(list->items);
}
