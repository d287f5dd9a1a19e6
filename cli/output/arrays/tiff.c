/* Pages as a TIFF, through libtiff, compressed as the input was. It is a BigTIFF only if it must
 * be. */
#include "app/temporary.h"
#include "output/arrays/array.h"
#include "output/file.h"

#ifndef HAVE_LIBTIFF
const array_form tiff_form = {.missing_package = "libtiff-dev, libexpat1-dev and zlib1g-dev"};
#else
#include "input/elements.h"
#include "output/arrays/tiff_tags.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { STRIP_BYTES = 1 << 16 };

typedef struct encoder {
    TIFF *tiff;
    picture size;
    int planes; /* pages in the file for each of the array's: ImageJ gives each channel its own */
    int64_t rows, pages;
    uint16_t compression;
    char *description;
    char *row; /* libtiff may change the row that it is given */

    /* ImageJ expects all the pixels of a stack in one run, but libtiff adds strips and directories
     * in turn to the end of the file. So the file has two ends, and the directories' lies further
     * on. */
    int descriptor;
    uint64_t position, ends[2];
    bool has_two_ends, in_directory;
} encoder;

static uint64_t *current_end(encoder *self) {
    return &self->ends[self->has_two_ends && self->in_directory];
}

static tmsize_t read_back(thandle_t handle, void *bytes, tmsize_t length) {
    encoder *self = handle;
    const ssize_t got = pread(self->descriptor, bytes, (size_t)length, (off_t)self->position);
    self->position += got > 0 ? (uint64_t)got : 0;
    return got;
}

static tmsize_t write_bytes(thandle_t handle, void *bytes, tmsize_t length) {
    encoder *self = handle;
    if (!write_at(self->descriptor, bytes, (size_t)length, self->position))
        return -1;
    self->position += (uint64_t)length;
    *current_end(self) = self->position > *current_end(self) ? self->position : *current_end(self);
    return length;
}

static toff_t size_of(thandle_t handle) {
    return *current_end(handle);
}

static toff_t seek(thandle_t handle, toff_t offset, int whence) {
    encoder *self = handle;
    return self->position = offset + (whence == SEEK_CUR   ? self->position
                                      : whence == SEEK_END ? size_of(self)
                                                           : 0);
}

static int leave_open(thandle_t handle) {
    (void)handle;
    return 0;
}

static void require(int succeeded) {
    if (succeeded <= 0)
        fail("cannot write the TIFF: %s", errno ? strerror(errno) : tiff_error());
}

/* Only a general, lossless one is kept. An input that was compressed in another way gets
 * Deflate. */
static uint16_t choose_compression(const array_writer *self) {
    const uint16_t old = metadata_of(self)->compression;
    const uint16_t lossless[] = {
        COMPRESSION_NONE,    COMPRESSION_LZW,  COMPRESSION_PACKBITS, COMPRESSION_ADOBE_DEFLATE,
        COMPRESSION_DEFLATE, COMPRESSION_LZMA, COMPRESSION_ZSTD};
    for (size_t i = 0; i < COUNT_OF(lossless); i++)
        if (old == lossless[i])
            return old == COMPRESSION_DEFLATE ? COMPRESSION_ADOBE_DEFLATE : old;
    if (old == 0)
        return COMPRESSION_NONE;
    note("the result is compressed with Deflate, which loses nothing, and not as the input was");
    return COMPRESSION_ADOBE_DEFLATE;
}

