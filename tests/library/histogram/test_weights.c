/* Exact sums of weights. */
#include "oracle.h"

#include <float.h>

static scenario in_one_bin(fixture *f, bty_array weights) {
    scenario s = one_axis(bty_integer_axis(1, 0, 1), new_vector(f, BTY_U8, length_of(&weights)));
    s.weights = weights;
    s.squares = true;
    s.integer_sums = !is_float(weights.type);
    return s;
}

static void expect_sum(fixture *f, bty_array weights, long double wanted) {
    const scenario s = in_one_bin(f, weights);
    const bty_type type = s.integer_sums ? BTY_I64 : BTY_F64;
    const void *got = read_back(f, check_scenario(f, &s), BTY_SUMS, 0, type, 1);
    assert_true(value_of_bits(type, bits_at(got, type)) == wanted);
}

static void order_does_not_matter(fixture *f) {
    expect_sum(f, VECTOR(f, BTY_F64, 0x1p53, 1, -0x1p53), 1);
    expect_sum(f, VECTOR(f, BTY_F64, 1, -0x1p53, 0x1p53), 1);
    expect_sum(f, VECTOR(f, BTY_F64, 1e300, 1e-300, -1e300), 1e-300);
    expect_sum(f, VECTOR(f, BTY_F64, 1e308, 1e308, -1e308), 1e308);
}

static void narrow_weights_get_wide_sums(fixture *f) {
    expect_sum(f, VECTOR(f, BTY_F32, 0x1p24, 1, 1, 1, 1), 16777220);
    expect_sum(f, VECTOR(f, BTY_U8, 200, 100), 300);
    expect_sum(f, VECTOR(f, BTY_I64, 0x1p53, 1), 9007199254740993);
    expect_sum(f, VECTOR(f, BTY_I64, INT64_MAX, INT64_MAX, INT64_MIN, INT64_MIN, INT64_MIN, 2),
               INT64_MIN);
}

static void sums_are_rounded_once(fixture *f) {
    expect_sum(f, VECTOR(f, BTY_F64, 0x1p53, 1), 0x1p53);
    expect_sum(f, VECTOR(f, BTY_F64, 0x1p53, 3), 0x1p53 + 4);
    expect_sum(f, VECTOR(f, BTY_F64, 0x1p53, 1, DBL_TRUE_MIN), 0x1p53 + 2);
    expect_sum(f, VECTOR(f, BTY_F64, -0x1p53, -3, DBL_TRUE_MIN), -0x1p53 - 2);
    expect_sum(f, VECTOR(f, BTY_F64, DBL_MIN, -DBL_TRUE_MIN), DBL_MIN - DBL_TRUE_MIN);
    expect_sum(f, VECTOR(f, BTY_F64, DBL_MAX, 0x1p969), DBL_MAX);
    expect_sum(f, VECTOR(f, BTY_F64, DBL_MAX, 0x1p970), INFINITY);
    expect_sum(f, VECTOR(f, BTY_F64, -0.0, -0.0), 0);
}

static void weights_stay_in_their_bins(fixture *f) {
    scenario s =
        one_axis(bty_edges_axis(2, (const double[]){0, 1, 2}), VECTOR(f, BTY_F64, 0.5, 1.5));
    s.weights = VECTOR(f, BTY_F64, 0x1p60, 1);
    const double *sums = read_back(f, check_scenario(f, &s), BTY_SUMS, 0, BTY_F64, 2);
    assert_true(sums[0] == 0x1p60 && sums[1] == 1);

    s = one_axis(bty_even_axis(5, 0, 5), VECTOR(f, BTY_F64, 0.5, 1.5, 2.5, 3, 3, 4, 4));
    s.weights = VECTOR(f, BTY_F64, NAN, 2, 4, INFINITY, -INFINITY, -INFINITY, 1);
    sums = read_back(f, check_scenario(f, &s), BTY_SUMS, 0, BTY_F64, 5);
    assert_true(isnan(sums[0]) && sums[1] == 2 && sums[2] == 4);
    assert_true(isnan(sums[3]) && sums[4] == -INFINITY);
}

