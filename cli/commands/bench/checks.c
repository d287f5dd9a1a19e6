#include "commands/bench/checks.h"

#include "commands/taps.h"

#include "bench.h"

#include <float.h>
#include <stdlib.h>

enum { CHECKED_PRODUCTS = 1 << 26 };

workload histogram_workload(const bench_settings *given, bty_axis *axis) {
    workload load = workload_for(&given->samples, BTY_U8);
    load.first = 0;
    const int64_t bins = given->bins ? given->bins : 256;
    const int size = (int)bty_type_size(load.type);
    const int bits = size > 4 ? 32 : 8 * size - is_signed_type(load.type);
    const int64_t values = load.type == BTY_BOOL ? 2 : INT64_C(1) << bits;
    load.span = (uint64_t)(size == 1 || values < bins ? values : bins) - 1;
    *axis = is_float_type(load.type) ? bty_even_axis(bins, 0, 1) : bty_integer_axis(bins, 0, 1);
    axis->flags = size == 1 && bins < values ? BTY_AXIS_PERIODIC : 0;
    return load;
}

workload signal_workload(const bench_settings *given, workload *taps) {
    const workload load = workload_for(&given->samples, BTY_F32);
    *taps = (workload){DIST_UNIFORM,  filtered_type(load.type),
                       load.seed + 1, given->taps ? given->taps : 64,
                       .lo = -1,      .hi = 1};
    return load;
}

bty_array made_up_vector(const workload *load, int64_t first, int64_t length) {
    void *data = allocate((size_t)length, bty_type_size(load->type));
    bench_platform_of(BTY_HOST, 0)->generate(load, first, length, data);
    return bty_vector(data, load->type, BTY_HOST, length);
}

int64_t *count_plainly(bty_context *context, const bty_axis *axis, const workload *load,
                       int64_t first, int64_t length) {
    enum { BLOCK = 1 << 22 };
    const bench_platform *host = bench_platform_of(BTY_HOST, 0);
    double *edges = allocate((size_t)axis->bins + 1, sizeof *edges);
    void *samples = allocate(BLOCK, bty_type_size(load->type));
    check(context, bty_axis_edges(context, axis, edges));
    reference_job job = {.axis_count = 1,
                         .samples = {samples},
                         .types = {load->type},
                         .edges = {edges},
                         .bins = {axis->bins},
                         .closed = is_float_type(load->type),
                         .periodic = axis->flags == BTY_AXIS_PERIODIC,
                         .cells = allocate((size_t)axis->bins, sizeof(int64_t))};
    for (int64_t done = 0; done < length; done += BLOCK) {
        job.length = length - done < BLOCK ? length - done : BLOCK;
        host->generate(load, first + done, job.length, samples);
        host->reference(&job);
    }
    free(samples);
    free(edges);
    return job.cells;
}

uint64_t fingerprint(const bty_array *keys) {
    const size_t size = bty_type_size(keys->type);
    uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int64_t i = 0; i < keys->shape[0]; i++) {
        uint64_t bits = 0;
        memcpy(&bits, (const char *)keys->data + (size_t)i * size, size);
        sum += random_bits(bits, 0, 0);
    }
    return sum;
}

bool is_ordered(const bty_array *keys) {
    int64_t falls = 0;
#pragma omp parallel for reduction(+ : falls)
    for (int64_t i = 1; i < keys->shape[0]; i++)
        falls += is_less(element_at(keys->type, keys->data, i),
                         element_at(keys->type, keys->data, i - 1));
    return falls == 0;
}

static double value_at(const bty_array *vector, int64_t index) {
    return element_at(vector->type, vector->data, index).real;
}

static double sample_at(const workload *load, int64_t first, const bty_array *signal,
                        int64_t index) {
    if (index < signal->shape[0])
        return value_at(signal, index);
    void *element = (uint64_t[1]){0};
    workload_store(load, (first + index) % load->length, bty_type_size(load->type), element);
    return element_at(load->type, element, 0).real;
}

bool is_correlated(const workload *load, int64_t first, const bty_array *signal,
                   const bty_array *taps, const bty_array *out) {
    const int64_t length = signal->shape[0];
    const int64_t count = taps->shape[0];
    double most = 0;
#pragma omp parallel for reduction(max : most)
    for (int64_t i = 0; i < length + count - 1; i++)
        most = fmax(most, fabs(sample_at(load, first, signal, i)));
    const double unit = out->type == BTY_F32 ? FLT_EPSILON : DBL_EPSILON;
    const int64_t step = 1 + (int64_t)((double)load->length * (double)count / CHECKED_PRODUCTS);
    for (int64_t at = length - 1; at >= 0; at -= step) {
        long double sum = 0;
        double weight = 0;
        for (int64_t p = 0; p < count; p++) {
            sum += (long double)sample_at(load, first, signal, at + p) * value_at(taps, p);
            weight += fabs(value_at(taps, p));
        }
        if (!(fabsl(value_at(out, at) - sum) <= unit * (16 + sqrt((double)count)) * most * weight))
            return false;
    }
    return true;
}
