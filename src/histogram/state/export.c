#include "histogram/state/exported.h"

/* Eight bytes a step: table[k][b] is what byte b leaves after k more bytes. */
uint32_t bty_checksum(const unsigned char *bytes, size_t size) {
    enum { STEP = 8 };
    uint32_t table[STEP][256];
    for (uint32_t i = 0; i < 256; i++) {
        table[0][i] = i;
        for (int bit = 0; bit < 8; bit++)
            table[0][i] = table[0][i] >> 1 ^ (table[0][i] & 1 ? 0xedb88320 : 0);
    }
    for (int k = 1; k < STEP; k++)
        for (int i = 0; i < 256; i++)
            table[k][i] = table[k - 1][i] >> 8 ^ table[0][table[k - 1][i] & 0xff];
    uint32_t crc = UINT32_MAX;
    for (; size >= STEP; size -= STEP, bytes += STEP) {
        const uint64_t before = crc;
        crc = 0;
        for (int k = 0; k < STEP; k++)
            crc ^= table[STEP - 1 - k][(before >> 8 * k ^ bytes[k]) & 0xff];
    }
    for (size_t i = 0; i < size; i++)
        crc = crc >> 8 ^ table[0][(crc ^ bytes[i]) & 0xff];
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
    BTY_FOR_EACH(i, histogram->accumulators) {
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
