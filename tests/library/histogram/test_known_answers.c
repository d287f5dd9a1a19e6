/* Inputs that trip other tools, with answers worked out by hand. */
#include "oracle.h"

#include <float.h>

static void expect_counts(fixture *f, const scenario *s, const uint64_t *wanted, size_t count) {
    const uint64_t *got =
        read_back(f, check_scenario(f, s), BTY_COUNTS, 0, BTY_U64, (int64_t)count);
    assert_memory_equal(got, wanted, count * sizeof *got);
}

#define EXPECT_COUNTS(f, axis, samples, ...)                                                       \
    expect_counts(f, (scenario[]){one_axis(axis, samples)}, (const uint64_t[]){__VA_ARGS__},       \
                  COUNT_OF(((const uint64_t[]){__VA_ARGS__})))

/* Bin -1 is below the axis. */
static void expect_bin(fixture *f, bty_axis axis, bty_type type, long double x, int64_t bin) {
    const scenario s = one_axis(axis, vector_of(f, type, &x, 1));
    const uint64_t *got =
        read_back(f, check_scenario(f, &s), BTY_COUNTS, BTY_READ_FLOW, BTY_U64, axis.bins + 2);
    assert_int_equal(got[bin + 1], 1);
}

static void expect_fitted(fixture *f, bty_array samples, uint64_t first, uint64_t second) {
    const bty_array values = on_target(f, samples);
    bty_fit_options options = BTY_INIT(options);
    options.bins = 2;
    bty_axis axis;
    assert_ok(f, bty_axis_fit(f->context, &values, &options, &axis));
    EXPECT_COUNTS(f, axis, samples, first, second);
}

static void scale_factors_do_not_round(fixture *f) {
    EXPECT_COUNTS(f, bty_even_axis(4, 0, 196), VECTOR(f, BTY_F64, 49, 98, 147), 0, 1, 1, 1);
    expect_bin(f, bty_even_axis(22, 0, 22), BTY_F64, 15, 15);
    expect_bin(f, bty_even_axis(28, 0, 36), BTY_F64, 27, 21);
}

static void decimals_land_on_their_edges(fixture *f) {
    EXPECT_COUNTS(f, bty_even_axis(10, 0, 1), VECTOR(f, BTY_F64, 0.3, 0.6, 0.7), 0, 0, 0, 1, 0, 0,
                  1, 1, 0, 0);
    expect_bin(f, bty_even_axis(400, 0, 0.4), BTY_F64, 0.097, 97);
}

static void ends_of_the_range(fixture *f) {
    expect_bin(f, bty_even_axis(3, 0.7, 1), BTY_F32, 0.7F, -1);
    expect_bin(f, bty_even_axis(2, 0, 7), BTY_F32, nextafterf(7, 0), 1);
    expect_bin(f, bty_even_axis(2, 0, 7), BTY_F32, 7, 1);
    bty_axis open = bty_even_axis(2, 0, 7);
    open.flags = BTY_AXIS_OPEN;
    expect_bin(f, open, BTY_F32, 7, 2);
    expect_bin(f, bty_integer_axis(3, 0, 1), BTY_U64, 0x1p63, 3);
}

static void nothing_is_truncated(fixture *f) {
    EXPECT_COUNTS(f, bty_even_axis(4, 0, 10), VECTOR(f, BTY_I32, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9), 3,
                  2, 3, 2);
    EXPECT_COUNTS(f, bty_even_axis(4, -2, 2), VECTOR(f, BTY_F64, -0.25, -1.25), 1, 1, 0, 0);
    EXPECT_COUNTS(f, bty_even_axis(4, -30000, 30000), VECTOR(f, BTY_I16, -30000, -1, 0, 29999), 1,
                  1, 1, 1);
}

static void automatic_ranges_at_the_extremes(fixture *f) {
    const long double large = 0x1p60L;
    expect_fitted(f, VECTOR(f, BTY_F64, -1.5e308, -1, 1.5e308), 2, 1);
    expect_fitted(f, VECTOR(f, BTY_F64, 0, 0x1p-1061, 0x1p-1060), 1, 2);
    expect_fitted(f, VECTOR(f, BTY_I64, large, large + 1, large + 2, large + 3), 2, 2);
    expect_fitted(f, VECTOR(f, BTY_I64, large, large, large), 3, 0);
    expect_fitted(f, VECTOR(f, BTY_U64, 0, UINT64_MAX), 1, 1);
    expect_fitted(f, VECTOR(f, BTY_F32, 1, NAN, 3, INFINITY, -INFINITY), 1, 1);
}

