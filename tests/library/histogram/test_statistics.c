/* The statistics of each bin's values. */
#include "oracle.h"
#include "statistics_oracle.h"

#include "bintally_tuning.h"

#include <float.h>

enum { ALL = 1U << BTY_VARIANCE | 1U << BTY_EXTREMES };

/* Host arrays of one shape. All but the keys and the values are absent while their type is 0. */
typedef struct profile {
    int64_t bins, category_count;
    uint64_t statistics;
    bool is_sliced; /* by the first of two dimensions */
    bty_array keys, values, weights, mask, categories;
} profile;

static int64_t slices_of(const profile *p) {
    return (p->is_sliced ? p->keys.shape[0] : 1) * (p->categories.type ? p->category_count : 1);
}

static bty_histogram *new_profile(fixture *f, const profile *p) {
    const bty_axis axis = bty_integer_axis(p->bins, 0, 1);
    const bty_histogram_options options = {sizeof options, slices_of(p),
                                           p->weights.type ? BTY_FLOAT_WEIGHTS : BTY_UNWEIGHTED,
                                           p->weights.type != 0, p->statistics};
    return new_histogram(f, &axis, 1, &options);
}

static bty_status fill_with(bty_context *context, const profile *p, bty_histogram *histogram) {
    const bty_fill_options options = {sizeof options,
                                      p->is_sliced,
                                      0,
                                      p->weights.type ? &p->weights : NULL,
                                      p->mask.type ? &p->mask : NULL,
                                      &p->values,
                                      p->categories.type ? &p->categories : NULL,
                                      p->category_count};
    return bty_histogram_fill(context, histogram, &p->keys, &options);
}

static bty_histogram *filled(fixture *f, const profile *p) {
    profile own = *p;
    bty_array *arrays[] = {&own.keys, &own.values, &own.weights, &own.mask, &own.categories};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        *arrays[i] = arrays[i]->type ? on_target(f, *arrays[i]) : *arrays[i];
    bty_histogram *histogram = new_profile(f, p);
    assert_ok(f, fill_with(f->context, &own, histogram));
    return histogram;
}

static const double *statistic_of(fixture *f, bty_histogram *histogram, bty_statistic statistic,
                                  uint32_t ddof, int64_t count) {
    const bty_type type = statistic == BTY_COUNT ? BTY_I64 : BTY_F64;
    const bty_array out = bty_vector(target_memory(f, 8 * (size_t)count), type, f->space, count);
    const bty_statistic_options options = {sizeof options, 0, ddof};
    assert_ok(f, bty_histogram_statistic(f->context, histogram, statistic, &options, &out));
    const bty_array got = new_vector(f, type, count);
    fetch(f, got.data, out.data, 8 * (size_t)count);
    for (int64_t i = 0; type == BTY_I64 && i < count; i++)
        memcpy(address_of(&got, i), &(double){(double)value_at(&got, i)}, 8);
    return got.data;
}

static members members_of(fixture *f, const profile *p) {
    const int64_t length = length_of(&p->keys),
                  categories = p->categories.type ? p->category_count : 1;
    int64_t *cells = new_vector(f, BTY_I64, length + 1).data;
    for (int64_t i = 0; i < length; i++) {
        const long double key = value_at(&p->keys, i);
        const long double category = p->categories.type ? value_at(&p->categories, i) : 0;
        const int64_t slice = p->is_sliced ? i / p->keys.shape[1] : 0;
        const bool counts = key >= 0 && key < p->bins && category >= 0 && category < categories &&
                            !isnan(value_at(&p->values, i)) &&
                            (!p->mask.type || value_at(&p->mask, i) != 0);
        cells[i] = counts ? (slice * categories + (int64_t)category) * p->bins + (int64_t)key : -1;
    }
    return sort_into_groups(f, cells, length, slices_of(p) * p->bins);
}

