/* Pages as an uncompressed TIFF, through libtiff. It is a BigTIFF only if it must be. */
#include "output/array.h"
#include "output/file.h"

#ifndef HAVE_LIBTIFF
const array_form tiff_form = {.missing_package = "libtiff-dev"};
#else
#include "formats/tiff.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct encoder {
    TIFF *tiff;
    picture size;
    int planes; /* pages in the file for each of the array's: ImageJ gives each channel its own */
    int64_t rows, pages;
    char *plane_row;
} encoder;

static void require(int succeeded) {
    if (succeeded <= 0)
        fail("cannot write the TIFF: %s", errno ? strerror(errno) : tiff_error());
}

static void begin_tiff(array_writer *self) {
    encoder *state = self->state = allocate(1, sizeof *state);
    const picture size = state->size = picture_of(self, "TIFF");
    if (self->type == BTY_BF16 || size.channels > UINT16_MAX)
        fail("TIFF cannot hold bf16, nor over 65,535 channels; write a .npy or .raw file");
    check_seekable(self->stream, "TIFF");
    state->planes = self->like->channel_pages ? (int)size.channels : 1;
    self->row_length = size.width * size.channels * (state->planes > 1 ? size.height : 1);
    state->plane_row = allocate((size_t)size.width, bty_type_size(self->type));
    const double bytes = (double)length_of(&self->array) * self->bits / 8;
    const bool big = 1.01 * bytes + 4096.0 * (double)size.pages * state->planes > UINT32_MAX;
    catch_tiff_errors();
    errno = 0;
    state->tiff = TIFFFdOpen(dup(fileno(self->stream)), "output", big ? "w8" : "w");
    require(state->tiff != NULL);
}

static void describe_channels(const array_writer *self, TIFF *tiff, int channels) {
    const char *const *names = self->like->channel_names;
    const bool named = names && self->like->channels > 1;
    const bool ink = named && strcmp(names[0], "cyan") == 0;
    const bool colour =
        named ? strcmp(names[0], "red") == 0 : self->like->pages == 0 && channels >= 3;
    const int shown = channels == 1 ? 1 : ink ? 4 : colour ? 3 : 1;
    const int grey = self->like->white_is_zero ? PHOTOMETRIC_MINISWHITE : PHOTOMETRIC_MINISBLACK;
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, channels);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
                 shown == 4   ? PHOTOMETRIC_SEPARATED
                 : shown == 3 ? PHOTOMETRIC_RGB
                              : grey);
    uint16_t *extras = allocate((size_t)channels, sizeof *extras);
    if (channels > shown) {
        extras[0] = has_alpha(self->like) ? EXTRASAMPLE_UNASSALPHA : EXTRASAMPLE_UNSPECIFIED;
        TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, channels - shown, extras);
    }
    free(extras);
}

static void begin_page(const array_writer *self) {
    const encoder *state = self->state;
    TIFF *tiff = state->tiff;
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, (uint32_t)state->size.width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, (uint32_t)state->size.height);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, self->bits);
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT,
                 is_float_type(self->type)    ? SAMPLEFORMAT_IEEEFP
                 : is_signed_type(self->type) ? SAMPLEFORMAT_INT
                                              : SAMPLEFORMAT_UINT);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    describe_channels(self, tiff, (int)state->size.channels / state->planes);
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, TIFFDefaultStripSize(tiff, 0));
    if (state->planes == 1 || state->pages > 0)
        return;
    char text[256];
    snprintf(text, sizeof text,
             "ImageJ=1.11a\nimages=%" PRId64 "\nchannels=%d\nslices=%" PRId64
             "\nhyperstack=true\nmode=composite\n",
             state->size.pages * state->planes, state->planes, state->size.pages);
    TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, text);
}

static void put_row(array_writer *self, const void *samples) {
    encoder *state = self->state;
    errno = 0;
    if (state->rows == 0)
        begin_page(self);
    require(TIFFWriteScanline(state->tiff, (void *)samples, (uint32_t)state->rows++, 0));
    if (state->rows < state->size.height)
        return;
    require(TIFFWriteDirectory(state->tiff));
    state->rows = 0;
    state->pages++;
}

static void put_planes(array_writer *self, const char *page) {
    const encoder *state = self->state;
    const size_t size = bty_type_size(self->type);
    for (int64_t plane = 0; plane < state->planes; plane++) {
        const char *from = page + (size_t)plane * size;
        for (int64_t row = 0; row < state->size.height; row++) {
            for (int64_t x = 0; x < state->size.width; x++, from += (size_t)state->planes * size)
                memcpy(state->plane_row + (size_t)x * size, from, size);
            put_row(self, state->plane_row);
        }
    }
}

static void put_rows(array_writer *self, const void *samples, int64_t count) {
    for (int64_t at = 0; at < count; at += self->row_length) {
        const char *row = (const char *)samples + at * self->bits / 8;
        if (((encoder *)self->state)->planes > 1)
            put_planes(self, row);
        else
            put_row(self, row);
    }
}

static void end_tiff(array_writer *self) {
    const encoder *state = self->state;
    TIFFClose(state->tiff);
    free(state->plane_row);
}

const array_form tiff_form = {.begin = begin_tiff, .put = put_rows, .end = end_tiff};
#endif
