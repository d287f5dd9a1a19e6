/* Times each method of a circular correlation. */
#include "commands/bench/checks.h"
#include "commands/taps.h"

#include "bench.h"
#include "bintally_tuning.h"

#include <inttypes.h>
#include <stdlib.h>

/* Unless it is asked for, the direct method is left out from this many taps. */
enum { MAX_DIRECT_TAPS = 4096 };

typedef struct trial {
    bty_context *context;
    const bench_platform *platform;
    workload load;
    bty_array signal, taps, out; /* on the host */
    bty_array signal_on_device, out_on_device;
    bty_filter *filter;
    bty_filter_options how;
    const char *method_used;
} trial;

static void note_method(void *user, const char *stage) {
    ((trial *)user)->method_used = stage;
}

static void run_once(void *argument) {
    trial *self = argument;
    check(self->context, bty_correlate(self->context, &self->signal_on_device, self->filter,
                                       &self->how, &self->out_on_device));
}

static size_t bytes_of(const bty_array *vector) {
    return (size_t)vector->shape[0] * bty_type_size(vector->type);
}

static bool time_method(trial *self, const char *name, double floor) {
    memset(self->out.data, 0xff, bytes_of(&self->out));
    self->platform->copy(self->out_on_device.data, self->out.data, bytes_of(&self->out));
    const double seconds = bench_median(self->platform, run_once, self, REPEATS);
    self->platform->copy(self->out.data, self->out_on_device.data, bytes_of(&self->out));
    const bool right = is_correlated(&self->load, 0, &self->signal, &self->taps, &self->out);
    printf("%s\t%s\t%.4g\t%.4g\t%.3f\t%s\n", name, self->method_used, 1000 * seconds,
           (double)self->signal.shape[0] / seconds / 1e9, floor / seconds, right ? "yes" : "NO");
    fflush(stdout);
    return right;
}

static bty_array copy_to_device(const trial *self, bty_array vector, bty_space space) {
    void *copy = self->platform->allocate(bytes_of(&vector));
    if (!copy)
        fail("out of memory for %" PRId64 " samples", vector.shape[0]);
    self->platform->copy(copy, vector.data, bytes_of(&vector));
    return bty_vector(copy, vector.type, space, vector.shape[0]);
}

void bench_correlate(const bench_settings *given) {
    workload taps;
    const workload load = signal_workload(given, &taps);
    const bty_type type = taps.type;
    bty_space space;
    trial self = {open_bench_context(given, &space), .load = load,
                  .signal = made_up_vector(&load, 0, load.length),
                  .taps = made_up_vector(&taps, 0, taps.length), .how = BTY_INIT(self.how)};
    self.platform = bench_platform_of(space, gpu_of(&given->device));
    self.out =
        bty_vector(allocate((size_t)load.length, bty_type_size(type)), type, BTY_HOST, load.length);
    self.signal_on_device = copy_to_device(&self, self.signal, space);
    self.out_on_device = copy_to_device(&self, self.out, space);
    check(self.context, bty_filter_create(self.context, &self.taps, &self.filter));
    check(self.context, bty_context_watch(self.context, note_method, &self));
    bty_cpu_info cpu = BTY_INIT(cpu);
    check(self.context, bty_describe_cpu(self.context, &cpu));
    const double floor =
        self.platform->floor(self.signal_on_device.data, bytes_of(&self.signal), cpu.threads) +
        self.platform->floor(self.out_on_device.data, bytes_of(&self.out), cpu.threads);
    puts("method\tused\tms\tGsamples/s\tshare_of_floor\tmatched");
    bool right = true;
    for (int i = 0; filter_methods[i]; i++) {
        self.how.method = (bty_filter_method)i;
        if (given->method == EVERY_METHOD ? i != BTY_FILTER_DIRECT || taps.length <= MAX_DIRECT_TAPS
                                          : i == given->method)
            right &= time_method(&self, filter_methods[i], floor);
    }
    self.platform->release(self.signal_on_device.data);
    self.platform->release(self.out_on_device.data);
    free(self.signal.data);
    free(self.taps.data);
    free(self.out.data);
    bty_filter_destroy(self.context, self.filter);
    bty_context_destroy(self.context);
    if (!right)
        fail("a result differs from the sum of its products");
}
