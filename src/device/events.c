/* Events, which order the work of two streams. */
#include "device/backend.h"

bty_status bty_event_record(bty_context *context, bty_event **event) {
    BTY_REQUIRE(context, event);
    if (context->device == BTY_DEVICE_CPU)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "an event is in GPU memory, but the context's device is the CPU");
    BTY_TRY(bty_cuda_backend.start(context));
    return bty_cuda_backend.record_event(context, event);
}

bty_status bty_event_await(bty_context *context, bty_event *event) {
    BTY_REQUIRE(context, context);
    if (!event)
        return BTY_OK;
    BTY_TRY(bty_cuda_backend.start(context));
    return bty_cuda_backend.await_event(context, event);
}

void bty_event_destroy(bty_context *context, bty_event *event) {
    if (context && event)
        bty_cuda_backend.destroy_event(context, event);
}
