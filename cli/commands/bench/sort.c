/* Times each stage of a sort. */
#include "commands/bench/checks.h"

#include "bench.h"
#include "bintally_tuning.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *const stages[] = {"upload", "range", "count",    "scan",
                                     "fill",   "radix", "download", "total"};
enum { STAGES = COUNT_OF(stages), TOTAL = STAGES - 1 };

typedef struct stopwatch {
    bty_context *context;
    double seconds[STAGES][1 + REPEATS]; /* the first run warms up */
    int run;
    double *running, started;
} stopwatch;

/* A null stage only ends the one before. */
static void begin_stage(void *user, const char *stage) {
    stopwatch *self = user;
    check(self->context, bty_context_wait(self->context));
    const double now = bench_clock();
    if (self->running)
        *self->running += now - self->started;
    self->running = NULL;
    self->started = now;
    for (size_t i = 0; stage && i < TOTAL; i++)
        self->running =
            strcmp(stage, stages[i]) == 0 ? &self->seconds[i][self->run] : self->running;
}

void bench_sort(const bench_settings *given) {
    const workload load = workload_for(&given->samples, BTY_I32);
    stopwatch watch = {.context = open_bench_context(given, &(bty_space){0})};
    const bty_array arrays[2] = {made_up_vector(&load, 0, load.length),
                                 bty_vector(allocate((size_t)load.length, bty_type_size(load.type)),
                                            load.type, BTY_HOST, load.length)};
    check(watch.context, bty_context_watch(watch.context, begin_stage, &watch));
    for (; watch.run <= REPEATS; watch.run++) {
        const double start = bench_clock();
        check(watch.context, bty_sort(watch.context, &arrays[0], NULL, &arrays[1]));
        begin_stage(&watch, NULL);
        watch.seconds[TOTAL][watch.run] = bench_clock() - start;
    }
    const bool right = is_ordered(&arrays[1]) && fingerprint(&arrays[0]) == fingerprint(&arrays[1]);
    fputs("n", stdout);
    for (size_t i = 0; i < STAGES; i++)
        printf(",%s_ms", stages[i]);
    printf(",verified\n%" PRId64, load.length);
    for (size_t i = 0; i < STAGES; i++)
        printf(",%.4f", 1000 * bench_median_of(watch.seconds[i] + 1, REPEATS));
    printf(",%s\n", right ? "yes" : "NO");
    fflush(stdout);
    free(arrays[0].data);
    free(arrays[1].data);
    bty_context_destroy(watch.context);
    if (!right)
        fail("the result is not the keys in order");
}
