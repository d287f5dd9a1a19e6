/* Allocates, moves and clears a histogram's storages. */
#include "histogram/accumulators/sums.h"

static size_t row_bytes(const bty_histogram *histogram, const bty_column *column) {
    return (size_t)(bty_total_cells(histogram) * column->shape.words) * sizeof(int64_t);
}

size_t bty_column_bytes(const bty_histogram *histogram, const bty_column *column) {
    return (column->words ? row_bytes(histogram, column) : 0) +
           (column->spill ? bty_spill_bytes(column->spill_room) : 0);
}

bty_status bty_allocate_rows(bty_context *context, const bty_histogram *histogram, bty_space space,
                             int accumulator, bty_column *column) {
    const bty_backend *backend = bty_backend_of(space);
    const bty_heap *heap = &histogram->heaps[space];
    const size_t bytes = row_bytes(histogram, column);
    void *words = NULL;
    BTY_TRY(
        backend->allocate(context, heap, bytes, bty_accumulator_table[accumulator].name, &words));
    const bty_status status = backend->zero(context, heap, words, bytes);
    if (status == BTY_OK)
        column->words = words;
    else
        backend->release(context, heap, words, bytes);
    return status;
}

void bty_release_rows(bty_context *context, const bty_histogram *histogram, bty_space space,
                      const bty_column *column) {
    if (column->words)
        bty_backend_of(space)->release(context, &histogram->heaps[space], column->words,
                                       row_bytes(histogram, column));
}

static void release_strays(bty_context *context, const bty_histogram *histogram, bty_space space,
                           const bty_column *column) {
    if (column->spill)
        bty_backend_of(space)->release(context, &histogram->heaps[space], column->spill,
                                       bty_spill_bytes(column->spill_room));
}

void bty_release_column(bty_context *context, const bty_histogram *histogram, bty_space space,
                        const bty_column *column) {
    bty_release_rows(context, histogram, space, column);
    release_strays(context, histogram, space, column);
}

bty_status bty_reserve_words(bty_context *context, bty_histogram *histogram, bty_space space,
                             int accumulator) {
    bty_column *column = &histogram->storages[space].columns[accumulator];
    column->shape = bty_row_shape_of(space, BTY_UNIT_DIGIT, 1, false);
    return column->words ? BTY_OK
                         : bty_allocate_rows(context, histogram, space, accumulator, column);
}

bty_status bty_reserve_storage(bty_context *context, bty_histogram *histogram, bty_space space,
                               const bty_demand *demands) {
    if (space == BTY_CUDA && !histogram->uses_gpu) {
        histogram->heaps[BTY_CUDA] = (bty_heap){context->cuda_allocator, context->gpu};
        histogram->uses_gpu = true;
    }
    if (space == BTY_CUDA && histogram->heaps[BTY_CUDA].gpu != context->gpu)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "the histogram is on GPU %d and the context on GPU %d; "
                        "fill one histogram per GPU, and merge them",
                        histogram->heaps[BTY_CUDA].gpu, context->gpu);
    BTY_FOR_EACH (i, histogram->accumulators) {
        if (!bty_has(BTY_SUM_ACCUMULATORS, i))
            BTY_TRY(bty_reserve_words(context, histogram, space, i));
        else if (demands || !histogram->storages[space].columns[i].words)
            BTY_TRY(bty_reserve_sums(context, histogram, space, i,
                                     demands ? demands[i] : (bty_demand){0}));
    }
    return BTY_OK;
}

bty_status bty_clear_storage(bty_context *context, bty_histogram *histogram, bty_space space) {
    bty_storage *storage = &histogram->storages[space];
    if (!storage->used)
        return BTY_OK;
    storage->used = space == BTY_CUDA && histogram->in_graph;
    storage->unsettled = 0;
    BTY_FOR_EACH (i, histogram->accumulators) {
        bty_column *column = &storage->columns[i];
        if (column->words)
            BTY_TRY(bty_backend_of(space)->zero(context, &histogram->heaps[space], column->words,
                                                row_bytes(histogram, column)));
        release_strays(context, histogram, space, column);
        column->spill = NULL;
        column->spill_room = column->spill_limit = 0;
    }
    return BTY_OK;
}

bty_status bty_settle_before(bty_context *context, bty_histogram *histogram, int64_t terms) {
    bty_storage *storage = &histogram->storages[BTY_CUDA];
    if (storage->unsettled + terms > BTY_ADDS_PER_CARRY || histogram->in_graph) {
        BTY_FOR_EACH (i, histogram->accumulators & BTY_SUM_ACCUMULATORS) {
            BTY_TRY(BTY_BACKEND(histogram, BTY_CUDA)
                        ->carry(context, &storage->columns[i], bty_total_cells(histogram)));
        }
        storage->unsettled = 0;
    }
    storage->unsettled += terms;
    return BTY_OK;
}

