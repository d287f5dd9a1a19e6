#include "formats/reader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

const format *const formats[] = {&npy_format, &png_format, &text_format, &raw_format, NULL};

static bool is_named_as_text(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot &&
           (!strcasecmp(dot, ".txt") || !strcasecmp(dot, ".csv") || !strcasecmp(dot, ".tsv"));
}

/* Any bytes could be raw samples, so only --dtype can say that they are. */
static const format *choose_format(source *in, const options *given) {
    size_t length = 0;
    const char *head = source_peek(in, 4096, &length);
    length = length < 4096 ? length : 4096;
    const format *const *found = formats;
    while (!(*found)->recognises(head, length))
        found++;
    if (*found == &text_format && given->dtype && is_named_as_text(in->path))
        misuse("%s is text, and --dtype is for raw binary files", in->name);
    if (*found == &raw_format && !given->dtype)
        fail("%s is not text, .npy or PNG; if it is raw binary, give its type with --dtype",
             in->name);
    return *found == &text_format && given->dtype ? &raw_format : *found;
}

reader open_reader(source *in, const options *given, unsigned flags) {
    reader self = {choose_format(in, given), in, given, flags, .channels = 1};
    if (self.format->missing_package)
        fail("%s: this build cannot read %s; install %s and build again", in->name,
             self.format->name, self.format->missing_package);
    self.format->open(&self);
    return self;
}

void close_reader(reader *self) {
    if (self->format->close)
        self->format->close(self);
    free(self->state);
}

chunk interleaved_chunk(const reader *self, const void *data, int columns, int64_t rows) {
    const int64_t size = (int64_t)bty_type_size(self->types[0]);
    chunk out = {.rows = rows};
    for (int i = 0; i < self->field_count; i++)
        out.fields[i] = (field){(const char *)data + self->picks[i] * size, self->types[0],
                                columns * size, false};
    return out;
}

void skip_rows(const reader *self, chunk *from, int64_t rows) {
    from->rows -= rows;
    for (int i = 0; i < self->field_count; i++)
        from->fields[i].data = (const char *)from->fields[i].data + rows * from->fields[i].stride;
}

char *format_shape(const reader *self, char text[SHAPE_CHARS]) {
    size_t used = 0;
    text[0] = 0;
    for (int dim = 0; dim < self->ndim && used < SHAPE_CHARS; dim++)
        used += (size_t)snprintf(text + used, SHAPE_CHARS - used, "%s%" PRId64, dim ? " x " : "",
                                 self->shape[dim]);
    return text;
}
