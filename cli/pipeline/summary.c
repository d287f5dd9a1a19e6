#include "pipeline/summary.h"

#include "pipeline/ranks.h"

#include <stdlib.h>

static number extreme_at(field values, const void *extremes, int index) {
    number value = element_at(values.type, extremes, index);
    if (values.whole_numbers && !value.is_integer && isfinite(value.real))
        return (number){true, (int64_t)value.real, value.real};
    const i128 rounded = value.is_integer ? (i128)value.real : 0;
    if (index == 0 ? rounded > value.integer : rounded < value.integer)
        value.real = nextafter(value.real, index == 0 ? -INFINITY : INFINITY);
    return value;
}

static void widen(field_summary *found, number least, number most) {
    found->least = !found->any || is_less(least, found->least) ? least : found->least;
    found->most = !found->any || is_less(found->most, most) ? most : found->most;
    found->any = true;
}

static void summarise_view(input_summary *self, int index, field values, const bty_array *view) {
    field_summary *found = &self->fields[index];
    void *extremes = (uint64_t[2]){0};
    const bty_array out = bty_vector(extremes, values.type, BTY_HOST, 2);
    check(self->context, bty_minmax(self->context, view, self->flags[index], &out));
    found->samples += length_of(view);
    found->float_typed |= is_float_type(values.type);
    found->real |= is_float_type(values.type) && !values.whole_numbers;
    const number least = extreme_at(values, extremes, 0);
    const number most = extreme_at(values, extremes, 1);
    if (!is_less(most, least))
        widen(found, least, most);
}

static bool start(void *state, feed *input) {
    input_summary *self = state;
    const reader *from = &input->from;
    bool typed = true;
    for (int i = 0; i < from->field_count; i++) {
        field_summary *found = &self->fields[i];
        found->type = input->index == 0 || from->types[i] == found->type ? from->types[i] : 0;
        found->real |= is_float_type(from->types[i]);
        found->float_typed |= found->real;
        typed = typed && from->types[i];
    }
    const bool reads = self->depth >= (typed ? SUMMARY_EXTREMES : SUMMARY_TEXT);
    self->skipped_some |= !reads;
    input->wanted = reads ? region_of(from) : input->wanted;
    return reads;
}

static bool add(void *state, feed *input, chunk *rows) {
    input_summary *self = state;
    const reader *from = &input->from;
    box part;
    for (int64_t done = 0; next_box(&input->wanted, rows->rows, &done, &part);) {
        for (int i = 0; i < from->field_count; i++) {
            const bty_array view =
                box_view(&input->wanted, &part, rows->fields[i], from->channels, from->channels);
            summarise_view(self, i, rows->fields[i], &view);
        }
    }
    bool known = self->depth == SUMMARY_TEXT;
    for (int i = 0; i < from->field_count; i++)
        known = known && self->fields[i].real;
    self->skipped_some |= known;
    return !known;
}

static void finish(void *state, feed *input) {
    ((input_summary *)state)->last = input->from;
}

static void add_field_summary(field_summary *found, const field_summary *other) {
    found->type = found->type == other->type ? found->type : 0;
    found->real |= other->real;
    found->float_typed |= other->float_typed;
    found->samples += other->samples;
    if (other->any)
        widen(found, other->least, other->most);
}

static void merge(void *state) {
    input_summary *self = state;
    input_summary *all = ranks.gather(self, sizeof *self);
    memcpy(self->fields, all->fields, sizeof self->fields);
    for (int rank = 0; rank < ranks.count; rank++) {
        self->skipped_some |= all[rank].skipped_some;
        for (int i = 0; rank > 0 && i < MAX_FIELDS; i++)
            add_field_summary(&self->fields[i], &all[rank].fields[i]);
    }
    free(all);
}

const field_summary *summarise_field(input_summary *self, int index, summary_depth depth) {
    if (depth > self->depth) {
        memset(self->fields, 0, sizeof self->fields);
        self->depth = depth;
        self->skipped_some = false;
        const consumer taker = {start,
                                add,
                                finish,
                                merge,
                                self->reader_flags | (self->is_only_pass ? 0 : READ_QUIETLY),
                                self->is_only_pass ? THEN_CLOSE : THEN_REWIND,
                                .one_at_a_time = depth == SUMMARY_TYPES};
        run_pipeline(&self->inputs, &taker, self);
        self->depth = self->skipped_some ? depth : SUMMARY_EXTREMES;
    }
    return &self->fields[index];
}
