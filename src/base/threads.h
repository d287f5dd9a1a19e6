/* The one place where threads are started. */
#ifndef BTY_BASE_THREADS_H
#define BTY_BASE_THREADS_H

#include "base/context.h"

BTY_BEGIN_C

/* The most threads that a call on this context may use. */
int bty_thread_limit(const bty_context *context);

/* Calls work(shared, worker) once for each worker below `workers`, in parallel where OpenMP allows,
 * with standard floating-point behaviour. Workers must not wait for one another to start. */
void bty_run_workers(const bty_context *context, int workers,
                     void (*work)(void *shared, int worker), void *shared);

/* Hands out 0, 1, 2 ... to workers that share `next`. */
static inline int64_t bty_take_next(int64_t *next) {
    return __atomic_fetch_add(next, 1, __ATOMIC_RELAXED);
}

BTY_END_C

#endif
