/* Times a histogram by each strategy or instruction set. */
#include "commands/benchmarks.h"

#include "bench.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *const strategies[] = {"naive",      "privatized", "aggregated", "coarsened",
                                         "per-thread", "auto",       "all",        NULL};
static const char *const instruction_sets[] = {"portable", "avx2", "avx512", NULL};
enum { AUTO_STRATEGY = 5, ALL_STRATEGIES = 6, REPEATS = 9 };

typedef struct trial {
    bty_context *context;
    const bench_platform *platform;
    bty_axis axis;
    bty_array samples;
    int64_t *expected;
    double floor;
    bool all_matched;
} trial;

/* Bytes take all their values, and wrap into fewer bins. Other types fill the bins. */
static workload plan_data(const options *given, bty_axis *axis) {
    workload load = {.dist = dist_option(given->dist),
                     .type = given->dtype ? dtype_option(given->dtype) : BTY_U8,
                     .seed = (uint64_t)count_option("--seed", given->seed, 0, INT64_MAX, 0),
                     .length = count_option("--n", given->n, 1, INT64_C(1) << 48, 1 << 20),
                     .hi = 1};
    const int64_t bins = count_option("--bins", given->axis.bins, 1, BTY_MAX_BINS, 256);
    const int size = (int)bty_type_size(load.type);
    const int bits = size > 4 ? 32 : 8 * size - is_signed_type(load.type);
    const int64_t values = load.type == BTY_BOOL ? 2 : INT64_C(1) << bits;
    load.span = (uint64_t)(size == 1 || values < bins ? values : bins) - 1;
    *axis = is_float_type(load.type) ? bty_even_axis(bins, 0, 1) : bty_integer_axis(bins, 0, 1);
    axis->flags = size == 1 && bins < values ? BTY_AXIS_PERIODIC : 0;
    return load;
}

/* Makes the same samples again on the host, a block at a time. */
static int64_t *count_on_host(const trial *self, const workload *load) {
    enum { BLOCK = 1 << 22 };
    const bench_platform *host = bench_platform_of(BTY_HOST, 0);
    double *edges = allocate((size_t)self->axis.bins + 1, sizeof *edges);
    void *samples = allocate(BLOCK, bty_type_size(load->type));
    check(self->context, bty_axis_edges(self->context, &self->axis, edges));
    reference_job job = {.axis_count = 1,
                         .samples = {samples},
                         .types = {load->type},
                         .edges = {edges},
                         .bins = {self->axis.bins},
                         .closed = is_float_type(load->type),
                         .periodic = self->axis.flags == BTY_AXIS_PERIODIC,
                         .cells = allocate((size_t)self->axis.bins, sizeof(int64_t))};
    for (int64_t done = 0; done < load->length; done += BLOCK) {
        job.length = load->length - done < BLOCK ? load->length - done : BLOCK;
        host->generate(load, done, job.length, samples);
        host->reference(&job);
    }
    free(samples);
    free(edges);
    return job.cells;
}

static bool matches(const trial *self, bty_histogram *histogram) {
    const size_t bins = (size_t)self->axis.bins;
    const bty_array out =
        bty_vector(allocate(bins, sizeof(int64_t)), BTY_I64, BTY_HOST, self->axis.bins);
    check(self->context, bty_histogram_read(self->context, histogram, BTY_COUNTS, 0, &out));
    const bool same = memcmp(out.data, self->expected, bins * sizeof(int64_t)) == 0;
    free(out.data);
    return same;
}

/* With `alone`, a path that cannot fit the bins is a failure. */
static void time_path(trial *self, const char *name, bool alone) {
    bench_call call = {.context = self->context, .samples = &self->samples};
    check(self->context,
          bty_histogram_create(self->context, &self->axis, 1, NULL, &call.histogram));
    const double seconds = bench_median(self->platform, bench_run_call, &call, REPEATS);
    if (call.status == BTY_ERROR_LIMIT && !alone) {
        note("%s: %s", name, bty_context_error(self->context));
        printf("%s\t\t\t\t\tdoes not fit\n", name);
    } else {
        check(self->context, call.status);
        const bool matched = matches(self, call.histogram);
        const double billions = (double)self->samples.shape[0] / seconds / 1e9;
        printf("%s\t%.4g\t%.4g\t%.4g\t%.3f\t%s\n", name, 1000 * seconds, billions,
               billions * (double)bty_type_size(self->samples.type), self->floor / seconds,
               matched ? "yes" : "NO");
        self->all_matched &= matched;
    }
    bty_histogram_destroy(self->context, call.histogram);
}

static void time_strategies(trial *self, int wanted) {
    for (int i = 0; i < ALL_STRATEGIES; i++) {
        if (wanted == i || wanted == ALL_STRATEGIES) {
            tune(self->context, "strategy", strategies[i]);
            time_path(self, strategies[i], wanted == i);
        }
    }
}

static void time_instruction_sets(trial *self) {
    for (const char *const *name = instruction_sets; *name; name++) {
        bty_cpu_info cpu = BTY_INIT(cpu);
        tune(self->context, "isa", *name);
        check(self->context, bty_describe_cpu(self->context, &cpu));
        if (strcmp(cpu.instruction_set, *name) == 0)
            time_path(self, *name, true);
    }
}

void bench_hist(const options *given) {
    const int strategy =
        given->strategy ? choice_option("--strategy", given->strategy, strategies) : AUTO_STRATEGY;
    trial self = {.context = open_context(given), .all_matched = true};
    const workload load = plan_data(given, &self.axis);
    const bty_space space = choose_processor(self.context, given);
    if (space == BTY_HOST && strategy < AUTO_STRATEGY)
        note("the strategy %s needs a GPU", strategies[strategy]);
    const size_t bytes = (size_t)load.length * bty_type_size(load.type);
    self.platform = bench_platform_of(space, gpu_option(given));
    self.samples = bty_vector(self.platform->allocate(bytes + 16), load.type, space, load.length);
    if (!self.samples.data)
        fail("out of memory: %zu bytes for the samples", bytes);
    self.platform->generate(&load, 0, load.length, self.samples.data);
    self.expected = count_on_host(&self, &load);
    bty_cpu_info cpu = BTY_INIT(cpu);
    check(self.context, bty_describe_cpu(self.context, &cpu));
    self.floor = self.platform->floor(self.samples.data, (bytes + 15) / 16 * 16, cpu.threads);
    note("%" PRId64 " samples of %s, %" PRId64 " bins; reading them takes %.4g ms (the floor)",
         load.length, bty_type_name(load.type), self.axis.bins, 1000 * self.floor);

    printf("%s\tms\tGsamples/s\tGB/s\tshare_of_floor\tmatched\n",
           space == BTY_CUDA ? "strategy" : "path");
    if (space == BTY_CUDA)
        time_strategies(&self, strategy);
    else
        time_instruction_sets(&self);
    fflush(stdout);
    free(self.expected);
    self.platform->release(self.samples.data);
    bty_context_destroy(self.context);
    if (!self.all_matched)
        fail("a result differs from the host's reference");
}