/* The oracle is slow, so of many bins it sees only some. All must be as one CPU thread has them. */
static bty_histogram *check_profile(fixture *f, const profile *p) {
    bty_histogram *histogram = filled(f, p);
    bty_histogram_info info = BTY_INIT(info);
    assert_ok(f, bty_histogram_describe(f->context, histogram, &info));
    const int64_t cells = slices_of(p) * p->bins,
                  step = 1 + length_of(&p->keys) / 1500 + cells / 500;
    const members all = members_of(f, p);
    for (bty_statistic statistic = BTY_MIN; statistic <= BTY_COUNT; statistic++) {
        const uint32_t ddof = (uint32_t)random_below(f, 3);
        if (statistic != BTY_COUNT && !(info.statistics >> statistic & 1))
            continue;
        const double *got = statistic_of(f, histogram, statistic, ddof, cells);
        for (int64_t cell = random_below(f, step < cells ? step : cells); cell < cells;
             cell += step)
            check_statistic(statistic, ddof, got[cell], all, cell, &p->values,
                            p->weights.type ? &p->weights : NULL);
    }
    bty_context *plain = NULL;
    bty_histogram *reference = new_profile(f, p), *imported = NULL;
    assert_ok(f, bty_context_create(NULL, &plain));
    const bool has_reference = bty_context_set_threads(plain, 1) == BTY_OK &&
                               bty_context_set_device(plain, BTY_DEVICE_CPU, 0) == BTY_OK &&
                               bty_context_tune(plain, "piece-samples", "1000") == BTY_OK &&
                               fill_with(plain, p, reference) == BTY_OK;
    bty_context_destroy(plain);
    assert_true(has_reference);
    assert_same_state(f, histogram, reference);
    const bty_array state = exported(f, histogram);
    assert_ok(f, bty_histogram_import(f->context, state.data, (size_t)state.shape[0], &imported));
    assert_same_state(f, hold_histogram(f, imported), histogram);
    return histogram;
}

static profile one_bin(fixture *f, bty_array values) {
    return (profile){1, 0, ALL, .keys = new_vector(f, BTY_U8, length_of(&values)),
                     .values = values};
}

static void expect(fixture *f, bty_array values, bty_statistic statistic, double wanted) {
    const profile p = one_bin(f, values);
    const double got = *statistic_of(f, check_profile(f, &p), statistic, 0, 1);
    assert_true(got == wanted || (isnan(got) && isnan(wanted)));
}

static void known_answers(fixture *f) {
    expect(f, VECTOR(f, BTY_F64, 1e15, 1e15 + 1, 1e15 + 2, 1e15 + 3), BTY_VARIANCE, 1.25);
    expect(f, VECTOR(f, BTY_F64, 0.1, 0.1, 0.1), BTY_VARIANCE, 0);
    expect(f, VECTOR(f, BTY_F64, 1e300, 3, -1e300), BTY_MEAN, 1);
    expect(f, VECTOR(f, BTY_F64, DBL_MAX, DBL_MAX), BTY_MEAN, DBL_MAX);
    expect(f, VECTOR(f, BTY_F64, DBL_MAX, -DBL_MAX), BTY_DEVIATION, DBL_MAX);
    expect(f, VECTOR(f, BTY_F64, DBL_MAX, -DBL_MAX), BTY_VARIANCE, INFINITY);
    expect(f, VECTOR(f, BTY_F64, DBL_TRUE_MIN, -DBL_TRUE_MIN), BTY_DEVIATION, DBL_TRUE_MIN);
    expect(f, VECTOR(f, BTY_F64, 0, DBL_TRUE_MIN), BTY_DEVIATION, 0);
    expect(f, VECTOR(f, BTY_F64, 0, 3 * DBL_TRUE_MIN), BTY_DEVIATION, 2 * DBL_TRUE_MIN);
    expect(f, VECTOR(f, BTY_U64, UINT64_MAX, UINT64_MAX - 2), BTY_VARIANCE, 1);
    expect(f, VECTOR(f, BTY_F32, NAN, 2, 4), BTY_MEAN, 3);
    expect(f, VECTOR(f, BTY_F32, NAN), BTY_SUM, 0);
    expect(f, VECTOR(f, BTY_F32, NAN), BTY_MAX, NAN);
    expect(f, VECTOR(f, BTY_F16, INFINITY, 1), BTY_MEAN, INFINITY);
    expect(f, VECTOR(f, BTY_F16, INFINITY, 1), BTY_VARIANCE, NAN);
    expect(f, VECTOR(f, BTY_F64, 0.0, -0.0, -INFINITY), BTY_MIN, -INFINITY);
}

