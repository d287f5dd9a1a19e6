/* A histogram's edges and binners. Working them out costs more than counting a short array, so the
 * context keeps the latest as plans. */
#include "base/plans.h"
#include "histogram/axes/axis.h"
#include "histogram/histogram.h"

enum { KEY_WORDS = 8 };

/* Of a resolved axis. `type` is that of the samples, or 0 for the edges themselves. */
static bty_record key_of(const bty_axis *axis, bty_type type, uint64_t words[KEY_WORDS]) {
    const uint64_t fields[KEY_WORDS] = {(uint64_t)type << 32 | axis->edge_type,
                                        axis->kind,
                                        axis->flags,
                                        (uint64_t)axis->bins,
                                        (uint64_t)axis->first,
                                        axis->width,
                                        bty_f64_bits(axis->lo),
                                        bty_f64_bits(axis->hi)};
    return (bty_record){memcpy(words, fields, sizeof fields), axis->edges, sizeof fields,
                        axis->kind == BTY_AXIS_EDGES ? bty_edge_bytes(axis) : 0};
}

void bty_find_edges(bty_context *context, const bty_axis *axis, double *edges) {
    uint64_t words[KEY_WORDS];
    const bty_record key = key_of(axis, 0, words);
    bty_record plan;
    if (bty_recall_plan(context, key, &plan)) {
        memcpy(edges, plan.head, plan.head_bytes);
        return;
    }
    bty_axis_compute_edges(axis, edges);
    bty_remember_plan(context, key, (bty_record){edges, NULL, bty_edge_bytes(axis), 0});
}

/* A binner without a lookup takes a few operations to plan, and is not worth keeping. */
static bty_status plan_binner(bty_context *context, const bty_allocator *allocator,
                              const bty_axis *axis, bty_type type, bty_binner *binner) {
    uint64_t words[KEY_WORDS];
    const bty_record key = key_of(axis, type, words);
    bty_record plan;
    if (!bty_recall_plan(context, key, &plan)) {
        BTY_TRY(bty_binner_plan(context, allocator, axis, type, binner));
        if (binner->lookup)
            bty_remember_plan(
                context, key,
                (bty_record){binner, binner->lookup, sizeof *binner, binner->lookup_bytes});
        return BTY_OK;
    }
    void *lookup = bty_allocate(context, allocator, plan.tail_bytes, "thresholds");
    if (!lookup)
        return BTY_ERROR_MEMORY;
    memcpy(binner, plan.head, sizeof *binner);
    binner->lookup = memcpy(lookup, plan.tail, plan.tail_bytes);
    return BTY_OK;
}

static bty_status upload_binner(bty_context *context, const bty_heap *heap, const bty_binner *host,
                                bty_binner *device) {
    *device = *host;
    if (!host->lookup)
        return BTY_OK;
    void *lookup = NULL;
    BTY_TRY(bty_cuda_backend.allocate(context, heap, host->lookup_bytes, "thresholds", &lookup));
    const bty_status status = bty_cuda_backend.copy(
        context, heap, bty_flat_copy(lookup, BTY_CUDA, host->lookup, BTY_HOST, host->lookup_bytes));
    if (status != BTY_OK)
        bty_cuda_backend.release(context, heap, lookup, host->lookup_bytes);
    device->lookup = lookup;
    return status;
}

bty_status bty_find_binner(bty_context *context, bty_histogram *histogram, int axis, bty_type type,
                           bty_space space, const bty_binner **binner) {
    const bty_allocator *allocator = &histogram->heaps[BTY_HOST].allocator;
    type = bty_widened_type(type);
    bty_cached_binner *cached = histogram->binners[axis][type];
    if (!cached) {
        cached = bty_allocate(context, allocator, sizeof *cached, "a binner");
        if (!cached)
            return BTY_ERROR_MEMORY;
        *cached = (bty_cached_binner){0};
        histogram->binners[axis][type] = cached;
    }
    if (!cached->ready[BTY_HOST])
        BTY_TRY(
            plan_binner(context, allocator, &histogram->axes[axis], type, &cached->in[BTY_HOST]));
    cached->ready[BTY_HOST] = true;
    if (!cached->ready[space])
        BTY_TRY(upload_binner(context, &histogram->heaps[space], &cached->in[BTY_HOST],
                              &cached->in[space]));
    cached->ready[space] = true;
    *binner = &cached->in[space];
    return BTY_OK;
}

void bty_release_binners(bty_context *context, bty_histogram *histogram) {
    for (int axis = 0; axis < histogram->grid.axis_count; axis++) {
        for (int type = 0; type < BTY_TYPE_END; type++) {
            bty_cached_binner *cached = histogram->binners[axis][type];
            for (bty_space space = 0; cached && (int)space < BTY_SPACES; space++) {
                const bty_binner *binner = &cached->in[space];
                if (cached->ready[space] && binner->lookup)
                    bty_backend_of(space)->release(context, &histogram->heaps[space],
                                                   (void *)binner->lookup, binner->lookup_bytes);
            }
            bty_release(&histogram->heaps[BTY_HOST].allocator, cached, sizeof *cached);
        }
    }
}
