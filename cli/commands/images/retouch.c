#include "commands/images/retouch.h"

#include <stdlib.h>

void make_contiguous(bty_context *context, bty_array *loaded) {
    const size_t bytes = (size_t)length_of(loaded) * bty_type_size(loaded->type);
    bty_array copy =
        bty_dense(allocate(bytes, 1), loaded->type, BTY_HOST, loaded->ndim, loaded->shape);
    check(context, bty_array_copy(context, loaded, &copy));
    memcpy(loaded->data, copy.data, bytes);
    memcpy(loaded->strides, copy.strides, sizeof copy.strides);
    free(copy.data);
}

static uint8_t *find_valid(const value_set *input, const bty_array *image) {
    const reader *from = &input->first;
    if (!from->has_nodata && !from->has_mask && !is_float_type(image->type))
        return NULL;
    const int64_t length = length_of(image);
    uint8_t *valid = allocate((size_t)length, 1);
    for (int64_t i = 0; i < length; i++) {
        const number sample = element_at(image->type, image->data, i);
        valid[i] = (!input->valid || input->valid[i / from->channels]) && !isnan(sample.real) &&
                   !is_nodata(from, image->type, sample);
    }
    if (memchr(valid, 0, (size_t)length))
        return valid;
    free(valid);
    return NULL;
}

retouch begin_retouch(const read_settings *input, const output_settings *output, bty_type type) {
    if (input->files.count > 1)
        misuse("give one image, not %d; a stack is one TIFF or .npy array", input->files.count);
    if (!output->path && !output->format)
        misuse("name the result with -o, such as -o out.png");
    retouch self = {.form = choose_array_form(output, input->raw.type, true)};
    self.context = open_context(&input->device);
    self.stream = open_output(output);
    self.sets = open_value_sets(self.context, list_inputs(input),
                                VALUES_METADATA | VALUES_UNMARKED | VALUES_KEEP_MISSING);
    self.input = self.sets.sets;
    check_levels(&self.input->first);
    self.image = load_values(self.input);
    if (self.input->first.column_major)
        make_contiguous(self.context, &self.image);
    self.valid = find_valid(self.input, &self.image);
    type = type ? type : self.image.type;
    self.out = bty_dense(allocate((size_t)length_of(&self.image), bty_type_size(type)), type,
                         BTY_HOST, self.image.ndim, self.image.shape);
    return self;
}

void end_retouch(retouch *self, bool new_levels) {
    const heritage from = {&self->input->first, new_levels, self->input->valid,
                           .keeps_nodata = true};
    write_array(self->stream, self->form, &self->out, from);
    close_output(self->stream);
    free(self->valid);
    free(self->out.data);
    close_value_sets(&self->sets);
    bty_context_destroy(self->context);
}

int dims_before_channels(const retouch *self) {
    return self->image.ndim - ends_in_channels(&self->input->first, &self->image);
}

bool is_alpha(const retouch *self, int64_t sample) {
    return has_alpha(&self->input->first) && (sample + 1) % self->input->first.channels == 0;
}

int parse_extents(const char *name, const char *text, int most, int64_t limit, int64_t *extents) {
    int count = 0;
    for (const char *at = text; at; at = *at ? at + 1 : NULL) {
        char part[NUMBER_CHARS];
        const size_t length = strcspn(at, "xX,");
        if (count == most)
            misuse("%s is '%s'; it takes up to %d numbers, such as 5 or 3x7", name, text, most);
        snprintf(part, sizeof part, "%.*s", (int)length, at);
        extents[count++] = count_option(name, part, 1, limit, 0);
        at += length;
    }
    return count;
}

double white_of(bty_type type) {
    return is_float_type(type) || type == BTY_BOOL
               ? 1
               : ldexp(1, 8 * (int)bty_type_size(type) - is_signed_type(type)) - 1;
}
