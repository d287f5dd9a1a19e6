// bench.h on a GPU. A CUDA error here shows as a mismatch, or in the library's next call.
#include "bench.h"

#include <cuda_runtime.h>

namespace {

int multiprocessors() {
    int gpu = 0, count = 1;
    cudaGetDevice(&gpu);
    cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, gpu);
    return count;
}

void *allocate(size_t bytes) {
    void *memory = nullptr;
    if (cudaMalloc(&memory, bytes) != cudaSuccess) {
        cudaGetLastError();
        return nullptr;
    }
    cudaMemset(memory, 0, bytes);
    return memory;
}

void release(void *memory) {
    cudaFree(memory);
}

void copy(void *to, const void *from, size_t bytes) {
    cudaMemcpy(to, from, bytes, cudaMemcpyDefault);
}

__global__ void generate_kernel(const workload load, int64_t start, int64_t count, size_t size,
                                char *out) {
    for (int64_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        workload_store(&load, start + i, size, out + i * size);
}

void generate(const workload *load, int64_t start, int64_t count, void *out) {
    generate_kernel<<<8 * multiprocessors(), 256>>>(*load, start, count, bty_type_size(load->type),
                                                    static_cast<char *>(out));
}

// Each thread adds up its runs of one cell, which keeps constant data from taking seconds.
__global__ void reference_kernel(const __grid_constant__ reference_job job) {
    const int words = job.weights ? REFERENCE_WEIGHTED_WORDS : 1;
    int64_t run_cell = -1, run[REFERENCE_WEIGHTED_WORDS] = {};
    const auto end_run = [&] {
        for (int word = 0; word < REFERENCE_WEIGHTED_WORDS; run[word++] = 0)
            if (run_cell >= 0 && word < words)
                atomicAdd(reinterpret_cast<unsigned long long *>(job.cells) + run_cell * words +
                              word,
                          run[word]);
    };
    for (int64_t i = blockIdx.x * blockDim.x + threadIdx.x; i < job.length;
         i += gridDim.x * blockDim.x) {
        int64_t added[REFERENCE_WEIGHTED_WORDS] = {};
        const int64_t cell = reference_cell(&job, i, added);
        if (cell != run_cell)
            end_run();
        run_cell = cell;
        for (int word = 0; word < REFERENCE_WEIGHTED_WORDS; word++)
            run[word] += added[word];
    }
    end_run();
}

void reference(const reference_job *job) {
    reference_kernel<<<3 * multiprocessors(), 256>>>(*job);
}

double time_run(void (*run)(void *), void *argument) {
    cudaEvent_t start, end;
    float milliseconds = 0;
    cudaEventCreate(&start);
    cudaEventCreate(&end);
    cudaDeviceSynchronize();
    cudaEventRecord(start);
    run(argument);
    cudaEventRecord(end);
    cudaEventSynchronize(end);
    cudaEventElapsedTime(&milliseconds, start, end);
    cudaEventDestroy(start);
    cudaEventDestroy(end);
    return milliseconds / 1000;
}

__device__ unsigned read_result;

__global__ void read_kernel(const uint4 *vectors, size_t count) {
    constexpr int IN_FLIGHT = 4;
    unsigned mixed = 0;
    for (size_t start = size_t(blockIdx.x) * blockDim.x * IN_FLIGHT + threadIdx.x; start < count;
         start += size_t(gridDim.x) * blockDim.x * IN_FLIGHT) {
        uint4 loaded[IN_FLIGHT];
        for (int k = 0; k < IN_FLIGHT; k++)
            loaded[k] = __ldcs(vectors + min(start + k * blockDim.x, count - 1));
        for (const uint4 &vector : loaded)
            mixed += vector.x ^ vector.y ^ vector.z ^ vector.w;
    }
    if (mixed == 0x9e3779b9) // as good as never, but the compiler cannot know
        read_result = mixed;
}

struct Reading {
    const void *data;
    size_t bytes;
    int blocks, threads;
};

void read_vectors(void *argument) {
    const Reading &job = *static_cast<Reading *>(argument);
    read_kernel<<<job.blocks, job.threads>>>(static_cast<const uint4 *>(job.data), job.bytes / 16);
}

double read_floor(const void *data, size_t bytes, int) {
    const int count = multiprocessors();
    const int one_trip_each = int(bytes / (16 * 4 * 256) + 1);
    Reading shapes[] = {{data, bytes, count, 1024},
                        {data, bytes, 2 * count, 1024},
                        {data, bytes, one_trip_each, 256}};
    double least = INFINITY;
    for (Reading &shape : shapes)
        least = fmin(least, bench_median(bench_platform_of(BTY_CUDA, -1), read_vectors, &shape, 9));
    return least;
}

} // namespace

extern "C" const bench_platform *bench_gpu_platform(int gpu) {
    static const bench_platform platform = {allocate,  release,  copy,      generate,
                                            reference, time_run, read_floor};
    if (gpu >= 0)
        cudaSetDevice(gpu);
    return &platform;
}

// The floor for host data: the seconds to upload this much pinned memory.
extern "C" double bench_pinned_upload(size_t bytes) {
    struct Upload {
        void *device, *pinned;
        size_t bytes;
    } upload = {allocate(bytes), nullptr, bytes};
    cudaMallocHost(&upload.pinned, bytes);
    const auto run = [](void *argument) {
        const Upload &job = *static_cast<Upload *>(argument);
        cudaMemcpyAsync(job.device, job.pinned, job.bytes, cudaMemcpyHostToDevice);
    };
    const double seconds = bench_median(bench_gpu_platform(-1), run, &upload, 3);
    cudaFreeHost(upload.pinned);
    release(upload.device);
    return seconds;
}
