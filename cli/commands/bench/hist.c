/* Times a histogram by each strategy or instruction set. */
#include "commands/bench/checks.h"

#include "bench.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *const strategies[] = {"naive",      "privatized", "aggregated", "coarsened",
                                         "per-thread", "auto",       "all",        NULL};
static const char *const instruction_sets[] = {"portable", "avx2", "avx512", NULL};
enum { AUTO_STRATEGY = 5, ALL_STRATEGIES = 6 };

typedef struct trial {
    bty_context *context;
    const bench_platform *platform;
    bty_axis axis;
    bty_array samples;
    int64_t *expected;
    double floor;
    bool all_matched;
} trial;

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

void bench_hist(const bench_settings *given) {
    const int strategy =
        given->strategy ? choice_option("--strategy", given->strategy, strategies) : AUTO_STRATEGY;
    bty_space space;
    trial self = {.context = open_bench_context(given, &space), .all_matched = true};
    const workload load = histogram_workload(given, &self.axis);
    if (space == BTY_HOST && strategy < AUTO_STRATEGY)
        note("the strategy %s needs a GPU", strategies[strategy]);
    const size_t bytes = (size_t)load.length * bty_type_size(load.type);
    self.platform = bench_platform_of(space, gpu_of(&given->device));
    self.samples = bty_vector(self.platform->allocate(bytes + 16), load.type, space, load.length);
    if (!self.samples.data)
        fail("out of memory: %zu bytes for the samples", bytes);
    self.platform->generate(&load, 0, load.length, self.samples.data);
    self.expected = count_plainly(self.context, &self.axis, &load, 0, load.length);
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
