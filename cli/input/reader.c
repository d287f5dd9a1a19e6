#include "input/reader.h"

#include "input/formats/plain.h"
#include "input/stages/keys.h"
#include "input/stages/recording.h"
#include "input/unread.h"

#include <inttypes.h>
#include <stdlib.h>

const format *const formats[] = {&npy_format, &npz_format, &png_format,  &jpeg_format, &tiff_format,
                                 &pnm_format, &wav_format, &text_format, &raw_format,  NULL};

/* Whoever names a column knows that the file is a table, whatever control codes its cells hold. */
static bool is_said_to_be_text(const read_settings *given, const char *head, size_t length) {
    return (given->columns.count > 0 || given->by.count > 0 || given->text) &&
           !memchr(head, 0, length);
}

/* Any bytes could be raw samples, so only --dtype can say that they are. A name settles the rare
 * file that starts as another format does. */
const format *choose_format(source *in, const read_settings *given) {
    if (given->raw.type && has_extension(in->path, (const char *const[]){"raw", "bin", NULL}))
        return &raw_format;
    source_unpack(in);
    if (given->lines && given->encoding)
        source_decode(in, given->encoding);
    if (given->lines)
        return &lines_format;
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
    else if (*found == &raw_format && !is_said_to_be_text(given, head, length))
        fail("%s holds nulls or other control codes, so it is not text, nor is it in a format that "
             "'bintally info' lists; give --dtype if it is raw binary, %s"
             "or --encoding if it is text in UTF-16",
             in->name, given->takes_text ? "--lines if it is text all the same, " : "");
    return &text_format;
}

static bool has_keys(const reader *self) {
    return self->given->keys && !(self->flags & READ_COMPANION);
}

/* Images and sounds in files are decoded again, as their samples may be many times the files'
 * size. A recording has no pages and no mask. */
static bool is_worth_recording(const reader *self) {
    return !self->elsewhere && self->pages <= 1 && !self->has_mask &&
           (self->format == &text_format || !self->in->mapped || self->format == &npz_format ||
            has_keys(self));
}

reader open_reader(source *in, const read_settings *given, unsigned flags) {
    const size_t room = MAX_FIELDS + (size_t)given->columns.count;
    reader self = {.in = in,
                   .given = given,
                   .flags = flags | (owns(in) && !in->remarked ? 0 : READ_QUIETLY),
                   .picks = allocate(room, sizeof *self.picks),
                   .fields = allocate(room, sizeof *self.fields),
                   .channels = 1};
    in->remarked |= !(flags & READ_QUIETLY);
    if (in->recording) {
        open_replay(&self);
        return self;
    }
    self.format = choose_format(in, given);
    if (self.format->missing_package)
        fail_without(in->name, "read this format", self.format->missing_package);
    if (given->text && self.format != &text_format && self.format != &lines_format)
        fail("%s is not text, so --text does not apply to it", in->name);
    self.about = flags & READ_METADATA ? new_metadata() : NULL;
    self.format->open(&self);
    settle_nodata(&self);
    self.divisible =
        (self.format == &npy_format || self.format == &raw_format) && source_is_mapped(in);
    self.elsewhere = !self.divisible && !owns(in);
    if (self.divisible && is_shared(in))
        keep_share_of_plain_array(&self);
    self.records = flags & READ_AGAIN && is_worth_recording(&self);
    in->keep = in->keep && !self.records;
    return self;
}

bool next_chunk(reader *self, chunk *out) {
    *out = (chunk){.fields = self->fields};
    if (self->elsewhere)
        return false;
    if (self->replays)
        return next_replayed_chunk(self, out);
    const bool any =
        marks_missing(self) ? next_marked_chunk(self, out) : self->format->next(self, out);
    if (any && has_keys(self))
        encode_keys(self, out);
    if (self->records)
        record_chunk(self, any ? out : NULL);
    return any;
}

void close_reader(reader *self) {
    if (self->replays)
        close_replay(self);
    else if (self->format->close)
        self->format->close(self);
    for (int i = 0; self->marked && i < self->field_count; i++)
        free((void *)self->marked[self->field_count + i].data);
    void *const arrays[] = {self->state, self->picks, self->fields, self->marked, self->codes};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
}

reader describe_input(source *in, const read_settings *given, unsigned flags) {
    in->keep = true;
    reader self = open_reader(in, given, flags | READ_QUIETLY);
    close_reader(&self);
    rewind_input(in, &self);
    return self;
}

/* A recorded table's text is still needed if its rows are to be written. */
void rewind_input(source *in, const reader *closed) {
    if (!in->recording)
        source_rewind(in);
    else if (closed->records && !(closed->flags & READ_ROWS))
        source_close(in);
}

void close_input(source *in) {
    free_recording(in->recording);
    in->recording = NULL;
    source_close(in);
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
    const chunk out = {rows, .fields = self->fields};
    for (int i = 0; i < self->field_count; i++)
        out.fields[i] = (field){(const char *)data + self->picks[i].column * size,
                                self->stored_type, columns * size, false};
    return out;
}

void skip_rows(const reader *self, chunk *from, int64_t rows) {
    from->rows -= rows;
    from->valid = from->valid ? from->valid + rows : NULL;
    from->row_ends = from->row_ends ? from->row_ends + rows : NULL;
    from->codes = from->codes ? from->codes + rows : NULL;
    for (int i = 0; i < self->field_count; i++)
        if (from->fields[i].data)
            from->fields[i].data = row_of(from->fields[i], rows);
}

char *format_shape(const reader *self, char text[SHAPE_CHARS]) {
    size_t used = 0;
    text[0] = 0;
    for (int dim = 0; dim < self->ndim && used < SHAPE_CHARS; dim++)
        used += (size_t)snprintf(text + used, SHAPE_CHARS - used, "%s%" PRId64, dim ? " x " : "",
                                 self->shape[dim]);
    return text;
}
