/* TIFF, through libtiff, a band of rows at a time. Channels that are stored apart, as planes or as
 * ImageJ's pages, each have a handle, so that every one is decoded from top to bottom just once. */
#include "input/reader.h"

#include <stdlib.h>

static bool recognises(const char *head, size_t length) {
    return length >= 4 &&
           (((head[2] == 42 || head[2] == 43) && head[3] == 0 && starts_with(head, length, "II")) ||
            ((head[3] == 42 || head[3] == 43) && head[2] == 0 && starts_with(head, length, "MM")));
}

#ifndef HAVE_LIBTIFF
const format tiff_format = {
    "TIFF", "libtiff-dev, libexpat1-dev and zlib1g-dev", recognises, NULL, NULL, NULL};
#else
#include "input/elements.h"
#include "input/tiff/tiff.h"

typedef struct buffer {
    char *bytes;
    size_t capacity;
} buffer;

/* A stream of the channels that are stored together. Its rows are decoded in order, and a row of
 * tiles at a time. */
typedef struct plane {
    tiff_handle handle;
    tiff_page page;
    uint16_t sample;
    int channels;
    buffer stored; /* a row, or a row of tiles one after another */
    deflate_check check;
} plane;

typedef struct decoder {
    tiff_contents contents;
    plane *planes; /* at the index of each one's first channel */
    plane mask;
    int channels;
    int64_t page;
    uint32_t row;
    buffer band, valid, unpacked;
} decoder;

static char *reserve(buffer *room, size_t bytes) {
    if (bytes > room->capacity) {
        free(room->bytes);
        room->bytes = allocate(room->capacity = bytes, 1);
    }
    return room->bytes;
}

static void open_tiff(reader *self) {
    decoder *state = self->state = allocate(1, sizeof *state);
    catch_tiff_errors();
    source_load_all(self->in);
    tiff_handle first;
    open_tiff_handle(&first, self->in);
    state->contents = list_tiff_pages(self, &first);
    TIFFClose(first.tiff);
    state->channels = state->contents.pages->samples * state->contents.channel_pages;
    state->planes = allocate((size_t)state->channels, sizeof *state->planes);
}

static void start_plane(const reader *self, plane *own, uint64_t offset, int sample) {
    if (!own->handle.tiff)
        open_tiff_handle(&own->handle, self->in);
    require_tiff(&own->handle, TIFFSetSubDirectory(own->handle.tiff, offset));
    own->page = describe_tiff_page(&own->handle);
    own->sample = (uint16_t)sample;
    own->channels = own->page.planar ? 1 : own->page.samples;
}

static size_t stored_row_bytes(const plane *from, uint32_t width) {
    return ((size_t)width * (size_t)from->channels * from->page.bits + 7) / 8;
}

static void read_strip_row(const reader *self, plane *from, uint32_t row) {
    TIFF *tiff = from->handle.tiff;
    const size_t bytes = stored_row_bytes(from, from->page.width);
    require_tiff(&from->handle, (size_t)TIFFScanlineSize(tiff) == bytes);
    char *stored = reserve(&from->stored, bytes);
    if (from->page.pixels) {
        const size_t size = from->page.bits / 8U;
        memcpy(stored, self->in->buffer + from->page.pixels + row * bytes, bytes);
        swap_bytes(stored, size, TIFFIsByteSwapped(tiff) ? bytes / size : 0);
        return;
    }
    require_tiff(&from->handle, TIFFReadScanline(tiff, stored, row, from->sample) > 0);
    add_decoded_row(&from->check, tiff, &from->page, stored, bytes);
    const uint32_t strip = TIFFComputeStrip(tiff, row, from->sample);
    if (row + 1 == from->page.height || TIFFComputeStrip(tiff, row + 1, from->sample) != strip)
        finish_deflate_check(&from->check, &from->handle, strip);
}

static void read_tile_row(const reader *self, plane *from, uint32_t row) {
    const tiff_page *page = &from->page;
    TIFF *tiff = from->handle.tiff;
    const size_t row_bytes = stored_row_bytes(from, page->tile_width);
    const size_t tile_bytes = row_bytes * page->tile_height;
    require_tiff(&from->handle, (size_t)TIFFTileSize(tiff) == tile_bytes);
    char *stored = reserve(&from->stored, ((page->width - 1) / page->tile_width + 1) * tile_bytes);
    for (size_t x = 0; x < page->width; x += page->tile_width, stored += tile_bytes) {
        const uint32_t tile = TIFFComputeTile(tiff, (uint32_t)x, row, 0, from->sample);
        if (TIFFGetStrileByteCount(tiff, tile) == 0)
            fail("%s lacks some of its tiles: it is damaged, or must be saved without SPARSE_OK",
                 self->in->name);
        require_tiff(&from->handle,
                     TIFFReadEncodedTile(tiff, tile, stored, (tmsize_t)tile_bytes) > 0);
        for (size_t y = 0; y < page->tile_height; y++)
            add_decoded_row(&from->check, tiff, page, stored + y * row_bytes, row_bytes);
        finish_deflate_check(&from->check, &from->handle, tile);
    }
}

