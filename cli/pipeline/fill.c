#include "pipeline/fill.h"

#include "pipeline/ranks.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MASK_BYTES = 1 << 20, GROUPED_ROWS = 1 << 20 };

typedef struct filling {
    bty_context *context;
    const input_list *inputs;
    bty_histogram *histogram;
    companion *weights, mask;
    reader first; /* the input that the others must be like */
    int64_t next_series;
    const group_list *groups;
    uint32_t *categories; /* of the latest rows */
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
    const bool has_values = from->given->profiled != NULL;
    const int axis_count = sample_fields(from) - has_values - from->has_weights;
    if (samples->codes)
        translate_codes(self->groups->group_of, samples->codes, rows, self->categories,
                        thread_allowance(&from->given->device));
    const field weights =
        from->has_weights ? samples->fields[axis_count] : take_companion(self->weights, rows);
    const field mask =
        narrow_mask(take_companion(&self->mask, rows), rows, self->mask.from.channels);
    box part;
    for (int64_t done = 0; next_box(&input->wanted, rows, &done, &part);) {
        bty_array views[BTY_MAX_AXES + 4];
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
        if (has_values) {
            views[axis_count + 2] =
                box_view(wanted, &part, samples->fields[sample_fields(from) - 1], 1, 1);
            fill.values = &views[axis_count + 2];
        }
        if (samples->codes) {
            views[axis_count + 3] =
                box_view(wanted, &part, dense_field(self->categories, BTY_U32), 1, 1);
            fill.categories = &views[axis_count + 3];
            fill.category_count = self->groups->count;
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

static void add(void *state, feed *input, chunk *samples) {
    filling *self = state;
    const reader *from = &input->from;
    while (samples->rows > 0) {
        int64_t rows = companion_rows(self->weights, from, samples->rows);
        rows = companion_rows(&self->mask, from, rows);
        if (self->mask.in.path && bty_type_size(self->mask.rest.fields[0].type) > 1)
            rows = within(rows, MASK_BYTES / from->channels);
        rows = samples->codes ? within(rows, GROUPED_ROWS) : rows;
        count_rows(self, input, samples, rows);
        skip_rows(from, samples, rows);
    }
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
                                const group_list *groups, bty_histogram *histogram) {
    const read_settings *given = inputs->given;
    filling self = {context,
                    inputs,
                    histogram,
                    weights,
                    .mask = companion_for("--mask", given->mask),
                    .groups = groups,
                    .categories = given->keys ? allocate(GROUPED_ROWS, sizeof(uint32_t)) : NULL};
    const consumer taker = {start,
                            add,
                            finish,
                            merge,
                            .one_at_a_time = given->mask || weights->in.path,
                            .starts_all = given->per.kind == PER_FILE};
    run_pipeline(inputs, &taker, &self);
    if (given->mask)
        close_input(&self.mask.in);
    if (weights->in.path)
        close_input(&weights->in);
    free(self.categories);
    return self.histogram;
}
