/* More than 2^32 samples, and 2^28 bins. */
#include "filter_oracle.h"
#include "keys.h"
#include "oracle.h"

#define PAST_32_BITS ((INT64_C(1) << 32) + 5)

static bty_array many_nines(fixture *f) {
    void *bytes = target_memory(f, PAST_32_BITS);
    const workload nines = {DIST_CONSTANT, BTY_U8, .length = PAST_32_BITS, .first = 9};
    if (f->space == BTY_HOST)
        memset(bytes, 9, PAST_32_BITS);
    else
        bench_platform_of(f->space, 0)->generate(&nines, 0, PAST_32_BITS, bytes);
    return bty_vector(bytes, BTY_U8, f->space, PAST_32_BITS);
}

static int64_t count_of(fixture *f, const bty_array *samples, int64_t bins, int64_t bin,
                        uint32_t flags) {
    const bty_axis axis = bty_integer_axis(bins, 0, 1);
    bty_histogram *histogram = new_histogram(f, &axis, 1, NULL);
    assert_ok(f, bty_histogram_fill(f->context, histogram, samples, NULL));
    return ((const int64_t *)read_back(f, histogram, BTY_COUNTS, flags, BTY_I64, bins))[bin];
}

static void bytes_past_32_bits(fixture *f) {
    const bty_array nines = many_nines(f);
    assert_int_equal(count_of(f, &nines, 256, 9, 0), 4294967301);
    assert_int_equal(count_of(f, &nines, 256, 255, BTY_READ_CUMULATIVE), 4294967301);

    bench_platform_of(f->space, 0)->copy((char *)nines.data + PAST_32_BITS - 1, "\x0b", 1);
    uint8_t extremes[2];
    const bty_array out = bty_vector(extremes, BTY_U8, BTY_HOST, 2);
    assert_ok(f, bty_minmax(f->context, &nines, 0, &out));
    assert_true(extremes[0] == 9 && extremes[1] == 11);
}

/* The keys' bits alternate between 1 and 0. */
static bty_array sort_past_32_bits(fixture *f, bty_type type, bty_type as_bits, bty_type as_pairs) {
    const int64_t half = (INT64_C(1) << 31) + 1;
    const bty_array keys = bty_vector(target_memory(f, (size_t)half * bty_type_size(as_pairs)),
                                      type, f->space, 2 * half);
    const workload pairs = {DIST_CONSTANT, as_pairs, .length = half, .first = 1};
    bench_platform_of(f->space, 0)->generate(&pairs, 0, half, keys.data);
    assert_ok(f, settled(f, bty_sort(f->context, &keys, NULL, &keys)));
    for (int key = 0; key < 2; key++) {
        const bty_array part = bty_vector(address_of(&keys, key * half), as_bits, f->space, half);
        assert_int_equal(count_of(f, &part, 2, key, 0), half);
    }
    return keys;
}

static void counting_sort_past_32_bits(fixture *f) {
    const bty_array keys = sort_past_32_bits(f, BTY_U8, BTY_U8, BTY_U16);
    double median = 0;
    const bty_array out = bty_vector(&median, BTY_F64, BTY_HOST, 1);
    assert_ok(f, bty_quantiles(f->context, &keys, &(bty_fraction){1, 2}, 1, NULL, &out));
    assert_true(median == 0.5);
}

/* This takes 17 GB. */
static void radix_sort_past_32_bits(fixture *f) {
    sort_past_32_bits(f, BTY_F16, BTY_U16, BTY_U32);
}

/* One row of a single value, repeated to make 2^32 + 2^16 samples. */
static bty_array repeated(fixture *f, bty_type type, long double value) {
    const bty_array row = new_vector(f, type, 65536);
    for (int64_t i = 0; i < 65536; i++)
        set_bits(&row, i, bits_near(type, value, 0));
    return on_target(f,
                     (bty_array){row.data, type, BTY_HOST, 2, {65537, 65536}, {0, row.strides[0]}});
}

static void wide_samples_past_32_bits(fixture *f) {
    const bty_array samples = repeated(f, BTY_I32, 3000);
    for (int64_t bins = 4096; bins <= 1 << 20; bins *= 16)
        assert_int_equal(count_of(f, &samples, bins, 3000, 0), INT64_C(65537) * 65536);
}

/* Each weight adds nearly 2^32 to a digit, which would overflow without its carries. */
static void weights_past_32_bits(fixture *f) {
    const bty_array samples = repeated(f, BTY_I32, 0);
    const bty_array weights = repeated(f, BTY_U32, UINT32_MAX);
    const bty_axis axis = bty_integer_axis(1, 0, 1);
    const bty_histogram_options weighted = {sizeof weighted, .weighting = BTY_INTEGER_WEIGHTS};
    const bty_fill_options options = {sizeof options, .weights = &weights};
    bty_histogram *histogram = new_histogram(f, &axis, 1, &weighted);
    assert_ok(f, bty_histogram_fill(f->context, histogram, &samples, &options));
    const double *sum = read_back(f, histogram, BTY_SUMS, 0, BTY_F64, 1);
    assert_true(*sum == 65537.0 * 65536 * UINT32_MAX);
}

