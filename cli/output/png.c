/* An image as PNG, through libpng. */
#include "output/array.h"
#include "output/file.h"

#ifndef HAVE_LIBPNG
const array_form png_form = {.missing_package = "libpng-dev"};
#else
#include <png.h>

typedef struct encoder {
    png_structp png;
    png_infop info;
} encoder;

static void on_error(png_structp png, png_const_charp message) {
    check_output(png_get_error_ptr(png));
    fail("cannot write the PNG: %s", message);
}

static void begin_png(array_writer *self) {
    static const int colour_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                       PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
    const picture size = picture_of(self, "PNG");
    self->type = self->like->stored_type;
    if (self->type != BTY_U8 && self->type != BTY_U16)
        fail("PNG holds u8 or u16, not %s; write a .tif or .npy file",
             bty_type_name(self->array.type));
    if (size.pages > 1 || size.channels > 4)
        fail("PNG holds one page of 1 to 4 channels, which this is not; write a .tif or .npy file");
    self->bits = 8 * (int)bty_type_size(self->type);
    self->row_length = size.width * size.channels;
    encoder *state = self->state = allocate(1, sizeof *state);
    state->png = png_create_write_struct(PNG_LIBPNG_VER_STRING, self->stream, on_error, NULL);
    state->info = state->png ? png_create_info_struct(state->png) : NULL;
    if (!state->info)
        fail("out of memory");
    png_init_io(state->png, self->stream);
    png_set_user_limits(state->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(state->png, state->info, (png_uint_32)size.width, (png_uint_32)size.height,
                 self->bits, colour_types[size.channels - 1], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(state->png, state->info);
    if (host_is_little_endian())
        png_set_swap(state->png);
}

static void put_rows(array_writer *self, const void *samples, int64_t count) {
    for (int64_t at = 0; at < count; at += self->row_length)
        png_write_row(((encoder *)self->state)->png,
                      (png_const_bytep)samples + at * self->bits / 8);
}

static void end_png(array_writer *self) {
    encoder *state = self->state;
    png_write_end(state->png, NULL);
    png_destroy_write_struct(&state->png, &state->info);
}

const array_form png_form = {.begin = begin_png, .put = put_rows, .end = end_png};
#endif
