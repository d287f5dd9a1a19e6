/* An image as PNG, through libpng. */
#include "output/arrays/array.h"
#include "output/file.h"

#ifndef HAVE_LIBPNG
const array_form png_form = {.missing_package = "libpng-dev"};
#else
#include <png.h>
#include <stdlib.h>

typedef struct encoder {
    png_structp png;
    png_infop info;
    int64_t width;
    int channels; /* of the array */
    bool is_ink, recolours;
    void *row;
} encoder;

static void on_error(png_structp png, png_const_charp message) {
    check_output(png_get_error_ptr(png));
    fail("cannot write the PNG: %s", message);
}

static void on_warning(png_structp png, png_const_charp message) {
    (void)png, (void)message;
}

static void write_metadata(array_writer *self, int channels) {
    const encoder *state = self->state;
    const metadata *about = metadata_of(self);
    const double per_metre = about->resolution_unit == PER_INCH         ? 100 / 2.54
                             : about->resolution_unit == PER_CENTIMETRE ? 100
                                                                        : 0;
    const double scale = per_metre > 0 ? per_metre : 1000 / fmax(about->resolution[0], 1e-9);
    self->kept_resolution =
        fmin(about->resolution[0], about->resolution[1]) * scale >= 1 &&
        fmax(about->resolution[0], about->resolution[1]) * scale <= PNG_UINT_31_MAX;
    if (self->kept_resolution && (per_metre > 0 || about->resolution[0] != about->resolution[1]))
        png_set_pHYs(state->png, state->info, (png_uint_32)lround(about->resolution[0] * scale),
                     (png_uint_32)lround(about->resolution[1] * scale),
                     per_metre > 0 ? PNG_RESOLUTION_METER : PNG_RESOLUTION_UNKNOWN);
    /* libpng passes over a profile that is not for these channels. */
    record *profile = state->is_ink ? NULL : find_record(about, ICC_PROFILE, 0);
    png_set_benign_errors(state->png, true);
    if (profile) {
        png_set_iCCP(state->png, state->info, "ICC profile", PNG_COMPRESSION_TYPE_BASE,
                     profile->data, (png_uint_32)profile->count);
        profile->written = png_get_valid(state->png, state->info, PNG_INFO_iCCP) != 0;
    }
    const record *exif = keep_record(self, EXIF_BLOCK, 0);
    unsigned char orientation[SHORT_EXIF_BYTES];
    make_exif(about->orientation, orientation);
    if (exif || about->orientation != UPRIGHT)
        png_set_eXIf_1(state->png, state->info, exif ? (png_uint_32)exif->count : SHORT_EXIF_BYTES,
                       exif ? exif->data : orientation);
    const double nodata = self->like->nodata.real;
    self->kept_nodata = self->keeps_nodata && self->gain == 1 && self->like->has_nodata &&
                        channels % 2 == 1 && !state->recolours && self->like->nodata.is_integer &&
                        nodata >= 0 && nodata < ldexp(1, self->bits);
    const png_uint_16 key = self->kept_nodata ? (png_uint_16)nodata : 0;
    if (self->kept_nodata)
        png_set_tRNS(state->png, state->info, NULL, 0, &(png_color_16){0, key, key, key, key});
}

static void copy_chunks(const array_writer *self) {
    const metadata *about = metadata_of(self);
    for (record *each = about->records; each < about->records + about->count; each++) {
        png_byte name[4];
        png_save_uint_32(name, each->id);
        if (each->kind == PNG_CHUNK)
            png_write_chunk(((encoder *)self->state)->png, name, each->data, each->count);
        each->written |= each->kind == PNG_CHUNK;
    }
}

static void begin_png(array_writer *self) {
    static const int colour_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                       PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
    const picture size = picture_of(self, "PNG");
    const bool is_ink = size.channels > 1 && has_ink(self->like);
    const int64_t channels = size.channels - is_ink;
    self->type = self->like->stored_type;
    if (self->type != BTY_U8 && self->type != BTY_U16)
        fail("PNG holds u8 or u16, not %s; write a .tif or .npy file",
             bty_type_name(self->array.type));
    if (size.pages > 1 || channels > 4)
        fail("PNG holds one page of 1 to 4 channels, which this is not; write a .tif or .npy file");
    if (size.channels > 1 && self->like->format == &tiff_format && !self->like->channel_names)
        fail("PNG would take the channels of %s for colours and alpha, which they are not; write a "
             ".tif "
             "file, or choose one with -c",
             self->like->in->name);
    self->bits = 8 * (int)bty_type_size(self->type);
    self->row_length = size.width * size.channels;
    encoder *state = self->state = allocate(1, sizeof *state);
    *state = (encoder){.width = size.width, .channels = (int)size.channels, .is_ink = is_ink};
    state->recolours = is_ink || self->like->white_is_zero ||
                       (size.channels > 1 && metadata_of(self)->premultiplied);
    state->row = allocate((size_t)self->row_length, bty_type_size(self->type));
    if (self->like->white > 0 && !self->new_levels)
        self->gain = (ldexp(1, self->bits) - 1) / self->like->white;
    if (is_ink)
        note("PNG holds no CMYK, so the inks are turned into RGB, without a colour profile");
    state->png = png_create_write_struct(PNG_LIBPNG_VER_STRING, self->stream, on_error, on_warning);
    state->info = state->png ? png_create_info_struct(state->png) : NULL;
    if (!state->info)
        fail("out of memory");
    png_init_io(state->png, self->stream);
    png_set_user_limits(state->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(state->png, state->info, (png_uint_32)size.width, (png_uint_32)size.height,
                 self->bits, colour_types[channels - 1], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    write_metadata(self, (int)channels);
    png_write_info(state->png, state->info);
    copy_chunks(self);
    if (host_is_little_endian())
        png_set_swap(state->png);
}

/* PNG holds light, with an alpha that does not scale it. */
static void recolour_row(const array_writer *self, const void *samples) {
    const encoder *state = self->state;
    const double white = ldexp(1, self->bits) - 1;
    const int alphas = state->channels > 1 && has_alpha(self->like);
    const int colours = state->channels - alphas - state->is_ink;
    for (int64_t x = 0, to = 0; x < state->width; x++) {
        const int64_t pixel = x * state->channels;
        const double alpha =
            alphas ? element_at(self->type, samples, pixel + state->channels - 1).real : white;
        const double scale = metadata_of(self)->premultiplied && alpha > 0 ? white / alpha : 1;
        const double black =
            state->is_ink ? element_at(self->type, samples, pixel + 3).real * scale : 0;
        for (int i = 0; i < colours; i++) {
            double level = fmin(element_at(self->type, samples, pixel + i).real * scale, white);
            if (state->is_ink || self->like->white_is_zero)
                level = (white - level) * fmax(white - black, 0) / white;
            store_integer(self->type, state->row, to++, (uint64_t)lround(level));
        }
        if (alphas)
            store_integer(self->type, state->row, to++, (uint64_t)alpha);
    }
}

static void put_rows(array_writer *self, const void *samples, int64_t count) {
    const encoder *state = self->state;
    for (int64_t at = 0; at < count; at += self->row_length) {
        png_const_bytep row = (png_const_bytep)samples + at * self->bits / 8;
        if (state->recolours)
            recolour_row(self, row);
        png_write_row(state->png, state->recolours ? state->row : row);
    }
}

static void end_png(array_writer *self) {
    encoder *state = self->state;
    png_write_end(state->png, NULL);
    png_destroy_write_struct(&state->png, &state->info);
    free(state->row);
}

const array_form png_form = {"PNG", .begin = begin_png, .put = put_rows, .end = end_png};
#endif
