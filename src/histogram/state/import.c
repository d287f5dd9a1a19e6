/* Reads exported bytes. Nothing is allocated for a cell unless there is at least a bit for
 * it. */
#include "histogram/state/exported.h"

#include <inttypes.h>

static bty_status take_axis(bty_reader *in, bty_axis *axis) {
    axis->kind = (bty_axis_kind)bty_take(in, 4);
    axis->flags = (uint32_t)bty_take(in, 4);
    const uint64_t bins = bty_take(in, 8);
    if (bins >= (axis->kind == BTY_AXIS_EDGES ? in->left / 8 : 8 * (uint64_t)in->left))
        return bty_invalid(in, "it is too short for its bins");
    axis->bins = (int64_t)bins;
    if (axis->kind != BTY_AXIS_EDGES) {
        axis->first = (int64_t)bty_take(in, 8);
        axis->width = bty_take(in, 8);
        axis->lo = bty_f64_from_bits((uint64_t)axis->first);
        axis->hi = bty_f64_from_bits(axis->width);
        return BTY_OK;
    }
    axis->edge_type = (bty_type)bty_take(in, 4);
    uint64_t *edges =
        bty_allocate(in->context, &in->context->host_allocator, bty_edge_bytes(axis), "edges");
    axis->edges = edges;
    for (uint64_t i = 0; edges && i <= bins; i++)
        edges[i] = bty_take(in, 8);
    return edges ? BTY_OK : BTY_ERROR_MEMORY;
}

/* The caller releases the edges in `axes`. */
static bty_status take_empty_histogram(bty_reader *in, bty_axis *axes, bty_histogram **histogram) {
    bty_histogram_options options = BTY_INIT(options);
    const uint64_t axis_count = bty_take(in, 4);
    options.weighting = (bty_weighting)bty_take(in, 4);
    const uint64_t chosen = bty_take(in, 4) << BTY_UNLISTED_ACCUMULATORS;
    options.squares = bty_has((uint32_t)chosen, BTY_OF_SQUARED_WEIGHTS);
    options.statistics = in->version > 1 ? bty_statistics_of((uint32_t)chosen) : 0;
    if (chosen != bty_accumulators_for(&options) >> BTY_UNLISTED_ACCUMULATORS
                                                        << BTY_UNLISTED_ACCUMULATORS)
        return bty_invalid(in, "its cells hold something that this version lacks");
    options.slices = (int64_t)bty_take(in, 8);
    if (axis_count > BTY_MAX_AXES || options.slices < 1)
        return bty_invalid(in, "its number of axes or slices is impossible");
    double cells = (double)options.slices;
    for (uint64_t i = 0; i < axis_count; i++) {
        BTY_TRY(take_axis(in, &axes[i]));
        cells *= (double)axes[i].bins + 2;
    }
    if (in->overrun || cells * (in->version == 1 ? 8 : 1.0 / 8) > (double)in->left)
        return bty_invalid(in, "it is too short for its counts");
    const bty_status status =
        bty_histogram_create(in->context, axes, (int)axis_count, &options, histogram);
    if (status == BTY_OK || status == BTY_ERROR_MEMORY)
        return status;
    return bty_invalid(in, in->context->error);
}

static bty_status take_histogram(bty_reader *in, bty_histogram **histogram) {
    bty_axis axes[BTY_MAX_AXES] = {{0}};
    const bty_status status = take_empty_histogram(in, axes, histogram);
    for (int i = 0; i < BTY_MAX_AXES; i++)
        bty_release(&in->context->host_allocator, (void *)axes[i].edges, bty_edge_bytes(&axes[i]));
    BTY_TRY(status);
    (*histogram)->storages[BTY_HOST].used = true;
    BTY_FOR_EACH (i, (*histogram)->accumulators) {
        BTY_TRY(bty_accumulator_table[i].kind->import_rows(in, *histogram, i));
    }
    return in->overrun || in->left ? bty_invalid(in, "its length does not match its contents")
                                   : BTY_OK;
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
    bty_reader in = {context, bytes + BTY_EXPORT_MAGIC_BYTES,
                     .left = body - BTY_EXPORT_MAGIC_BYTES};
    bty_reader trailer = {context, bytes + body, .left = BTY_CHECKSUM_BYTES};
    in.version = (uint32_t)bty_take(&in, 4);
    if (in.version < 1 || in.version > BTY_EXPORT_VERSION)
        return BTY_FAIL(context, BTY_ERROR_FORMAT,
                        "the exported state has format version %" PRIu32
                        "; bintally %s reads up to %d",
                        in.version, bty_version(), BTY_EXPORT_VERSION);
    if (bty_take(&trailer, BTY_CHECKSUM_BYTES) != bty_checksum(bytes, body))
        return bty_invalid(&in, "its checksum is wrong, so it was cut short or damaged");
    const bty_status status = take_histogram(&in, histogram);
    if (status != BTY_OK) {
        bty_histogram_destroy(context, *histogram);
        *histogram = NULL;
    }
    return status;
}
