#include "commands/hist_fill.h"

#include "region.h"

#include <inttypes.h>

enum { MASK_BYTES = 1 << 20 };

typedef struct filling {
    bty_context *context;
    bty_histogram *histogram;
    companion *weights, mask;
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
        from->has_weights ? samples->fields[axis_count] : take_companion(self->weights, rows);
    const field mask =
        narrow_mask(take_companion(&self->mask, rows), rows, self->mask.from.channels);
    box part;
    for (int64_t done = 0; next_box(&self->wanted, rows, &done, &part);) {
        bty_array views[BTY_MAX_AXES + 2];
        for (int i = 0; i < axis_count; i++)
            views[i] = box_view(wanted, &part, samples->fields[i], from->channels, from->channels);
        bty_fill_options fill = BTY_INIT(fill);
        fill.slice_dims =
            1U << wanted->ndim | (wanted->slice_dim == NO_DIM ? 0 : 1U << wanted->slice_dim);
        fill.first_slice = self->first_slice + part.slice * from->channels;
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

static void count_file(filling *self, bool more_files) {
    reader *from = &self->from;
    begin_companion(self->weights, from, more_files);
    begin_companion(&self->mask, from, more_files);
    for (chunk samples; from->format->next(from, &samples);) {
        while (samples.rows > 0) {
            int64_t rows = companion_rows(self->weights, from, samples.rows);
            rows = companion_rows(&self->mask, from, rows);
            if (bty_type_size(self->mask.rest.fields[0].type) > 1 &&
                rows > MASK_BYTES / from->channels)
                rows = MASK_BYTES / from->channels;
            count_rows(self, &samples, rows);
            skip_rows(from, &samples, rows);
        }
    }
    end_companion(self->weights, from, more_files);
    end_companion(&self->mask, from, more_files);
}

void fill_from_inputs(bty_context *context, const options *given, source *inputs,
                      companion *weights, bty_histogram *histogram) {
    filling self = {context, histogram, weights, .mask = companion_for("--mask", given->mask)};
    int first_channels = 0;
    int64_t first_slices = 0;
    for (int i = 0; i < given->file_count; i++) {
        self.from = open_reader(&inputs[i], given, 0);
        self.wanted = region_of(&self.from);
        const int channels = self.from.channels;
        const int64_t slices = region_slices(&self.wanted);
        if (i == 0 || per_file(given)) {
            first_channels = channels;
            first_slices = slices;
        }
        if (channels != first_channels)
            fail("%s has %d channels and %s has %d; count them apart, with --per file",
                 inputs[i].name, channels, inputs[0].name, first_channels);
        if (slices != first_slices)
            fail("%s has %" PRId64 " slices and %s has %" PRId64, inputs[i].name, slices,
                 inputs[0].name, first_slices);
        if (given->weight && self.from.has_weights == (weights->in.path != NULL))
            fail("only one of %s and %s has a column '%s'", inputs[0].name, inputs[i].name,
                 given->weight);
        count_file(&self, i + 1 < given->file_count);
        self.first_slice += per_file(given) ? channels : 0;
        close_reader(&self.from);
        source_close(&inputs[i]);
    }
}
