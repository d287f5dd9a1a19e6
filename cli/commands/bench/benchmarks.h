/* The benchmarks of `bintally bench`. Each fails if a result is wrong. */
#ifndef CLI_COMMANDS_BENCH_BENCHMARKS_H
#define CLI_COMMANDS_BENCH_BENCHMARKS_H

#include "app/options.h"

typedef enum benchmark { BENCH_HIST, BENCH_SORT, BENCH_CORRELATE } benchmark;

/* Also refuses the options of the others. */
benchmark choose_benchmark(const options *given);
/* Chooses, and says, where to run: on the GPU if there is one, unless --device says otherwise. */
bty_space choose_processor(bty_context *context, const options *given);

void bench_hist(const options *given);
void bench_sort(const options *given);
void bench_correlate(const options *given);

#endif
