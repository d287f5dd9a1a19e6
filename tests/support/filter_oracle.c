#include "filter_oracle.h"

#include <float.h>

__extension__ typedef __int128 wide;

bty_filter *new_filter(fixture *f, const bty_array *host_taps) {
    const bty_array taps = on_target(f, *host_taps);
    bty_filter *filter = NULL;
    assert_ok(f, bty_filter_create(f->context, &taps, &filter));
    return hold_filter(f, filter);
}

static int dim_of(const filtering *job) {
    return (job->options.dim + job->signal.ndim) % job->signal.ndim;
}

static bty_array cut(bty_array array, int dim, int64_t begin, int64_t end) {
    array.data = (char *)array.data + (begin < end ? begin * array.strides[dim] : 0);
    array.shape[dim] = end - begin;
    return array;
}

bty_array filter_slice(fixture *f, const filtering *job, bty_filter *filter, int64_t begin,
                       int64_t end) {
    const int dim = dim_of(job);
    const bty_array before = on_target(f, cut(job->signal, dim, 0, begin));
    const bty_array slice = on_target(f, cut(job->signal, dim, begin, end));
    const bty_array after = on_target(f, cut(job->signal, dim, end, job->signal.shape[dim]));
    bty_filter_options options = job->options;
    options.size = sizeof options;
    options.before = begin > 0 || random_below(f, 2) ? &before : NULL;
    options.after = after.shape[dim] > 0 || random_below(f, 2) ? &after : NULL;
    const bty_array host =
        new_strided(f, job->out_type, slice.ndim, slice.shape, random_below(f, 3) > 0);
    const bty_array out = on_target(f, host);
    assert_ok(f, settled(f, (job->convolves ? bty_convolve : bty_correlate)(
                                f->context, &slice, filter, &options, &out)));
    fetch_array(f, &host, &out);
    return host;
}

bty_array filter_whole(fixture *f, const filtering *job) {
    return filter_slice(f, job, new_filter(f, &job->taps), 0, job->signal.shape[dim_of(job)]);
}

/* Which of n samples stands at an index, or -1 for the constant. */
static int64_t source_of(bty_filter_mode mode, wide index, int64_t n) {
    if (index >= 0 && index < n)
        return (int64_t)index;
    if (mode == BTY_MODE_CONSTANT)
        return -1;
    if (mode == BTY_MODE_NEAREST || n == 1)
        return index < 0 ? 0 : n - 1;
    if (mode == BTY_MODE_WRAP)
        return (int64_t)((index % n + n) % n);
    const wide distance = index >= 0 ? index : mode == BTY_MODE_REFLECT ? -1 - index : -index;
    const int64_t leg = mode == BTY_MODE_REFLECT ? n : n - 1;
    const int64_t along = (int64_t)(distance % leg);
    return distance / leg % 2 ? n - 1 - along : along;
}

static double rounded(bty_type type, long double value) {
    return type == BTY_F32 ? (float)value : (double)value;
}

/* A line of samples and the taps, rounded to the output's type. */
typedef struct operands {
    double *samples, *taps;
    double most_sample, tap_norm;
    long double tap_magnitudes;
    bool exact;
} operands;

typedef struct expectation {
    long double sum, magnitudes;
    double peak;  /* the greatest magnitude in the window */
    double chain; /* the sum by fused operations in the output's type */
} expectation;

static expectation expect(const filtering *job, const operands *given, int64_t at) {
    const int64_t count = length_of(&job->taps);
    const int64_t n = job->signal.shape[dim_of(job)];
    const wide origin = job->options.origin;
    expectation wanted = {0};
    for (int64_t i = 0; i < count; i++) {
        const int64_t p = job->convolves ? count - 1 - i : i;
        const int64_t source =
            source_of(job->options.mode, job->convolves ? at - p + origin : at + p - origin, n);
        const double x =
            source < 0 ? rounded(job->out_type, job->options.constant) : given->samples[source];
        wanted.sum += (long double)x * given->taps[p];
        wanted.magnitudes += fabsl((long double)x * given->taps[p]);
        wanted.peak = fmax(wanted.peak, fabs(x));
        wanted.chain = job->out_type == BTY_F32
                           ? fmaf((float)x, (float)given->taps[p], (float)wanted.chain)
                           : fma(x, given->taps[p], wanted.chain);
    }
    return wanted;
}

static bool fuses(fixture *f) {
    bty_cpu_info cpu = BTY_INIT(cpu);
    assert_ok(f, bty_describe_cpu(f->context, &cpu));
#ifdef __x86_64__
    return !(f->target->groups & CPUS) || strcmp(cpu.instruction_set, "portable") != 0;
#else
    return true;
#endif
}

/* The FFT is held to what docs/exactness.md says it does in practice, which is far inside its
 * bound. */
