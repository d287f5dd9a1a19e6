// Starts and stops the GPU, and manages its memory.
#include "device/cuda/device.cuh"

#include <pthread.h>
#include <stdio.h>
#include <utility>

namespace bty {

bty_status check(bty_context *context, cudaError_t error, const char *doing) {
    if (error == cudaSuccess)
        return BTY_OK;
    cudaGetLastError();
    if (error == cudaErrorMemoryAllocation)
        return BTY_FAIL(context, BTY_ERROR_MEMORY, "out of GPU memory while %s", doing);
    return BTY_FAIL(context, BTY_ERROR_DEVICE, "the GPU failed while %s: %s", doing,
                    cudaGetErrorString(error));
}

namespace {

constexpr int MAX_GPUS = 64;

bty_status find_gpu(bty_context *context, int gpu) {
    int count = 0;
    int driver = 0;
    const cudaError_t error = cudaGetDeviceCount(&count);
    if (error != cudaSuccess) {
        cudaGetLastError();
        cudaDriverGetVersion(&driver);
        return BTY_FAIL(context, BTY_ERROR_NO_DEVICE, "no GPU: %s",
                        driver ? cudaGetErrorString(error) : "no NVIDIA driver is installed");
    }
    if (gpu < 0 || gpu >= count || gpu >= MAX_GPUS)
        return BTY_FAIL(context, BTY_ERROR_NO_DEVICE, "no GPU %d: this machine has %d", gpu, count);
    return BTY_OK;
}

// While a graph is being captured, CUDA forbids setting up what is no part of it, unless told.
class OutsideCapture {
  public:
    OutsideCapture() {
        cudaThreadExchangeStreamCaptureMode(&mode_);
    }
    ~OutsideCapture() {
        cudaThreadExchangeStreamCaptureMode(&mode_);
    }
    OutsideCapture(const OutsideCapture &) = delete;

