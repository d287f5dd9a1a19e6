/* JPEG, through libjpeg, as grey, RGB or CMYK. */
#include "input/reader.h"

#include <stdlib.h>

static bool recognises(const char *head, size_t length) {
    return starts_with(head, length, "\xff\xd8\xff");
}

#ifndef HAVE_LIBJPEG
const format jpeg_format = {"JPEG", "libjpeg-dev", recognises, NULL, NULL, NULL};
#else
#include <jpeglib.h>

#include <jerror.h>

typedef struct decoder {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    JSAMPLE *band;
} decoder;

static void on_error(j_common_ptr jpeg) {
    char text[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, text);
    fail("%s: damaged or unsupported JPEG: %s", ((source *)jpeg->client_data)->name, text);
}

/* Some cameras pad between segments, and before the end. After any warning not named here, libjpeg
 * makes samples up. */
static void on_message(j_common_ptr jpeg, int level) {
    const int code = jpeg->err->msg_code;
    const struct jpeg_decompress_struct *reading = (j_decompress_ptr)jpeg;
    const bool padding = code == JWRN_EXTRANEOUS_DATA &&
                         (reading->input_scan_number == 0 || jpeg->err->msg_parm.i[1] == JPEG_EOI);
    if (padding && reading->input_scan_number > 0)
        note("%s has spare bytes before its end: padding, or a sign of damage",
             ((source *)jpeg->client_data)->name);
    if (level < 0 && !padding && code != JWRN_JFIF_MAJOR && code != JWRN_ADOBE_XFORM &&
        code != JWRN_NOT_SEQUENTIAL && code != JWRN_BOGUS_ICC)
        on_error(jpeg);
}

enum { EXIF_MARKER = JPEG_APP0 + 1, PROFILE_MARKER = JPEG_APP0 + 2 };

static void read_metadata(j_decompress_ptr jpeg, metadata *out) {
    out->resolution[0] = jpeg->X_density;
    out->resolution[1] = jpeg->Y_density;
    out->resolution_unit = NO_UNIT + jpeg->density_unit;
    JOCTET *profile = NULL;
    unsigned length = 0;
    if (jpeg_read_icc_profile(jpeg, &profile, &length))
        add_record(out, ICC_PROFILE, "colour profile", profile, length, 1);
    free(profile);
    for (jpeg_saved_marker_ptr each = jpeg->marker_list; each; each = each->next) {
        if (each->marker == EXIF_MARKER && each->data_length > 6 &&
            memcmp(each->data, "Exif", 5) == 0)
            add_exif(out, each->data + 6, each->data_length - 6);
        else if (each->marker == EXIF_MARKER)
            add_record(out, NOT_KEPT, "XMP data", NULL, 0, 0);
    }
}

static void open_jpeg(reader *self) {
    decoder *state = self->state = allocate(1, sizeof *state);
    struct jpeg_decompress_struct *jpeg = &state->jpeg;
    jpeg->err = jpeg_std_error(&state->errors);
    state->errors.error_exit = on_error;
    state->errors.emit_message = on_message;
    jpeg->client_data = self->in;
    jpeg_create_decompress(jpeg);
    source_load_all(self->in);
    jpeg_mem_src(jpeg, (const unsigned char *)self->in->buffer, self->in->end);
    jpeg_save_markers(jpeg, EXIF_MARKER, self->about ? UINT16_MAX : 0);
    jpeg_save_markers(jpeg, PROFILE_MARKER, self->about ? UINT16_MAX : 0);
    jpeg_read_header(jpeg, TRUE);
    if (self->about)
        read_metadata(jpeg, self->about);
    jpeg_calc_output_dimensions(jpeg);
    const int channels = jpeg->output_components;
    const double coefficients = (double)jpeg->output_width * jpeg->output_height * channels;
    if (jpeg_has_multiple_scans(jpeg) && coefficients * sizeof(JCOEF) > MAX_DECODED_BYTES)
        fail("%s: a progressive JPEG must have at most 2^31 samples", self->in->name);
    describe_image(self, BTY_U8, jpeg->output_height, jpeg->output_width, channels,
                   jpeg->out_color_space == JCS_UNKNOWN ? 0 : channels);
}

static bool next_band(reader *self, chunk *out) {
    decoder *state = self->state;
    struct jpeg_decompress_struct *jpeg = &state->jpeg;
    const size_t row_bytes = (size_t)jpeg->output_width * (size_t)jpeg->output_components;
    const size_t most = BAND_BYTES / row_bytes + 1;
    if (!state->band) {
        state->band = allocate(most, row_bytes);
        jpeg_start_decompress(jpeg);
    }
    size_t rows = 0;
    while (rows < most && jpeg->output_scanline < jpeg->output_height)
        rows += jpeg_read_scanlines(jpeg, &(JSAMPROW){state->band + rows * row_bytes}, 1);
    /* Adobe's programs store the absence of ink, and others have followed them. */
    for (size_t i = 0;
         jpeg->saw_Adobe_marker && jpeg->out_color_space == JCS_CMYK && i < rows * row_bytes; i++)
        state->band[i] = (JSAMPLE)(MAXJSAMPLE - state->band[i]);
    if (rows > 0 && jpeg->output_scanline == jpeg->output_height)
        jpeg_finish_decompress(jpeg);
    source_seek(self->in, self->in->end - jpeg->src->bytes_in_buffer);
    *out = interleaved_chunk(self, state->band, jpeg->output_components,
                             (int64_t)(rows * jpeg->output_width));
    return rows > 0;
}

static void close_jpeg(reader *self) {
    decoder *state = self->state;
    jpeg_destroy_decompress(&state->jpeg);
    free(state->band);
}

const format jpeg_format = {"JPEG", NULL, recognises, open_jpeg, next_band, close_jpeg};
#endif