/* Ordinary numbers, numbers far from zero, a few of any bits, or all of any bits. */
static void draw(fixture *f, const bty_array *array) {
    const double centre = random_below(f, 3) ? 0 : ldexp(1, (int)random_below(f, 50));
    scatter(f, array, DIST_NORMAL, centre - 100, centre + 100);
    const int64_t one_in[] = {INT32_MAX, INT32_MAX, 2000, 100, 1};
    sprinkle_oddities(f, array, one_in[random_below(f, COUNT_OF(one_in))]);
}

static void random_profiles(fixture *f) {
    const int64_t bins[] = {3, 200, 6000, 70000};
    const uint64_t statistics[] = {ALL, 1U << BTY_MEAN, 1U << BTY_DEVIATION, 1U << BTY_MAX, ALL};
    for (int round = 0; round < rounds(52); round++) {
        const int64_t shape[] = {1 + random_below(f, 3),
                                 1 + random_below(f, round % 3 ? 3000 : 12000)};
        const bool is_plain = random_below(f, 2);
        profile p = {bins[round % 4], 1 + random_below(f, 3), statistics[round % 5],
                     .is_sliced = round % 4 < 3 && random_below(f, 2)};
        p.keys = new_strided(f, round % 2 ? BTY_I32 : BTY_I64, 2, shape, is_plain);
        scatter(f, &p.keys, (distribution)random_below(f, DIST_IMAGE), -1, (double)p.bins + 1);
        p.values = new_strided(f, round % 2 ? BTY_F64 : (bty_type)(BTY_BOOL + round % 13), 2, shape,
                               is_plain);
        draw(f, &p.values);
        if (random_below(f, 2)) {
            p.weights =
                new_strided(f, (bty_type)(BTY_F64 - random_below(f, 2) * random_below(f, 13)), 2,
                            shape, is_plain);
            draw(f, &p.weights);
        }
        if (random_below(f, 4) == 0) {
            p.mask = new_strided(f, BTY_U8, 2, shape, is_plain);
            scatter(f, &p.mask, DIST_UNIFORM, 0, 4);
        }
        if (round % 4 < 3 && random_below(f, 3) == 0) {
            p.categories =
                new_strided(f, (bty_type)(BTY_BOOL + random_below(f, 9)), 2, shape, is_plain);
            scatter(f, &p.categories, DIST_UNIFORM, -1, 4);
        }
        check_profile(f, &p);
        release_held(f);
    }
}

/* These are long enough for several threads, and for their lanes and caches. */
static void long_profiles(fixture *f) {
    const int64_t bins[] = {500, 5000, 150000}, length = shortened(200000);
    for (int round = 0; round < rounds(9); round++) {
        profile p = {bins[round % 3], 0, ALL, .keys = new_vector(f, BTY_I32, length),
                     .values = new_vector(f, round / 3 == 1 ? BTY_F32 : BTY_F64, length)};
        scatter(f, &p.keys, round % 2 ? DIST_SORTED : DIST_UNIFORM, 0, (double)p.bins);
        scatter(f, &p.values, DIST_NORMAL, -4, 4);
        sprinkle_oddities(f, &p.values, 20000);
        if (round / 3 == 2) {
            p.weights = new_vector(f, BTY_F64, length);
            scatter(f, &p.weights, DIST_WEIGHTS, 0, 1);
        }
        check_profile(f, &p);
        release_held(f);
    }
}

static void sums_of_integers(fixture *f) {
    const profile p = one_bin(f, VECTOR(f, BTY_I64, INT64_MAX, 5));
    bty_histogram *histogram = filled(f, &p);
    uint64_t sum = 0;
    bty_array out = bty_vector(&sum, BTY_U64, BTY_HOST, 1);
    assert_ok(f, bty_histogram_statistic(f->context, histogram, BTY_SUM, NULL, &out));
    assert_true(sum == (uint64_t)INT64_MAX + 5);
    out.type = BTY_I64;
    assert_fails(f, bty_histogram_statistic(f->context, histogram, BTY_SUM, NULL, &out),
                 BTY_ERROR_OVERFLOW, "does not fit");
}

