/* Reads exported bytes. Nothing is allocated until the bytes that would fill it are known to exist.
 */
#include "histogram/exported.h"

#include <inttypes.h>

/* Reading past the end gives zeros, and sets `overrun`. */
typedef struct reader {
    bty_context *context;
    const unsigned char *next;
    size_t left;
    bool overrun;
} reader;

static uint64_t take(reader *in, size_t bytes) {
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

static bty_status invalid(const reader *in, const char *what) {
    return BTY_FAIL(in->context, BTY_ERROR_FORMAT, "the exported state is invalid: %s", what);
}

static bty_status take_axis(reader *in, bty_axis *axis) {
    axis->kind = (bty_axis_kind)take(in, 4);
    axis->flags = (uint32_t)take(in, 4);
    const uint64_t bins = take(in, 8);
    if (bins >= in->left / 8)
        return invalid(in, "it is too short for its bins");
    axis->bins = (int64_t)bins;
    if (axis->kind != BTY_AXIS_EDGES) {
        axis->first = (int64_t)take(in, 8);
        axis->width = take(in, 8);
        axis->lo = bty_f64_from_bits((uint64_t)axis->first);
        axis->hi = bty_f64_from_bits(axis->width);
        return BTY_OK;
    }
    axis->edge_type = (bty_type)take(in, 4);
    uint64_t *edges =
        bty_allocate(in->context, &in->context->host_allocator, bty_edge_bytes(axis), "edges");
    axis->edges = edges;
    for (uint64_t i = 0; edges && i <= bins; i++)
        edges[i] = take(in, 8);
    return edges ? BTY_OK : BTY_ERROR_MEMORY;
}

/* The caller releases the edges in `axes`. */
static bty_status take_empty_histogram(reader *in, bty_axis *axes, bty_histogram **histogram) {
    bty_histogram_options options = BTY_INIT(options);
    const uint64_t axis_count = take(in, 4);
    options.weighting = (bty_weighting)take(in, 4);
    options.squares = (int32_t)take(in, 4);
    options.slices = (int64_t)take(in, 8);
    if (axis_count > BTY_MAX_AXES || options.slices < 1)
        return invalid(in, "its number of axes or slices is impossible");
    double cells = (double)options.slices;
    for (uint64_t i = 0; i < axis_count; i++) {
        BTY_TRY(take_axis(in, &axes[i]));
        cells *= (double)axes[i].bins + 2;
    }
    if (in->overrun || cells * 8 > (double)in->left)
        return invalid(in, "it is too short for its counts");
    const bty_status status =
        bty_histogram_create(in->context, axes, (int)axis_count, &options, histogram);
    if (status == BTY_OK || status == BTY_ERROR_MEMORY)
        return status;
    char cause[sizeof in->context->error / 2] = "";
    memcpy(cause, in->context->error, sizeof cause - 1);
    return invalid(in, cause);
}

static bty_status take_counts(reader *in, bty_histogram *histogram) {
    BTY_TRY(bty_reserve_storage(in->context, histogram, BTY_HOST, NULL));
    bty_storage *storage = &histogram->storages[BTY_HOST];
    bty_u128 total = 0;
    for (int64_t cell = 0; cell < bty_total_cells(histogram); cell++) {
        storage->counts[cell] = take(in, 8);
        total += storage->counts[cell];
    }
    storage->used = true;
    return total > INT64_MAX ? invalid(in, "it holds 2^63 samples or more") : BTY_OK;
}

/* Reads one sum, and returns false if no weights could have given it. */
static bool take_row(reader *in, bty_window used, bool integers, int64_t *row) {
    enum { BITS_BELOW_LEAST_DOUBLE = 32 * BTY_UNIT_DIGIT - 1074 };
    const uint64_t state = take(in, 1);
    bool possible = state <= BTY_EXPORT_NEGATIVE;
    row[0] = (int64_t)(state & BTY_SUM_NAN);
    for (int i = 0; i < used.count; i++) {
        const int64_t digit = (int64_t)take(in, 4);
        row[1 + i] = state == BTY_EXPORT_NEGATIVE ? -digit : digit;
        possible = possible && (used.first + i > 0 || digit % (1 << BITS_BELOW_LEAST_DOUBLE) == 0);
    }
    return possible && !(integers && row[0]);
}

static bty_status take_sums(reader *in, bty_histogram *histogram, int index) {
    const int64_t cells = bty_total_cells(histogram);
    const bool integers = histogram->weighting == BTY_INTEGER_WEIGHTS;
    const uint64_t first = take(in, 4);
    const uint64_t count = take(in, 4);
    if (first + count >= BTY_DIGITS || (integers && count > 0 && first < BTY_UNIT_DIGIT))
        return invalid(in, "its sums are out of range");
    if ((uint64_t)cells * (1 + 4 * count) > in->left)
        return invalid(in, "it is too short for its sums");
    const bty_window used = {(int32_t)first, (int32_t)count};
    bty_window windows[BTY_MAX_SUMS] = {{0}};
    if (count > 0)
        windows[index] = (bty_window){used.first, used.count + 1};
    BTY_TRY(bty_reserve_storage(in->context, histogram, BTY_HOST, windows));
    const bty_storage *storage = &histogram->storages[BTY_HOST];
    for (int64_t cell = 0; cell < cells; cell++)
        if (!take_row(in, used, integers,
                      storage->sums[index].words + cell * bty_row_words(windows[index])))
            return invalid(in, "it holds a sum that no weights could give");
    return BTY_OK;
}

static bty_status take_histogram(reader *in, bty_histogram **histogram) {
    bty_axis axes[BTY_MAX_AXES] = {{0}};
    const bty_status status = take_empty_histogram(in, axes, histogram);
    for (int i = 0; i < BTY_MAX_AXES; i++)
        bty_release(&in->context->host_allocator, (void *)axes[i].edges, bty_edge_bytes(&axes[i]));
    BTY_TRY(status);
    BTY_TRY(take_counts(in, *histogram));
    for (int i = 0; i < (*histogram)->sum_count; i++)
        BTY_TRY(take_sums(in, *histogram, i));
    return in->overrun || in->left ? invalid(in, "its length does not match its contents") : BTY_OK;
}

bty_status bty_histogram_import(bty_context *context, const void *buffer, size_t size,
                                bty_histogram **histogram) {
    BTY_REQUIRE(context, histogram);
    *histogram = NULL;
    BTY_REQUIRE(context, buffer);
    const unsigned char *bytes = buffer;
    if (size < BTY_EXPORT_MAGIC_BYTES + 4 + BTY_CHECKSUM_BYTES ||
        memcmp(bytes, BTY_EXPORT_MAGIC, BTY_EXPORT_MAGIC_BYTES) != 0)
        return BTY_FAIL(context, BTY_ERROR_FORMAT, "these bytes are not an exported histogram");
    const size_t body = size - BTY_CHECKSUM_BYTES;
    reader in = {context, bytes + BTY_EXPORT_MAGIC_BYTES, body - BTY_EXPORT_MAGIC_BYTES, false};
    reader trailer = {context, bytes + body, BTY_CHECKSUM_BYTES, false};
    const uint64_t version = take(&in, 4);
    if (version != BTY_EXPORT_VERSION)
        return BTY_FAIL(context, BTY_ERROR_FORMAT,
                        "the exported state has format version %" PRIu64 "; bintally %s reads %d",
                        version, bty_version(), BTY_EXPORT_VERSION);
    if (take(&trailer, BTY_CHECKSUM_BYTES) != bty_checksum(bytes, body))
        return invalid(&in, "its checksum is wrong, so it was cut short or damaged");
    const bty_status status = take_histogram(&in, histogram);
    if (status != BTY_OK) {
        bty_histogram_destroy(context, *histogram);
        *histogram = NULL;
    }
    return status;
}
