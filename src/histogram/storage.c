/* Allocates, widens, moves and clears a histogram's storages. */
#include "histogram/histogram.h"

static size_t count_bytes(const bty_histogram *histogram) {
    return (size_t)bty_total_cells(histogram) * sizeof(uint64_t);
}

static size_t row_bytes(bty_window window) {
    return (size_t)bty_row_words(window) * sizeof(int64_t);
}

static size_t sum_bytes(const bty_histogram *histogram, bty_window window) {
    return (size_t)bty_total_cells(histogram) * row_bytes(window);
}

static bty_status allocate_zeros(bty_context *context, const bty_histogram *histogram,
                                 bty_space space, size_t bytes, const char *purpose,
                                 void **memory) {
    const bty_backend *backend = bty_backend_of(space);
    const bty_heap *heap = &histogram->heaps[space];
    BTY_TRY(backend->allocate(context, heap, bytes, purpose, memory));
    const bty_status status = backend->zero(context, heap, *memory, bytes);
    if (status != BTY_OK)
        backend->release(context, heap, *memory, bytes);
    return status;
}

static void release(bty_context *context, const bty_histogram *histogram, bty_space space,
                    void *memory, size_t bytes) {
    if (memory)
        bty_backend_of(space)->release(context, &histogram->heaps[space], memory, bytes);
}

/* Copies each row of `from` to its place in the wider rows of `to`. */
static bty_status copy_rows(bty_context *context, const bty_histogram *histogram, bty_sums to,
                            bty_space to_space, bty_sums from, bty_space from_space) {
    const bty_space mover = to_space == BTY_CUDA ? BTY_CUDA : from_space;
    const bty_backend *backend = bty_backend_of(mover);
    const bty_heap *heap = &histogram->heaps[mover];
    bty_copy copy =
        bty_flat_copy(to.words, to_space, from.words, from_space, sum_bytes(histogram, to.window));
    if (to.window.count == from.window.count)
        return backend->copy(context, heap, copy);
    copy.bytes = sizeof(int64_t);
    copy.rows = (size_t)bty_total_cells(histogram);
    copy.to_pitch = row_bytes(to.window);
    copy.from_pitch = row_bytes(from.window);
    BTY_TRY(backend->copy(context, heap, copy));
    copy.to = to.words + 1 + (from.window.first - to.window.first);
    copy.from = from.words + 1;
    copy.bytes *= (size_t)from.window.count;
    return copy.bytes ? backend->copy(context, heap, copy) : BTY_OK;
}

static bty_status widen_sums(bty_context *context, const bty_histogram *histogram, bty_space space,
                             bty_sums *sums, bty_window window) {
    window = bty_window_union(sums->window, window);
    if (sums->words && window.count == sums->window.count)
        return BTY_OK;
    if (sums->words && space == BTY_CUDA && histogram->in_graph)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "a captured graph fills this histogram, so its sums cannot be widened");
    void *words = NULL;
    BTY_TRY(allocate_zeros(context, histogram, space, sum_bytes(histogram, window),
                           "the sums of weights", &words));
    const bty_sums old = *sums;
    *sums = (bty_sums){words, window};
    const bty_status status =
        old.words ? copy_rows(context, histogram, *sums, space, old, space) : BTY_OK;
    release(context, histogram, space, old.words, sum_bytes(histogram, old.window));
    return status;
}

static bty_status reserve(bty_context *context, const bty_histogram *histogram, bty_space space,
                          bty_storage *storage, const bty_window *windows) {
    if (!storage->counts) {
        void *counts = NULL;
        BTY_TRY(allocate_zeros(context, histogram, space, count_bytes(histogram), "the counts",
                               &counts));
        storage->counts = counts;
    }
    for (int i = 0; i < histogram->sum_count && i < BTY_MAX_SUMS; i++)
        BTY_TRY(widen_sums(context, histogram, space, &storage->sums[i],
                           windows ? windows[i] : (bty_window){0}));
    return BTY_OK;
}

bty_status bty_reserve_storage(bty_context *context, bty_histogram *histogram, bty_space space,
                               const bty_window *windows) {
    if (space == BTY_CUDA && !histogram->uses_gpu) {
        histogram->heaps[BTY_CUDA] = (bty_heap){context->cuda_allocator, context->gpu};
        histogram->uses_gpu = true;
    }
    if (space == BTY_CUDA && histogram->heaps[BTY_CUDA].gpu != context->gpu)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "the histogram is on GPU %d and the context on GPU %d; "
                        "fill one histogram per GPU, and merge them",
                        histogram->heaps[BTY_CUDA].gpu, context->gpu);
    return reserve(context, histogram, space, &histogram->storages[space], windows);
}

void bty_release_storage(bty_context *context, const bty_histogram *histogram, bty_space space,
                         bty_storage *storage) {
    release(context, histogram, space, storage->counts, count_bytes(histogram));
    for (int i = 0; i < histogram->sum_count; i++)
        release(context, histogram, space, storage->sums[i].words,
                sum_bytes(histogram, storage->sums[i].window));
    *storage = (bty_storage){0};
}

