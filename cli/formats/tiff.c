/* TIFF, through libtiff, a band of rows at a time. Channels that are stored apart, as planes or as
 * ImageJ's pages, each have a handle, so that every one is decoded from top to bottom just once. */
#include "formats/reader.h"

#include <stdlib.h>

static bool recognises(const char *head, size_t length) {
    return length >= 4 &&
           (((head[2] == 42 || head[2] == 43) && head[3] == 0 && starts_with(head, length, "II")) ||
            ((head[3] == 42 || head[3] == 43) && head[2] == 0 && starts_with(head, length, "MM")));
}

#ifndef HAVE_LIBTIFF
const format tiff_format = {"TIFF", "libtiff-dev", recognises, NULL, NULL, NULL};
#else
#include "formats/elements.h"
#include "formats/tiff.h"

typedef struct buffer {
    char *bytes;
    size_t capacity;
} buffer;

typedef struct decoder {
    tiff_contents contents;
    tiff_handle *handles;
    int channels;
    int64_t page;
    uint32_t row;
    buffer band, stored, unpacked;
} decoder;

/* The channels that are stored together. */
typedef struct plane {
    const tiff_handle *handle;
    const tiff_page *page;
    uint16_t sample;
    int first_channel, channels;
} plane;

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
    state->handles = allocate((size_t)state->channels, sizeof *state->handles);
}

static plane find_plane(reader *self, int channel) {
    decoder *state = self->state;
    const int pages = state->contents.channel_pages;
    const tiff_page *page = &state->contents.pages[state->page * pages + (pages > 1 ? channel : 0)];
    tiff_handle *handle = &state->handles[channel];
    if (!handle->tiff)
        open_tiff_handle(handle, self->in);
    if (state->row == 0) {
        require_tiff(handle, TIFFSetSubDirectory(handle->tiff, page->offset));
        describe_tiff_page(handle);
    }
    return (plane){handle, page, (uint16_t)(pages > 1 ? 0 : channel), channel,
                   page->planar ? 1 : page->samples};
}

/* Puts the pixels of a stored row among the band's. libtiff has put whole bytes in the host's
 * order.
 */
static void place_pixels(const reader *self, const plane *from, char *stored, size_t pixel,
                         size_t count) {
    decoder *state = self->state;
    const size_t size = bty_type_size(self->stored_type);
    const size_t samples = count * (size_t)from->channels;
    const int bits = from->page->bits;
    if (bits == 24 && host_is_little_endian())
        TIFFSwabArrayOfTriples((uint8_t *)stored, (tmsize_t)samples);
    if ((size_t)bits != 8 * size) {
        unpack_bits(self->stored_type, reserve(&state->unpacked, samples * size), stored, bits,
                    samples);
        stored = state->unpacked.bytes;
    }
    const size_t pixel_bytes = (size_t)state->channels * size;
    const size_t own_bytes = (size_t)from->channels * size;
    copy_elements(state->band.bytes + pixel * pixel_bytes + (size_t)from->first_channel * size,
                  pixel_bytes, stored, own_bytes, own_bytes, count);
}

static size_t stored_row_bytes(const plane *from, uint32_t width) {
    return ((size_t)width * (size_t)from->channels * from->page->bits + 7) / 8;
}

static void read_strips(reader *self, const plane *from, uint32_t rows) {
    decoder *state = self->state;
    TIFF *tiff = from->handle->tiff;
    const size_t bytes = stored_row_bytes(from, from->page->width);
    require_tiff(from->handle, (size_t)TIFFScanlineSize(tiff) == bytes);
    char *stored = reserve(&state->stored, bytes);
    const size_t size = from->page->bits / 8U;
    for (uint32_t row = 0; row < rows; row++) {
        if (!from->page->pixels) {
            require_tiff(from->handle,
                         TIFFReadScanline(tiff, stored, state->row + row, from->sample) > 0);
        } else {
            memcpy(stored, self->in->buffer + from->page->pixels + (state->row + row) * bytes,
                   bytes);
            swap_bytes(stored, size, TIFFIsByteSwapped(tiff) ? bytes / size : 0);
        }
        place_pixels(self, from, stored, (size_t)row * from->page->width, from->page->width);
    }
}

static void read_tiles(reader *self, const plane *from, uint32_t rows) {
    decoder *state = self->state;
    const tiff_page *page = from->page;
    TIFF *tiff = from->handle->tiff;
    const size_t row_bytes = stored_row_bytes(from, page->tile_width);
    require_tiff(from->handle, (size_t)TIFFTileSize(tiff) == row_bytes * page->tile_height);
    char *stored = reserve(&state->stored, row_bytes * page->tile_height);
    for (size_t x = 0; x < page->width; x += page->tile_width) {
        if (TIFFGetStrileByteCount(
                tiff, TIFFComputeTile(tiff, (uint32_t)x, state->row, 0, from->sample)) == 0)
            fail("%s lacks some of its tiles: it is damaged, or must be saved without SPARSE_OK",
                 self->in->name);
        require_tiff(from->handle,
                     TIFFReadTile(tiff, stored, (uint32_t)x, state->row, 0, from->sample) > 0);
        const size_t count =
            page->width - x < page->tile_width ? page->width - x : page->tile_width;
        for (size_t row = 0; row < rows; row++)
            place_pixels(self, from, stored + row * row_bytes, row * page->width + x, count);
    }
}

static bool next_band(reader *self, chunk *out) {
    decoder *state = self->state;
    if (state->page == self->pages)
        return false;
    const tiff_page *page = &state->contents.pages[state->page * state->contents.channel_pages];
    const size_t row_bytes =
        (size_t)page->width * (size_t)state->channels * bty_type_size(self->stored_type);
    const uint32_t most =
        page->tile_width ? page->tile_height : (uint32_t)(BAND_BYTES / row_bytes + 1);
    const uint32_t rows = page->height - state->row < most ? page->height - state->row : most;
    reserve(&state->band, rows * row_bytes);
    for (int channel = 0; channel < state->channels;) {
        const plane from = find_plane(self, channel);
        if (from.page->tile_height != page->tile_height)
            fail("%s: the pages of one image's channels are tiled differently", self->in->name);
        (from.page->tile_width ? read_tiles : read_strips)(self, &from, rows);
        channel += from.channels;
    }
    *out = interleaved_chunk(self, state->band.bytes, state->channels, (int64_t)rows * page->width);
    out->page = state->page;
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

static void close_tiff(reader *self) {
    const decoder *state = self->state;
    for (int i = 0; i < state->channels; i++)
        if (state->handles[i].tiff)
            TIFFClose(state->handles[i].tiff);
    free(state->handles);
    free(state->contents.pages);
    free(state->band.bytes);
    free(state->stored.bytes);
    free(state->unpacked.bytes);
}

const format tiff_format = {"TIFF", NULL, recognises, open_tiff, next_band, close_tiff};
#endif
