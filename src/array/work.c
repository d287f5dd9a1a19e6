#include "array/work.h"

bty_work bty_work_for(bty_context *context, bty_space space) {
    const bty_space processor = context->device == BTY_DEVICE_CUDA ? BTY_CUDA : space;
    return (bty_work){context, space, processor, .owned = NULL};
}

bty_work bty_host_work(bty_context *context) {
    return (bty_work){context, BTY_HOST, BTY_HOST, .owned = NULL};
}

bty_status bty_bring_input(bty_work *work, const bty_array **array, bty_array *copy) {
    if (!*array || (*array)->space == work->processor)
        return BTY_OK;
    *copy = bty_dense(NULL, (*array)->type, work->processor, (*array)->ndim, (*array)->shape);
    BTY_TRY(bty_acquire(work, bty_array_elements(copy) * bty_size_of(copy->type),
                        "a copy of the input", &copy->data));
    BTY_TRY(bty_array_copy(work->context, *array, copy));
    *array = copy;
    return BTY_OK;
}

void bty_guard_input(bty_work *work, const bty_array *input, const bty_array *out) {
    if (input->data == out->data && work->context->interrupt.is_interrupted) {
        work->suspended = work->context->interrupt;
        work->context->interrupt = (bty_interrupt){0};
    }
}

bty_status bty_finish(bty_work *work, bty_status status) {
    if (work->suspended.is_interrupted)
        work->context->interrupt = work->suspended;
    if (work->owned)
        work->release_owned(work->context, work->owned);
    bty_arena_clear(work->context, &work->arena, bty_memory_release);
    return status;
}

void bty_begin_stage(const bty_work *work, const char *stage) {
    const bty_tuning *tuning = &work->context->tuning;
    if (tuning->on_stage)
        tuning->on_stage(tuning->watcher, stage);
}

bty_status bty_acquire_in(bty_work *work, bty_space space, int64_t bytes, const char *purpose,
                          void *memory) {
    const bty_heap heap = bty_heap_for(work->context, space);
    bty_arena_block *block =
        bty_arena_add(work->context, &work->arena, space, (size_t)bty_max(bytes, 1));
    if (!block)
        return BTY_ERROR_MEMORY;
    BTY_TRY(bty_backend_of(space)->allocate(work->context, &heap, block->bytes, purpose,
                                            &block->memory));
    memcpy(memory, &block->memory, sizeof block->memory);
    return BTY_OK;
}

bty_status bty_acquire(bty_work *work, int64_t bytes, const char *purpose, void *memory) {
    return bty_acquire_in(work, work->processor, bytes, purpose, memory);
}

void bty_drop(bty_work *work, const void *memory) {
    bty_arena_drop(work->context, &work->arena, memory, bty_memory_release);
}

bty_status bty_allocate_output(bty_work *work, const bty_array *out, void *place) {
    memcpy(place, &out->data, sizeof out->data);
    if (work->processor == out->space)
        return BTY_OK;
    return bty_acquire(work, bty_array_elements(out) * bty_size_of(out->type), "the result", place);
}

bty_sequence bty_sequence_of(const bty_array *array) {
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
    const bty_sequence sequence = bty_sequence_of(array);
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
        return BTY_BACKEND(array, work->processor)->gather(work->context, &sequence, room);

    bty_begin_stage(work, "upload");
    if (!contiguous) {
        BTY_TRY(bty_acquire_in(work, BTY_HOST, bytes, "a copy of the input", &gathered));
        BTY_TRY(bty_cpu_array_backend.gather(work->context, &sequence, gathered));
    }
    return bty_copy_bytes(work->context, room, BTY_CUDA, gathered, BTY_HOST, (size_t)bytes);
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
    if (work->processor == out->space)
        return BTY_OK;
    if (work->processor == BTY_CUDA)
        BTY_TRY(bty_cuda_backend.wait(work->context));
    bty_begin_stage(work, "download");
    return bty_copy_bytes(work->context, out->data, out->space, place, work->processor,
                          (size_t)(elements * bty_size_of(out->type)));
}