/* Filters `length` bytes at the end of a signal of 2^32 + 7, whose last is 1 and the rest 0. */
static void filter_the_end(fixture *f, int64_t length) {
    const int64_t total = (INT64_C(1) << 32) + 7;
    char *bytes = target_memory(f, (size_t)total);
    bench_platform_of(f->space, 0)->copy(bytes + total - 1, "\1", 1);
    const bty_array before = bty_vector(bytes, BTY_U8, f->space, total - length);
    const bty_array signal = bty_vector(bytes + total - length, BTY_U8, f->space, length);
    float *out = target_memory(f, (size_t)length * sizeof *out);
    const bty_array result = bty_vector(out, BTY_F32, f->space, length);
    const bty_array taps = VECTOR(f, BTY_F32, 1, 2, 3);
    bty_filter *filter = new_filter(f, &taps);
    for (bty_filter_method method = BTY_FILTER_DIRECT; method <= BTY_FILTER_FFT; method++) {
        const bty_filter_options options = {sizeof options, .method = method, .before = &before};
        float end[4];
        assert_ok(f, bty_correlate(f->context, &signal, filter, &options, &result));
        fetch(f, end, out + length - 4, sizeof end);
        for (int i = 0; i < 4; i++)
            assert_true(fabsf(end[i] - (float)((4 - i) % 4)) < 1e-5F);
    }
}

static void a_slice_past_32_bits(fixture *f) {
    filter_the_end(f, 100000);
}

/* This takes 21 GB. */
static void a_signal_past_32_bits(fixture *f) {
    filter_the_end(f, (INT64_C(1) << 32) + 7);
}

static void a_million_taps(fixture *f) {
    const filtering job = {
        new_vector(f, BTY_I16, 3000017), new_vector(f, BTY_I16, 1000003), BTY_F64, true, {0}};
    scatter(f, &job.signal, DIST_UNIFORM, -32768, 32767);
    scatter(f, &job.taps, DIST_UNIFORM, -32768, 32767);
    const bty_array out = filter_whole(f, &job);
    check_filtered(f, &job, &out, 0, 30000000);
}

static void a_quarter_of_a_billion_bins(fixture *f) {
    enum { BINS = 1 << 28, LENGTH = 1 << 24 };
    const scenario s = one_axis(bty_integer_axis(BINS, 0, 1), new_vector(f, BTY_I32, LENGTH));
    int32_t *samples = address_of(s.samples, 0);
    for (int64_t i = 0; i < LENGTH; i++)
        samples[i] = i % 2 ? BINS - 1 : (int32_t)random_below(f, BINS);
    bty_histogram *histogram = histogram_for(f, &s);
    assert_ok(f, fill_scenario(f, &s, histogram));
    int64_t *counts = guarded(f, BINS * sizeof *counts, true);
    const bty_array out = bty_vector(counts, BTY_I64, BTY_HOST, BINS);
    assert_ok(f, bty_histogram_read(f->context, histogram, BTY_COUNTS, 0, &out));
    for (int64_t i = 0; i < LENGTH; i++)
        counts[samples[i]]--;
    int64_t wrong = 0;
    for (int64_t bin = 0; bin < BINS; bin++)
        wrong += counts[bin] != 0;
    assert_int_equal(wrong, 0);
}

/* The keys rise, so a line's figures follow from its ends, and its descending sort reverses it. */
static void ragged_lines_of_0_and_of_10_to_the_8(fixture *f) {
    enum { LONG = 100000000, LENGTH = LONG + 10, LINES = 5 };
    const int64_t starts[LINES + 1] = {0, 0, 3, LONG + 3, LONG + 3, LENGTH};
    const bty_array rising = new_vector(f, BTY_I32, LENGTH);
    for (int32_t i = 0; i < LENGTH; i++)
        ((int32_t *)rising.data)[i] = i;
    const bty_array keys = on_target(f, rising);
    const bty_array offsets = on_target(f, VECTOR(f, BTY_I64, 0, 0, 3, LONG + 3, LONG + 3, LENGTH));
    const bty_array medians = new_vector(f, BTY_F64, LINES), means = new_vector(f, BTY_F64, LINES);
    const bty_quantile_options select = {sizeof select, .offsets = &offsets};
    const bty_reduce_options reduce = {sizeof reduce, .offsets = &offsets};
    const bty_sort_options sort = {sizeof sort, .descending = 1, .offsets = &offsets};
    assert_ok(f, bty_quantiles(f->context, &keys, &(bty_fraction){1, 2}, 1, &select, &medians));
    assert_ok(f, bty_reduce(f->context, &keys, BTY_MEAN, &reduce, &means));
    assert_ok(f, settled(f, bty_sort(f->context, &keys, &sort, &keys)));
    const int32_t *sorted = on_host(f, &keys).data;
    int64_t wrong = 0;
    for (int line = 0; line < LINES; line++) {
        const int64_t ends = starts[line] + starts[line + 1] - 1;
        const long double median = value_at(&medians, line), mean = value_at(&means, line);
        if (starts[line] == starts[line + 1])
            assert_true(isnan(median) && isnan(mean));
        else
            assert_true(2 * median == ends && 2 * mean == ends);
        for (int64_t i = starts[line]; i < starts[line + 1]; i++)
            wrong += sorted[i] != ends - i;
    }
    assert_int_equal(wrong, 0);
}

int main(int argc, char **argv) {
    const test_case cases[] = {
        TEST(bytes_past_32_bits, CPUS | GPU | STAGED),
        TEST(counting_sort_past_32_bits, ONCE | GPU),
        TEST(radix_sort_past_32_bits, GPU),
        TEST(wide_samples_past_32_bits, CPUS | GPU),
        TEST(weights_past_32_bits, ONCE | GPU),
        TEST(a_slice_past_32_bits, ONCE | GPU),
        TEST(a_signal_past_32_bits, GPU),
        TEST(ragged_lines_of_0_and_of_10_to_the_8, ONCE | GPU),
        TEST(a_million_taps, ONCE | GPU),
        TEST(a_quarter_of_a_billion_bins, ONCE | GPU),
    };
    return run_cases(cases, COUNT_OF(cases), argc, argv);
}
