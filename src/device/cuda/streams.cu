// The thread's current GPU, the order of streams, and their capture in graphs.
#include "device/cuda/device.cuh"

#include <cuda.h>
#include <dlfcn.h>
#include <pthread.h>
#include <type_traits>

namespace bty {
namespace {

// The runtime cannot give a thread back its lack of a current GPU: setting GPU 0 again would create
// a context there, of hundreds of megabytes. The driver's stack of contexts can.
struct {
    decltype(&cuCtxGetDevice) get_device;
    decltype(&cuDevicePrimaryCtxRetain) retain;
    decltype(&cuDevicePrimaryCtxRelease) release;
    decltype(&cuCtxPushCurrent) push;
    decltype(&cuCtxPopCurrent) pop;
} driver;

// The runtime has loaded the driver by the time that a GPU is used.
void find_driver() {
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    const auto find = [&](auto &function, const char *name) {
        function =
            reinterpret_cast<std::remove_reference_t<decltype(function)>>(dlsym(library, name));
    };
    find(driver.get_device, "cuCtxGetDevice");
    find(driver.retain, "cuDevicePrimaryCtxRetain");
    find(driver.release, "cuDevicePrimaryCtxRelease_v2");
    find(driver.push, "cuCtxPushCurrent_v2");
    find(driver.pop, "cuCtxPopCurrent_v2");
}

// The arguments of a kernel are limited to 4 KiB.
struct Parcel {
    char *to;
    int size;
    char bytes[4000];
};

__global__ void unpack_kernel(const __grid_constant__ Parcel parcel) {
    for (int i = threadIdx.x; i < parcel.size; i += blockDim.x)
        parcel.to[i] = parcel.bytes[i];
}

} // namespace

UseGpu::UseGpu(int gpu) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_driver);
    CUdevice current = -1;
    CUcontext primary = nullptr;
    if ((driver.get_device(&current) == CUDA_SUCCESS && current == gpu) ||
        driver.retain(&primary, gpu) != CUDA_SUCCESS)
        return;
    driver.push(primary);
    retained_ = gpu;
}

UseGpu::~UseGpu() {
    CUcontext popped = nullptr;
    if (retained_ >= 0 && driver.pop(&popped) == CUDA_SUCCESS)
        driver.release(retained_);
}

bool is_captured(cudaStream_t stream) {
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    return stream && cudaStreamIsCapturing(stream, &status) == cudaSuccess &&
           status != cudaStreamCaptureStatusNone;
}

bty_status refuse_capture(bty_context *context, cudaStream_t stream, const char *needs) {
    return is_captured(stream)
               ? BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                          "this call cannot be captured in a graph, as it needs %s", needs)
               : BTY_OK;
}

bty_status copy_by_value(bty_context *context, cudaStream_t stream, bty_copy copy) {
    Parcel parcel;
    for (size_t row = 0; row < copy.rows; row++) {
        for (size_t done = 0; done < copy.bytes; done += parcel.size) {
            parcel.to = static_cast<char *>(copy.to) + row * copy.to_pitch + done;
            parcel.size = int(bty_min(copy.bytes - done, sizeof parcel.bytes));
            memcpy(parcel.bytes,
                   static_cast<const char *>(copy.from) + row * copy.from_pitch + done,
                   parcel.size);
            BTY_TRY(check(context,
                          launch(context, unpack_kernel, {1, MIN_THREADS, 0}, stream, parcel),
                          "copying"));
        }
    }
    return BTY_OK;
}

bty_status record_event(bty_context *context, bty_event **event) {
    const UseGpu use(context->gpu);
    BTY_TRY(refuse_capture(context, stream_of(context), "to be ordered with other streams"));
    cudaEvent_t own = reinterpret_cast<cudaEvent_t>(*event);
    if (!own)
        BTY_TRY(check(context, cudaEventCreateWithFlags(&own, cudaEventDisableTiming),
                      "creating an event"));
    *event = reinterpret_cast<bty_event *>(own);
    return check(context, cudaEventRecord(own, stream_of(context)), "recording an event");
}

bty_status await_event(bty_context *context, bty_event *event) {
    const UseGpu use(context->gpu);
    BTY_TRY(refuse_capture(context, stream_of(context), "to be ordered with other streams"));
    return check(context,
                 cudaStreamWaitEvent(stream_of(context), reinterpret_cast<cudaEvent_t>(event)),
                 "waiting for an event");
}

void destroy_event(bty_context *context, bty_event *event) {
    const UseGpu use(context->gpu);
    cudaEventDestroy(reinterpret_cast<cudaEvent_t>(event));
}

} // namespace bty