static void integer_overflow_is_an_error(fixture *f) {
    const scenario s = in_one_bin(f, VECTOR(f, BTY_I64, 0x1p62, 0x1p62));
    check_scenario(f, &s);
    bty_histogram *histogram = histogram_for(f, &s);
    assert_ok(f, fill_scenario(f, &s, histogram));
    const bty_array out = bty_vector(target_memory(f, 8), BTY_I64, f->space, 1);
    bty_status status = bty_histogram_read(f->context, histogram, BTY_SUMS, 0, &out);
    if (f->space == BTY_CUDA) {
        assert_ok(f, status);
        status = bty_context_wait(f->context);
    }
    assert_fails(f, status, BTY_ERROR_OVERFLOW, "does not fit in i64");

    const scenario less = in_one_bin(f, VECTOR(f, BTY_I8, -1));
    assert_ok(f, fill_scenario(f, &less, histogram));
    assert_true(*(int64_t *)read_back(f, histogram, BTY_SUMS, 0, BTY_I64, 1) == INT64_MAX);
}

static void any_bits_of_any_type(fixture *f) {
    for (int round = 0; round < rounds(26); round++) {
        scenario s = one_axis(bty_integer_axis(3000, 0, 1), new_vector(f, BTY_I32, 9000));
        scatter(f, &s.samples[0], DIST_UNIFORM, -5, 3005);
        s.weights = new_vector(f, (bty_type)(BTY_F64 - round % 13), 9000);
        for (int64_t i = 0; i < 9000; i++)
            set_bits(&s.weights, i, random_u64(f));
        sprinkle_oddities(f, &s.weights, 10);
        s.squares = round % 2 == 0;
        check_scenario(f, &s);
        release_held(f);
    }
}

static void ordinary_weights(fixture *f) {
    const int64_t bins[] = {256, 100000, 1, 4096};
    const bty_type types[] = {BTY_F32, BTY_F64, BTY_I32};
    for (int round = 0; round < rounds(20); round++) {
        scenario s =
            one_axis(bty_integer_axis(bins[round % 4], 0, 1), new_vector(f, BTY_I32, 400001));
        scatter(f, &s.samples[0], (distribution)((round + DIST_ZIPF) % DIST_IMAGE), 0,
                (double)bins[round % 4]);
        s.weights = new_vector(f, types[round % 3], 400001);
        scatter(f, &s.weights, round % 3 == 2 ? DIST_UNIFORM : DIST_WEIGHTS, -2e9, 2e9);
        s.squares = round % 7 == 0;
        check_scenario(f, &s);
        release_held(f);
    }
}

/* Long fills into few bins, where the CPU splits weights on grids that must suit any scale. */
static void weights_at_every_scale(fixture *f) {
    const double scales[] = {0x1p-1040, 0x1p-950, 0x1p-500, 0x1p54, 0x1p500, 0x1p1000, DBL_MAX};
    for (int round = 0; round < rounds(2 * COUNT_OF(scales)); round++) {
        const double scale = scales[round / 2];
        scenario s = one_axis(bty_integer_axis(5, 0, 1), new_vector(f, BTY_U8, 20000));
        scatter(f, &s.samples[0], round % 2 ? DIST_SORTED : DIST_UNIFORM, 0, 5);
        s.weights = new_vector(f, scale == 0x1p54 ? BTY_I64 : BTY_F64, 20000);
        scatter(f, &s.weights, DIST_UNIFORM, -scale, scale);
        if (round % 4 == 0)
            sprinkle_oddities(f, &s.weights, 3000);
        s.squares = true;
        check_scenario(f, &s);
        release_held(f);
    }
}

