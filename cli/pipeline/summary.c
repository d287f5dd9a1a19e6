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
    for (int i = 0; i < sample_fields(from); i++) {
        field_summary *found = &self->fields[i];
        const column_pick pick = from->picks[i];
        found->type = input->index == 0 || pick.type == found->type ? pick.type : 0;
        found->untyped |= !pick.type;
        found->real |= is_float_type(pick.type) || pick.has_fractions;
        found->float_typed |= found->real;
    }
    if (self->depth < SUMMARY_EXTREMES)
        return false;
    input->wanted = region_of(from);
    return true;
}

static void add(void *state, feed *input, chunk *rows) {
    input_summary *self = state;
    const reader *from = &input->from;
    box part;
    for (int64_t done = 0; next_box(&input->wanted, rows->rows, &done, &part);) {
        for (int i = 0; i < sample_fields(from); i++) {
            const bty_array view =
                box_view(&input->wanted, &part, rows->fields[i], from->channels, from->channels);
            summarise_view(self, i, rows->fields[i], &view);
        }
    }
}

static void finish(void *state, feed *input) {
    ((input_summary *)state)->last = input->from;
}

static void add_field_summary(field_summary *found, const field_summary *other) {
    found->type = found->type == other->type ? found->type : 0;
    found->untyped |= other->untyped;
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
    for (int rank = 1; rank < ranks.count; rank++)
        for (int i = 0; i < MAX_FIELDS; i++)
            add_field_summary(&self->fields[i], &all[rank].fields[i]);
    free(all);
}

static void look(input_summary *self, summary_depth depth) {
    if (depth <= self->depth)
        return;
    memset(self->fields, 0, sizeof self->fields);
    self->depth = depth;
    consumer taker = {start, add, finish, merge, self->reader_flags, .afterwards = THEN_REWIND};
    /* Every rank reads all of a companion. */
    taker.reader_flags |=
        taker.reader_flags & READ_COMPANION && !is_first_rank() ? READ_QUIETLY : 0;
    if (depth == SUMMARY_TYPES) {
        taker.reader_flags = (taker.reader_flags & ~(unsigned)READ_ROWS) | READ_QUIETLY;
        taker.one_at_a_time = true;
    } else if (self->is_only_pass) {
        taker.afterwards = THEN_CLOSE;
    } else {
        taker.reader_flags |= READ_AGAIN;
    }
    run_pipeline(&self->inputs, &taker, self);
}

const field_summary *summarise_field(input_summary *self, int index, summary_depth depth) {
    const field_summary *found = &self->fields[index];
    look(self, depth == SUMMARY_TEXT ? SUMMARY_TYPES : depth);
    if (depth == SUMMARY_TEXT && found->untyped && !found->real)
        look(self, SUMMARY_EXTREMES);
    return found;
}
