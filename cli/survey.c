#include "survey.h"

#include "region.h"

static number extreme_at(field values, const void *extremes, int index) {
    number value = element_at(values.type, extremes, index);
    if (values.whole_numbers && !value.is_integer && isfinite(value.real))
        return (number){true, (int64_t)value.real, value.real};
    const i128 rounded = value.is_integer ? (i128)value.real : 0;
    if (index == 0 ? rounded > value.integer : rounded < value.integer)
        value.real = nextafter(value.real, index == 0 ? -INFINITY : INFINITY);
    return value;
}

static void survey_view(survey *self, int index, field values, const bty_array *view) {
    finding *found = &self->fields[index];
    void *extremes = (uint64_t[2]){0};
    const bty_array out = bty_vector(extremes, values.type, BTY_HOST, 2);
    check(self->context, bty_minmax(self->context, view, self->flags[index], &out));
    found->samples += length_of(view);
    found->float_typed |= is_float_type(values.type);
    found->real |= is_float_type(values.type) && !values.whole_numbers;
    const number least = extreme_at(values, extremes, 0);
    const number most = extreme_at(values, extremes, 1);
    if (is_less(most, least))
        return;
    found->least = !found->any || is_less(least, found->least) ? least : found->least;
    found->most = !found->any || is_less(found->most, most) ? most : found->most;
    found->any = true;
}

void survey_reader(survey *self, reader *from) {
    region wanted = region_of(from);
    box part;
    for (chunk rows; from->format->next(from, &rows);) {
        for (int64_t done = 0; next_box(&wanted, rows.rows, &done, &part);) {
            for (int i = 0; i < from->field_count; i++) {
                const bty_array view =
                    box_view(&wanted, &part, rows.fields[i], from->channels, from->channels);
                survey_view(self, i, rows.fields[i], &view);
            }
        }
    }
}

const finding *look(survey *self, int index, survey_depth depth) {
    if (depth > self->depth)
        memset(self->fields, 0, sizeof self->fields);
    for (int i = 0; depth > self->depth && i < self->input_count; i++) {
        self->inputs[i].keep = true;
        reader from = open_reader(&self->inputs[i], self->given, self->reader_flags | READ_QUIETLY);
        for (int k = 0; k < from.field_count; k++) {
            finding *found = &self->fields[k];
            found->type = i == 0 || from.types[k] == found->type ? from.types[k] : 0;
            found->real |= is_float_type(from.types[k]);
            found->float_typed |= found->real;
        }
        if (depth >= (from.types[0] ? SURVEY_EXTREMES : SURVEY_TEXT))
            survey_reader(self, &from);
        close_reader(&from);
        source_rewind(&self->inputs[i]);
    }
    self->depth = depth > self->depth ? depth : self->depth;
    return &self->fields[index];
}
