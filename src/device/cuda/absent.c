/* The CUDA back end of a build without CUDA. */
#include "device/backend.h"

static bty_status start(bty_context *context) {
    return BTY_FAIL(context, BTY_ERROR_NO_DEVICE, "no GPU: this bintally was built without CUDA");
}

static void stop(bty_context *context) {
    (void)context;
}

static bty_status describe(bty_context *context, int gpu, bty_gpu_info *info) {
    (void)gpu, (void)info;
    return start(context);
}

const bty_backend bty_cuda_backend = {.start = start, .stop = stop, .describe = describe};
