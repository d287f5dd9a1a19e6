/* Times each method of a circular correlation. */
#include "commands/benchmarks.h"
#include "made_up.h"

#include "bench.h"
#include "bintally_tuning.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>

enum { REPEATS = 9, CHECKED_PRODUCTS = 1 << 26 };
/* Unless it is asked for, the direct method is left out from this many taps. */
enum { MOST_DIRECT_TAPS = 4096 };

typedef struct trial {
    bty_context *context;
    const bench_platform *platform;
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

static double value_at(const bty_array *vector, int64_t index) {
    return element_at(vector->type, vector->data, index).real;
}

/* Checks outputs spread evenly from the last one back, against plain sums in long double. */
static bool is_right(const trial *self) {
    const int64_t length = self->signal.shape[0];
    const int64_t count = self->taps.shape[0];
    double most = 0;
    for (int64_t i = 0; i < length; i++)
        most = fmax(most, fabs(value_at(&self->signal, i)));
    const double unit = self->out.type == BTY_F32 ? FLT_EPSILON : DBL_EPSILON;
    const int64_t step = 1 + (int64_t)((double)length * (double)count / CHECKED_PRODUCTS);
    for (int64_t at = length - 1; at >= 0; at -= step) {
        long double sum = 0;
        double weight = 0;
        for (int64_t p = 0; p < count; p++) {
            sum +=
                (long double)value_at(&self->signal, (at + p) % length) * value_at(&self->taps, p);
            weight += fabs(value_at(&self->taps, p));
        }
        if (!(fabsl(value_at(&self->out, at) - sum) <=
              unit * (16 + sqrt((double)count)) * most * weight))
            return false;
    }
    return true;
}

static bool time_method(trial *self, const char *name, double floor) {
    memset(self->out.data, 0xff, bytes_of(&self->out));
    self->platform->copy(self->out_on_device.data, self->out.data, bytes_of(&self->out));
    const double seconds = bench_median(self->platform, run_once, self, REPEATS);
    self->platform->copy(self->out.data, self->out_on_device.data, bytes_of(&self->out));
    const bool right = is_right(self);
    printf("%s\t%s\t%.4g\t%.4g\t%.3f\t%s\n", name, self->method_used, 1000 * seconds,
           (double)self->signal.shape[0] / seconds / 1e9, floor / seconds, right ? "yes" : "NO");
    fflush(stdout);
    return right;
}

static bty_array made_up_vector(const workload *load) {
    const bty_array vector = bty_vector(allocate((size_t)load->length, bty_type_size(load->type)),
                                        load->type, BTY_HOST, load->length);
    bench_platform_of(BTY_HOST, 0)->generate(load, 0, load->length, vector.data);
    return vector;
}

static bty_array copy_to_device(const trial *self, bty_array vector, bty_space space) {
    void *copy = self->platform->allocate(bytes_of(&vector));
    if (!copy)
        fail("out of memory for %" PRId64 " samples", vector.shape[0]);
    self->platform->copy(copy, vector.data, bytes_of(&vector));
    return bty_vector(copy, vector.type, space, vector.shape[0]);
}

void bench_correlate(const options *given) {
    static const char *const methods[] = {"auto", "direct", "fft", NULL};
    const int only = given->method ? choice_option("--method", given->method, methods) : -1;
    const workload load = workload_for(given, given->dtype ? dtype_option(given->dtype) : BTY_F32,
                                       count_option("--n", given->n, 1, INT64_C(1) << 48, 1 << 20));
    const bty_type type = is_float_type(load.type) && load.type != BTY_F64 ? BTY_F32 : BTY_F64;
    const workload taps = {DIST_UNIFORM,  type,
                           load.seed + 1, count_option("--taps", given->taps, 1, BTY_MAX_TAPS, 64),
                           .lo = -1,      .hi = 1};
    trial self = {open_context(given), .signal = made_up_vector(&load),
                  .taps = made_up_vector(&taps), .how = BTY_INIT(self.how)};
    const bty_space space = choose_processor(self.context, given);
    self.platform = bench_platform_of(space, gpu_option(given));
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
    for (int i = 0; methods[i]; i++) {
        self.how.method = (bty_filter_method)i;
        if (only < 0 ? i != BTY_FILTER_DIRECT || taps.length <= MOST_DIRECT_TAPS : i == only)
            right &= time_method(&self, methods[i], floor);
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
