/* The exported state, version 1. docs/exactness.md gives the layout. */
#ifndef BTY_HISTOGRAM_EXPORTED_H
#define BTY_HISTOGRAM_EXPORTED_H

#include "histogram/histogram.h"

#define BTY_EXPORT_MAGIC "BINTALLY"
enum { BTY_EXPORT_MAGIC_BYTES = 8, BTY_EXPORT_VERSION = 1, BTY_CHECKSUM_BYTES = 4 };

/* The header has a bit for each accumulator but the count and the sum, which the weighting tells.
 */
enum { BTY_UNLISTED_ACCUMULATORS = 2 };

/* The CRC-32 of zlib and PNG. */
uint32_t bty_checksum(const unsigned char *bytes, size_t size);

/* With a null buffer, only measures. */
typedef struct bty_writer {
    unsigned char *buffer;
    size_t size;
} bty_writer;

static inline void bty_put(bty_writer *out, uint64_t value, int bytes) {
    for (int i = 0; out->buffer && i < bytes; i++)
        out->buffer[out->size + (size_t)i] = (unsigned char)(value >> 8 * i);
    out->size += (size_t)bytes;
}

/* Reading past the end gives zeros, and sets `overrun`. */
typedef struct bty_reader {
    bty_context *context;
    const unsigned char *next;
    size_t left;
    bool overrun;
} bty_reader;

static inline uint64_t bty_take(bty_reader *in, size_t bytes) {
    in->overrun = in->overrun || bytes > in->left;
    if (in->overrun)
        return 0;
    uint64_t value = 0;
    for (size_t i = 0; i < bytes; i++)
        value |= (uint64_t)in->next[i] << 8 * i;
    in->next += bytes;
    in->left -= bytes;
    return value;
}

static inline bty_status bty_invalid(const bty_reader *in, const char *what) {
    return BTY_FAIL(in->context, BTY_ERROR_FORMAT, "the exported state is invalid: %s", what);
}

#endif
