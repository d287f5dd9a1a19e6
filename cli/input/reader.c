#include "input/reader.h"

#include "input/formats/plain.h"
#include "input/unread.h"

#include <inttypes.h>
#include <stdlib.h>

const format *const formats[] = {&npy_format, &npz_format, &png_format,  &jpeg_format, &tiff_format,
                                 &pnm_format, &wav_format, &text_format, &raw_format,  NULL};

/* Any bytes could be raw samples, so only --dtype can say that they are. A name settles the rare
 * file that starts as another format does. */
static const format *choose_format(source *in, const read_settings *given) {
    if (given->raw.type && has_extension(in->path, (const char *const[]){"raw", "bin", NULL}))
        return &raw_format;
    source_unpack(in);
    const bool named_as_text =
        has_extension(in->path, (const char *const[]){"txt", "csv", "tsv", NULL});
    size_t length = 0;
    const char *head = source_peek(in, 4096, &length);
    length = length < 4096 ? length : 4096;
    const format *const *found = formats;
    while (!(*found)->recognises(head, length) || (*found == &pnm_format && named_as_text))
        found++;
    if (*found != &text_format && *found != &raw_format)
        return *found;
    if (*found == &text_format && given->raw.type && named_as_text)
        misuse("%s is text, and --dtype is for raw binary files", in->name);
    if (given->raw.type)
        return &raw_format;
    refuse_unread_format(in->name, head, length);
    if (given->encoding)
        source_decode(in, given->encoding);
    else if (*found == &raw_format)
        fail("%s holds nulls or other control codes, so it is not text, nor is it in a format that "
             "'bintally info' lists; give --dtype if it is raw binary, "
             "or --encoding if it is text in UTF-16",
             in->name);
    return &text_format;
}

reader open_reader(source *in, const read_settings *given, unsigned flags) {
    reader self = {choose_format(in, given), in, given, flags | (owns(in) ? 0 : READ_QUIETLY),
                   .channels = 1};
    if (self.format->missing_package)
        fail_without(in->name, "read this format", self.format->missing_package);
    self.about = flags & READ_METADATA ? new_metadata() : NULL;
    self.format->open(&self);
    settle_nodata(&self);
    self.divisible =
        (self.format == &npy_format || self.format == &raw_format) && source_is_mapped(in);
    self.elsewhere = !self.divisible && !owns(in);
    if (self.divisible && is_shared(in))
        keep_share_of_plain_array(&self);
    return self;
}

bool next_chunk(reader *self, chunk *out) {
    *out = (chunk){0};
    if (self->elsewhere)
        return false;
    return marks_missing(self) ? next_marked_chunk(self, out) : self->format->next(self, out);
}

void close_reader(reader *self) {
    if (self->format->close)
        self->format->close(self);
    free(self->state);
    for (int i = 0; i < self->field_count; i++)
        free(self->marked[i]);
}

reader describe_input(source *in, const read_settings *given, unsigned flags) {
    in->keep = true;
    reader self = open_reader(in, given, flags | READ_QUIETLY);
    close_reader(&self);
    source_rewind(in);
    return self;
}

int64_t pages_apart(const reader *self) {
    if (self->given->per.kind != PER_PAGE || self->flags & READ_COMPANION)
        return 1;
    if (self->pages == 0)
        fail("--per page needs an image, which %s is not", self->in->name);
    return self->pages;
}

int64_t page_apart(const reader *self, const chunk *rows) {
    return pages_apart(self) > 1 ? rows->page : 0;
}

void check_same_series(const reader *first, const reader *other) {
    if (other->channels != first->channels)
        fail("%s has %d channels and %s has %d; take them apart, with --per file", other->in->name,
             other->channels, first->in->name, first->channels);
    if (pages_apart(other) != pages_apart(first))
        fail("%s has %" PRId64 " pages and %s has %" PRId64, other->in->name, other->pages,
             first->in->name, first->pages);
}

void check_levels(const reader *self) {
    if (self->has_palette)
        fail("%s has a palette, so its samples are not levels; save it as grey or RGB",
             self->in->name);
    if (self->pages > 1 && self->ndim == 0)
        fail("the pages of %s differ in size; save them as separate files", self->in->name);
}

bool has_alpha(const reader *self) {
    return self->channel_names && strcmp(self->channel_names[self->channels - 1], "alpha") == 0;
}

bool has_ink(const reader *self) {
    return self->channel_names && strcmp(self->channel_names[0], "cyan") == 0;
}

void describe_image(reader *self, bty_type type, int64_t height, int64_t width, int channels,
                    int colours) {
    static const char *const names[][5] = {[1] = {"grey", "alpha"},
                                           [3] = {"red", "green", "blue", "alpha"},
                                           [4] = {"cyan", "magenta", "yellow", "black", "alpha"}};
    if (width < 1 || height < 1 || width > MAX_IMAGE_WIDTH)
        fail("%s claims to be %" PRId64 " x %" PRId64 " pixels; rows have from 1 to %d",
             self->in->name, height, width, MAX_IMAGE_WIDTH);
    const bool named = colours > 0 && channels >= colours && channels <= colours + 1;
    pick_columns(self, (column_list){channels, 0, named ? names[colours] : NULL, type});
    self->pages = 1;
    self->ndim = 2;
    self->shape[0] = height;
    self->shape[1] = width;
}

void mention_palette(reader *self) {
    self->has_palette = true;
    if (!(self->flags & READ_QUIETLY))
        note("%s has a palette: its samples are indices, not colours", self->in->name);
}

chunk interleaved_chunk(const reader *self, const void *data, int columns, int64_t rows) {
    const int64_t size = (int64_t)bty_type_size(self->stored_type);
    chunk out = {.rows = rows};
    for (int i = 0; i < self->field_count; i++)
        out.fields[i] = (field){(const char *)data + self->picks[i] * size, self->stored_type,
                                columns * size, false};
    return out;
}

void skip_rows(const reader *self, chunk *from, int64_t rows) {
    from->rows -= rows;
    from->valid = from->valid ? from->valid + rows : NULL;
    from->row_ends = from->row_ends ? from->row_ends + rows : NULL;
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
