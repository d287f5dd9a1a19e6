/* The decoded rows are put back into the form that was deflated, and their Adler-32 is compared
 * with the one that ends the stream. That is quick. Where they differ for any reason, such as
 * padding or a predictor that is not undone here, the stream is inflated again, which settles the
 * matter. */
#include "input/elements.h"
#include "input/tiff/tiff.h"

#include <stdlib.h>
#include <zlib.h>

#define TAKE_DIFFERENCES(type)                                                                     \
    for (size_t i = step; i < bytes / sizeof(type); i++)                                           \
    ((type *)out)[i] = (type)(((const type *)row)[i] - ((const type *)row)[i - step])

/* Of each sample from the one `step` before it. */
static void take_differences(void *out, const void *row, size_t bytes, int bits, size_t step) {
    switch (bits) {
    case 8: TAKE_DIFFERENCES(uint8_t); break;
    case 16: TAKE_DIFFERENCES(uint16_t); break;
    case 32: TAKE_DIFFERENCES(uint32_t); break;
    case 64: TAKE_DIFFERENCES(uint64_t); break;
    default: break;
    }
}

void add_decoded_row(deflate_check *self, TIFF *tiff, const tiff_page *page, const char *row,
                     size_t bytes) {
    if (page->compression != COMPRESSION_ADOBE_DEFLATE && page->compression != COMPRESSION_DEFLATE)
        return;
    if (!self->started)
        *self = (deflate_check){1, true, reallocate(self->row, bytes, 1)};
    memcpy(self->row, row, bytes);
    if (page->predictor == PREDICTOR_HORIZONTAL)
        take_differences(self->row, row, bytes, page->bits, page->planar ? 1 : page->samples);
    if (TIFFIsByteSwapped(tiff) && page->bits % 16 == 0)
        swap_bytes(self->row, page->bits / 8U, bytes * 8 / page->bits);
    self->sum = (uint32_t)adler32_z(self->sum, (const Bytef *)self->row, bytes);
}

/* Some writers stop after the last pixel. Such a stream has no checksum to be wrong. */
static bool inflates(const unsigned char *bytes, uint64_t length) {
    unsigned char scratch[1 << 15];
    z_stream stream = {.next_in = (Bytef *)bytes};
    int status = inflateInit(&stream);
    while (status == Z_OK) {
        const uint64_t left = length - (uint64_t)(stream.next_in - bytes);
        stream.avail_in = left < UINT_MAX ? (uInt)left : UINT_MAX;
        stream.next_out = scratch;
        stream.avail_out = sizeof scratch;
        status = inflate(&stream, Z_NO_FLUSH);
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END || status == Z_BUF_ERROR;
}

void finish_deflate_check(deflate_check *self, const tiff_handle *handle, uint32_t strip) {
    const uint64_t offset = TIFFGetStrileOffset(handle->tiff, strip);
    uint16_t bit_order = FILLORDER_MSB2LSB;
    TIFFGetField(handle->tiff, TIFFTAG_FILLORDER, &bit_order);
    const bool started = self->started;
    self->started = false;
    if (!started || offset >= handle->in->end || bit_order != FILLORDER_MSB2LSB)
        return;
    const unsigned char *bytes = (const unsigned char *)handle->in->buffer + offset;
    const uint64_t length = (uint64_t)within(TIFFGetStrileByteCount(handle->tiff, strip),
                                             (int64_t)(handle->in->end - offset));
    if ((length < 4 || load_unsigned(bytes + length - 4, 4, true) != self->sum) &&
        !inflates(bytes, length))
        fail("%s: damaged TIFF: the checksum of its compressed pixels is wrong", handle->in->name);
}