/* A GPU block whose weights are spread so widely takes more limbs. */
static void weights_of_many_scales_at_once(fixture *f) {
    for (int round = 0; round < rounds(4); round++) {
        const int64_t length = shortened(f->space == BTY_CUDA && round == 3 ? 1 << 22 : 300001);
        scenario s = one_axis(bty_integer_axis(round % 2 ? 1000 : 9, 0, 1),
                              new_vector(f, round < 2 ? BTY_I32 : BTY_U16, length));
        scatter(f, &s.samples[0], round % 2 ? DIST_UNIFORM : DIST_ZIPF, -1, 1000);
        s.weights = new_vector(f, BTY_F64, length);
        scatter(f, &s.weights, DIST_UNIFORM, -1, 1);
        for (int64_t i = round == 3 ? length / 2 : 0; i < length; i++)
            set_value(&s.weights, i,
                      ldexpl(value_at(&s.weights, i), (int)random_below(f, 900) - 450));
        s.squares = round == 2;
        check_scenario(f, &s);
        release_held(f);
    }
}

/* Same-signed weights whose mantissas are all ones carry as often as any can. Their scale drifts,
 * so a GPU block has to move its limbs. */
static void carries_and_drifting_scales(fixture *f) {
    const int64_t run = 1 << 10;
    const int64_t runs = 90;
    const int64_t repeats = f->space == BTY_CUDA ? rounds(1024) : 4;
    scenario s = in_one_bin(f, new_vector(f, BTY_F64, runs));
    for (int64_t i = 0; i < runs; i++)
        ((double *)s.weights.data)[i] = ldexp(1 - DBL_EPSILON / 2, (int)(i % 2 ? 7 * i : -7 * i));
    s.weights = (bty_array){s.weights.data, BTY_F64, BTY_HOST, 2, {runs, run * repeats}, {8, 0}};
    s.samples[0] = (bty_array){new_vector(f, BTY_U8, 1).data, BTY_U8, BTY_HOST, 2,
                               {runs, run * repeats},         {0, 0}};
    bty_histogram *histogram = histogram_for(f, &s);
    assert_ok(f, fill_scenario(f, &s, histogram));
    /* Taking all but the least weight away again leaves a sum that shows any lost carry. */
    for (int64_t i = 0; i < runs; i++)
        ((double *)s.weights.data)[i] *= i == runs - 2 ? 0 : -1;
    assert_ok(f, fill_scenario(f, &s, histogram));
    const double *sum = read_back(f, histogram, BTY_SUMS, 0, BTY_F64, 1);
    assert_true(*sum ==
                ldexp(1 - DBL_EPSILON / 2, (int)(-7 * (runs - 2))) * (double)(run * repeats));
}

/* With many cells the window is only as wide as the weights so far, and must grow. */
static void later_fills_widen_the_sums(fixture *f) {
    const long double weights[] = {1, 1e200, 1e-200, -1e200, -1};
    scenario s = one_axis(bty_integer_axis(70000, 0, 1), VECTOR(f, BTY_I32, 69999));
    s.weights = VECTOR(f, BTY_F64, 0);
    bty_histogram *histogram = histogram_for(f, &s);
    for (size_t i = 0; i < COUNT_OF(weights); i++) {
        s.weights = vector_of(f, i == 0 ? BTY_I8 : BTY_F64, &weights[i], 1);
        assert_ok(f, fill_scenario(f, &s, histogram));
    }
    const double *sums = read_back(f, histogram, BTY_SUMS, 0, BTY_F64, 70000);
    assert_true(sums[69999] == 1e-200 && sums[69998] == 0);
}

int main(int argc, char **argv) {
    const test_case cases[] = {
        TEST(order_does_not_matter, EVERYWHERE),
        TEST(narrow_weights_get_wide_sums, EVERYWHERE),
        TEST(sums_are_rounded_once, EVERYWHERE),
        TEST(weights_stay_in_their_bins, EVERYWHERE),
        TEST(integer_overflow_is_an_error, EVERYWHERE),
        TEST(any_bits_of_any_type, EVERYWHERE),
        TEST(ordinary_weights, EVERYWHERE),
        TEST(weights_at_every_scale, EVERYWHERE),
        TEST(weights_of_many_scales_at_once, EVERYWHERE),
        TEST(carries_and_drifting_scales, EVERYWHERE),
        TEST(later_fills_widen_the_sums, EVERYWHERE),
    };
    return run_cases(cases, COUNT_OF(cases), argc, argv);
}