static void begin_tiff(array_writer *self) {
    encoder *state = self->state = allocate(1, sizeof *state);
    const picture size = state->size = picture_of(self, "TIFF");
    if (self->type == BTY_BF16 || size.channels > UINT16_MAX)
        fail("TIFF cannot hold bf16, nor over 65,535 channels; write a .npy or .raw file");
    check_seekable(self->stream, "TIFF");
    state->planes = self->like->channel_pages > 1 ? self->like->channel_pages : 1;
    self->row_length = size.width * size.channels * (state->planes > 1 ? size.height : 1);
    state->row = allocate((size_t)(size.width * size.channels), bty_type_size(self->type));
    state->compression = choose_compression(self);
    state->description = describe_result(self, size.pages, state->planes);
    state->has_two_ends = state->description && is_from_imagej(state->description) &&
                          state->compression == COMPRESSION_NONE && !self->valid;
    state->descriptor = fileno(self->stream);
    const uint64_t bytes = (uint64_t)length_of(&self->array) * bty_type_size(self->type);
    /* LZW can make noise half as large again. */
    const double growth = state->compression == COMPRESSION_NONE && !self->valid ? 1.01 : 1.6;
    const bool big =
        growth * (double)bytes + 4096.0 * (double)size.pages * state->planes > UINT32_MAX - 0x1p26;
    /* ImageJ's own metadata is in the byte order of its file. */
    const bool big_endian = find_record(metadata_of(self), TIFF_TAG, IMAGEJ_METADATA)
                                ? metadata_of(self)->big_endian
                                : !host_is_little_endian();
    catch_tiff_errors();
    errno = 0;
    state->tiff =
        TIFFClientOpen("output", (char[]){'w', big_endian ? 'b' : 'l', big ? '8' : 0, 0}, state,
                       read_back, write_bytes, seek, leave_open, size_of, NULL, NULL);
    require(state->tiff != NULL);
    state->ends[1] = state->ends[0] + bytes;
}

static uint16_t photometric_of(const array_writer *self, int channels) {
    const reader *like = self->like;
    const uint16_t old = metadata_of(self)->photometric;
    if (channels >= 3 &&
        (old == PHOTOMETRIC_RGB || old == PHOTOMETRIC_YCBCR || old == PHOTOMETRIC_CIELAB))
        return old;
    if (channels >= 4 && (has_ink(like) || old == PHOTOMETRIC_SEPARATED))
        return PHOTOMETRIC_SEPARATED;
    if (channels >= 3 &&
        (like->channel_names ? strcmp(like->channel_names[0], "red") == 0 : like->pages == 0))
        return PHOTOMETRIC_RGB;
    if (channels == 1 && self->type == BTY_U8 && keep_record(self, TIFF_PALETTE, 0))
        return PHOTOMETRIC_PALETTE;
    return like->white_is_zero ? PHOTOMETRIC_MINISWHITE : PHOTOMETRIC_MINISBLACK;
}

static void describe_channels(const array_writer *self, TIFF *tiff, int channels) {
    const uint16_t photometric = photometric_of(self, channels);
    const int shown = photometric == PHOTOMETRIC_SEPARATED ? 4
                      : photometric <= PHOTOMETRIC_MINISBLACK || photometric == PHOTOMETRIC_PALETTE
                          ? 1
                          : 3;
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, channels);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, photometric);
    if (photometric == PHOTOMETRIC_YCBCR)
        TIFFSetField(tiff, TIFFTAG_YCBCRSUBSAMPLING, 1, 1);
    if (photometric == PHOTOMETRIC_PALETTE) {
        const record *palette = keep_record(self, TIFF_PALETTE, 0);
        const uint16_t *red = palette->data;
        TIFFSetField(tiff, TIFFTAG_COLORMAP, red, red + palette->count, red + 2 * palette->count);
    }
    uint16_t *extras = allocate((size_t)channels, sizeof *extras);
    if (has_alpha(self->like))
        extras[0] =
            metadata_of(self)->premultiplied ? EXTRASAMPLE_ASSOCALPHA : EXTRASAMPLE_UNASSALPHA;
    if (channels > shown)
        TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, channels - shown, extras);
    free(extras);
}

