/* Times an operation on samples that are already spread over the ranks. */
#include "commands/bench/checks.h"
#include "mpi/commands.h"
#include "mpi/world.h"

#include "bench.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct trial {
    workload load;
    int64_t first;
    bty_array samples, out; /* in the device's memory */
    bty_axis axis;
    bty_histogram *own, *sum;
    bty_array taps;
    bty_filter *filter;
    bty_filter_options how;
} trial;

static void count(trial *self) {
    bty_histogram_destroy(world_context, self->sum);
    check(world_context, bty_histogram_clear(world_context, self->own));
    check(world_context, bty_histogram_fill(world_context, self->own, &self->samples, NULL));
    check_world(bty_mpi_histogram_sum(world, self->own, 0, &self->sum));
}

static void sort(trial *self) {
    check_world(bty_mpi_sort(world, &self->samples, NULL, &self->out));
}

static void correlate(trial *self) {
    check_world(bty_mpi_correlate(world, &self->samples, self->filter, &self->how, &self->out));
}

static void move_to_host(bty_array *slice) {
    if (slice->space == BTY_HOST)
        return;
    bty_array copy = bty_vector(NULL, slice->type, BTY_HOST, slice->shape[0]);
    const size_t bytes = (size_t)slice->shape[0] * bty_type_size(slice->type);
    check(world_context, bty_memory_allocate(world_context, BTY_HOST, bytes, &copy.data));
    check(world_context, bty_array_copy(world_context, slice, &copy));
    bty_mpi_release(world, slice);
    *slice = copy;
}

static bool is_counted(trial *self) {
    const int64_t bins = self->axis.bins;
    int64_t *expected =
        count_plainly(world_context, &self->axis, &self->load, self->first, self->samples.shape[0]);
    sum_over_ranks(expected, bins);
    const bty_array got = bty_vector(allocate((size_t)bins, 8), BTY_I64, BTY_HOST, bins);
    if (self->sum)
        check(world_context, bty_histogram_read(world_context, self->sum, BTY_COUNTS, 0, &got));
    const bool right = !self->sum || memcmp(got.data, expected, (size_t)bins * 8) == 0;
    free(got.data);
    free(expected);
    return right;
}

/* Slices that are empty come last. */
static bool is_sorted(trial *self) {
    move_to_host(&self->samples);
    move_to_host(&self->out);
    const bty_array keys = self->samples, out = self->out;
    int64_t difference = (int64_t)(fingerprint(&keys) - fingerprint(&out));
    sum_over_ranks(&difference, 1);
    const int64_t length = out.shape[0];
    const number last = length > 0 ? element_at(out.type, out.data, length - 1) : (number){0};
    number *lasts = ranks.gather(&last, sizeof last);
    const bool follows = is_first_rank() || length == 0 ||
                         !is_less(element_at(out.type, out.data, 0), lasts[ranks.rank - 1]);
    const bool right = difference == 0 && follows && is_ordered(&out);
    free(lasts);
    return right;
}

static bool is_filtered(trial *self) {
    move_to_host(&self->samples);
    move_to_host(&self->out);
    return is_correlated(&self->load, self->first, &self->samples, &self->taps, &self->out);
}

static void prepare(trial *self, const bench_settings *given, benchmark chosen, bty_space space) {
    workload taps = {0};
    self->load = chosen == BENCH_HIST   ? histogram_workload(given, &self->axis)
                 : chosen == BENCH_SORT ? workload_for(&given->samples, BTY_I32)
                                        : signal_workload(given, &taps);
    int64_t total = self->load.length;
    check_world(bty_mpi_allocate(world, self->load.type, space, total, &self->samples));
    check_world(bty_mpi_locate(world, self->samples.shape[0], &self->first, &total));
    if (self->samples.shape[0] > 0)
        bench_platform_of(space, gpu_of(&given->device))
            ->generate(&self->load, self->first, self->samples.shape[0], self->samples.data);
    if (chosen == BENCH_HIST)
        check(world_context, bty_histogram_create(world_context, &self->axis, 1, NULL, &self->own));
    else
        check_world(bty_mpi_allocate(world, chosen == BENCH_SORT ? self->load.type : taps.type,
                                     space, total, &self->out));
    if (chosen == BENCH_CORRELATE) {
        self->taps = made_up_vector(&taps, 0, taps.length);
        self->how = (bty_filter_options){sizeof self->how, .method = BTY_FILTER_AUTO};
        if (given->method != EVERY_METHOD)
            self->how.method = (bty_filter_method)given->method;
        check(world_context, bty_filter_create(world_context, &self->taps, &self->filter));
    }
}

