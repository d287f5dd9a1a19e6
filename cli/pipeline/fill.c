#include "pipeline/fill.h"

#include "pipeline/ranks.h"

#include <inttypes.h>

enum { MASK_BYTES = 1 << 20 };

typedef struct filling {
    bty_context *context;
    const input_list *inputs;
    bty_histogram *histogram;
    companion *weights, mask;
    reader first; /* the input that the others must be like */
    int64_t next_series;
} filling;

/* The library's masks are bytes. */
static field narrow_mask(field mask, int64_t rows, int channels) {
    static uint8_t bytes[MASK_BYTES];
    if (bty_type_size(mask.type) <= 1)
        return mask;
    for (int64_t i = 0; i < rows * channels; i++) {
        const double value = element_at(mask.type, mask.data, i).real;
        bytes[i] = value != 0 && !isnan(value);
    }
    return (field){bytes, BTY_U8, channels, false};
}

/* Counts the first `rows` of the samples, which the companions have ready too. */
static void count_rows(filling *self, feed *input, const chunk *samples, int64_t rows) {
    const reader *from = &input->from;
    const region *wanted = &input->wanted;
    const int axis_count = from->field_count - from->has_weights;
    const field weights =
        from->has_weights ? samples->fields[axis_count] : take_companion(self->weights, rows);
    const field mask =
        narrow_mask(take_companion(&self->mask, rows), rows, self->mask.from.channels);
    box part;
    for (int64_t done = 0; next_box(&input->wanted, rows, &done, &part);) {
        bty_array views[BTY_MAX_AXES + 2];
        for (int i = 0; i < axis_count; i++)
            views[i] = box_view(wanted, &part, samples->fields[i], from->channels, from->channels);
        bty_fill_options fill = BTY_INIT(fill);
        fill.slice_dims =
            1U << wanted->ndim | (wanted->slice_dim == NO_DIM ? 0 : 1U << wanted->slice_dim);
        fill.first_slice =
            input->first_series + (part.slice + page_apart(from, samples)) * from->channels;
        if (weights.data) {
            views[axis_count] =
                box_view(wanted, &part, weights, self->weights->from.channels, from->channels);
            fill.weights = &views[axis_count];
        }
        if (mask.data) {
            views[axis_count + 1] =
                box_view(wanted, &part, mask, self->mask.from.channels, from->channels);
            fill.mask = &views[axis_count + 1];
        }
        check(self->context, bty_histogram_fill(self->context, self->histogram, views, &fill));
    }
}

static bool start(void *state, feed *input) {
    filling *self = state;
    const read_settings *given = self->inputs->given;
    const reader *from = &input->from;
    const bool apart = given->per.kind == PER_FILE;
    input->wanted = region_of(from);
    input->first_series = self->next_series;
    self->next_series += apart ? from->channels : 0;
    if (input->index == 0 || apart)
        self->first = *from;
    check_same_series(&self->first, from);
    const char *first_name = self->inputs->sources->name;
    const region first = region_of(&self->first);
    if (region_slices(&input->wanted) != region_slices(&first))
        fail("%s has %" PRId64 " slices and %s has %" PRId64, from->in->name,
             region_slices(&input->wanted), first_name, region_slices(&first));
    if (given->weight && from->has_weights == (self->weights->in.path != NULL))
        fail("only one of %s and %s has a column '%s'", first_name, from->in->name, given->weight);
    if (from->elsewhere)
        return false;
    begin_companion(self->weights, from, input->index + 1 < self->inputs->count);
    begin_companion(&self->mask, from, input->index + 1 < self->inputs->count);
    return true;
}

static bool add(void *state, feed *input, chunk *samples) {
    filling *self = state;
    const reader *from = &input->from;
    while (samples->rows > 0) {
        int64_t rows = companion_rows(self->weights, from, samples->rows);
        rows = companion_rows(&self->mask, from, rows);
        if (bty_type_size(self->mask.rest.fields[0].type) > 1)
            rows = within(rows, MASK_BYTES / from->channels);
        count_rows(self, input, samples, rows);
        skip_rows(from, samples, rows);
    }
    return true;
}

static void finish(void *state, feed *input) {
    filling *self = state;
    end_companion(self->weights, &input->from, input->index + 1 < self->inputs->count);
    end_companion(&self->mask, &input->from, input->index + 1 < self->inputs->count);
}

static void merge(void *state) {
    ranks.sum_histograms(&((filling *)state)->histogram, false);
}

bty_histogram *fill_from_inputs(bty_context *context, const input_list *inputs, companion *weights,
                                bty_histogram *histogram) {
    const read_settings *given = inputs->given;
    filling self = {context, inputs, histogram, weights,
                    .mask = companion_for("--mask", given->mask)};
    const consumer taker = {start,
                            add,
                            finish,
                            merge,
                            .one_at_a_time = given->mask || weights->in.path,
                            .starts_all = given->per.kind == PER_FILE};
    run_pipeline(inputs, &taker, &self);
    if (given->mask)
        source_close(&self.mask.in);
    if (weights->in.path)
        source_close(&weights->in);
    return self.histogram;
}
