/* The edges of axes, and the axes that are fitted to data. */
#include "oracle.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

static double parsed(int64_t digits, int exponent) {
    char text[48];
    (void)snprintf(text, sizeof text, "%llde%d", (long long)digits, exponent);
    return strtod(text, NULL);
}

static void decimal_ends_give_decimal_edges(fixture *f) {
    for (int round = 0; round < 300; round++) {
        const int exponent = (int)random_below(f, 80) - 40;
        const int64_t first = random_below(f, 20001) - 10000;
        const int64_t step = 1 + random_below(f, 99);
        const int64_t bins = 1 + random_below(f, 400);
        const bty_axis axis =
            bty_even_axis(bins, parsed(first, exponent), parsed(first + bins * step, exponent));
        const long double *edges = edges_of(f, &axis);
        for (int64_t i = 0; i <= bins; i++)
            assert_true(edges[i] == parsed(first + i * step, exponent));
        release_held(f);
    }
}

static void check_edges_near(fixture *f, bty_axis axis) {
    const long double *edges = edges_of(f, &axis);
    assert_true(edges[0] == axis.lo && edges[axis.bins] == axis.hi);
    for (int64_t i = 1; i <= axis.bins; i++) {
        const long double part = (long double)i / axis.bins;
        const long double wanted = axis.kind == BTY_AXIS_LOG
                                       ? axis.lo * powl((long double)axis.hi / axis.lo, part)
                                       : axis.lo * (1 - part) + axis.hi * part;
        /* The second term is the error of `wanted` itself. */
        const long double slack =
            axis.kind == BTY_AXIS_LOG ? wanted * 1e-16L : fmax(-axis.lo, axis.hi) * 1e-18L;
        assert_true(fabsl(edges[i] - wanted) <= fabsl(wanted) * DBL_EPSILON + slack + DBL_TRUE_MIN);
        assert_true(edges[i] >= edges[i - 1]);
    }
}

static void other_edges_are_within_an_ulp(fixture *f) {
    check_edges_near(f, bty_even_axis(1001, -1.5e308, 1.5e308));
    check_edges_near(f, bty_even_axis(7, -DBL_MAX, DBL_MAX));
    check_edges_near(f, bty_even_axis(1000, 1, 1 + 8 * DBL_EPSILON));
    check_edges_near(f, bty_even_axis(333, -M_PI, M_E));
    check_edges_near(f, bty_even_axis(50, 0, 17 * DBL_TRUE_MIN));
    check_edges_near(f, bty_log_axis(50, 2, 200));
    check_edges_near(f, bty_log_axis(999, DBL_TRUE_MIN, DBL_MAX));
    check_edges_near(f, bty_log_axis(1000, 1, 1 + 8 * DBL_EPSILON));
}

static void log_edges_fall_on_powers_of_ten(fixture *f) {
    const bty_axis axis = bty_log_axis(7 * 600, 1e-300, 1e300);
    const long double *edges = edges_of(f, &axis);
    for (int decade = 0; decade <= 600; decade++)
        assert_true(edges[7 * decade] == parsed(1, decade - 300));
}

static bty_axis fitted(fixture *f, bty_array values, bty_fit_options options) {
    values = on_target(f, values);
    options.size = sizeof options;
    bty_axis axis;
    assert_ok(f, bty_axis_fit(f->context, &values, &options, &axis));
    return axis;
}

static void expect_axis(bty_axis got, bty_axis wanted) {
    assert_int_equal(got.kind, wanted.kind);
    assert_int_equal(got.bins, wanted.bins);
    assert_int_equal(got.first, wanted.first);
    assert_int_equal(got.width, wanted.width);
    assert_true(got.lo == wanted.lo && got.hi == wanted.hi);
}

