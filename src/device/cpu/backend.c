#include "device/backend.h"

static bty_status succeed(bty_context *context) {
    (void)context;
    return BTY_OK;
}

static bty_status check_pointer(bty_context *context, const void *data, const char *name) {
    (void)context, (void)data, (void)name;
    return BTY_OK;
}

static bty_status allocate(bty_context *context, const bty_heap *heap, size_t bytes,
                           const char *purpose, void **memory) {
    *memory = bty_allocate(context, &heap->allocator, bytes, purpose);
    return *memory ? BTY_OK : BTY_ERROR_MEMORY;
}

static void release(bty_context *context, const bty_heap *heap, void *memory, size_t bytes) {
    (void)context;
    bty_release(&heap->allocator, memory, bytes);
}

static bty_status zero(bty_context *context, const bty_heap *heap, void *memory, size_t bytes) {
    (void)context, (void)heap;
    memset(memory, 0, bytes);
    return BTY_OK;
}

static bty_status copy_rows(bty_context *context, const bty_heap *heap, bty_copy copy) {
    (void)context, (void)heap;
    for (size_t row = 0; row < copy.rows; row++)
        memcpy((char *)copy.to + row * copy.to_pitch,
               (const char *)copy.from + row * copy.from_pitch, copy.bytes);
    return BTY_OK;
}

const bty_backend bty_cpu_backend = {
    .start = succeed,
    .check_pointer = check_pointer,
    .allocate = allocate,
    .release = release,
    .zero = zero,
    .copy = copy_rows,
};