/* Writes the plane's samples of one row, as `type`, to pixels that are `pixel_bytes` apart. */
static void read_row(const reader *self, plane *from, uint32_t row, bty_type type, char *out,
                     size_t pixel_bytes) {
    decoder *state = self->state;
    const tiff_page *page = &from->page;
    const uint32_t width = page->tile_width ? page->tile_width : page->width;
    const uint32_t height = page->tile_width ? page->tile_height : 1;
    if (row % height == 0)
        (page->tile_width ? read_tile_row : read_strip_row)(self, from, row);
    const size_t size = bty_type_size(type);
    const size_t own_bytes = (size_t)from->channels * size;
    for (size_t x = 0; x < page->width; x += width) {
        char *stored = from->stored.bytes +
                       (x / width * height + row % height) * stored_row_bytes(from, width);
        const size_t count = page->width - x < width ? page->width - x : width;
        const size_t samples = count * (size_t)from->channels;
        /* libtiff has put samples of whole bytes in the host's order, and the rest are packed from
         * the top. */
        if (page->bits == 24 && host_is_little_endian())
            TIFFSwabArrayOfTriples((uint8_t *)stored, (tmsize_t)samples);
        if (page->bits != 8 * size) {
            unpack_bits(type, reserve(&state->unpacked, samples * size), stored, page->bits,
                        samples);
            stored = state->unpacked.bytes;
        }
        copy_elements(out + x * pixel_bytes, pixel_bytes, stored, own_bytes, own_bytes, count);
    }
}

static void start_page(const reader *self, const tiff_page *pages) {
    decoder *state = self->state;
    for (int channel = 0; channel < state->channels; channel += state->planes[channel].channels) {
        const tiff_page *page = &pages[channel / pages->samples];
        start_plane(self, &state->planes[channel], page->offset, channel % pages->samples);
        state->planes[channel].page.pixels = page->pixels;
    }
    if (self->has_mask && pages->mask)
        start_plane(self, &state->mask, pages->mask, 0);
}

static bool next_band(reader *self, chunk *out) {
    decoder *state = self->state;
    if (state->page == self->pages)
        return false;
    const tiff_page *page = &state->contents.pages[state->page * state->contents.channel_pages];
    if (state->row == 0)
        start_page(self, page);
    const size_t size = bty_type_size(self->stored_type);
    const size_t pixel_bytes = (size_t)state->channels * size;
    const size_t row_bytes = page->width * pixel_bytes;
    const uint32_t most = (uint32_t)(BAND_BYTES / row_bytes + 1);
    const uint32_t rows = page->height - state->row < most ? page->height - state->row : most;
    char *band = reserve(&state->band, rows * row_bytes);
    char *valid =
        self->has_mask && page->mask ? reserve(&state->valid, (size_t)rows * page->width) : NULL;
    for (uint32_t row = 0; row < rows; row++) {
        for (int channel = 0; channel < state->channels; channel += state->planes[channel].channels)
            read_row(self, &state->planes[channel], state->row + row, self->stored_type,
                     band + row * row_bytes + (size_t)channel * size, pixel_bytes);
        if (valid)
            read_row(self, &state->mask, state->row + row, BTY_U8,
                     valid + (size_t)row * page->width, 1);
    }
    *out = interleaved_chunk(self, state->band.bytes, state->channels, (int64_t)rows * page->width);
    out->page = state->page;
    out->valid = (const uint8_t *)valid;
    state->row += rows;
    /* Files mostly hold their pixels in order, so this is about how far reading has come. */
    const double share =
        ((double)state->page + (double)state->row / page->height) / (double)self->pages;
    source_seek(self->in, (size_t)(share * (double)self->in->end));
    if (state->row == page->height) {
        state->page++;
        state->row = 0;
    }
    return true;
}

static void close_plane(const plane *self) {
    if (self->handle.tiff)
        TIFFClose(self->handle.tiff);
    free(self->stored.bytes);
    free(self->check.row);
}

static void close_tiff(reader *self) {
    const decoder *state = self->state;
    for (int i = 0; i < state->channels; i++)
        close_plane(&state->planes[i]);
    close_plane(&state->mask);
    free(state->planes);
    free(state->contents.pages);
    free(state->band.bytes);
    free(state->valid.bytes);
    free(state->unpacked.bytes);
}

const format tiff_format = {"TIFF", NULL, recognises, open_tiff, next_band, close_tiff};
#endif