static void default_axes(fixture *f) {
    const bty_fit_options none = {0};
    expect_axis(fitted(f, VECTOR(f, BTY_U8, 3, 9), none), bty_integer_axis(256, 0, 1));
    expect_axis(fitted(f, VECTOR(f, BTY_I8, 3), none), bty_integer_axis(256, -128, 1));
    expect_axis(fitted(f, VECTOR(f, BTY_BOOL, 1), none), bty_integer_axis(2, 0, 1));
    expect_axis(fitted(f, VECTOR(f, BTY_I32, -5, 250), none), bty_integer_axis(256, -5, 1));
    expect_axis(fitted(f, VECTOR(f, BTY_I32, -5, 251), none), bty_integer_axis(52, -5, 5));
    expect_axis(fitted(f, VECTOR(f, BTY_I32, 0, 1, 2, 3, 4, 5, 6, 1e6), none),
                bty_integer_axis(51, 0, 20000));
    expect_axis(fitted(f, VECTOR(f, BTY_F64, 0.013, NAN, 0.97, INFINITY), none),
                bty_even_axis(96, 0.01, 0.97));
    expect_axis(fitted(f, VECTOR(f, BTY_F32, 2, 2), none), bty_even_axis(1, 1.5, 2.5));
}

static void requested_axes(fixture *f) {
    expect_axis(fitted(f, VECTOR(f, BTY_I16, -7, 12), (bty_fit_options){.width = 5}),
                bty_integer_axis(5, -10, 5));
    expect_axis(fitted(f, VECTOR(f, BTY_F64, 0.31, 0.7), (bty_fit_options){.width = 0.1}),
                bty_even_axis(4, 0.3, 0.7));
    expect_axis(fitted(f, VECTOR(f, BTY_I32, -1, 0, 2, 200),
                       (bty_fit_options){.bins = 50, .logarithmic = 1}),
                bty_log_axis(50, 2, 200));
}

static void fitted_axes_hold_every_finite_value(fixture *f) {
    for (int round = 0; round < rounds(520); round++) {
        const bty_array values = new_vector(f, (bty_type)(BTY_BOOL + round % 13), round % 4);
        for (int64_t i = 0; i < length_of(&values); i++)
            set_bits(&values, i, random_u64(f) >> random_below(f, 2) * random_below(f, 64));
        sprinkle_oddities(f, &values, 3);
        const bty_fit_options options = {.bins = round % 5 ? 0 : 1 + random_below(f, 50)};
        const scenario s = one_axis(fitted(f, values, options), values);
        assert_in_range(s.axes[0].bins, 1, 256);
        uint64_t finite = 0;
        for (int64_t i = 0; i < length_of(&values); i++)
            finite += isfinite(value_at(&values, i)) != 0;
        bty_totals totals = BTY_INIT(totals);
        assert_ok(f, bty_histogram_totals(f->context, check_scenario(f, &s), 0, &totals));
        assert_int_equal(totals.in_range, finite);
        release_held(f);
    }
}

/* No round width has edges that reach these, and the widths that are tried run out of doubles. */
static void the_widest_ranges_are_fitted(fixture *f) {
    for (int halvings = 0; halvings < 12; halvings++) {
        const double least = -ldexp(DBL_MAX, -halvings);
        const bty_axis axis = fitted(f, VECTOR(f, BTY_F64, least, DBL_MAX), (bty_fit_options){0});
        assert_true(axis.bins == 100 && axis.lo == least && axis.hi == DBL_MAX);
    }
}

int main(int argc, char **argv) {
    const test_case cases[] = {
        TEST(decimal_ends_give_decimal_edges, ONCE),
        TEST(other_edges_are_within_an_ulp, ONCE),
        TEST(the_widest_ranges_are_fitted, ONCE),
        TEST(log_edges_fall_on_powers_of_ten, ONCE),
        TEST(default_axes, ONCE | GPU),
        TEST(requested_axes, ONCE | GPU),
        TEST(fitted_axes_hold_every_finite_value, ONCE | GPU),
    };
    return run_cases(cases, COUNT_OF(cases), argc, argv);
}
