#include "histogram/state/exported.h"

#include <pthread.h>

/* The checksum takes this many bytes a step. remainders[k][b] is what byte b leaves after k more.
 */
enum { STEP = 16 };
static uint32_t remainders[STEP][256];

static void find_remainders(void) {
    for (uint32_t i = 0; i < 256; i++) {
        remainders[0][i] = i;
        for (int bit = 0; bit < 8; bit++)
            remainders[0][i] = remainders[0][i] >> 1 ^ (remainders[0][i] & 1 ? 0xedb88320 : 0);
    }
    for (int k = 1; k < STEP; k++)
        for (int i = 0; i < 256; i++)
            remainders[k][i] =
                remainders[k - 1][i] >> 8 ^ remainders[0][remainders[k - 1][i] & 0xff];
}

uint32_t bty_checksum(const unsigned char *bytes, size_t size) {
    static pthread_once_t found = PTHREAD_ONCE_INIT;
    pthread_once(&found, find_remainders);
    uint32_t crc = UINT32_MAX;
    for (; size >= STEP; size -= STEP, bytes += STEP) {
        /* The bytes that the last step has no part in come first, so that steps overlap. */
        const uint32_t first = crc ^ (uint32_t)bty_load_little(bytes, 4);
        crc = 0;
#pragma GCC unroll 12
        for (int k = 4; k < STEP; k++)
            crc ^= remainders[STEP - 1 - k][bytes[k]];
        __asm__("" : "+r"(crc));
        for (int k = 0; k < 4; k++)
            crc ^= remainders[STEP - 1 - k][first >> 8 * k & 0xff];
    }
    for (size_t i = 0; i < size; i++)
        crc = crc >> 8 ^ remainders[0][(crc ^ bytes[i]) & 0xff];
    return ~crc;
}

static void put_axis(bty_writer *out, const bty_axis *axis) {
    bty_put(out, axis->kind, 4);
    bty_put(out, axis->flags, 4);
    bty_put(out, (uint64_t)axis->bins, 8);
    if (axis->kind == BTY_AXIS_EDGES) {
        bty_put(out, axis->edge_type, 4);
        for (int64_t i = 0; i <= axis->bins; i++)
            bty_put(out, bty_load_bits((const char *)axis->edges + 8 * i, 8), 8);
    } else {
        const bool integer = axis->kind == BTY_AXIS_INTEGER;
        bty_put(out, integer ? (uint64_t)axis->first : bty_f64_bits(axis->lo), 8);
        bty_put(out, integer ? axis->width : bty_f64_bits(axis->hi), 8);
    }
}

static void put_histogram(bty_writer *out, const bty_histogram *histogram) {
    const int64_t cells = bty_total_cells(histogram);
    for (int i = 0; i < BTY_EXPORT_MAGIC_BYTES; i++)
        bty_put(out, (unsigned char)BTY_EXPORT_MAGIC[i], 1);
    bty_put(out, BTY_EXPORT_VERSION, 4);
    bty_put(out, (uint64_t)histogram->grid.axis_count, 4);
    bty_put(out, histogram->weighting, 4);
    bty_put(out, histogram->accumulators >> BTY_UNLISTED_ACCUMULATORS, 4);
    bty_put(out, (uint64_t)histogram->grid.slices, 8);
    for (int i = 0; i < histogram->grid.axis_count; i++)
        put_axis(out, &histogram->axes[i]);
    BTY_FOR_EACH (i, histogram->accumulators) {
        bty_accumulator_table[i].kind->export_rows(out, &histogram->storages[BTY_HOST].columns[i],
                                                   cells);
    }
    unsigned char *trailer = bty_claim(out, BTY_CHECKSUM_BYTES);
    if (trailer)
        bty_store_little(trailer, bty_checksum(out->buffer, out->size - BTY_CHECKSUM_BYTES),
                         BTY_CHECKSUM_BYTES);
}

bty_status bty_histogram_export(bty_context *context, bty_histogram *histogram, void *buffer,
                                size_t capacity, size_t *size) {
    BTY_REQUIRE(context, histogram);
    BTY_REQUIRE(context, size);
    BTY_TRY(bty_gather_on_host(context, histogram));
    bty_writer out = {buffer, 0, capacity};
    put_histogram(&out, histogram);
    *size = out.size;
    if (buffer && capacity < *size)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "capacity is %zu bytes, but %zu are needed",
                        capacity, *size);
    return BTY_OK;
}