static bool is_acceptable(const filtering *job, const operands *given, expectation wanted,
                          long double got, bool fused) {
    const bty_filter_method method = job->options.method;
    const bool single = job->out_type == BTY_F32;
    const long double unit = single ? FLT_EPSILON / 2 : DBL_EPSILON / 2;
    const long double tiny = single ? FLT_TRUE_MIN : DBL_TRUE_MIN;
    const long double count = (long double)length_of(&job->taps);
    if (!isfinite(wanted.sum))
        return isnan(got) ? isnan(wanted.sum) || method == BTY_FILTER_FFT
                          : got == wanted.sum && method != BTY_FILTER_FFT;
    if ((given->exact && wanted.magnitudes < 0x1p53L) ||
        (wanted.peak == 0 && method != BTY_FILTER_FFT))
        return got == wanted.sum && !signbit(got) == (got >= 0);
    if (method == BTY_FILTER_DIRECT && fused && got != wanted.chain)
        return false;
    const long double direct = (count + 1) * unit * wanted.magnitudes + count * tiny;
    const long double fft =
        32 * unit * ((long double)given->most_sample * given->tap_norm + fabsl(wanted.sum)) + tiny;
    const long double guarded = 256 * unit * given->tap_magnitudes * wanted.peak + tiny;
    return fabsl(got - wanted.sum) <= (method == BTY_FILTER_DIRECT ? direct
                                       : method == BTY_FILTER_FFT  ? fft
                                                                   : fmaxl(direct, guarded));
}

static operands read_taps(fixture *f, const filtering *job) {
    const int64_t count = length_of(&job->taps);
    const int64_t n = job->signal.shape[dim_of(job)];
    const double constant = job->options.mode == BTY_MODE_CONSTANT ? job->options.constant : 0;
    operands given = {guarded(f, (size_t)n * sizeof(double), true),
                      guarded(f, (size_t)count * sizeof(double), true),
                      .exact = !is_float(job->signal.type) && job->out_type == BTY_F64 &&
                               (constant == trunc(constant) || isnan(constant))};
    long double squares = 0;
    for (int64_t p = 0; p < count; p++) {
        given.taps[p] = rounded(job->out_type, value_at(&job->taps, p));
        given.tap_magnitudes += fabs(given.taps[p]);
        squares += (long double)given.taps[p] * given.taps[p];
        given.exact =
            given.exact && given.taps[p] == trunc(given.taps[p]) && fabs(given.taps[p]) < 0x1p53;
    }
    given.tap_norm = (double)sqrtl(squares);
    return given;
}

/* One line of an array, as a vector. */
static bty_array line_of(const bty_array *array, int dim, int64_t line) {
    const bty_array starts = cut(*array, dim, 0, 1);
    bty_array vector =
        bty_vector(address_of(&starts, line), array->type, BTY_HOST, array->shape[dim]);
    vector.strides[0] = array->strides[dim];
    return vector;
}

static void read_line(const filtering *job, int64_t line, operands *given) {
    const bty_array samples = line_of(&job->signal, dim_of(job), line);
    const double constant = job->options.mode == BTY_MODE_CONSTANT ? job->options.constant : 0;
    given->most_sample = isfinite(constant) ? fabs(constant) : 0;
    for (int64_t i = 0; i < samples.shape[0]; i++) {
        given->samples[i] = rounded(job->out_type, value_at(&samples, i));
        if (isfinite(given->samples[i]))
            given->most_sample = fmax(given->most_sample, fabs(given->samples[i]));
    }
}

void check_filtered(fixture *f, const filtering *job, const bty_array *out, int64_t begin,
                    int64_t most_products) {
    const int64_t total = length_of(out);
    const int64_t n = out->shape[dim_of(job)];
    const int64_t gap = total * length_of(&job->taps) / most_products;
    const bool fused = fuses(f);
    operands given = read_taps(f, job);
    int64_t line = -1;
    for (int64_t next = 0; next < total;) {
        if (line != next / n)
            read_line(job, line = next / n, &given);
        const bty_array outputs = line_of(out, dim_of(job), line);
        const expectation wanted = expect(job, &given, begin + next % n);
        const long double got = value_at(&outputs, next % n);
        if (!is_acceptable(job, &given, wanted, got, fused))
            fail_msg("%s into %s, %lld taps, mode %d, method %d: output %lld of %lld on line %lld "
                     "is %.20Lg, not %.20Lg",
                     bty_type_name(job->signal.type), bty_type_name(job->out_type),
                     (long long)length_of(&job->taps), job->options.mode, job->options.method,
                     (long long)(next % n), (long long)n, (long long)line, got, wanted.sum);
        const int64_t later = next + 1 + random_below(f, 2 * gap + 1);
        next = later < total || next == total - 1 ? later : total - 1;
    }
}
