/* PNG, through libpng, with no gamma, scaling or palette lookup. */
#include "input/reader.h"

#include <stdlib.h>

static bool recognises(const char *head, size_t length) {
    return starts_with(head, length, "\x89PNG");
}

#ifndef HAVE_LIBPNG
const format png_format = {"PNG", "libpng-dev", recognises, NULL, NULL, NULL};
#else
#include "input/elements.h"

#include <png.h>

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

/* libpng only warns of a wrong checksum that it meets after the last row. Other warnings concern
 * colour profiles and the like, which do not affect the samples. */
static void on_warning(png_structp png, png_const_charp message) {
    if (strstr(message, "IDAT") && (strstr(message, "check") || strstr(message, "ADLER32")))
        on_error(png, message);
}

static void read_bytes(png_structp png, png_bytep out, size_t wanted) {
    source *in = png_get_io_ptr(png);
    if (source_read(in, out, wanted) < wanted)
        png_error(png, "the file is cut short");
    if (png_get_io_state(png) & PNG_IO_CHUNK_DATA &&
        png_get_io_chunk_type(png) == load_unsigned("acTL", 4, true) && wanted >= 4 &&
        load_unsigned(out, 4, true) > 1)
        fail("%s is an animated PNG; save its frames as separate files, or as the pages of a TIFF",
             in->name);
}

/* These are copied as they are. The first four say what colours the samples stand for. */
static const png_byte copied_chunks[][5] = {"gAMA", "cHRM", "sRGB", "cICP", "tEXt", "zTXt", "iTXt"};

static void read_metadata(const decoder *state, metadata *out) {
    png_uint_32 per_metre[2] = {0};
    int unit = 0;
    png_get_pHYs(state->png, state->info, &per_metre[0], &per_metre[1], &unit);
    out->resolution_unit = unit == PNG_RESOLUTION_METER ? PER_CENTIMETRE : NO_UNIT;
    for (int i = 0; i < 2; i++)
        out->resolution[i] = per_metre[i] / (unit == PNG_RESOLUTION_METER ? 100.0 : 1);
    png_bytep bytes = NULL;
    png_uint_32 length = 0;
    if (png_get_iCCP(state->png, state->info, &(png_charp){0}, &(int){0}, &bytes, &length))
        add_record(out, ICC_PROFILE, "colour profile", bytes, length, 1);
    if (png_get_eXIf_1(state->png, state->info, &length, &bytes))
        add_exif(out, bytes, length);
    if (png_get_valid(state->png, state->info, PNG_INFO_tRNS))
        add_record(out, NOT_KEPT, "transparent colour", NULL, 0, 0);
    png_unknown_chunkp chunks = NULL;
    for (int i = 0, count = png_get_unknown_chunks(state->png, state->info, &chunks); i < count;
         i++)
        add_record(out, PNG_CHUNK, chunks[i].name[2] == 'X' ? "text" : "colour space",
                   chunks[i].data, chunks[i].size, 1)
            ->id = (uint32_t)load_unsigned(chunks[i].name, 4, true);
}

static void describe(reader *self, const decoder *state) {
    const int channels = png_get_channels(state->png, state->info);
    describe_image(self, png_get_bit_depth(state->png, state->info) == 16 ? BTY_U16 : BTY_U8,
                   (int64_t)state->rows_left, (int64_t)state->width, channels,
                   channels > 2 ? 3 : 1);
    if (png_get_color_type(state->png, state->info) == PNG_COLOR_TYPE_PALETTE)
        mention_palette(self);
}

static void open_png(reader *self) {
    decoder *state = self->state = allocate(1, sizeof *state);
    state->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, self->in, on_error, on_warning);
    state->info = state->png ? png_create_info_struct(state->png) : NULL;
    if (!state->info)
        fail("out of memory");
    png_set_read_fn(state->png, self->in, read_bytes);
    png_set_user_limits(state->png, MAX_IMAGE_WIDTH, PNG_UINT_31_MAX);
    if (self->about)
        png_set_keep_unknown_chunks(state->png, PNG_HANDLE_CHUNK_ALWAYS, *copied_chunks,
                                    COUNT_OF(copied_chunks));
    png_read_info(state->png, state->info);
    if (self->about)
        read_metadata(state, self->about);
    const int bits = png_get_bit_depth(state->png, state->info);
    self->white = bits < 8 ? (1 << bits) - 1 : 0;
    png_set_packing(state->png);
    if (host_is_little_endian())
        png_set_swap(state->png);
    state->passes = png_set_interlace_handling(state->png);
    png_read_update_info(state->png, state->info);

    state->width = png_get_image_width(state->png, state->info);
    state->rows_left = png_get_image_height(state->png, state->info);
    state->row_bytes = png_get_rowbytes(state->png, state->info);
    state->band_rows = state->passes > 1 ? state->rows_left : BAND_BYTES / state->row_bytes + 1;
    if ((double)state->band_rows * (double)state->row_bytes > MAX_DECODED_BYTES)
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
