/* The exported state. docs/exactness.md gives the layout. */
#ifndef BTY_HISTOGRAM_STATE_EXPORTED_H
#define BTY_HISTOGRAM_STATE_EXPORTED_H

#include "histogram/accumulators/sums.h"

#define BTY_EXPORT_MAGIC "BINTALLY"
enum { BTY_EXPORT_MAGIC_BYTES = 8, BTY_EXPORT_VERSION = 2, BTY_CHECKSUM_BYTES = 4 };

/* The header has a bit for each accumulator but the count and the sum, which the weighting tells.
 */
enum { BTY_UNLISTED_ACCUMULATORS = 2 };

/* The CRC-32 of zlib and PNG. */
uint32_t bty_checksum(const unsigned char *bytes, size_t size);

/* A column is stored in blocks of this many rows. Each begins with a bit for every row that is not
 * zero, and only those rows follow. */
enum { BTY_BLOCK_ROWS = 64 };

/* What does not fit the buffer is only measured. */
typedef struct bty_writer {
    unsigned char *buffer;
    size_t size, capacity;
} bty_writer;

/* Where the next bytes go, or NULL if they do not fit. */
static inline unsigned char *bty_claim(bty_writer *out, size_t bytes) {
    out->size += bytes;
    return out->size <= out->capacity && out->buffer ? out->buffer + out->size - bytes : NULL;
}

BTY_INLINE uint64_t bty_little_endian(uint64_t bits) {
    return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? __builtin_bswap64(bits) : bits;
}

BTY_INLINE void bty_store_little(unsigned char *at, uint64_t value, int bytes) {
    memcpy(at, &(uint64_t){bty_little_endian(value)}, (size_t)bytes);
}

BTY_INLINE uint64_t bty_load_little(const unsigned char *at, int bytes) {
    uint64_t value = 0;
    memcpy(&value, at, (size_t)bytes);
    return bty_little_endian(value);
}

BTY_INLINE void bty_put(bty_writer *out, uint64_t value, int bytes) {
    unsigned char *at = bty_claim(out, (size_t)bytes);
    if (at)
        bty_store_little(at, value, bytes);
}

/* Reading past the end gives zeros, and sets `overrun`. */
typedef struct bty_reader {
    bty_context *context;
    const unsigned char *next;
    size_t left;
    bool overrun;
    uint32_t version;
} bty_reader;

/* Returns NULL if there are too few. */
static inline const unsigned char *bty_take_bytes(bty_reader *in, size_t bytes) {
    in->overrun = in->overrun || bytes > in->left;
    if (in->overrun)
        return NULL;
    in->next += bytes;
    in->left -= bytes;
    return in->next - bytes;
}

BTY_INLINE uint64_t bty_take(bty_reader *in, int bytes) {
    const unsigned char *at = bty_take_bytes(in, (size_t)bytes);
    return at ? bty_load_little(at, bytes) : 0;
}

/* A block's bits, of which any for rows past the last count as an overrun. */
static inline uint64_t bty_take_rows(bty_reader *in, int64_t rows_left) {
    const uint64_t rows = bty_take(in, 8);
    in->overrun = in->overrun || (rows_left < BTY_BLOCK_ROWS && rows >> rows_left);
    return in->overrun ? 0 : rows;
}

static inline bty_status bty_invalid(const bty_reader *in, const char *what) {
    return BTY_FAIL(in->context, BTY_ERROR_FORMAT, "the exported state is invalid: %s", what);
}

/* For the accumulators whose rows are one word. */
void bty_export_words(bty_writer *out, const bty_column *column, int64_t rows);
bty_status bty_import_words(bty_reader *in, bty_histogram *histogram, int accumulator);

#endif
