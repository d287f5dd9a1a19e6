// The context's GPU: its memory, its streams, and how kernels are launched on it.
#pragma once

#include "device/backend.h"
#include "device/cuda/tuning.cuh"

#include <cuda_runtime.h>

// A pinned buffer, its twin on the GPU, and the stream that copies one to the other and counts it.
struct bty_stage {
    char *pinned, *device;
    cudaStream_t stream;
};

struct bty_cuda {
    int multiprocessors, shared_memory;
    bty_fault_word *fault; // in mapped host memory, which kernels set; null until needed
    char *stream_zeros;    // see find_stream_zeros()
    bty_stage stages[2 * bty::MAX_STAGING_THREADS];
    int stage_count;
    size_t stage_bytes;
};

namespace bty {

// Makes a GPU current for the life of this object, and then leaves the thread as it was.
class UseGpu {
  public:
    explicit UseGpu(int gpu);
    ~UseGpu();
    UseGpu(const UseGpu &) = delete;

  private:
    int retained_ = -1; // the driver's number for the GPU, if it had to be made current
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

// Fails if the stream is being captured, where a call cannot have what it `needs`.
bty_status refuse_capture(bty_context *context, cudaStream_t stream, const char *needs);
bty_status find_fault_word(bty_context *context, bty_fault_word **word);

// STREAM_ZERO_BYTES of zeros that belong to the context's stream. Null if it is being captured, as
// the graph may be launched on any stream, or if too many streams have had theirs.
char *find_stream_zeros(const bty_context *context);

// GPU memory for one call, in the order of the context's stream.
class Scratch {
  public:
    explicit Scratch(bty_context *context) : context_(context), heap_(heap_of(context)) {}
    ~Scratch() {
        if (memory_ && bytes_)
            release(context_, &heap_, memory_, bytes_);
    }
    Scratch(const Scratch &) = delete;

    // May succeed once.
    bty_status reserve(size_t bytes) {
        bytes_ = bytes;
        return allocate(context_, &heap_, bytes, "scratch", &memory_);
    }
    bty_status reserve_filled(size_t bytes, int byte) {
        BTY_TRY(reserve(bytes));
        return check(context_, cudaMemsetAsync(memory_, byte, bytes, stream_of(context_)),
                     "clearing");
    }
    // Zeros for a single kernel, which must leave them zero: see is_last_block(). Those of the
    // stream save an allocation and a memset, which take longer than a short kernel.
    bty_status reserve_zeros(size_t bytes) {
        memory_ = bytes <= STREAM_ZERO_BYTES ? find_stream_zeros(context_) : nullptr;
        return memory_ ? BTY_OK : reserve_filled(bytes, 0);
    }
    char *data() const {
        return static_cast<char *>(memory_);
    }

  private:
    bty_context *context_;
    bty_heap heap_;
    void *memory_ = nullptr;
    size_t bytes_ = 0; // 0 unless the memory is its own
};

extern __shared__ uint4 shared_memory[];

struct Launch {
    int blocks, threads, shared_bytes;
};

// Returns the error of this launch alone. cudaGetLastError() is never asked: a program that shares
// our copy of the runtime may have left an error of its own there.
template <class Plan>
cudaError_t launch(const bty_context *context, void (*kernel)(Plan), dim3 blocks, int threads,
                   int shared_bytes, cudaStream_t stream, const Plan &plan) {
    // Always the device's maximum, so that threads launching the same kernel agree.
    if (shared_bytes > 48 << 10)
        if (const cudaError_t error = cudaFuncSetAttribute(
                kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, context->cuda->shared_memory))
            return error;
    void *arguments[] = {const_cast<Plan *>(&plan)};
    return cudaLaunchKernel(reinterpret_cast<const void *>(kernel), blocks, threads, arguments,
                            shared_bytes, stream);
}

template <class Plan>
cudaError_t launch(const bty_context *context, void (*kernel)(Plan), Launch shape,
                   cudaStream_t stream, const Plan &plan) {
    return launch(context, kernel, shape.blocks, shape.threads, shape.shared_bytes, stream, plan);
}

// Launches on the context's stream.
template <class Plan>
bty_status queue(bty_context *context, void (*kernel)(Plan), Launch shape, const Plan &plan,
                 const char *doing) {
    return check(context, launch(context, kernel, shape, stream_of(context), plan), doing);
}

// For a kernel whose threads take every grid_size()-th item from grid_index() on.
inline Launch cover(const bty_context *context, int64_t items) {
    const int max_blocks = context->cuda->multiprocessors * 8;
    return {int(bty_min(bty_divide_up(items, MIN_THREADS), max_blocks)), MIN_THREADS, 0};
}

__device__ inline int64_t grid_index() {
    return int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
}

__device__ inline int64_t grid_size() {
    return int64_t(gridDim.x) * blockDim.x;
}

// One thread of every block calls this once. It is true in the one that comes last, which then sees
// all that the others have written. `arrivals` starts and ends as zero.
__device__ inline bool arrives_last(uint32_t *arrivals) {
    __threadfence();
    const bool is_last = atomicInc(arrivals, gridDim.x - 1) == gridDim.x - 1;
    __threadfence();
    return is_last;
}

// The same for all threads of every block.
__device__ inline bool is_last_block(uint32_t *arrivals) {
    __syncthreads();
    return __syncthreads_or(gridDim.x == 1 || (threadIdx.x == 0 && arrives_last(arrivals)));
}

// Reads a word that other blocks have written, and leaves it zero.
template <class Word>
__device__ Word take_word(Word *word) {
    const Word value = __ldcg(word);
    *word = 0;
    return value;
}

inline int block_size(int64_t setting, int usual) {
    return setting ? int(setting) : usual;
}

bool is_captured(cudaStream_t stream);
bty_status record_event(bty_context *context, bty_event **event);
bty_status await_event(bty_context *context, bty_event *event);
void destroy_event(bty_context *context, bty_event *event);
// Copies from host memory that is read now, and not when a captured graph is launched.
bty_status copy_by_value(bty_context *context, cudaStream_t stream, bty_copy copy);

void release_stage(bty_context *context, const bty_stage &stage);
void release_stages(bty_context *context);

} // namespace bty
