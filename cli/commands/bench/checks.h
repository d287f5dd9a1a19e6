/* The benchmarks' data, and plain checks of their results. Each takes any stretch of a workload, so
 * that several processes can check their own. */
#ifndef CLI_COMMANDS_BENCH_CHECKS_H
#define CLI_COMMANDS_BENCH_CHECKS_H

#include "commands/bench/benchmarks.h"

/* Bytes take all their values, and wrap into fewer bins. Other types fill the bins. */
workload histogram_workload(const bench_settings *given, bty_axis *axis);
/* The taps have the type of the result. */
workload signal_workload(const bench_settings *given, workload *taps);
/* In host memory that the caller frees. */
bty_array made_up_vector(const workload *load, int64_t first, int64_t length);

/* Makes the samples again, a block at a time. The caller frees the counts. */
int64_t *count_plainly(bty_context *context, const bty_axis *axis, const workload *load,
                       int64_t first, int64_t length);
/* A sum of hashes, which the order of the keys does not change. */
uint64_t fingerprint(const bty_array *keys);
bool is_ordered(const bty_array *keys);
/* Checks outputs spread evenly from the last one back, against plain sums in long double. `signal`
 * and `out` start at the workload's sample `first`. */
bool is_correlated(const workload *load, int64_t first, const bty_array *signal,
                   const bty_array *taps, const bty_array *out);

#endif
