/* Allocates, widens, moves and clears a histogram's storages. */
#include "histogram/histogram.h"

static size_t column_bytes(const bty_histogram *histogram, bty_row_shape shape) {
    return (size_t)(bty_total_cells(histogram) * shape.words) * sizeof(int64_t);
}

static bool are_alike(bty_row_shape a, bty_row_shape b) {
    return a.words == b.words && a.origin == b.origin;
}

static void release_column(bty_context *context, const bty_histogram *histogram, bty_space space,
                           bty_column column) {
    if (column.words)
        bty_backend_of(space)->release(context, &histogram->heaps[space], column.words,
                                       column_bytes(histogram, column.shape));
}

/* Into zeros of a shape that can hold it. */
static bty_status copy_column(bty_context *context, const bty_histogram *histogram, int index,
                              bty_column to, bty_space to_space, bty_column from,
                              bty_space from_space) {
    const bty_space mover = to_space == BTY_CUDA ? BTY_CUDA : from_space;
    const bty_heap *heap = &histogram->heaps[mover];
    const bty_copy whole = bty_flat_copy(to.words, to_space, from.words, from_space,
                                         column_bytes(histogram, to.shape));
    return are_alike(to.shape, from.shape) ? bty_backend_of(mover)->copy(context, heap, whole)
                                           : histogram->accumulators.list[index]->copy(
                                                 context, heap, whole, to.shape, from.shape);
}

static bty_status widen_column(bty_context *context, const bty_histogram *histogram, int index,
                               bty_space space, bty_column *column, bty_row_shape shape) {
    const bty_backend *backend = bty_backend_of(space);
    bty_column wider = {NULL,
                        histogram->accumulators.list[index]->join_shapes(column->shape, shape)};
    if (column->words && are_alike(wider.shape, column->shape))
        return BTY_OK;
    if (column->words && space == BTY_CUDA && histogram->in_graph)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "a captured graph fills this histogram, so its sums cannot be widened");
    const size_t bytes = column_bytes(histogram, wider.shape);
    void *words = NULL;
    BTY_TRY(backend->allocate(context, &histogram->heaps[space], bytes,
                              histogram->accumulators.list[index]->name, &words));
    wider.words = words;
    bty_status status = backend->zero(context, &histogram->heaps[space], words, bytes);
    if (status == BTY_OK && column->words)
        status = copy_column(context, histogram, index, wider, space, *column, space);
    release_column(context, histogram, space, status == BTY_OK ? *column : wider);
    *column = status == BTY_OK ? wider : *column;
    return status;
}

static bty_status reserve(bty_context *context, const bty_histogram *histogram, bty_space space,
                          bty_storage *storage, const bty_row_shape *shapes) {
    for (int i = 0; i < histogram->accumulators.count; i++)
        BTY_TRY(widen_column(context, histogram, i, space, &storage->columns[i],
                             shapes ? shapes[i] : (bty_row_shape){0}));
    return BTY_OK;
}

bty_status bty_reserve_storage(bty_context *context, bty_histogram *histogram, bty_space space,
                               const bty_row_shape *shapes) {
    if (space == BTY_CUDA && !histogram->uses_gpu) {
        histogram->heaps[BTY_CUDA] = (bty_heap){context->cuda_allocator, context->gpu};
        histogram->uses_gpu = true;
    }
    if (space == BTY_CUDA && histogram->heaps[BTY_CUDA].gpu != context->gpu)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "the histogram is on GPU %d and the context on GPU %d; "
                        "fill one histogram per GPU, and merge them",
                        histogram->heaps[BTY_CUDA].gpu, context->gpu);
    return reserve(context, histogram, space, &histogram->storages[space], shapes);
}

void bty_release_storage(bty_context *context, const bty_histogram *histogram, bty_space space,
                         bty_storage *storage) {
    for (int i = 0; i < histogram->accumulators.count; i++)
        release_column(context, histogram, space, storage->columns[i]);
    *storage = (bty_storage){0};
}

bty_status bty_clear_storage(bty_context *context, bty_histogram *histogram, bty_space space) {
    bty_storage *storage = &histogram->storages[space];
    if (!storage->used)
        return BTY_OK;
    for (const bty_column *each = storage->columns;
         each < storage->columns + histogram->accumulators.count; each++)
        BTY_TRY(bty_backend_of(space)->zero(context, &histogram->heaps[space], each->words,
                                            column_bytes(histogram, each->shape)));
    storage->used = space == BTY_CUDA && histogram->in_graph;
    storage->unsettled = 0;
    return BTY_OK;
}

static bty_status settle(bty_context *context, bty_histogram *histogram, bty_space space) {
    for (int i = 0; i < histogram->accumulators.count; i++)
        if (histogram->accumulators.list[i]->settle)
            BTY_TRY(histogram->accumulators.list[i]->settle(
                context, space, histogram->storages[space].columns[i], bty_total_cells(histogram)));
    histogram->storages[space].unsettled = 0;
    return BTY_OK;
}

bty_status bty_settle_before(bty_context *context, bty_histogram *histogram, bty_space space,
                             int64_t additions) {
    bty_storage *storage = &histogram->storages[space];
    if (storage->unsettled + additions > BTY_ADDS_PER_CARRY ||
        (space == BTY_CUDA && histogram->in_graph))
        BTY_TRY(settle(context, histogram, space));
    storage->unsettled += additions;
    return BTY_OK;
}

bty_status bty_add_storage(bty_context *context, bty_histogram *histogram,
                           const bty_storage *added) {
    const bty_accumulators *all = &histogram->accumulators;
    bty_storage *storage = &histogram->storages[BTY_HOST];
    bty_row_shape shapes[BTY_MAX_ACCUMULATORS] = {{0}};
    for (int i = 0; i < all->count; i++)
        shapes[i] = added->columns[i].words
                        ? added->columns[i].shape
                        : all->list[i]->shape_for(all->list[i], (bty_weight_range){BTY_U64, 1, 1});
    BTY_TRY(bty_reserve_storage(context, histogram, BTY_HOST, shapes));
    BTY_TRY(settle(context, histogram, BTY_HOST));
    for (int i = 0; i < all->count; i++) {
        if (added->columns[i].words)
            all->list[i]->merge(storage->columns[i], added->columns[i], bty_total_cells(histogram));
        else
            all->list[i]->add_unweighted(storage->columns[i], bty_counts_of(added),
                                         bty_total_cells(histogram));
    }
    storage->used = true;
    return settle(context, histogram, BTY_HOST);
}

/* Overwrites a storage of zeros in one space with that in the other. */
static bty_status transfer(bty_context *context, const bty_histogram *histogram, bty_space to_space,
                           bty_storage *to, const bty_storage *from) {
    for (int i = 0; i < histogram->accumulators.count; i++)
        BTY_TRY(
            widen_column(context, histogram, i, to_space, &to->columns[i], from->columns[i].shape));
    for (int i = 0; i < histogram->accumulators.count; i++)
        BTY_TRY(copy_column(context, histogram, i, to->columns[i], to_space, from->columns[i],
                            to_space == BTY_HOST ? BTY_CUDA : BTY_HOST));
    to->unsettled = from->unsettled;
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
