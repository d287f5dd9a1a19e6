#include "bench.h"

#include <stdlib.h>
#include <time.h>

double bench_clock(void) {
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double bench_median_of(double *numbers, size_t count) {
    qsort(numbers, count, sizeof *numbers, compare_doubles);
    return numbers[count / 2];
}

double bench_median(const bench_platform *platform, void (*run)(void *), void *argument,
                    int repeats) {
    double seconds[255];
    const size_t count = repeats < 1 ? 1 : repeats > 255 ? 255 : (size_t)repeats;
    if (repeats > 0)
        platform->time(run, argument);
    for (size_t i = 0; i < count; i++)
        seconds[i] = platform->time(run, argument);
    return bench_median_of(seconds, count);
}

void bench_run_call(void *argument) {
    bench_call *call = argument;
    if (call->status == BTY_OK && !call->histogram)
        call->status = bty_minmax(call->context, call->samples, 0, call->extremes);
    if (call->status == BTY_OK && call->histogram)
        call->status = bty_histogram_clear(call->context, call->histogram);
    if (call->status == BTY_OK && call->histogram)
        call->status =
            bty_histogram_fill(call->context, call->histogram, call->samples, call->options);
}
