/* The benchmarks of `bintally bench`. Each fails if a result is wrong. */
#ifndef CLI_COMMANDS_BENCH_BENCHMARKS_H
#define CLI_COMMANDS_BENCH_BENCHMARKS_H

#include "app/device.h"
#include "commands/synthetic.h"

enum { EVERY_METHOD = -1, REPEATS = 9 };

typedef struct bench_settings {
    text_list arguments;
    synthetic_settings samples;
    device_settings device;
    int64_t bins, taps; /* or 0 */
    int method;         /* a bty_filter_method, or EVERY_METHOD */
    /* These go to the library as they were typed. */
    const char *strategy, *grid, *block, *coarsen;
    const char *range_block, *count_block, *scan_block, *fill_block;
} bench_settings;

/* Those that bintally-mpi's bench takes too. */
extern const option common_bench_options[];

typedef enum benchmark { BENCH_HIST, BENCH_SORT, BENCH_CORRELATE } benchmark;

/* Also refuses the options of the others. */
benchmark choose_benchmark(const bench_settings *given);
/* Chooses, and says, where to run: on the GPU if there is one, unless --device says otherwise. */
bty_context *open_bench_context(const bench_settings *given, bty_space *processor);

void bench_hist(const bench_settings *given);
void bench_sort(const bench_settings *given);
void bench_correlate(const bench_settings *given);

#endif