  private:
    cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

__global__ void probe_kernel() {}

__device__ uint4 stream_zeros[MAX_STREAMS_WITH_ZEROS][STREAM_ZERO_BYTES / sizeof(uint4)];

bty_status start(bty_context *context) {
    if (context->cuda)
        return BTY_OK;
    BTY_TRY(find_gpu(context, context->gpu));
    // This keeps the GPU's primary context alive, and unlike cudaSetDevice() binds no thread to it.
    cudaError_t error = cudaInitDevice(context->gpu, 0, 0);
    const UseGpu use(context->gpu);
    const OutsideCapture outside;
    cudaFuncAttributes attributes;
    bty_cuda cuda = {};
    error = error ? error : cudaFuncGetAttributes(&attributes, probe_kernel);
    error = error ? error
                  : cudaDeviceGetAttribute(&cuda.multiprocessors, cudaDevAttrMultiProcessorCount,
                                           context->gpu);
    error = error ? error
                  : cudaDeviceGetAttribute(&cuda.shared_memory,
                                           cudaDevAttrMaxSharedMemoryPerBlockOptin, context->gpu);
    error = error
                ? error
                : cudaGetSymbolAddress(reinterpret_cast<void **>(&cuda.stream_zeros), stream_zeros);
    if (error) {
        cudaGetLastError();
        return BTY_FAIL(context, BTY_ERROR_NO_DEVICE, "GPU %d cannot be used: %s", context->gpu,
                        cudaGetErrorString(error));
    }
    context->cuda = static_cast<bty_cuda *>(
        bty_allocate(context, &context->host_allocator, sizeof cuda, "the GPU's context"));
    if (!context->cuda)
        return BTY_ERROR_MEMORY;
    *context->cuda = cuda;
    return BTY_OK;
}

void stop(bty_context *context) {
    if (!context->cuda)
        return;
    const UseGpu use(context->gpu);
    release_stages(context);
    if (context->cuda->fault) {
        cudaStreamSynchronize(stream_of(context));
        cudaFreeHost(context->cuda->fault);
    }
    bty_release(&context->host_allocator, context->cuda, sizeof *context->cuda);
    context->cuda = nullptr;
}

bty_status wait(bty_context *context) {
    const UseGpu use(context->gpu);
    BTY_TRY(refuse_capture(context, stream_of(context), "to wait for the GPU"));
    BTY_TRY(check(context, cudaStreamSynchronize(stream_of(context)), "running queued work"));
    bty_fault_word *fault = context->cuda->fault;
    return fault ? bty_report(context, std::exchange(*fault, BTY_NO_FAULT)) : BTY_OK;
}

bty_status describe(bty_context *context, int gpu, bty_gpu_info *info) {
    BTY_TRY(find_gpu(context, gpu));
    cudaDeviceProp properties;
    BTY_TRY(check(context, cudaGetDeviceProperties(&properties, gpu), "describing itself"));
    snprintf(info->name, sizeof info->name, "%.127s", properties.name);
    info->compute_capability = 10 * properties.major + properties.minor;
    info->multiprocessors = properties.multiProcessorCount;
    info->memory_bytes = properties.totalGlobalMem;
    info->shared_memory_bytes = properties.sharedMemPerBlockOptin;
    return BTY_OK;
}

bty_status check_pointer(bty_context *context, const void *data, const char *name) {
    const UseGpu use(context->gpu);
    cudaPointerAttributes found;
    BTY_TRY(check(context, cudaPointerGetAttributes(&found, data), "locating an array"));
    // Memory that a graph allocates is unknown until the graph is launched.
    if (found.type == cudaMemoryTypeUnregistered && !is_captured(stream_of(context)))
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%s: data at %p is not GPU memory", name,
                        data);
    if (found.type == cudaMemoryTypeDevice && found.device != context->gpu)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%s is on GPU %d, but the context on GPU %d",
                        name, found.device, context->gpu);
    return BTY_OK;
}

// The pools are ours, not the device's default one, whose settings belong to the program. They
// last as long as the process, because histograms may outlive contexts.
cudaError_t find_pool(int gpu, cudaMemPool_t *pool) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static cudaMemPool_t pools[MAX_GPUS];
    cudaError_t error = cudaSuccess;
    pthread_mutex_lock(&lock);
    if (!pools[gpu]) {
        const OutsideCapture outside;
        cudaMemPoolProps properties = {};
        properties.allocType = cudaMemAllocationTypePinned;
        properties.location = {cudaMemLocationTypeDevice, gpu};
        size_t unused = 0, total = 0;
        cudaMemGetInfo(&unused, &total);
        uint64_t kept = total / POOL_KEEPS_ONE_IN;
        error = cudaMemPoolCreate(&pools[gpu], &properties);
        if (error == cudaSuccess)
            error = cudaMemPoolSetAttribute(pools[gpu], cudaMemPoolAttrReleaseThreshold, &kept);
    }
    *pool = pools[gpu];
    pthread_mutex_unlock(&lock);
    return error;
}

// A context on another GPU may still read, clear or destroy a histogram.
cudaStream_t stream_for(const bty_context *context, const bty_heap *heap) {
    return heap->gpu == context->gpu ? stream_of(context) : nullptr;
}

bty_status zero(bty_context *context, const bty_heap *heap, void *memory, size_t bytes) {
    const UseGpu use(heap->gpu);
    return check(context, cudaMemsetAsync(memory, 0, bytes, stream_for(context, heap)), "clearing");
}

bool is_pageable(const void *address) {
    cudaPointerAttributes found = {};
    cudaPointerGetAttributes(&found, address);
    return found.type == cudaMemoryTypeUnregistered;
}

bool is_capturing(const bty_context *context) {
    if (!context->stream)
        return false;
    const UseGpu use(context->gpu);
    return is_captured(stream_of(context));
}

