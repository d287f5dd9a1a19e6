/* What `bintally bench` and the scoreboard share: memory, data, a reference answer and a clock, in
 * host memory or on a GPU. */
#ifndef SUPPORT_BENCH_H
#define SUPPORT_BENCH_H

#include "reference.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct bench_platform {
    /* Zeroed memory, or NULL. */
    void *(*allocate)(size_t bytes);
    void (*release)(void *memory);
    /* Between host memory and the platform's, in either direction. */
    void (*copy)(void *to, const void *from, size_t bytes);
    /* Writes samples `start` to start + count - 1. */
    void (*generate)(const workload *load, int64_t start, int64_t count, void *out);
    void (*reference)(const reference_job *job);
    /* The seconds from the start of run(argument) to the end of all the work that it queues. */
    double (*time)(void (*run)(void *), void *argument);
    /* The least seconds in which a plain loop reads this memory: the floor. */
    double (*floor)(const void *data, size_t bytes, int threads);
} bench_platform;

/* For BTY_CUDA, a context must have started the GPU. It becomes current, unless `gpu` is -1. */
const bench_platform *bench_platform_of(bty_space space, int gpu);

/* The quickest way to write much host memory, which must be aligned to 16 bytes. */
void bench_stream_zeros(void *memory, size_t bytes, int threads);

/* Seconds on a clock that never goes back. */
double bench_clock(void);
/* Reorders the numbers. */
double bench_median_of(double *numbers, size_t count);
/* The median of `repeats` timings, after one run to warm up. With 0, the time of a single run. */
double bench_median(const bench_platform *platform, void (*run)(void *), void *argument,
                    int repeats);

/* What is timed: a histogram is cleared and filled, or with no histogram, the extremes are
 * found. */
typedef struct bench_call {
    bty_context *context;
    bty_histogram *histogram;
    const bty_array *samples;
    const bty_fill_options *options;
    const bty_array *extremes;
    bty_status status; /* of the first failure */
} bench_call;

void bench_run_call(void *call);

#ifdef __cplusplus
}
#endif

#endif
