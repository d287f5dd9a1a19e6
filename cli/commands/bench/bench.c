#include "commands/bench/benchmarks.h"
#include "commands/commands.h"

#include <strings.h>

bty_space choose_processor(bty_context *context, const options *given) {
    bty_gpu_info gpu = BTY_INIT(gpu);
    const bool cpu_only = given->device && strcasecmp(given->device, "cpu") == 0;
    if (!cpu_only && bty_describe_gpu(context, gpu_option(given), &gpu) == BTY_OK) {
        check(context, bty_context_set_device(context, BTY_DEVICE_CUDA, gpu_option(given)));
        note("timing %s", gpu.name);
        return BTY_CUDA;
    }
    note("%s%stiming the CPU", cpu_only ? "" : bty_context_error(context), cpu_only ? "" : "; ");
    check(context, bty_context_set_device(context, BTY_DEVICE_CPU, 0));
    return BTY_HOST;
}

benchmark choose_benchmark(const options *given) {
    if (given->file_count != 1)
        misuse("say what to time: bintally bench hist, sort or correlate");
    const int chosen = choice_option("the benchmark", given->files[0],
                                     (const char *const[]){"hist", "sort", "correlate", NULL});
    if (chosen != BENCH_HIST &&
        (given->axis.bins || given->strategy || given->grid || given->block || given->coarsen))
        misuse("--bins, --strategy, --grid, --block and --coarsen are for bench hist");
    if (chosen != BENCH_SORT && (given->axis.range || given->range_block || given->count_block ||
                                 given->scan_block || given->fill_block))
        misuse("--range and the stages' block sizes are for bench sort");
    if (chosen != BENCH_CORRELATE && (given->taps || given->method))
        misuse("--taps and --method are for bench correlate");
    return (benchmark)chosen;
}

static void run(options *given) {
    const benchmark chosen = choose_benchmark(given);
    (chosen == BENCH_HIST   ? bench_hist
     : chosen == BENCH_SORT ? bench_sort
                            : bench_correlate)(given);
}

const command bench_command = {
    "bench", "time a kernel and check its answer",
    " --n --dtype --dist --seed --device --threads --bins --strategy --grid --block --coarsen"
    " --range --range-block --count-block --scan-block --fill-block --taps --method ",
    "usage: bintally bench hist|sort|correlate [options]\n"
    "\n"
    "Runs on a GPU if there is one, and gives medians of 9 runs. Exits 1 if any result is wrong.\n"
    "\n"
    "  --n N           samples; 2^20 by default\n"
    "  --dtype T       by default u8 for hist, i32 for sort and f32 for correlate\n"
    "  --dist D        uniform, constant, normal, zipf or sorted\n"
    "  --seed S\n"
    "  --device D      auto, cpu, cuda or cuda:N\n"
    "  --threads N\n"
    "\n"
    "hist clears and fills a histogram of samples in the device's memory, and checks the counts\n"
    "against a plain loop on the host. The floor is the time to read the samples. On the CPU, it\n"
    "times each instruction set.\n"
    "\n"
    "  --bins B        256 by default; bytes wrap into fewer\n"
    "  --strategy S    auto (the tuned kernels), all, or one of:\n"
    "                    naive        an atomic on global memory for each sample\n"
    "                    privatized   a copy of the bins per block, in shared memory\n"
    "                    aggregated   runs of one bin merged before the atomic\n"
    "                    coarsened    several consecutive samples per thread\n"
    "                    per-thread   a copy of the bins per thread, then a merge kernel\n"
    "  --grid BLOCKS   --block THREADS   --coarsen C    the named strategies' launch\n"
    "\n"
    "sort sorts keys in host memory, checks their order and contents, and prints each stage's\n"
    "milliseconds as CSV. A wide range takes radix passes in place of count, scan and fill.\n"
    "\n"
    "  --range LO:HI   of the keys; by default all of an integer type, or 0:1\n"
    "  --range-block T   --count-block T   --scan-block T   --fill-block T\n"
    "                  threads per block in each GPU stage: a multiple of 32, up to 1024\n"
    "\n"
    "correlate filters a signal in the device's memory by each method, and checks outputs against\n"
    "plain sums. The floor is the time to read as many bytes as the signal and the result have.\n"
    "\n"
    "  --taps N        how many; 64 by default\n"
    "  --method M      only auto, direct or fft; by default all, but direct only to 4,096 taps\n"
    "\n"
    "examples:\n"
    "  bintally bench hist --strategy all --n 2^28 --dist zipf\n"
    "  bintally bench sort --n 1e8 --range -500:500 --fill-block 128\n"
    "  bintally bench correlate --n 2^26 --taps 1024\n",
    run};
