#include "array/work.h"

#include "histogram/histogram.h"

bty_work bty_work_for(bty_context *context, bty_space space) {
    const bty_space processor = context->device == BTY_DEVICE_CUDA ? BTY_CUDA : space;
    return (bty_work){context, space, processor, .backend = bty_backend_of(processor)};
}

bty_heap bty_heap_for(const bty_context *context, bty_space space) {
    return (bty_heap){space == BTY_CUDA ? context->cuda_allocator : context->host_allocator,
                      context->gpu};
}

bty_status bty_finish(bty_work *work, bty_status status) {
    bty_histogram_destroy(work->context, work->histogram);
    for (int i = work->held_count; i-- > 0;) {
        const bty_heap heap = bty_heap_for(work->context, work->held[i].space);
        bty_backend_of(work->held[i].space)
            ->release(work->context, &heap, work->held[i].memory, work->held[i].bytes);
    }
    return status;
}

void bty_begin_stage(const bty_work *work, const char *stage) {
    const bty_tuning *tuning = &work->context->tuning;
    if (tuning->on_stage)
        tuning->on_stage(tuning->watcher, stage);
}

bty_status bty_acquire_in(bty_work *work, bty_space space, int64_t bytes, const char *purpose,
                          void *memory) {
    BTY_ASSUME(work->held_count < BTY_MAX_HELD);
    const bty_heap heap = bty_heap_for(work->context, space);
    void *taken = NULL;
    bytes = bty_max(bytes, 1);
    BTY_TRY(bty_backend_of(space)->allocate(work->context, &heap, (size_t)bytes, purpose, &taken));
    work->held[work->held_count].memory = taken;
    work->held[work->held_count].bytes = (size_t)bytes;
    work->held[work->held_count++].space = space;
    memcpy(memory, &taken, sizeof taken);
    return BTY_OK;
}

bty_status bty_acquire(bty_work *work, int64_t bytes, const char *purpose, void *memory) {
    return bty_acquire_in(work, work->processor, bytes, purpose, memory);
}

bty_status bty_allocate_output(bty_work *work, const bty_array *out, void *place) {
    memcpy(place, &out->data, sizeof out->data);
    if (work->processor == work->space)
        return BTY_OK;
    return bty_acquire(work, bty_array_elements(out) * bty_size_of(out->type), "the result", place);
}

static bty_sequence sequence_of(const bty_array *array) {
    const int size = bty_size_of(array->type);
    bty_sequence sequence = {array->data, size, 1, bty_array_elements(array), {1}, {size}};
    for (int dim = 0; dim < array->ndim; dim++) {
        if (array->shape[dim] == 1)
            continue;
        int last = sequence.ndim - 1;
        if (sequence.shape[last] > 1 &&
            sequence.strides[last] != array->shape[dim] * array->strides[dim])
            sequence.shape[last = sequence.ndim++] = 1;
        sequence.shape[last] *= array->shape[dim];
        sequence.strides[last] = array->strides[dim];
    }
    return sequence;
}

bty_status bty_upload(bty_work *work, const bty_array *array, void *room, void *data) {
    const bty_sequence sequence = sequence_of(array);
    const int64_t bytes = sequence.length * sequence.size;
    const bool contiguous = sequence.ndim == 1 && sequence.strides[0] == sequence.size;
    void *gathered = array->data;
    memcpy(data, &gathered, sizeof gathered);
    if (contiguous && work->processor == work->space)
        return BTY_OK;
    if (!room)
        BTY_TRY(bty_acquire(work, bytes, "a copy of the input", &room));
    memcpy(data, &room, sizeof room);
    if (work->processor == work->space)
        return work->backend->gather(work->context, &sequence, room);

    bty_begin_stage(work, "upload");
    if (!contiguous) {
        BTY_TRY(bty_acquire_in(work, BTY_HOST, bytes, "a copy of the input", &gathered));
        BTY_TRY(bty_cpu_backend.gather(work->context, &sequence, gathered));
    }
    const bty_heap heap = bty_heap_for(work->context, BTY_CUDA);
    return work->backend->copy(work->context, &heap,
                               bty_flat_copy(room, BTY_CUDA, gathered, BTY_HOST, (size_t)bytes));
}

bty_status bty_upload_array(bty_work *work, bty_array *array) {
    if (work->processor == work->space || bty_array_elements(array) == 0)
        return BTY_OK;
    void *copy = NULL;
    BTY_TRY(bty_upload(work, array, NULL, &copy));
    *array = bty_vector(copy, array->type, work->processor, bty_array_elements(array));
    return BTY_OK;
}

bty_status bty_download(bty_work *work, const void *place, const bty_array *out, int64_t elements) {
    if (work->processor == work->space)
        return BTY_OK;
    BTY_TRY(work->backend->wait(work->context));
    bty_begin_stage(work, "download");
    const bty_heap heap = bty_heap_for(work->context, BTY_CUDA);
    const size_t bytes = (size_t)(elements * bty_size_of(out->type));
    return work->backend->copy(work->context, &heap,
                               bty_flat_copy(out->data, BTY_HOST, place, BTY_CUDA, bytes));
}

bty_status bty_count_units(bty_work *work, const bty_array *samples, bty_i128 first, int64_t bins,
                           uint32_t slice_dims) {
    bty_axis axis = bty_integer_axis(bins, (int64_t)first, 1);
    axis.flags = first > INT64_MAX ? BTY_AXIS_UNSIGNED : 0;
    bty_histogram_options options = BTY_INIT(options);
    bty_fill_options fill = BTY_INIT(fill);
    options.slices = bty_slices_of(samples, slice_dims);
    fill.slice_dims = slice_dims;
    BTY_TRY(bty_histogram_create(work->context, &axis, 1, &options, &work->histogram));
    return bty_histogram_fill(work->context, work->histogram, samples, &fill);
}

bty_status bty_unit_counts(bty_work *work, bty_space space, uint64_t **counts) {
    BTY_TRY(bty_gather_storages(work->context, work->histogram, space));
    *counts = work->histogram->storages[space].counts + 1;
    return BTY_OK;
}