bty_column bty_counts_as_sums(const bty_column *counts, bty_space space, uint64_t total) {
    const int top = BTY_UNIT_BIT + bty_bit_length(total);
    return (bty_column){counts->words, bty_row_shape_of(space, BTY_UNIT_DIGIT, 1, false), total > 0,
                        top, .bound = top};
}

bty_status bty_add_columns(bty_context *context, bty_histogram *histogram,
                           const bty_column *const added[BTY_ACCUMULATORS], bty_row_pairs pairs) {
    bty_merging mergings[BTY_ACCUMULATORS];
    bty_accumulators present = 0;
    BTY_FOR_EACH (i, histogram->accumulators) {
        const bty_accumulator_kind *kind = bty_accumulator_table[i].kind;
        mergings[i] = (bty_merging){added[i], .pairs = pairs};
        if (!added[i]->words)
            continue;
        present |= 1U << i;
        BTY_TRY(kind->prepare ? kind->prepare(context, histogram, i, &mergings[i])
                              : bty_reserve_words(context, histogram, BTY_HOST, i));
    }
    bty_storage *storage = &histogram->storages[BTY_HOST];
    BTY_FOR_EACH (i, present) {
        bty_accumulator_table[i].kind->merge(&storage->columns[i], &mergings[i]);
        storage->used = true;
    }
    return BTY_OK;
}

/* ---- Between the spaces ---------------------------------------------------------------------- */

static bty_status download(bty_context *context, const bty_histogram *histogram, void *to,
                           const void *from, size_t bytes) {
    return bty_cuda_backend.copy(context, &histogram->heaps[BTY_CUDA],
                                 bty_flat_copy(to, BTY_HOST, from, BTY_CUDA, bytes));
}

static bty_status add_downloaded(bty_work *work, bty_histogram *histogram) {
    bty_column copies[BTY_ACCUMULATORS];
    const bty_column *added[BTY_ACCUMULATORS];
    BTY_FOR_EACH (i, histogram->accumulators) {
        const bty_column *own = &histogram->storages[BTY_CUDA].columns[i];
        const size_t bytes = row_bytes(histogram, own), strays = bty_spill_bytes(own->spill_room);
        bty_column *copy = &copies[i];
        *copy = *own;
        added[i] = copy;
        BTY_TRY(bty_acquire(work, (int64_t)bytes, bty_accumulator_table[i].name, &copy->words));
        BTY_TRY(download(work->context, histogram, copy->words, own->words, bytes));
        if (!own->spill)
            continue;
        BTY_TRY(bty_acquire(work, (int64_t)strays, "stray digits", &copy->spill));
        BTY_TRY(download(work->context, histogram, copy->spill, own->spill, strays));
    }
    return bty_add_columns(work->context, histogram, added,
                           (bty_row_pairs){.count = bty_total_cells(histogram)});
}

bty_status bty_download_storage(bty_context *context, bty_histogram *histogram) {
    bty_storage *host = &histogram->storages[BTY_HOST];
    const bty_storage *device = &histogram->storages[BTY_CUDA];
    if (!device->used)
        return BTY_OK;
    if (histogram->accumulators == 1U << BTY_OF_COUNTS && !host->used) {
        BTY_TRY(bty_reserve_words(context, histogram, BTY_HOST, BTY_OF_COUNTS));
        BTY_TRY(download(context, histogram, bty_counts_of(host), bty_counts_of(device),
                         row_bytes(histogram, host->columns)));
        host->used = true;
    } else {
        bty_work work = {context, BTY_HOST, BTY_HOST, .owned = NULL};
        BTY_TRY(bty_finish(&work, add_downloaded(&work, histogram)));
    }
    return bty_clear_storage(context, histogram, BTY_CUDA);
}

bty_status bty_gather_on_host(bty_context *context, bty_histogram *histogram) {
    BTY_TRY(bty_download_storage(context, histogram));
    return bty_reserve_storage(context, histogram, BTY_HOST, NULL);
}

bty_status bty_gather_counts(bty_context *context, bty_histogram *histogram, bty_space space,
                             uint64_t **counts) {
    bty_storage *host = &histogram->storages[BTY_HOST];
    if (space == BTY_CUDA)
        BTY_TRY(bty_reserve_storage(context, histogram, BTY_CUDA, NULL));
    if (space == BTY_HOST || host->used)
        BTY_TRY(bty_gather_on_host(context, histogram));
    *counts = bty_counts_of(&histogram->storages[space]);
    if (space == BTY_HOST || !host->used)
        return BTY_OK;
    const size_t bytes = row_bytes(histogram, host->columns);
    BTY_TRY(bty_cuda_backend.copy(
        context, &histogram->heaps[BTY_CUDA],
        bty_flat_copy(*counts, BTY_CUDA, bty_counts_of(host), BTY_HOST, bytes)));
    memset(bty_counts_of(host), 0, bytes);
    histogram->storages[BTY_CUDA].used = true;
    host->used = histogram->accumulators != 1U << BTY_OF_COUNTS;
    return BTY_OK;
}
