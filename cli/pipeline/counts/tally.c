#include "pipeline/counts/tally.h"

#include "pipeline/counts/distinct.h"
#include "pipeline/ranks.h"

#include <stdlib.h>

/* The type that text needs is known only at its end, so a series has a list for each type that its
 * samples have come in. */
typedef struct typed_lists {
    distinct_values *items;
    int count;
} typed_lists;

typedef struct counting {
    bty_context *context;
    const value_sets *from;
    tally_list *list;
    /* These are of one set. */
    const value_set *set;
    typed_lists *found;
    tally *tallies;
    int64_t dropped; /* missing samples that only this rank knows of */
} counting;

static distinct_values *list_of_type(typed_lists *lists, bty_type type) {
    for (int i = 0; i < lists->count; i++)
        if (lists->items[i].type == type)
            return &lists->items[i];
    lists->items = reallocate(lists->items, (size_t)lists->count + 1, sizeof *lists->items);
    lists->items[lists->count] = (distinct_values){.type = type};
    return &lists->items[lists->count++];
}

static void add(void *state, int index, const bty_array *samples) {
    const counting *self = state;
    add_distinct(self->context, list_of_type(&self->found[index], samples->type), samples);
}

/* Leaves one list, of the set's type. */
static distinct_values *unite(counting *self, int index) {
    typed_lists *lists = &self->found[index];
    distinct_values *all = list_of_type(lists, self->set->type);
    if (lists->count == 1)
        return all;
    finish_distinct(self->context, all);
    for (distinct_values *other = lists->items; other < lists->items + lists->count; other++)
        if (other != all)
            self->dropped += absorb_distinct(self->context, all, other, self->set->name);
    lists->items[0] = *all;
    lists->count = 1;
    return lists->items;
}

static void merge(void *state, int index) {
    counting *self = state;
    merge_distinct(self->context, unite(self, index));
}

/* NaN, which sorts last, leaves the tally. */
static void finish(void *state, int index) {
    counting *self = state;
    distinct_values *found = unite(self, index);
    finish_distinct(self->context, found);
    if (found->length > 0 && isnan(element_at(found->type, found->values, found->length - 1).real))
        self->list->missing += found->counts[--found->length];
    int64_t present = 0;
    const bty_array counts = counts_of(found);
    const bty_array sum = bty_vector(&present, BTY_I64, BTY_HOST, 1);
    check(self->context, bty_sum(self->context, &counts, &sum));
    self->list->present += present;
    self->tallies[index] = (tally){series_in(self->set, index), found->type, found->values,
                                   found->counts, found->length};
    free(found);
}

static void count_set(void *state, int index) {
    counting self = *(counting *)state;
    value_set *set = &self.from->sets[index];
    self.set = set;
    self.found = allocate((size_t)set->series, sizeof *self.found);
    self.tallies = self.list->items + self.list->count;
    self.list->count += set->series;
    visit_values(set, &(value_consumer){add, merge, finish}, &self);
    if (is_shared(set->inputs.sources))
        sum_over_ranks(&self.dropped, 1);
    self.list->missing += self.dropped;
    free(self.found);
}

tally_list count_distinct(bty_context *context, const value_sets *from) {
    size_t count = 0;
    for (int i = 0; i < from->inputs.count; i++)
        count += (size_t)from->sets[i].series;
    tally_list list = {allocate(count, sizeof(tally)), .naming = from->naming,
                       .spread = are_spread(from), .follows_others = from->first_file > 0};
    for_each_input(&from->inputs, count_set, &(counting){context, from, .list = &list});
    if (list.spread) {
        sum_over_ranks(&list.present, 1);
        sum_over_ranks(&list.missing, 1);
    }
    return list;
}

/* Moves the `top` commonest values to the front, in their order. */
static void select_commonest(bty_context *context, tally *self, int64_t top) {
    int64_t least = 0;
    const bty_array counts = bty_vector(self->counts, BTY_I64, BTY_HOST, self->length);
    const bty_array out = bty_vector(&least, BTY_I64, BTY_HOST, 1);
    const bty_fraction place = {(uint64_t)(self->length - top), (uint64_t)self->length - 1};
    check(context, bty_quantiles(context, &counts, &place, 1, NULL, &out));
    int64_t ties = top;
    for (int64_t i = 0; i < self->length; i++)
        ties -= self->counts[i] > least;
    const size_t size = bty_type_size(self->type);
    char *values = self->values;
    for (size_t i = 0, kept = 0; kept < (size_t)top; i++) {
        if (self->counts[i] < least || (self->counts[i] == least && ties-- <= 0))
            continue;
        memmove(values + kept * size, values + i * size, size);
        self->counts[kept++] = self->counts[i];
    }
    self->length = top;
}

void keep_commonest(bty_context *context, const tally_list *list, int64_t top) {
    for (tally *each = list->items; each < list->items + list->count; each++) {
        if (each->length > top)
            select_commonest(context, each, top);
        const bty_array counts = bty_vector(each->counts, BTY_I64, BTY_HOST, each->length);
        const bty_array values = bty_vector(each->values, each->type, BTY_HOST, each->length);
        const bty_sort_options how = {sizeof how, .descending = 1, .values = &values,
                                      .sorted_values = &values};
        check(context, bty_sort(context, &counts, &how, &counts));
    }
}

void free_tallies(const tally_list *list) {
    for (int64_t i = 0; !list->texts && i < list->count; i++) {
        free(list->items[i].values);
        free(list->items[i].counts);
    }
    free(list->items);
    free(list->all_indices);
    free(list->all_counts);
}
