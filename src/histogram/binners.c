/* A histogram's cache of binners. */
#include "histogram/histogram.h"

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
        BTY_TRY(bty_binner_plan(context, allocator, &histogram->axes[axis], type,
                                &cached->in[BTY_HOST]));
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