static void empty_and_non_finite_input(fixture *f) {
    EXPECT_COUNTS(f, bty_even_axis(3, 0, 1), bty_vector(NULL, BTY_F32, BTY_HOST, 0), 0, 0, 0);
    const scenario s =
        one_axis(bty_even_axis(2, 0, 4), VECTOR(f, BTY_F64, 1, NAN, 3, INFINITY, -INFINITY));
    bty_totals totals = BTY_INIT(totals);
    assert_ok(f, bty_histogram_totals(f->context, check_scenario(f, &s), 0, &totals));
    assert_memory_equal(&totals, (&(bty_totals){sizeof totals, 5, 2, 1, 1, 1, 0}), sizeof totals);
}

static void periodic_bins_are_never_negative(fixture *f) {
    bty_axis axis = bty_integer_axis(3, 1, 2);
    axis.flags = BTY_AXIS_PERIODIC;
    EXPECT_COUNTS(f, axis, VECTOR(f, BTY_I8, 0, -1, -2, -5, 1, 7, 9), 3, 2, 2);
    EXPECT_COUNTS(f, axis, VECTOR(f, BTY_F64, 0.5, -1.5, 6.999, 0x1p100), 0, 2, 2);
}

static void corners_of_a_joint_histogram(fixture *f) {
    const scenario s = {.axis_count = 2,
                        .axes = {bty_even_axis(2, 0, 2), bty_even_axis(2, 0, 2)},
                        .samples = {VECTOR(f, BTY_F64, 0, 2, 2), VECTOR(f, BTY_F32, 0, 2, 0)}};
    expect_counts(f, &s, (const uint64_t[]){1, 0, 1, 1}, 4);
}

static void expect_all_in_bin(fixture *f, bty_axis axis, bty_array one, int64_t copies,
                              int64_t bin) {
    const bty_array samples = new_vector(f, one.type, copies);
    for (int64_t i = 0; i < copies; i++)
        memcpy(address_of(&samples, i), one.data, bty_type_size(one.type));
    const scenario s = one_axis(axis, samples);
    bty_histogram *histogram = histogram_for(f, &s);
    assert_ok(f, fill_scenario(f, &s, histogram));
    const int64_t *counts = read_back(f, histogram, BTY_COUNTS, 0, BTY_I64, axis.bins);
    assert_int_equal(counts[bin], copies);
}

static void one_bin_takes_everything(fixture *f) {
    expect_all_in_bin(f, bty_even_axis(1, 0, 1), VECTOR(f, BTY_F32, 0.5), 20000001, 0);
    for (int64_t bins = 4096; bins <= 1 << 24; bins *= 16)
        expect_all_in_bin(f, bty_integer_axis(bins, 0, 1), VECTOR(f, BTY_I32, 3000), 1000000, 3000);
}

static void twenty_million_bins(fixture *f) {
    enum { SAMPLES = 200000, BINS = 20000000 };
    const scenario s = one_axis(bty_integer_axis(BINS, 0, 1), new_vector(f, BTY_I32, SAMPLES));
    for (int64_t i = 0; i < SAMPLES; i++)
        set_bits(&s.samples[0], i, (uint64_t)(100 * i));
    bty_histogram *histogram = histogram_for(f, &s);
    assert_ok(f, fill_scenario(f, &s, histogram));
    const int64_t *counts = read_back(f, histogram, BTY_COUNTS, 0, BTY_I64, BINS);
    int64_t wrong = 0;
    for (int64_t bin = 0; bin < BINS; bin++)
        wrong += counts[bin] != (bin % 100 == 0);
    assert_int_equal(wrong, 0);
}

int main(int argc, char **argv) {
    const test_case cases[] = {
        TEST(scale_factors_do_not_round, EVERYWHERE | STRATEGIES),
        TEST(decimals_land_on_their_edges, EVERYWHERE | STRATEGIES),
        TEST(ends_of_the_range, EVERYWHERE | STRATEGIES),
        TEST(nothing_is_truncated, EVERYWHERE | STRATEGIES),
        TEST(automatic_ranges_at_the_extremes, EVERYWHERE),
        TEST(empty_and_non_finite_input, EVERYWHERE | STRATEGIES),
        TEST(periodic_bins_are_never_negative, EVERYWHERE | STRATEGIES),
        TEST(corners_of_a_joint_histogram, EVERYWHERE),
        TEST(one_bin_takes_everything, EVERYWHERE),
        TEST(twenty_million_bins, EVERYWHERE),
    };
    return run_cases(cases, COUNT_OF(cases), argc, argv);
}
