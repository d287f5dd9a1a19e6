#include "histogram/exported.h"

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

/* With a null buffer, only measures. */
typedef struct writer {
    unsigned char *buffer;
    size_t size;
} writer;

static void put(writer *out, uint64_t value, int bytes) {
    for (int i = 0; out->buffer && i < bytes; i++)
        out->buffer[out->size + (size_t)i] = (unsigned char)(value >> 8 * i);
    out->size += (size_t)bytes;
}

static void put_axis(writer *out, const bty_axis *axis) {
    put(out, axis->kind, 4);
    put(out, axis->flags, 4);
    put(out, (uint64_t)axis->bins, 8);
    if (axis->kind == BTY_AXIS_EDGES) {
        put(out, axis->edge_type, 4);
        for (int64_t i = 0; i <= axis->bins; i++)
            put(out, bty_load_bits((const char *)axis->edges + 8 * i, 8), 8);
    } else {
        const bool integer = axis->kind == BTY_AXIS_INTEGER;
        put(out, integer ? (uint64_t)axis->first : bty_f64_bits(axis->lo), 8);
        put(out, integer ? axis->width : bty_f64_bits(axis->hi), 8);
    }
}

/* The digits of a row's magnitude. A sum that is not finite has none that matter. */
static void magnitude_at(bty_sums sums, int64_t cell, bty_magnitude *sum) {
    const int64_t *row = sums.words + cell * bty_row_words(sums.window);
    bty_row_magnitude(row, row[0] ? (bty_window){0} : sums.window, sum);
}

/* The digits that any sum uses. Unlike the table's window, this depends on the values alone. */
static bty_window digits_in_use(bty_sums sums, int64_t cells) {
    bty_window used = {0};
    for (int64_t cell = 0; cell < cells; cell++) {
        bty_magnitude sum;
        magnitude_at(sums, cell, &sum);
        int bottom = 2;
        while (bottom <= sum.top && sum.digits[bottom] == 0)
            bottom++;
        if (bottom <= sum.top)
            used = bty_window_union(
                used, (bty_window){sums.window.first + bottom - 2, sum.top - bottom + 1});
    }
    return used;
}

static void put_sums(writer *out, bty_sums sums, bty_window used, int64_t cells) {
    put(out, (uint64_t)used.first, 4);
    put(out, (uint64_t)used.count, 4);
    for (int64_t cell = 0; cell < cells; cell++) {
        bty_magnitude sum;
        magnitude_at(sums, cell, &sum);
        const int64_t non_finite = sums.words[cell * bty_row_words(sums.window)];
        put(out, (uint64_t)non_finite | (sum.negative ? BTY_EXPORT_NEGATIVE : 0), 1);
        for (int i = 0; i < used.count; i++) {
            const int index = used.first + i + 2 - sums.window.first;
            put(out, index <= sum.top ? (uint64_t)sum.digits[index] : 0, 4);
        }
    }
}

static void put_histogram(writer *out, const bty_histogram *histogram, const bty_window *used) {
    const bty_storage *storage = &histogram->storages[BTY_HOST];
    const int64_t cells = bty_total_cells(histogram);
    for (int i = 0; i < BTY_EXPORT_MAGIC_BYTES; i++)
        put(out, (unsigned char)BTY_EXPORT_MAGIC[i], 1);
    put(out, BTY_EXPORT_VERSION, 4);
    put(out, (uint64_t)histogram->grid.axis_count, 4);
    put(out, histogram->weighting, 4);
    put(out, histogram->sum_count == BTY_MAX_SUMS, 4);
    put(out, (uint64_t)histogram->grid.slices, 8);
    for (int i = 0; i < histogram->grid.axis_count; i++)
        put_axis(out, &histogram->axes[i]);
    for (int64_t cell = 0; cell < cells; cell++)
        put(out, storage->counts[cell], 8);
    for (int i = 0; i < histogram->sum_count; i++)
        put_sums(out, storage->sums[i], used[i], cells);
    put(out, out->buffer ? bty_checksum(out->buffer, out->size) : 0, BTY_CHECKSUM_BYTES);
}

bty_status bty_histogram_export(bty_context *context, bty_histogram *histogram, void *buffer,
                                size_t capacity, size_t *size) {
    BTY_REQUIRE(context, histogram);
    BTY_REQUIRE(context, size);
    BTY_TRY(bty_gather_storages(context, histogram, BTY_HOST));
    bty_window used[BTY_MAX_SUMS] = {{0}};
    for (int i = 0; i < histogram->sum_count; i++)
        used[i] = digits_in_use(histogram->storages[BTY_HOST].sums[i], bty_total_cells(histogram));
    writer measure = {NULL, 0};
    put_histogram(&measure, histogram, used);
    *size = measure.size;
    if (!buffer)
        return BTY_OK;
    if (capacity < *size)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "capacity is %zu bytes, but %zu are needed",
                        capacity, *size);
    writer out = {buffer, 0};
    put_histogram(&out, histogram, used);
    return BTY_OK;
}
