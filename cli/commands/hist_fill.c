#include "commands/hist_fill.h"

#include "pipeline/inputs.h"
#include "pipeline/ranks.h"
#include "pipeline/region.h"

#include <inttypes.h>

enum { MASK_BYTES = 1 << 20 };

typedef struct all_files {
    bty_context *context;
    const options *given;
    source *inputs;
    bty_histogram *histogram;
    companion *weights, mask;
    reader first;
    int64_t next_slice;
} all_files;

typedef struct filling {
    all_files *all;
    reader from;
    region wanted;
    int64_t first_slice; /* of the file */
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
static void count_rows(filling *self, const chunk *samples, int64_t rows) {
    const reader *from = &self->from;
    const region *wanted = &self->wanted;
    const int axis_count = from->field_count - from->has_weights;
    const field weights =
        from->has_weights ? samples->fields[axis_count] : take_companion(self->all->weights, rows);
    const field mask =
        narrow_mask(take_companion(&self->all->mask, rows), rows, self->all->mask.from.channels);
    box part;
    for (int64_t done = 0; next_box(&self->wanted, rows, &done, &part);) {
        bty_array views[BTY_MAX_AXES + 2];
        for (int i = 0; i < axis_count; i++)
            views[i] = box_view(wanted, &part, samples->fields[i], from->channels, from->channels);
        bty_fill_options fill = BTY_INIT(fill);
        fill.slice_dims =
            1U << wanted->ndim | (wanted->slice_dim == NO_DIM ? 0 : 1U << wanted->slice_dim);
        fill.first_slice =
            self->first_slice + (part.slice + page_apart(from, samples)) * from->channels;
        if (weights.data) {
            views[axis_count] =
                box_view(wanted, &part, weights, self->all->weights->from.channels, from->channels);
            fill.weights = &views[axis_count];
        }
        if (mask.data) {
            views[axis_count + 1] =
                box_view(wanted, &part, mask, self->all->mask.from.channels, from->channels);
            fill.mask = &views[axis_count + 1];
        }
        check(self->all->context,
              bty_histogram_fill(self->all->context, self->all->histogram, views, &fill));
    }
}

static void count_file(filling *self, bool more_files) {
    reader *from = &self->from;
    begin_companion(self->all->weights, from, more_files);
    begin_companion(&self->all->mask, from, more_files);
    for (chunk samples; next_chunk(from, &samples);) {
        while (samples.rows > 0) {
            int64_t rows = companion_rows(self->all->weights, from, samples.rows);
            rows = companion_rows(&self->all->mask, from, rows);
            if (bty_type_size(self->all->mask.rest.fields[0].type) > 1 &&
                rows > MASK_BYTES / from->channels)
                rows = MASK_BYTES / from->channels;
            count_rows(self, &samples, rows);
            skip_rows(from, &samples, rows);
        }
    }
    end_companion(self->all->weights, from, more_files);
    end_companion(&self->all->mask, from, more_files);
}

static void count_input(void *visitor, int index) {
    all_files *all = visitor;
    const options *given = all->given;
    source *in = &all->inputs[index];
    if (passes_over(all->inputs, index) && !per_file(given))
        return;
    filling self = {all, open_reader(in, given, 0), .first_slice = all->next_slice};
    self.wanted = region_of(&self.from);
    if (index == 0 || per_file(given))
        all->first = self.from;
    all->next_slice += per_file(given) ? self.from.channels : 0;
    check_same_series(&all->first, &self.from);
    const region first = region_of(&all->first);
    if (region_slices(&self.wanted) != region_slices(&first))
        fail("%s has %" PRId64 " slices and %s has %" PRId64, in->name, region_slices(&self.wanted),
             all->inputs->name, region_slices(&first));
    if (given->weight && self.from.has_weights == (all->weights->in.path != NULL))
        fail("only one of %s and %s has a column '%s'", all->inputs->name, in->name, given->weight);
    if (!self.from.elsewhere)
        count_file(&self, index + 1 < given->file_count);
    close_reader(&self.from);
    source_close(in);
}

void fill_from_inputs(bty_context *context, const options *given, source *inputs,
                      companion *weights, bty_histogram *histogram) {
    all_files all = {context,   given,   inputs,
                     histogram, weights, .mask = companion_for("--mask", given->mask)};
    visit_inputs(given, inputs, given->file_count, given->mask || weights->in.path, count_input,
                 &all);
    if (given->mask)
        source_close(&all.mask.in);
    if (weights->in.path)
        source_close(&weights->in);
}
