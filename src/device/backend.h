/* A device as a place for memory and streams. Each operation has a table of its own for the work
 * that it asks of the CPU and of the GPU, in its job.h. Arguments reach all of these validated. */
#ifndef BTY_DEVICE_BACKEND_H
#define BTY_DEVICE_BACKEND_H

#include "base/context.h"
#include "base/types.h"

BTY_BEGIN_C

/* Where memory comes from. */
typedef struct bty_heap {
    bty_allocator allocator;
    int gpu;
} bty_heap;

/* `rows` runs of `bytes` bytes. Either end may be in host memory or in the back end's. */
typedef struct bty_copy {
    void *to;
    const void *from;
    size_t bytes, rows, to_pitch, from_pitch;
    bty_space to_space, from_space;
} bty_copy;

typedef struct bty_backend {
    /* Readies the context's device. Everything but `describe`, `release` and `stop` needs it. */
    bty_status (*start)(bty_context *context);
    void (*stop)(bty_context *context);
    bty_status (*wait)(bty_context *context);
    bty_status (*describe)(bty_context *context, int gpu, bty_gpu_info *info);
    /* Fails unless the back end can read `data`. `name` is for the error text. */
    bty_status (*check_pointer)(bty_context *context, const void *data, const char *name);

    /* The GPU alone has these. The first tells whether the stream's work goes into a graph. */
    bool (*is_capturing)(const bty_context *context);
    bty_status (*record_event)(bty_context *context, bty_event **event);
    bty_status (*await_event)(bty_context *context, bty_event *event);
    void (*destroy_event)(bty_context *context, bty_event *event);

    bty_status (*allocate)(bty_context *context, const bty_heap *heap, size_t bytes,
                           const char *purpose, void **memory);
    void (*release)(bty_context *context, const bty_heap *heap, void *memory, size_t bytes);
    bty_status (*zero)(bty_context *context, const bty_heap *heap, void *memory, size_t bytes);
    /* Host memory at either end is done with when this returns. */
    bty_status (*copy)(bty_context *context, const bty_heap *heap, bty_copy copy);
} bty_backend;

extern const bty_backend bty_cpu_backend;
/* Without CUDA, this has only `start`, `stop` and `describe`, which say so. */
extern const bty_backend bty_cuda_backend;

static inline const bty_backend *bty_backend_of(bty_space space) {
    return space == BTY_CUDA ? &bty_cuda_backend : &bty_cpu_backend;
}

/* Some passes over GPU data are quicker if the host steers them, such as by the range of the keys.
 * That needs a wait, which only a long array repays, and which a graph cannot hold. */
static inline bool bty_waiting_pays(const bty_context *context, int64_t elements) {
    return elements > BTY_MAX_SHORT_CALL && !bty_cuda_backend.is_capturing(context);
}

static inline bty_copy bty_flat_copy(void *to, bty_space to_space, const void *from,
                                     bty_space from_space, size_t bytes) {
    const bty_copy copy = {to, from, bytes, 1, bytes, bytes, to_space, from_space};
    return copy;
}

/* Where the context's memory in that space comes from. */
static inline bty_heap bty_heap_for(const bty_context *context, bty_space space) {
    const bty_heap heap = {space == BTY_CUDA ? context->cuda_allocator : context->host_allocator,
                           context->gpu};
    return heap;
}

/* Copies between any two spaces, with the context's GPU if either is its memory. */
static inline bty_status bty_copy_bytes(bty_context *context, void *to, bty_space to_space,
                                        const void *from, bty_space from_space, size_t bytes) {
    const bty_space mover = to_space == BTY_CUDA ? BTY_CUDA : from_space;
    const bty_heap heap = bty_heap_for(context, mover);
    return bty_backend_of(mover)->copy(context, &heap,
                                       bty_flat_copy(to, to_space, from, from_space, bytes));
}

/* An operation's two tables, and the one for a space. Without CUDA, no array gets past the checks
 * in GPU memory. */
#define BTY_DECLARE_BACKENDS(operation)                                                            \
    extern const bty_##operation##_backend bty_cpu_##operation##_backend,                          \
        bty_cuda_##operation##_backend
#ifdef BTY_HAS_CUDA
#define BTY_BACKEND(operation, space)                                                              \
    ((space) == BTY_CUDA ? &bty_cuda_##operation##_backend : &bty_cpu_##operation##_backend)
#else
#define BTY_BACKEND(operation, space) ((void)(space), &bty_cpu_##operation##_backend)
#endif

BTY_END_C

#endif
