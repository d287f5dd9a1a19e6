#include "app/device.h"

#include "app/launch.h"
#include "app/live.h"

#include "bintally_tuning.h"

#include <omp.h>

const option thread_options[] = {{"--threads", "N", "at most N CPU threads",
                                  SETS(device_settings, threads), .least = 1, .most = 4096},
                                 {0}};
const option device_options[] = {{.group = thread_options},
                                 {"--device", "D", "auto, cpu, cuda or cuda:N",
                                  SETS(device_settings, choice), .words = "auto, cpu or cuda"},
                                 {0}};

int gpu_of(const device_settings *given) {
    return given->choice.names_gpu ? given->choice.gpu : launch.gpu;
}

bty_context *open_context(const device_settings *given) {
    bty_context *context = NULL;
    if (bty_context_create(NULL, &context) != BTY_OK)
        fail("out of memory");
    check(context, bty_context_set_threads(context, (int)given->threads));
    /* A preview is a fork, which could not reach counts on a GPU. */
    const bty_device device = shows_previews() ? BTY_DEVICE_CPU : given->choice.kind;
    check(context, bty_context_set_device(context, device, gpu_of(given)));
    return context;
}

void tune(bty_context *context, const char *name, const char *value) {
    if (value && bty_context_tune(context, name, value) != BTY_OK)
        misuse("--%s", bty_context_error(context));
}

int thread_allowance(const device_settings *given) {
    if (omp_in_parallel() || is_preview())
        return 1;
    return given->threads ? (int)given->threads : omp_get_max_threads();
}
