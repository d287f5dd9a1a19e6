#include "survey.h"

static bool is_less(number a, number b) {
    return a.is_integer && b.is_integer ? a.integer < b.integer : a.real < b.real;
}

static number extreme_at(const chunk *samples, const void *extremes, int index) {
    number value = element_at(samples->type, extremes, index);
    if (samples->whole_numbers && !value.is_integer && isfinite(value.real))
        return (number){true, (int64_t)value.real, value.real};
    const i128 rounded = value.is_integer ? (i128)value.real : 0;
    if (index == 0 ? rounded > value.integer : rounded < value.integer)
        value.real = nextafter(value.real, index == 0 ? -INFINITY : INFINITY);
    return value;
}

void survey_chunk(bty_context *context, const reader *from, const chunk *samples, uint32_t flags,
                  survey *found) {
    const int64_t length = samples->rows * from->channels;
    void *extremes = (uint64_t[2]){0};
    const bty_array values = bty_vector(samples->data, samples->type, BTY_HOST, length);
    const bty_array out = bty_vector(extremes, samples->type, BTY_HOST, 2);
    check(context, bty_minmax(context, &values, flags, &out));
    found->samples += length;
    found->real |= is_float_type(samples->type) && !samples->whole_numbers;
    const number least = extreme_at(samples, extremes, 0);
    const number most = extreme_at(samples, extremes, 1);
    if (is_less(most, least))
        return;
    found->least = !found->any || is_less(least, found->least) ? least : found->least;
    found->most = !found->any || is_less(found->most, most) ? most : found->most;
    found->any = true;
}

survey survey_inputs(bty_context *context, source *inputs, int count, const options *given,
                     survey_depth depth, uint32_t flags) {
    survey found = {0};
    for (int i = 0; i < count; i++) {
        inputs[i].keep = true;
        reader from = open_reader(&inputs[i], given, true);
        found.type = i == 0 || from.type == found.type ? from.type : 0;
        found.real |= is_float_type(from.type);
        chunk samples;
        while (depth >= (from.type ? SURVEY_EXTREMES : SURVEY_TEXT) &&
               from.format->next(&from, &samples))
            survey_chunk(context, &from, &samples, flags, &found);
        close_reader(&from);
        source_rewind(&inputs[i]);
    }
    return found;
}
