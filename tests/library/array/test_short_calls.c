/* The options by which a short call needs no second one: conversions, taps and typed results. */
#include "keys.h"

#include <float.h>
#include <math.h>

static bool holds(bty_type type, long double value) {
    return value_of_bits(type, bits_near(type, value, 0)) == value;
}

static void conversions_round_floats_and_refuse_to_change_integers(fixture *f) {
    const bty_type wanted_types[] = {BTY_F32, BTY_F64, BTY_I32, BTY_U32, BTY_I64, BTY_U64};
    for (int round = 0; round < rounds(156); round++) {
        const bty_type type = (bty_type)(BTY_BOOL + round % 13);
        const bty_type to = wanted_types[round / 13 % (is_float(type) ? 2 : 6)];
        const bty_array values = random_keys(f, type, 1 + random_length(f, 3000));
        const bty_array own = on_target(f, values), out = new_output(f, to, length_of(&values));
        bool fits = true;
        for (int64_t i = 0; !is_float(type) && i < length_of(&values); i++)
            fits &= holds(to, value_at(&values, i));
        assert_int_equal(settled(f, bty_array_convert(f->context, &own, &out)),
                         fits ? BTY_OK : BTY_ERROR_OVERFLOW);
        const bty_array got = on_host(f, &out);
        for (int64_t i = 0; fits && i < length_of(&values); i++) {
            const long double value = value_at(&values, i);
            assert_true(isnan(value) ? isnan(value_at(&got, i))
                                     : value_at(&got, i) == (to == BTY_F32 ? (float)value : value));
        }
        release_held(f);
    }
}

static void taps_for_one_call_are_a_filter(fixture *f) {
    for (int round = 0; round < rounds(60); round++) {
        const int64_t length = 1 + random_length(f, 20000);
        const bty_type type = round % 2 ? BTY_F32 : BTY_F64;
        const bty_array host = new_vector(f, round % 5 ? type : BTY_I16, length);
        const bty_array taps =
            new_vector(f, round % 3 ? BTY_F64 : BTY_F32, 1 + random_below(f, 90));
        scatter(f, &host, DIST_NORMAL, -99, 99);
        scatter(f, &taps, DIST_UNIFORM, -1, 1);
        const bty_array signal = on_target(f, host),
                        own = round % 4 < 2 ? taps : on_target(f, taps);
        const bty_array got = new_output(f, type, length), wanted = new_output(f, type, length);
        bty_filter *filter = NULL;
        assert_ok(f, bty_filter_create(f->context, &taps, &filter));
        bty_filter_options options = {sizeof options, .mode = (bty_filter_mode)(round % 5),
                                      .origin = round % 3, .method = BTY_FILTER_DIRECT};
        bty_status (*const apply)(bty_context *, const bty_array *, bty_filter *,
                                  const bty_filter_options *, const bty_array *) =
            round % 7 < 3 ? bty_convolve : bty_correlate;
        assert_ok(f, apply(f->context, &signal, hold_filter(f, filter), &options, &wanted));
        options.taps = &own;
        assert_fails(f, apply(f->context, &signal, filter, &options, &got), BTY_ERROR_ARGUMENT,
                     "taps");
        assert_ok(f, settled(f, apply(f->context, &signal, NULL, &options, &got)));
        const bty_array answer = on_host(f, &wanted);
        check_equal(f, &got, &answer);
        release_held(f);
    }
}

static void extremes_go_apart_and_may_be_required(fixture *f) {
    const bty_array values = on_target(f, VECTOR(f, BTY_F32, 3, NAN, -1));
    const bty_array nothing = on_target(f, VECTOR(f, BTY_F32, NAN));
    const bty_array least = new_output(f, BTY_F32, 1), most = new_output(f, BTY_F32, 1);
    const bty_reduce_options options = {sizeof options, .flags = BTY_REQUIRE_VALUES,
                                        .maxima = &most};
    assert_fails(f, settled(f, bty_reduce(f->context, &nothing, BTY_EXTREMES, &options, &least)),
                 BTY_ERROR_RANGE, "no numbers");
    assert_ok(f, settled(f, bty_reduce(f->context, &values, BTY_EXTREMES, &options, &least)));
    const bty_array wanted[] = {VECTOR(f, BTY_F32, -1), VECTOR(f, BTY_F32, 3)};
    check_equal(f, &least, &wanted[0]);
    check_equal(f, &most, &wanted[1]);
}

static void quantiles_of_integers_round_to_even(fixture *f) {
    const long double big = 0x1p62L;
    const bty_array values = on_target(f, VECTOR(f, BTY_I64, big + 7, -big - 1, big + 4, -big + 2));
    const bty_fraction fractions[] = {{1, 6}, {1, 2}, {5, 6}, {7, 9}};
    const bty_array out = new_output(f, BTY_I64, 4);
    assert_ok(f, settled(f, bty_quantiles(f->context, &values, fractions, 4, NULL, &out)));
    const bty_array wanted = VECTOR(f, BTY_I64, -big, 3, big + 6, big + 5);
    check_equal(f, &out, &wanted);
}

static void a_selection_knows_its_most_passes(fixture *f) {
    bty_fraction fractions[3000];
    for (int round = 0; round < rounds(26); round++) {
        const int64_t count = round < 13 ? 1 : 3000;
        for (int64_t i = 0; i < count; i++)
            fractions[i] = (bty_fraction){(uint64_t)i + 1, (uint64_t)count + 1};
        const bty_array values = random_keys(f, (bty_type)(BTY_BOOL + round % 13), 9000);
        bty_selection *selection = NULL;
        assert_ok(
            f, bty_selection_create(f->context, values.type, fractions, count, NULL, &selection));
        int left = bty_selection_max_passes(selection);
        for (int done = 0; !done; left--) {
            assert_ok(f, bty_selection_count(f->context, selection, &values));
            assert_ok(f, bty_selection_narrow(f->context, selection, &done));
        }
        assert_true(left >= 0 && bty_selection_max_passes(selection) == 0);
        bty_selection_destroy(selection);
        release_held(f);
    }
}

static void exact_sums_are_rounded_once_to_any_float(fixture *f) {
    const bty_array keys = on_target(f, VECTOR(f, BTY_U8, 0, 0, 0));
    const bty_array weights = on_target(f, VECTOR(f, BTY_F32, 1, 0x1p-24, 0x1p-80));
    const bty_array out = new_output(f, BTY_F32, 1), wanted = VECTOR(f, BTY_F32, 1 + FLT_EPSILON);
    const bty_fill_options options = {sizeof options, .weights = &weights};
    for (int64_t first = -1; first <= 0; first++) {
        const bty_axis axis = bty_integer_axis(1, first, 1 - (uint64_t)first);
        assert_ok(f, settled(f, bty_count(f->context, &axis, 1, &keys, &options, 0, &out)));
        check_equal(f, &out, &wanted);
    }
}

int main(int argc, char **argv) {
    const test_case cases[] = {
        TEST(conversions_round_floats_and_refuse_to_change_integers, ONCE | GPU),
        TEST(taps_for_one_call_are_a_filter, CPUS | GPU),
        TEST(extremes_go_apart_and_may_be_required, CPUS | GPU),
        TEST(quantiles_of_integers_round_to_even, CPUS | GPU),
        TEST(a_selection_knows_its_most_passes, ONCE),
        TEST(exact_sums_are_rounded_once_to_any_float, CPUS | GPU)};
    return run_cases(cases, COUNT_OF(cases), argc, argv);
}
