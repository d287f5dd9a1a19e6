/* An image as PNG, through libpng. */
#include "formats/reader.h"
#include "output/array.h"
#include "output/file.h"

#ifndef HAVE_LIBPNG
void write_png(FILE *stream, const bty_array *image) {
    (void)stream, (void)image;
    fail("this build cannot write PNG; install %s and build again", png_format.missing_package);
}
#else
#include <png.h>

static void on_error(png_structp png, png_const_charp message) {
    check_output(png_get_error_ptr(png));
    fail("cannot write the PNG: %s", message);
}

void write_png(FILE *stream, const bty_array *image) {
    static const int colour_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                       PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
    const int64_t channels = image->ndim == 2 ? 1 : image->shape[2];
    if (image->type != BTY_U8 && image->type != BTY_U16)
        fail("PNG holds u8 or u16, not %s; write a .npy file", bty_type_name(image->type));
    if (image->ndim < 2 || image->ndim > 3 || channels > 4 || length_of(image) == 0 ||
        image->shape[0] > PNG_UINT_31_MAX || image->shape[1] > PNG_UINT_31_MAX)
        fail("PNG holds rows of pixels with 1 to 4 channels, which this is not; write a .npy file");
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, stream, on_error, NULL);
    png_infop info = png ? png_create_info_struct(png) : NULL;
    if (!info)
        fail("out of memory");
    png_init_io(png, stream);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(png, info, (png_uint_32)image->shape[1], (png_uint_32)image->shape[0],
                 8 * (int)bty_type_size(image->type), colour_types[channels - 1],
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    if (host_is_little_endian())
        png_set_swap(png);
    for (int64_t row = 0; row < image->shape[0]; row++)
        png_write_row(png, (png_const_bytep)image->data + row * image->strides[0]);
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
}
#endif
