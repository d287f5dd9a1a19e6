// The context's GPU, and the operations of the back end. core/backend.h has their contracts.
#pragma once

#include "core/backend.h"
#include "cuda/tuning.cuh"

#include <cuda_runtime.h>

// A pinned buffer, its twin on the GPU, and the stream that copies one to the other and counts it.
struct bty_stage {
    char *pinned, *device;
    cudaStream_t stream;
};

struct bty_cuda {
    int multiprocessors, shared_memory;
    int *overflowed; // mapped host memory that kernels set; null until needed
    bty_stage stages[2 * bty::MOST_STAGING_THREADS];
    int stage_count;
    size_t stage_bytes;
};

namespace bty {

// Makes a GPU current for the life of this object.
class UseGpu {
  public:
    explicit UseGpu(int gpu) : gpu_(gpu), previous_(gpu) {
        cudaGetDevice(&previous_);
        if (previous_ != gpu_)
            cudaSetDevice(gpu_);
    }
    ~UseGpu() {
        if (previous_ != gpu_)
            cudaSetDevice(previous_);
    }
    UseGpu(const UseGpu &) = delete;

  private:
    int gpu_, previous_;
};

// Turns a CUDA error into a status and the error text. `doing` completes "while ...".
bty_status check(bty_context *context, cudaError_t error, const char *doing);

inline cudaStream_t stream_of(const bty_context *context) {
    return static_cast<cudaStream_t>(context->stream);
}

inline bty_heap heap_of(const bty_context *context) {
    return {context->cuda_allocator, context->gpu};
}

inline int shared_memory_limit(const bty_context *context) {
    const int64_t cap = context->tuning.shared_memory;
    return int(cap ? bty_min(cap, context->cuda->shared_memory) : context->cuda->shared_memory);
}

bty_status allocate(bty_context *context, const bty_heap *heap, size_t bytes, const char *purpose,
                    void **memory);
void release(bty_context *context, const bty_heap *heap, void *memory, size_t bytes);

// GPU memory for one call, in the order of the context's stream.
class Scratch {
  public:
    explicit Scratch(bty_context *context) : context_(context), heap_(heap_of(context)) {}
    ~Scratch() {
        if (memory_)
            release(context_, &heap_, memory_, bytes_);
    }
    Scratch(const Scratch &) = delete;

    // May succeed once.
    bty_status reserve(size_t bytes) {
        bytes_ = bytes;
        return allocate(context_, &heap_, bytes, "scratch", &memory_);
    }
    char *data() const {
        return static_cast<char *>(memory_);
    }

  private:
    bty_context *context_;
    bty_heap heap_;
    void *memory_ = nullptr;
    size_t bytes_ = 0;
};

struct Launch {
    int blocks, threads, shared_bytes;
};

template <class Plan>
cudaError_t launch(const bty_context *context, void (*kernel)(Plan), Launch shape,
                   cudaStream_t stream, const Plan &plan) {
    // Always the device's maximum, so that threads launching the same kernel agree.
    if (shape.shared_bytes > 48 << 10)
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             context->cuda->shared_memory);
    kernel<<<shape.blocks, shape.threads, shape.shared_bytes, stream>>>(plan);
    return cudaGetLastError();
}

bty_status fill(bty_context *context, const bty_fill_job *job);
bty_status carry(bty_context *context, bty_sums sums, int64_t rows);
bty_status read(bty_context *context, const bty_reading *reading);
bty_status extremes(bty_context *context, const bty_layout *layout, const bty_key_filter *filter,
                    void *out, bty_space out_space);
void release_stages(bty_context *context);

} // namespace bty