bty_status bty_clear_storage(bty_context *context, bty_histogram *histogram, bty_space space) {
    const bty_backend *backend = bty_backend_of(space);
    const bty_heap *heap = &histogram->heaps[space];
    bty_storage *storage = &histogram->storages[space];
    if (!storage->used)
        return BTY_OK;
    BTY_TRY(backend->zero(context, heap, storage->counts, count_bytes(histogram)));
    for (int i = 0; i < histogram->sum_count; i++)
        BTY_TRY(backend->zero(context, heap, storage->sums[i].words,
                              sum_bytes(histogram, storage->sums[i].window)));
    storage->used = space == BTY_CUDA && histogram->in_graph;
    storage->uncarried = 0;
    return BTY_OK;
}

bty_status bty_carry_before(bty_context *context, bty_histogram *histogram, bty_space space,
                            int64_t additions) {
    bty_storage *storage = &histogram->storages[space];
    if (histogram->sum_count == 0)
        return BTY_OK;
    if (storage->uncarried + additions > BTY_ADDS_PER_CARRY ||
        (space == BTY_CUDA && histogram->in_graph)) {
        for (int i = 0; i < histogram->sum_count; i++)
            BTY_TRY(bty_backend_of(space)->carry(context, storage->sums[i],
                                                 bty_total_cells(histogram)));
        storage->uncarried = 0;
    }
    storage->uncarried += additions;
    return BTY_OK;
}

static void add_unit_weights(bty_sums sums, const uint64_t *counts, int64_t cells) {
    for (int64_t cell = 0; cell < cells; cell++) {
        int64_t *digits =
            sums.words + cell * bty_row_words(sums.window) + 1 + BTY_UNIT_DIGIT - sums.window.first;
        digits[0] += (uint32_t)counts[cell];
        digits[1] += (int64_t)(counts[cell] >> 32);
    }
}

bty_status bty_add_storage(bty_context *context, bty_histogram *histogram,
                           const bty_storage *added) {
    bty_storage *storage = &histogram->storages[BTY_HOST];
    const int64_t cells = bty_total_cells(histogram);
    const bool weighted = added->sums[0].words != NULL;
    const bty_window units = bty_window_for(BTY_U64, 1, 1, false);
    const bty_window windows[BTY_MAX_SUMS] = {weighted ? added->sums[0].window : units,
                                              weighted ? added->sums[1].window : units};
    BTY_TRY(bty_reserve_storage(context, histogram, BTY_HOST, windows));
    for (int64_t i = 0; i < cells; i++)
        storage->counts[i] += added->counts[i];
    for (int i = 0; i < histogram->sum_count; i++) {
        bty_sums_carry(storage->sums[i], cells);
        if (weighted)
            bty_sums_add(storage->sums[i], added->sums[i], cells);
        else
            add_unit_weights(storage->sums[i], added->counts, cells);
        bty_sums_carry(storage->sums[i], cells);
    }
    storage->uncarried = 0;
    storage->used = true;
    return BTY_OK;
}

/* Overwrites a storage of zeros in one space with that in the other. */
static bty_status transfer(bty_context *context, const bty_histogram *histogram, bty_space to_space,
                           bty_storage *to, const bty_storage *from) {
    const bty_window windows[BTY_MAX_SUMS] = {from->sums[0].window, from->sums[1].window};
    const bty_space from_space = to_space == BTY_HOST ? BTY_CUDA : BTY_HOST;
    BTY_TRY(reserve(context, histogram, to_space, to, windows));
    BTY_TRY(bty_cuda_backend.copy(
        context, &histogram->heaps[BTY_CUDA],
        bty_flat_copy(to->counts, to_space, from->counts, from_space, count_bytes(histogram))));
    for (int i = 0; i < histogram->sum_count; i++)
        BTY_TRY(copy_rows(context, histogram, to->sums[i], to_space, from->sums[i], from_space));
    to->uncarried = from->uncarried;
    to->used = true;
    return BTY_OK;
}

static bty_status gather_on_host(bty_context *context, bty_histogram *histogram) {
    bty_storage *host = &histogram->storages[BTY_HOST];
    const bty_storage *device = &histogram->storages[BTY_CUDA];
    if (!device->used)
        return bty_reserve_storage(context, histogram, BTY_HOST, NULL);
    bty_storage copy = {0};
    bty_status status = transfer(context, histogram, BTY_HOST, host->used ? &copy : host, device);
    if (status == BTY_OK && copy.used)
        status = bty_add_storage(context, histogram, &copy);
    bty_release_storage(context, histogram, BTY_HOST, &copy);
    BTY_TRY(status);
    return bty_clear_storage(context, histogram, BTY_CUDA);
}

bty_status bty_gather_storages(bty_context *context, bty_histogram *histogram, bty_space space) {
    if (space == BTY_HOST)
        return gather_on_host(context, histogram);
    BTY_TRY(bty_reserve_storage(context, histogram, BTY_CUDA, NULL));
    if (!histogram->storages[BTY_HOST].used)
        return BTY_OK;
    BTY_TRY(gather_on_host(context, histogram));
    BTY_TRY(transfer(context, histogram, BTY_CUDA, &histogram->storages[BTY_CUDA],
                     &histogram->storages[BTY_HOST]));
    return bty_clear_storage(context, histogram, BTY_HOST);
}