bty_status copy_rows(bty_context *context, const bty_heap *heap, bty_copy copy) {
    const UseGpu use(heap->gpu);
    const cudaStream_t stream = stream_for(context, heap);
    if (copy.to_space == BTY_HOST)
        BTY_TRY(refuse_capture(context, stream, "to wait for the GPU"));
    if (copy.from_space == BTY_HOST && is_captured(stream))
        return copy_by_value(context, stream, copy);
    cudaError_t error =
        copy.rows == 1 ? cudaMemcpyAsync(copy.to, copy.from, copy.bytes, cudaMemcpyDefault, stream)
                       : cudaMemcpy2DAsync(copy.to, copy.to_pitch, copy.from, copy.from_pitch,
                                           copy.bytes, copy.rows, cudaMemcpyDefault, stream);
    // A pageable source has already been copied aside; a pinned one has not.
    if (error == cudaSuccess &&
        (copy.to_space == BTY_HOST || (copy.from_space == BTY_HOST && !is_pageable(copy.from))))
        error = cudaStreamSynchronize(stream);
    return check(context, error, "copying");
}

} // namespace

// A stream runs one kernel at a time, so all contexts on it can share its zeros. Its identifier,
// unlike its handle, is never given to another.
char *find_stream_zeros(const bty_context *context) {
    static unsigned long long owners[MAX_GPUS][MAX_STREAMS_WITH_ZEROS]; // identifiers plus one
    unsigned long long stream = 0;
    if (is_captured(stream_of(context)) || cudaStreamGetId(stream_of(context), &stream))
        return nullptr;
    for (int i = 0; i < MAX_STREAMS_WITH_ZEROS; i++) {
        unsigned long long owner = 0;
        if (__atomic_compare_exchange_n(&owners[context->gpu][i], &owner, stream + 1, false,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED) ||
            owner == stream + 1)
            return context->cuda->stream_zeros + i * STREAM_ZERO_BYTES;
    }
    return nullptr;
}

bty_status find_fault_word(bty_context *context, bty_fault_word **word) {
    bty_fault_word *&fault = context->cuda->fault;
    if (!fault) {
        const OutsideCapture outside;
        const cudaError_t error = cudaHostAlloc(&fault, sizeof *fault, cudaHostAllocMapped);
        BTY_TRY(check(context, error, "allocating a status word"));
        *fault = BTY_NO_FAULT;
    }
    *word = fault;
    return BTY_OK;
}

bty_status allocate(bty_context *context, const bty_heap *heap, size_t bytes, const char *purpose,
                    void **memory) {
    const UseGpu use(heap->gpu);
    const bty_allocator &allocator = heap->allocator;
    cudaError_t error = cudaSuccess;
    *memory = nullptr;
    if (allocator.allocate) {
        *memory = allocator.allocate(allocator.user, bytes, stream_for(context, heap));
        error = *memory ? cudaSuccess : cudaErrorMemoryAllocation;
    } else {
        cudaMemPool_t pool;
        error = find_pool(heap->gpu, &pool);
        if (error == cudaSuccess)
            error = cudaMallocFromPoolAsync(memory, bytes, pool, stream_for(context, heap));
    }
    if (error == cudaSuccess)
        return BTY_OK;
    char doing[128];
    snprintf(doing, sizeof doing, "allocating %zu bytes for %s", bytes, purpose);
    *memory = nullptr;
    return check(context, error, doing);
}

void release(bty_context *context, const bty_heap *heap, void *memory, size_t bytes) {
    const UseGpu use(heap->gpu);
    if (heap->allocator.release)
        heap->allocator.release(heap->allocator.user, memory, bytes, stream_for(context, heap));
    else
        cudaFreeAsync(memory, stream_for(context, heap));
}

void release_stage(bty_context *context, const bty_stage &stage) {
    const bty_heap heap = heap_of(context);
    if (stage.stream)
        cudaStreamDestroy(stage.stream);
    if (stage.device)
        release(context, &heap, stage.device, context->cuda->stage_bytes);
    cudaFreeHost(stage.pinned);
}

void release_stages(bty_context *context) {
    for (bty_cuda &cuda = *context->cuda; cuda.stage_count > 0;)
        release_stage(context, cuda.stages[--cuda.stage_count]);
}

} // namespace bty

const bty_backend bty_cuda_backend = {
    bty::start,        bty::stop,         bty::wait,        bty::describe,      bty::check_pointer,
    bty::is_capturing, bty::record_event, bty::await_event, bty::destroy_event, bty::allocate,
    bty::release,      bty::zero,         bty::copy_rows,
};
