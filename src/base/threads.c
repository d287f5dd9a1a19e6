#include "base/threads.h"

#include "base/float_mode.h"

#include <omp.h>
#include <pthread.h>

/* A forked child inherits libgomp's record of its threads but not the threads, and would wait for
 * them for ever. */
static bool forked;

static void note_fork(void) {
    forked = true;
}

__attribute__((constructor)) static void watch_for_forks(void) {
    (void)pthread_atfork(NULL, NULL, note_fork);
}

int bty_thread_limit(const bty_context *context) {
    if (forked)
        return 1;
    return context->threads > 0 ? context->threads : omp_get_max_threads();
}

void bty_run_workers(const bty_context *context, int workers,
                     void (*work)(void *shared, int worker), void *shared) {
    if (workers == 1) {
        work(shared, 0);
        return;
    }
    /* The team is always whole. libgomp ends the threads that a smaller one leaves out, and the
     * next call would have to start them again. */
#pragma omp parallel for num_threads(bty_thread_limit(context)) schedule(static, 1)
    for (int worker = 0; worker < workers; worker++) {
        const bty_float_mode saved = bty_standard_floats();
        work(shared, worker);
        bty_restore_floats(saved);
    }
}