static void unweighted_values_have_the_weight_one(fixture *f) {
    profile p = one_bin(f, VECTOR(f, BTY_F64, 0.1, 7, 1e200));
    bty_histogram *plain = filled(f, &p);
    p.weights = VECTOR(f, BTY_U8, 1, 1, 1);
    bty_histogram *sum = new_profile(f, &p);
    assert_ok(f, bty_histogram_merge(f->context, sum, plain));
    assert_same_state(f, sum, filled(f, &p));
}

static void moments_found_elsewhere(fixture *f) {
    profile p = one_bin(f, VECTOR(f, BTY_F64, 1e9 + 1, 1e9 + 3, 1e9 + 5));
    p.statistics = 1U << BTY_VARIANCE;
    bty_histogram *given = new_profile(f, &p);
    const bty_array count = VECTOR(f, BTY_I64, 3), mean = VECTOR(f, BTY_F64, 1e9 + 3),
                    variance = VECTOR(f, BTY_F64, 4);
    assert_ok(f, bty_histogram_add(f->context, given, BTY_COUNTS, 0, &count));
    assert_fails(f, bty_histogram_add_moments(f->context, given, 0, &mean, NULL),
                 BTY_ERROR_ARGUMENT, "variances");
    assert_ok(f, bty_histogram_add_moments(f->context, given, 0, &mean, &variance));
    assert_fails(f, bty_histogram_add_moments(f->context, given, 0, &mean, &variance),
                 BTY_ERROR_ARGUMENT, "already");
    assert_same_state(f, given, filled(f, &p));
}

static void mismatches_change_nothing(fixture *f) {
    profile p = one_bin(f, VECTOR(f, BTY_F64, 1, 2));
    bty_histogram *histogram = filled(f, &p), *untouched = filled(f, &p);
    bty_context *context = f->context;
    assert_fails(f, bty_histogram_fill(context, histogram, &p.keys, NULL), BTY_ERROR_ARGUMENT,
                 "values is null");
    p.categories = p.keys;
    p.category_count = 2;
    assert_fails(f, fill_with(context, &p, histogram), BTY_ERROR_ARGUMENT, "category_count is 2");
    p.categories = p.values;
    assert_fails(f, fill_with(context, &p, histogram), BTY_ERROR_ARGUMENT, "categories is f64");
    p = one_bin(f, VECTOR(f, BTY_F64, 1, 2));
    p.statistics = 1U << BTY_MEAN;
    bty_histogram *means = filled(f, &p);
    assert_fails(f, bty_histogram_merge(context, histogram, means), BTY_ERROR_MISMATCH,
                 "only one keeps the sums of squared values");
    p.values.shape[0] = 1;
    assert_fails(f, fill_with(context, &p, histogram), BTY_ERROR_ARGUMENT, "values: shape[0] is 1");
    const bty_array out = new_vector(f, BTY_F64, 1);
    assert_fails(f, bty_histogram_statistic(context, means, BTY_MAX, NULL, &out),
                 BTY_ERROR_ARGUMENT, "created without");
    assert_fails(f, bty_histogram_statistic(context, means, BTY_QUANTILES, NULL, &out),
                 BTY_ERROR_ARGUMENT, "not one statistic");
    assert_fails(f, bty_histogram_scale(context, histogram, 2, 1), BTY_ERROR_ARGUMENT, "scaled");
    assert_same_state(f, histogram, untouched);
}

int main(int argc, char **argv) {
    const test_case cases[] = {
        TEST(known_answers, EVERYWHERE),
        TEST(random_profiles, EVERYWHERE),
        TEST(long_profiles, EVERYWHERE),
        TEST(sums_of_integers, ONCE | GPU),
        TEST(unweighted_values_have_the_weight_one, ONCE | GPU),
        TEST(moments_found_elsewhere, ONCE),
        TEST(mismatches_change_nothing, ONCE),
    };
    return run_cases(cases, COUNT_OF(cases), argc, argv);
}
