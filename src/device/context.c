#include "base/plans.h"
#include "base/threads.h"
#include "device/backend.h"
#include "device/cpu/isa.h"

enum { MAX_THREADS = 4096 };

static bool is_whole(const bty_allocator *allocator) {
    return !allocator->allocate == !allocator->release;
}

bty_status bty_context_create(const bty_context_options *options, bty_context **context) {
    if (!context)
        return BTY_ERROR_ARGUMENT;
    *context = NULL;
    bty_context initial = {.tuning.isa = BTY_ISA_AUTO};
    bty_context_options chosen;
    BTY_TRY(bty_read_options(&initial, options, &chosen, sizeof chosen));
    if (!is_whole(&chosen.host_allocator) || !is_whole(&chosen.cuda_allocator))
        return BTY_ERROR_ARGUMENT;
    initial.host_allocator =
        chosen.host_allocator.allocate ? chosen.host_allocator : bty_default_host_allocator;
    initial.cuda_allocator = chosen.cuda_allocator;
    *context = bty_allocate(&initial, &initial.host_allocator, sizeof initial, "a context");
    if (!*context)
        return BTY_ERROR_MEMORY;
    **context = initial;
    return BTY_OK;
}

void bty_context_destroy(bty_context *context) {
    if (!context)
        return;
    bty_cuda_backend.stop(context);
    bty_forget_plans(context);
    const bty_allocator allocator = context->host_allocator;
    bty_release(&allocator, context->scratch, context->scratch_bytes);
    bty_release(&allocator, context, sizeof *context);
}

const char *bty_context_error(const bty_context *context) {
    return context ? context->error : "the context is null";
}

bty_status bty_context_set_device(bty_context *context, bty_device device, int gpu) {
    BTY_REQUIRE(context, context);
    if ((unsigned)device > BTY_DEVICE_CUDA)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%d is not a device", (int)device);
    if (gpu < 0)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "gpu is %d; GPUs are numbered from 0", gpu);
    if (device == BTY_DEVICE_CUDA) {
        bty_gpu_info info;
        BTY_TRY(bty_cuda_backend.describe(context, gpu, &info));
    }
    if (gpu != context->gpu) {
        bty_cuda_backend.stop(context);
        context->gpu = gpu;
        context->placement = (bty_placement){0};
    }
    if (device == BTY_DEVICE_CUDA)
        BTY_TRY(bty_cuda_backend.start(context));
    context->device = device;
    return BTY_OK;
}

bty_status bty_context_set_threads(bty_context *context, int threads) {
    BTY_REQUIRE(context, context);
    if (threads < 0 || threads > MAX_THREADS)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "threads is %d; it must be from 0 to %d",
                        threads, MAX_THREADS);
    context->threads = threads;
    return BTY_OK;
}

bty_status bty_context_set_stream(bty_context *context, void *stream) {
    BTY_REQUIRE(context, context);
    context->stream = stream;
    return BTY_OK;
}

bty_status bty_context_set_interrupt(bty_context *context, int (*is_interrupted)(void *),
                                     void *user) {
    BTY_REQUIRE(context, context);
    context->interrupt = (bty_interrupt){is_interrupted, user};
    return BTY_OK;
}

bty_status bty_context_wait(bty_context *context) {
    BTY_REQUIRE(context, context);
    return context->cuda ? bty_cuda_backend.wait(context) : BTY_OK;
}

bty_status bty_describe_cpu(bty_context *context, bty_cpu_info *info) {
    BTY_REQUIRE(context, info);
    static const char *const names[] = {"portable", "avx2", "avx512"};
    const bty_cpu_info ours = {sizeof ours, names[bty_cpu_isa(context)], bty_thread_limit(context)};
    return bty_write_results(context, &ours, sizeof ours, info);
}

bty_status bty_describe_gpu(bty_context *context, int gpu, bty_gpu_info *info) {
    BTY_REQUIRE(context, info);
    bty_gpu_info ours = BTY_INIT(ours);
    BTY_TRY(bty_cuda_backend.describe(context, gpu, &ours));
    return bty_write_results(context, &ours, sizeof ours, info);
}