/* Sets the messages, their bytes, the collectives and their bytes, of the busiest rank in a run. */
static double time_runs(trial *self, void (*run)(trial *), int64_t traffic[4]) {
    double seconds[1 + REPEATS]; /* the first run warms up */
    bty_mpi_info before = BTY_INIT(before);
    bty_mpi_info after = BTY_INIT(after);
    for (int i = 0; i <= REPEATS; i++) {
        check_world(bty_mpi_agree(world, BTY_OK, NULL));
        bty_mpi_describe(world, &before);
        const double start = bench_clock();
        run(self);
        seconds[i] = bench_clock() - start;
    }
    bty_mpi_describe(world, &after);
    const uint64_t own[] = {
        after.messages - before.messages, after.message_bytes - before.message_bytes,
        after.collectives - before.collectives, after.collective_bytes - before.collective_bytes};
    int64_t *all = ranks.gather(own, sizeof own);
    for (int i = 0; i < 4 * ranks.count; i++)
        traffic[i % 4] = all[i] > traffic[i % 4] ? all[i] : traffic[i % 4];
    free(all);
    return bench_median_of(seconds + 1, REPEATS);
}

static void run(const void *settings) {
    const bench_settings *given = settings;
    static const struct {
        void (*run)(trial *);
        bool (*is_right)(trial *);
    } jobs[] = {{count, is_counted}, {sort, is_sorted}, {correlate, is_filtered}};
    const benchmark chosen = choose_benchmark(given);
    share_node(&given->device);
    bty_mpi_info info = BTY_INIT(info);
    bty_cpu_info cpu = BTY_INIT(cpu);
    bty_mpi_describe(world, &info);
    bty_describe_cpu(world_context, &cpu);
    int64_t without_gpu = info.gpu < 0;
    sum_over_ranks(&without_gpu, 1);
    check(world_context,
          bty_context_set_device(world_context, without_gpu ? BTY_DEVICE_CPU : BTY_DEVICE_CUDA,
                                 gpu_of(&given->device)));
    trial self = {0};
    prepare(&self, given, chosen, without_gpu ? BTY_HOST : BTY_CUDA);
    int64_t traffic[4] = {0};
    const double seconds = time_runs(&self, jobs[chosen].run, traffic);
    int64_t wrong = !jobs[chosen].is_right(&self);
    sum_over_ranks(&wrong, 1);
    printf("ranks\tthreads\tdevice\tms\tGsamples/s\tmessages\tmessage_bytes\tcollectives\t"
           "collective_bytes\tmatched\n%d\t%d\t%s\t%.4g\t%.4g",
           ranks.count, cpu.threads, without_gpu ? "cpu" : "cuda", 1000 * seconds,
           (double)self.load.length / seconds / 1e9);
    for (int i = 0; i < 4; i++)
        printf("\t%" PRId64, traffic[i]);
    printf("\t%s\n", wrong ? "NO" : "yes");
    bty_mpi_release(world, &self.samples);
    bty_mpi_release(world, &self.out);
    bty_histogram_destroy(world_context, self.own);
    bty_histogram_destroy(world_context, self.sum);
    bty_filter_destroy(world_context, self.filter);
    free(self.taps.data);
    if (wrong)
        fail("a result differs from the plain reference");
}

const command bench_on_ranks = {
    "bench",
    "hist|sort|correlate [options]",
    "time an operation on samples spread over the ranks, and check its answer",
    "The samples are in GPU memory if every rank has a GPU. Gives the median of 9 runs, and the\n"
    "most that any rank sent in one. Exits 1 if the result is wrong. --threads is for each rank,\n"
    "which by default has its share of the node's cores.\n",
    "mpirun -np 16 bintally-mpi bench hist --n 2^30 --device cpu\n"
    "mpirun -np 4 bintally-mpi bench sort --n 1e9 --range 0:999\n",
    common_bench_options,
    sizeof(bench_settings),
    run};
