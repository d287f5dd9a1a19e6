#include "output/arrays/array.h"

#include "input/formats/npy.h"
#include "output/arrays/heritage.h"
#include "output/file.h"

#include <inttypes.h>
#include <stdlib.h>

enum { BUFFERED_SAMPLES = 1 << 16 };

static void put_bytes(array_writer *self, const void *samples, int64_t count) {
    fwrite(samples, bty_type_size(self->type), (size_t)count, self->stream);
}

static void begin_npy(array_writer *self) {
    write_npy_header(self->stream, self->type, self->array.ndim, self->array.shape);
}

/* The last of several dimensions runs along a line. */
static void put_text(array_writer *self, const void *samples, int64_t count) {
    const int64_t columns = self->array.ndim > 1 ? self->array.shape[self->array.ndim - 1] : 1;
    const char separator = self->form == &csv_form ? ',' : '\t';
    int64_t column = self->written % columns;
    char text[1 << 16];
    for (int64_t i = 0; i < count;) {
        size_t used = 0;
        for (; i < count && used + NUMBER_CHARS < sizeof text; i++) {
            used += strlen(format_element(self->type, samples, i, text + used));
            column = column + 1 < columns ? column + 1 : 0;
            text[used++] = (char)(column ? separator : '\n');
        }
        fwrite(text, 1, used, self->stream);
        check_output(self->stream);
    }
}

static const array_form raw_form = {"a raw file", .put = put_bytes, .is_plain = true};
static const array_form npy_form = {".npy", .begin = begin_npy, .put = put_bytes, .is_plain = true};
const array_form tsv_form = {"text", .put = put_text};
const array_form csv_form = {"text", .put = put_text};

const array_form *choose_array_form(const output_settings *given, bool from_raw, bool media) {
    const char *const names[] = {"npy", "raw",  "bin", "txt", "tsv", "csv", media ? "png" : NULL,
                                 "tif", "tiff", "wav", NULL};
    const array_form *const forms[] = {&npy_form, &raw_form, &raw_form,  &tsv_form,  &tsv_form,
                                       &csv_form, &png_form, &tiff_form, &tiff_form, &wav_form};
    const int named = output_format(given, names);
    if (named < 0)
        return given->path && strcmp(given->path, "-") != 0 && from_raw ? &raw_form : &tsv_form;
    if (forms[named]->missing_package)
        fail_without(names[named], "write this format", forms[named]->missing_package);
    return forms[named];
}

array_writer begin_array(FILE *stream, const array_form *form, const bty_array *array,
                         heritage from) {
    array_writer self = {form,
                         stream,
                         from.input,
                         from.new_levels,
                         from.valid,
                         from.keeps_nodata,
                         *array,
                         .type = array->type,
                         .bits = 8 * (int)bty_type_size(array->type),
                         .row_length = 1,
                         .gain = 1};
    if (form != &png_form && form != &tiff_form && metadata_of(&self)->orientation != UPRIGHT)
        plan_turn(&self);
    if (form->begin)
        form->begin(&self);
    if (self.type != array->type || self.gain != 1 || self.row_length > 1)
        self.rows =
            allocate((size_t)(self.row_length + BUFFERED_SAMPLES), bty_type_size(self.type));
    return self;
}

/* To a float type, or to an integer type of up to 32 bits. */
static void convert(array_writer *self, const void *samples, int64_t count, char *out) {
    const double least = is_signed_type(self->type) ? -ldexp(1, self->bits - 1) : 0;
    const double most = least + ldexp(1, self->bits) - 1;
    for (int64_t i = 0; i < count; i++) {
        const double value = element_at(self->array.type, samples, i).real * self->gain;
        if (self->type == BTY_F32) {
            ((float *)out)[i] = (float)value;
            continue;
        }
        if (isnan(value))
            fail("the result has missing values, which %s cannot hold; write a .npy file",
                 bty_type_name(self->type));
        const double whole = rint(value);
        const int64_t kept = (int64_t)(whole < least ? least : whole > most ? most : whole);
        self->clipped += whole < least || whole > most;
        store_integer(self->type, out, i, (uint64_t)kept);
    }
}

static void put(array_writer *self, const void *samples, int64_t count) {
    if (count > 0)
        self->form->put(self, samples, count);
    self->written += count;
    check_output(self->stream);
}

void write_samples(array_writer *self, const void *samples, int64_t count) {
    if (!self->rows) {
        put(self, samples, count);
        return;
    }
    const size_t size = bty_type_size(self->type);
    for (int64_t done = 0, taken = 0; done < count; done += taken) {
        const char *from = (const char *)samples + (size_t)done * bty_type_size(self->array.type);
        char *to = self->rows + (size_t)self->waiting * size;
        taken = count - done < BUFFERED_SAMPLES ? count - done : BUFFERED_SAMPLES;
        if (self->type == self->array.type && self->gain == 1)
            memcpy(to, from, (size_t)taken * size);
        else
            convert(self, from, taken, to);
        const int64_t ready = (self->waiting + taken) / self->row_length * self->row_length;
        for (int64_t at = 0; self->turns && at < ready; at += self->row_length)
            turn_page(self, self->rows + (size_t)at * size);
        put(self, self->rows, ready);
        self->waiting += taken - ready;
        if (ready > 0)
            memmove(self->rows, self->rows + (size_t)ready * size, (size_t)self->waiting * size);
    }
}

void end_array(array_writer *self) {
    if (self->form->end)
        self->form->end(self);
    free(self->rows);
    free(self->state);
    mention_losses(self);
    if (self->clipped > 0)
        note("%" PRId64 " of %" PRId64 " samples were clipped to %d bits; .npy would keep them",
             self->clipped, self->written, self->bits);
}

void write_array(FILE *stream, const array_form *form, const bty_array *array, heritage from) {
    array_writer writer = begin_array(stream, form, array, from);
    write_samples(&writer, array->data, length_of(array));
    end_array(&writer);
}

bool ends_in_channels(const reader *like, const bty_array *array) {
    return like->channels > 1 ||
           (array->ndim > 2 && like->pages == 0 && array->shape[array->ndim - 1] <= 4);
}

picture picture_of(const array_writer *self, const char *form_name) {
    const int64_t *shape = self->array.shape;
    int ndim = self->array.ndim;
    const bool has_channels = ends_in_channels(self->like, &self->array);
    picture found = {.pages = 1, .channels = has_channels ? shape[--ndim] : 1};
    if (ndim < 2 || length_of(&self->array) == 0 || shape[ndim - 1] > INT32_MAX ||
        shape[ndim - 2] > INT32_MAX)
        fail("%s holds rows of pixels, all of one length, which this is not; write a .npy file",
             form_name);
    found.width = shape[--ndim];
    found.height = shape[--ndim];
    while (ndim > 0)
        found.pages *= shape[--ndim];
    return found;
}
