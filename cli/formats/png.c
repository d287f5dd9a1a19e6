/* PNG, through libpng, with no gamma, scaling or palette lookup. */
#include "formats/reader.h"

#include <stdlib.h>

static bool recognises(const char *head, size_t length) {
    return starts_with(head, length, "\x89PNG");
}

#ifndef HAVE_LIBPNG
const format png_format = {"PNG", "libpng-dev", recognises, NULL, NULL, NULL};
#else
#include <png.h>

enum { MOST_WIDTH = 1 << 24 };
#define MOST_INTERLACED_BYTES ((size_t)1 << 32)

typedef struct decoder {
    png_structp png;
    png_infop info;
    size_t width, rows_left, row_bytes;
    size_t band_rows; /* decoded at a time: all of an interlaced image */
    int passes;
    png_bytep band;
} decoder;

static void on_error(png_structp png, png_const_charp message) {
    fail("%s: damaged PNG: %s", ((source *)png_get_error_ptr(png))->name, message);
}

/* Warnings concern colour profiles and the like, which do not affect the samples. */
static void on_warning(png_structp png, png_const_charp message) {
    (void)png, (void)message;
}

static void read_bytes(png_structp png, png_bytep out, size_t wanted) {
    source *in = png_get_io_ptr(png);
    while (wanted > 0) {
        size_t available = 0;
        const char *bytes = source_peek(in, 1, &available);
        if (available == 0)
            png_error(png, "the file is cut short");
        const size_t taken = available < wanted ? available : wanted;
        memcpy(out, bytes, taken);
        source_skip(in, taken);
        out += taken;
        wanted -= taken;
    }
}

static void describe(reader *self, const decoder *state) {
    static const char *const grey[] = {"grey", "alpha"};
    static const char *const colour[] = {"red", "green", "blue", "alpha"};
    const int channels = png_get_channels(state->png, state->info);
    const bty_type type = png_get_bit_depth(state->png, state->info) == 16 ? BTY_U16 : BTY_U8;
    pick_columns(self, (column_list){channels, 0, channels > 2 ? colour : grey, type});
    self->ndim = 2;
    self->shape[0] = (int64_t)state->rows_left;
    self->shape[1] = (int64_t)state->width;
    self->has_palette = png_get_color_type(state->png, state->info) == PNG_COLOR_TYPE_PALETTE;
    if (self->has_palette && !(self->flags & READ_QUIETLY))
        note("%s has a palette: its samples are indices, not colours", self->in->name);
}

static void open_png(reader *self) {
    decoder *state = self->state = allocate(1, sizeof *state);
    state->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, self->in, on_error, on_warning);
    state->info = state->png ? png_create_info_struct(state->png) : NULL;
    if (!state->info)
        fail("out of memory");
    png_set_read_fn(state->png, self->in, read_bytes);
    png_set_user_limits(state->png, MOST_WIDTH, PNG_UINT_31_MAX);
    png_read_info(state->png, state->info);
    png_set_packing(state->png);
    if (host_is_little_endian())
        png_set_swap(state->png);
    state->passes = png_set_interlace_handling(state->png);
    png_read_update_info(state->png, state->info);

    state->width = png_get_image_width(state->png, state->info);
    state->rows_left = png_get_image_height(state->png, state->info);
    state->row_bytes = png_get_rowbytes(state->png, state->info);
    state->band_rows = state->passes > 1 ? state->rows_left : SOURCE_BLOCK / state->row_bytes + 1;
    if (state->band_rows > MOST_INTERLACED_BYTES / state->row_bytes)
        fail("%s: an interlaced PNG must decode to at most 4 GiB", self->in->name);
    describe(self, state);
}

static bool next_band(reader *self, chunk *out) {
    decoder *state = self->state;
    const size_t rows = state->rows_left < state->band_rows ? state->rows_left : state->band_rows;
    if (rows == 0)
        return false;
    if (!state->band)
        state->band = allocate(rows, state->row_bytes);
    for (int pass = 0; pass < state->passes; pass++)
        for (size_t row = 0; row < rows; row++)
            png_read_row(state->png, state->band + row * state->row_bytes, NULL);
    state->rows_left -= rows;
    if (state->rows_left == 0)
        png_read_end(state->png, NULL);
    *out = interleaved_chunk(self, state->band, png_get_channels(state->png, state->info),
                             (int64_t)(rows * state->width));
    return true;
}

static void close_png(reader *self) {
    decoder *state = self->state;
    png_destroy_read_struct(&state->png, &state->info, NULL);
    free(state->band);
}

const format png_format = {"PNG", NULL, recognises, open_png, next_band, close_png};
#endif