static void begin_image(const encoder *state, int bits, uint16_t compression) {
    const int64_t row_bytes =
        state->size.width * state->size.channels / state->planes * bits / 8 + 1;
    TIFFSetField(state->tiff, TIFFTAG_IMAGEWIDTH, (uint32_t)state->size.width);
    TIFFSetField(state->tiff, TIFFTAG_IMAGELENGTH, (uint32_t)state->size.height);
    TIFFSetField(state->tiff, TIFFTAG_BITSPERSAMPLE, bits);
    TIFFSetField(state->tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(state->tiff, TIFFTAG_COMPRESSION, compression);
    TIFFSetField(state->tiff, TIFFTAG_ROWSPERSTRIP, (uint32_t)(STRIP_BYTES / row_bytes + 1));
}

static void end_image(encoder *state) {
    require(TIFFFlushData(state->tiff));
    state->in_directory = true;
    require(TIFFWriteDirectory(state->tiff));
    state->in_directory = false;
}

static void begin_page(array_writer *self) {
    const encoder *state = self->state;
    TIFF *tiff = state->tiff;
    begin_image(state, self->bits, state->compression);
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT,
                 is_float_type(self->type)    ? SAMPLEFORMAT_IEEEFP
                 : is_signed_type(self->type) ? SAMPLEFORMAT_INT
                                              : SAMPLEFORMAT_UINT);
    if (metadata_of(self)->predictor > PREDICTOR_NONE &&
        state->compression == metadata_of(self)->compression)
        TIFFSetField(tiff, TIFFTAG_PREDICTOR,
                     is_float_type(self->type) ? PREDICTOR_FLOATINGPOINT : PREDICTOR_HORIZONTAL);
    describe_channels(self, tiff, (int)state->size.channels / state->planes);
    inherit_tags(self, tiff, state->pages == 0);
    if (state->pages == 0 && state->description)
        TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, state->description);
}

/* As GDAL writes it: an image of one bit a pixel, after the page that it belongs to. */
static void put_mask(array_writer *self, int64_t page) {
    encoder *state = self->state;
    const picture size = state->size;
    const uint8_t *valid = self->valid + page * size.height * size.width;
    begin_image(state, 1, COMPRESSION_ADOBE_DEFLATE);
    TIFFSetField(state->tiff, TIFFTAG_SUBFILETYPE, FILETYPE_MASK);
    TIFFSetField(state->tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MASK);
    for (int64_t y = 0; y < size.height; y++) {
        uint8_t *bits = memset(state->row, 0, (size_t)(size.width + 7) / 8);
        for (int64_t x = 0; x < size.width; x++)
            bits[x / 8] |= (uint8_t)((*valid++ != 0) << (7 - x % 8));
        require(TIFFWriteScanline(state->tiff, bits, (uint32_t)y, 0));
    }
    end_image(state);
    self->kept_mask = true;
}

/* Takes one plane's channels from a row of pixels. */
static void put_row(array_writer *self, const char *pixels) {
    encoder *state = self->state;
    const size_t pixel_bytes = (size_t)state->size.channels * bty_type_size(self->type);
    const size_t own_bytes = pixel_bytes / (size_t)state->planes;
    errno = 0;
    if (state->rows == 0)
        begin_page(self);
    copy_elements(state->row, own_bytes,
                  pixels + (size_t)(state->pages % state->planes) * own_bytes, pixel_bytes,
                  own_bytes, (size_t)state->size.width);
    require(TIFFWriteScanline(state->tiff, state->row, (uint32_t)state->rows++, 0));
    if (state->rows < state->size.height)
        return;
    end_image(state);
    if (self->valid && state->pages % state->planes == 0)
        put_mask(self, state->pages / state->planes);
    state->rows = 0;
    state->pages++;
}

static void put_rows(array_writer *self, const void *samples, int64_t count) {
    const encoder *state = self->state;
    const int64_t row_length = state->size.width * state->size.channels;
    for (int64_t at = 0; at < count; at += self->row_length)
        for (int plane = 0; plane < state->planes; plane++)
            for (int64_t row = at; row < at + self->row_length; row += row_length)
                put_row(self, (const char *)samples + row * self->bits / 8);
}

static void end_tiff(array_writer *self) {
    const encoder *state = self->state;
    TIFFClose(state->tiff);
    free(state->row);
    free(state->description);
}

const array_form tiff_form = {"TIFF", .begin = begin_tiff, .put = put_rows, .end = end_tiff};
#endif
