#include "commands/bench/benchmarks.h"
#include "commands/commands.h"
#include "commands/taps.h"

bty_context *open_bench_context(const bench_settings *given, bty_space *processor) {
    bty_context *context = open_context(&given->device);
    tune(context, "grid", given->grid);
    tune(context, "block", given->block);
    tune(context, "coarsen", given->coarsen);
    tune(context, "range-block", given->range_block);
    tune(context, "count-block", given->count_block);
    tune(context, "scan-block", given->scan_block);
    tune(context, "fill-block", given->fill_block);
    bty_gpu_info gpu = BTY_INIT(gpu);
    const bool cpu_only = given->device.choice.kind == BTY_DEVICE_CPU;
    const bool on_gpu =
        !cpu_only && bty_describe_gpu(context, gpu_of(&given->device), &gpu) == BTY_OK;
    if (on_gpu)
        note("timing %s", gpu.name);
    else
        note("%s%stiming the CPU", cpu_only ? "" : bty_context_error(context),
             cpu_only ? "" : "; ");
    check(context, bty_context_set_device(context, on_gpu ? BTY_DEVICE_CUDA : BTY_DEVICE_CPU,
                                          gpu_of(&given->device)));
    *processor = on_gpu ? BTY_CUDA : BTY_HOST;
    return context;
}

benchmark choose_benchmark(const bench_settings *given) {
    if (given->arguments.count != 1)
        misuse("say what to time: bintally bench hist, sort or correlate");
    const int chosen = choice_option("the benchmark", given->arguments.items[0],
                                     (const char *const[]){"hist", "sort", "correlate", NULL});
    if (chosen != BENCH_HIST &&
        (given->bins || given->strategy || given->grid || given->block || given->coarsen))
        misuse("--bins, --strategy, --grid, --block and --coarsen are for bench hist");
    if (chosen != BENCH_SORT && (given->samples.range || given->range_block || given->count_block ||
                                 given->scan_block || given->fill_block))
        misuse("--range and the stages' block sizes are for bench sort");
    if (chosen != BENCH_CORRELATE && (given->taps || given->method != EVERY_METHOD))
        misuse("--taps and --method are for bench correlate");
    return (benchmark)chosen;
}

static void run(const void *given) {
    const benchmark chosen = choose_benchmark(given);
    (chosen == BENCH_HIST   ? bench_hist
     : chosen == BENCH_SORT ? bench_sort
                            : bench_correlate)(given);
}

#define BENCH(field) SETS(bench_settings, field)

const option common_bench_options[] = {
    {"", NULL, NULL, BENCH(arguments)},
    {"--n", "N", "samples in all", BENCH(samples.length), .least = 1, .most = INT64_C(1) << 48,
     .fallback = "2^20"},
    {"--dtype", "T", "by default u8 for hist, i32 for sort and f32 for correlate",
     BENCH(samples.type)},
    GROUP(bench_settings, samples, synthetic_options),
    GROUP(bench_settings, device, device_options),
    {"--bins", "B", "for hist: 256 by default; bytes wrap into fewer", BENCH(bins), .least = 1,
     .most = BTY_MAX_BINS},
    {"--taps", "N", "for correlate: how many; 64 by default", BENCH(taps), .least = 1,
     .most = BTY_MAX_TAPS},
    {"--method", "M", "for correlate: only auto, direct or fft", BENCH(method),
     .absent = EVERY_METHOD, .choices = filter_methods},
    {0}};

static const option options[] = {
    {.group = common_bench_options},
    {"--strategy", "S",
     "for hist: auto (the tuned kernels), all, or one of these:\n"
     "  naive: an atomic on global memory for each sample\n"
     "  privatized: a copy of the bins per block, in shared memory\n"
     "  aggregated: runs of one bin merged before the atomic\n"
     "  coarsened: several consecutive samples per thread\n"
     "  per-thread: a copy of the bins per thread, then a merge kernel",
     BENCH(strategy)},
    {"--grid", "BLOCKS", "of a named strategy's launch", BENCH(grid)},
    {"--block", "THREADS", "in each of its blocks", BENCH(block)},
    {"--coarsen", "C", "samples for each of its threads", BENCH(coarsen)},
    {"--range-block", "T", "for sort: threads per block in a GPU stage; a multiple of 32, to 1024",
     BENCH(range_block)},
    {"--count-block", "T", "likewise", BENCH(count_block)},
    {"--scan-block", "T", "likewise", BENCH(scan_block)},
    {"--fill-block", "T", "likewise", BENCH(fill_block)},
    {0}};

const command bench_command = {
    "bench",
    "hist|sort|correlate [options]",
    "time a kernel and check its answer",
    "Runs on a GPU if there is one, and gives medians of 9 runs. Exits 1 if any result is wrong.\n"
    "\n"
    "hist clears and fills a histogram of samples in the device's memory, and checks the counts\n"
    "against a plain loop on the host. The floor is the time to read the samples. On the CPU, it\n"
    "times each instruction set.\n"
    "\n"
    "sort sorts keys in host memory, checks their order and contents, and prints each stage's\n"
    "milliseconds as CSV. A wide --range takes radix passes in place of count, scan and fill.\n"
    "\n"
    "correlate filters a signal in the device's memory by each method (direct only to 4,096\n"
    "taps), and checks outputs against plain sums. The floor is the time to read as many bytes as\n"
    "the signal and the result have.\n",
    "bintally bench hist --strategy all --n 2^28 --dist zipf\n"
    "bintally bench sort --n 1e8 --range -500:500 --fill-block 128\n"
    "bintally bench correlate --n 2^26 --taps 1024\n",
    options,
    sizeof(bench_settings),
    run};
