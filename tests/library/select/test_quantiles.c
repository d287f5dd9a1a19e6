/* Quantiles, sums and means. */
#include "exact_sum.h"
#include "keys.h"

/* A power of two, so that the reference can interpolate by an exact sum and an exact division. */
enum { PARTS = 64 };

static double blend(long double low, long double high, int64_t parts_of_high) {
    long double terms[PARTS];
    const bool scale_first = fmaxl(fabsl(low), fabsl(high)) > 0x1p1000;
    for (int i = 0; i < PARTS; i++)
        terms[i] = (i < parts_of_high ? high : low) / (scale_first ? PARTS : 1);
    return exact_sum(terms, PARTS) / (scale_first ? 1 : PARTS);
}

static long double reference_quantile(const bty_array *host, const int64_t *order, int64_t present,
                                      bty_quantile_method method, int64_t parts) {
    const double position = (double)((present - 1) * parts) / PARTS;
    const long double low = value_at(host, order[(int64_t)floor(position)]);
    const long double high = value_at(host, order[(int64_t)ceil(position)]);
    switch (method) {
    case BTY_QUANTILE_LINEAR: return blend(low, high, (present - 1) * parts % PARTS);
    case BTY_QUANTILE_MIDPOINT: return blend(low, high, PARTS / 2);
    case BTY_QUANTILE_LOWER: return low;
    case BTY_QUANTILE_HIGHER: return high;
    case BTY_QUANTILE_NEAREST: return value_at(host, order[llrint(position)]);
    default: return value_at(host, order[parts ? (present * parts + PARTS - 1) / PARTS - 1 : 0]);
    }
}

static void check_quantiles(fixture *f, const bty_array *host, int64_t count) {
    const bty_quantile_options options = {sizeof options,
                                          .method = (bty_quantile_method)random_below(f, 6)};
    const int64_t *order = reference_order(f, host, false);
    int64_t present = length_of(host);
    while (present > 0 && isnan(value_at(host, order[present - 1])))
        present--;
    bty_fraction *fractions = guarded(f, (size_t)count * sizeof *fractions, true);
    for (int64_t i = 0; i < count; i++)
        fractions[i] = (bty_fraction){(uint64_t)random_below(f, PARTS + 1), PARTS};
    const bool picks =
        options.method != BTY_QUANTILE_LINEAR && options.method != BTY_QUANTILE_MIDPOINT;
    const bty_array values = on_target(f, *host);
    const bty_array out = new_output(f, picks && present ? host->type : BTY_F64, count);
    assert_ok(f, bty_quantiles(f->context, &values, fractions, count, &options, &out));
    const bty_array got = on_host(f, &out);
    for (int64_t i = 0; i < count; i++) {
        const long double wanted = present
                                       ? reference_quantile(host, order, present, options.method,
                                                            (int64_t)fractions[i].numerator)
                                       : NAN;
        const long double found = value_at(&got, i);
        if (found != wanted && !(isnan(found) && isnan(wanted)))
            fail_msg("%s by method %d: %La, not %La", bty_type_name(host->type), options.method,
                     found, wanted);
    }
}

static void random_arrays(fixture *f) {
    for (int round = 0; round < rounds(260); round++) {
        const bty_array values =
            random_keys(f, (bty_type)(BTY_BOOL + round % 13), random_length(f, 200000));
        check_quantiles(f, &values, 1 + random_below(f, round % 5 ? 5 : 200));
        release_held(f);
    }
}

static double quantile_of(fixture *f, bty_array host, uint64_t numerator, uint64_t denominator) {
    double result = 0;
    const bty_array values = on_target(f, host);
    const bty_array out = bty_vector(&result, BTY_F64, BTY_HOST, 1);
    assert_ok(f, bty_quantiles(f->context, &values, &(bty_fraction){numerator, denominator}, 1,
                               NULL, &out));
    return result;
}

static void interpolation_is_rounded_once(fixture *f) {
    assert_true(quantile_of(f, VECTOR(f, BTY_U8, 0, 1), 999, 1000) == 0.999);
    assert_true(quantile_of(f, VECTOR(f, BTY_I32, 3, 0), 1, 10) == 0.3);
    assert_true(quantile_of(f, VECTOR(f, BTY_F64, -1.5e308, 1.5e308), 3, 4) == 0.75e308);
    assert_true(quantile_of(f, VECTOR(f, BTY_F64, 0, 0x3p-1074), 1, 2) == 0x2p-1074);
    assert_true(quantile_of(f, VECTOR(f, BTY_F32, 1, INFINITY), 0, 1) == 1);
    assert_true(isnan(quantile_of(f, bty_vector(NULL, BTY_I64, BTY_HOST, 0), 1, 2)));
}

static bty_selection *new_selection(fixture *f, bty_type type, const bty_fraction *fractions) {
    bty_selection *selection = NULL;
    assert_ok(f, bty_selection_create(f->context, type, fractions, 3, NULL, &selection));
    return selection;
}

/* As two machines would: each counts its own piece, and both go on with the sums. */
static void selections_merge(fixture *f) {
    const bty_fraction fractions[] = {{1, 3}, {0, 1}, {999, 1000}};
    FOR_EACH_TYPE (type) {
        const bty_array any = random_keys(f, type, 5000);
        const bty_array all = on_target(f, dense_copy(f, &any));
        const int64_t cut = random_below(f, 5001);
        const bty_array pieces[] = {bty_vector(all.data, type, f->space, cut),
                                    bty_vector(address_of(&all, cut), type, f->space, 5000 - cut)};
        bty_selection *selections[] = {new_selection(f, type, fractions),
                                       new_selection(f, type, fractions)};
        for (int done = 0; !done;) {
            bty_array counts[2];
            for (int i = 0; i < 2; i++) {
                assert_ok(f, bty_selection_count(f->context, selections[i], &pieces[i]));
                assert_ok(f, bty_selection_counts(f->context, selections[i], &counts[i]));
            }
            for (int64_t i = 0; i < counts[0].shape[0]; i++)
                ((uint64_t *)counts[1].data)[i] = ((uint64_t *)counts[0].data)[i] +=
                    ((uint64_t *)counts[1].data)[i];
            for (int i = 0; i < 2; i++)
                assert_ok(f, bty_selection_narrow(f->context, selections[i], &done));
        }
        const bty_array wanted = new_vector(f, BTY_F64, 3);
        assert_ok(f, bty_quantiles(f->context, &all, fractions, 3, NULL, &wanted));
        for (int i = 0; i < 2; i++) {
            const bty_array out = new_output(f, BTY_F64, 3);
            assert_ok(f, bty_selection_read(f->context, selections[i], &out));
            bty_selection_destroy(selections[i]);
            check_equal(f, &out, &wanted);
        }
    }
}

/* Returns the number of passes. */
static int select_in_pieces(fixture *f, const bty_array *all, const bty_fraction *fractions,
                            bool asks_for_counts, const bty_array *out) {
    bty_selection *selection = new_selection(f, all->type, fractions);
    const int64_t cut = all->shape[0] / 3;
    const bty_array pieces[] = {
        bty_vector(all->data, all->type, f->space, cut),
        bty_vector(address_of(all, cut), all->type, f->space, all->shape[0] - cut)};
    int passes = 0;
    for (int done = 0; !done; passes++) {
        for (int i = 0; i < 2; i++)
            assert_ok(f, bty_selection_count(f->context, selection, &pieces[(i + passes) % 2]));
        if (asks_for_counts)
            assert_ok(f, bty_selection_counts(f->context, selection, &(bty_array){0}));
        assert_ok(f, bty_selection_narrow(f->context, selection, &done));
    }
    assert_ok(f, bty_selection_read(f->context, selection, out));
    bty_selection_destroy(selection);
    return passes;
}

static void a_lone_selection_saves_passes(fixture *f) {
    const bty_fraction fractions[] = {{1, 3}, {1, 2}, {999, 1000}};
    const bty_array host =
        bty_vector(new_vector(f, BTY_U64, 200000).data, BTY_U64, BTY_HOST, 200000);
    for (int64_t i = 0; i < host.shape[0]; i++)
        ((uint64_t *)host.data)[i] = (uint64_t)i * UINT64_C(0x9e3779b97f4a7c15);
    const bty_array all = on_target(f, host);
    const bty_array wanted = new_vector(f, BTY_F64, 3);
    const bty_array out = new_output(f, BTY_F64, 3);
    const int shared_passes = select_in_pieces(f, &all, fractions, true, &wanted);
    const int own_passes = select_in_pieces(f, &all, fractions, false, &out);
    check_equal(f, &out, &wanted);
    assert_true(shared_passes > 2);
    assert_int_equal(own_passes, f->space == BTY_HOST ? 2 : shared_passes);
}

static void neighbours_keep_their_type(fixture *f) {
    const bty_array values = on_target(f, VECTOR(f, BTY_I64, 7, -0x1p62 - 1.0L, 9, 0x1p62 + 1.0L));
    bty_selection *selection = new_selection(f, BTY_I64, (bty_fraction[]){{1, 4}, {1, 3}, {9, 10}});
    for (int done = 0; !done;) {
        assert_ok(f, bty_selection_count(f->context, selection, &values));
        assert_ok(f, bty_selection_narrow(f->context, selection, &done));
    }
    const bty_array out = new_output(f, BTY_I64, 6);
    assert_ok(f, bty_selection_neighbours(f->context, selection, &out));
    bty_selection_destroy(selection);
    const bty_array wanted = VECTOR(f, BTY_I64, -0x1p62 - 1.0L, 7, 7, 7, 9, 0x1p62 + 1.0L);
    check_equal(f, &out, &wanted);
}

static void misuse_is_reported(fixture *f) {
    bty_context *context = f->context;
    const bty_fraction fractions[] = {{1, 2}, {1, 2}, {1, 2}, {3, 2}};
    const bty_array values = VECTOR(f, BTY_I32, 1, 2, 3);
    const bty_array others = VECTOR(f, BTY_I32, 1, 1e9, 2e9);
    const bty_array out = new_vector(f, BTY_F64, 3);
    const bty_array range = VECTOR(f, BTY_I32, 0, 3);
    const bty_quantile_options promise = {sizeof promise, .range = &range};
    assert_fails(f, bty_quantiles(context, &values, fractions + 1, 3, NULL, &out),
                 BTY_ERROR_ARGUMENT, "fraction");
    const bty_array narrow = new_vector(f, BTY_I16, 3);
    assert_fails(f, bty_quantiles(context, &values, fractions, 3, NULL, &narrow),
                 BTY_ERROR_ARGUMENT, "i16");
    assert_fails(f, bty_quantiles(context, &others, fractions, 3, &promise, &out), BTY_ERROR_RANGE,
                 "outside");
    bty_selection *selection = new_selection(f, BTY_I32, fractions);
    int done = 0;
    assert_ok(f, bty_selection_count(context, selection, &values));
    assert_ok(f, bty_selection_narrow(context, selection, &done));
    assert_fails(f, bty_selection_read(context, selection, &out), BTY_ERROR_ARGUMENT, "pass");
    assert_ok(f, bty_selection_count(context, selection, &others));
    assert_fails(f, bty_selection_narrow(context, selection, &done), BTY_ERROR_RANGE, "changed");
    bty_selection_destroy(selection);
}

static double reduced(fixture *f, bty_array host, bool mean) {
    const bty_array values = on_target(f, host);
    const bty_array out = new_output(f, BTY_F64, 1);
    assert_ok(f, (mean ? bty_mean : bty_sum)(f->context, &values, &out));
    return *(double *)on_host(f, &out).data;
}

static void sums_and_means_are_exact(fixture *f) {
    for (int round = 0; round < rounds(65); round++) {
        const bty_array values =
            random_keys(f, (bty_type)(BTY_BOOL + round % 13), random_length(f, 100000));
        long double *terms = guarded(f, (size_t)length_of(&values) * sizeof *terms, true);
        size_t count = 0;
        for (int64_t i = 0; i < length_of(&values); i++)
            if (!isnan(value_at(&values, i)))
                terms[count++] = value_at(&values, i);
        const double wanted = exact_sum(terms, count);
        const double sum = reduced(f, values, false);
        assert_true(sum == wanted || (isnan(sum) && isnan(wanted)));
        release_held(f);
    }
    assert_true(reduced(f, VECTOR(f, BTY_F64, 1e308, NAN, 1e308), true) == 1e308);
    assert_true(reduced(f, VECTOR(f, BTY_F32, 0x1p90, 1, -0x1p90), true) == 1.0 / 3);
    /* Rounding the sum first would give 2^53 + 4/3, and so 2^53 + 2. */
    assert_true(reduced(f, VECTOR(f, BTY_I64, 0x3p53, 1, 2), true) == 0x1p53);
    assert_true(isnan(reduced(f, VECTOR(f, BTY_F16, NAN), true)));
}

static void a_nan_is_kept_on_request(fixture *f) {
    const bty_quantile_options options = {sizeof options, .keep_nan = 1};
    const bty_array out = new_vector(f, BTY_F64, 1);
    for (bty_type type = BTY_F16; type <= BTY_F64; type++) {
        bty_array values = on_target(f, VECTOR(f, type, 3, INFINITY, 1, NAN));
        for (; values.shape[0] >= 3; values.shape[0]--) {
            assert_ok(f,
                      bty_quantiles(f->context, &values, &(bty_fraction){1, 2}, 1, &options, &out));
            assert_true(values.shape[0] == 4 ? isnan(value_at(&out, 0)) : value_at(&out, 0) == 3);
        }
    }
}

static void fractions_of_any_fineness(fixture *f) {
    const bty_array values = on_target(f, VECTOR(f, BTY_F64, 1, 0x1p1000));
    const bty_fraction fractions[] = {{1, 1}, {3, 4}, {1, 1}, {1, 1}};
    const bty_fraction_scale scales[] = {{20, 20}, {998, 0}, {1053, 0}, {UINT32_MAX, UINT32_MAX}};
    const bty_array wanted[] = {
        VECTOR(f, BTY_F64, 0x1p1000 * 1e-20, 4, 1, 1), VECTOR(f, BTY_F64, 1, 1, 1, 1),
        VECTOR(f, BTY_F64, 0x1p1000, 0x1p1000, 0x1p1000, 0x1p1000), VECTOR(f, BTY_F64, 1, 1, 1, 1)};
    const bty_array out = new_output(f, BTY_F64, 4);
    for (size_t method = 0; method < COUNT_OF(wanted); method++) {
        const bty_quantile_options options = {sizeof options, (bty_quantile_method)method,
                                              .scales = scales};
        assert_ok(f, bty_quantiles(f->context, &values, fractions, 4, &options, &out));
        check_equal(f, &out, &wanted[method]);
    }
}

int main(int argc, char **argv) {
    const test_case cases[] = {
        TEST(random_arrays, EVERYWHERE),
        TEST(interpolation_is_rounded_once, ONCE | GPU),
        TEST(fractions_of_any_fineness, ONCE | GPU),
        TEST(a_nan_is_kept_on_request, ONCE | GPU),
        TEST(selections_merge, ONCE | GPU | STAGED),
        TEST(a_lone_selection_saves_passes, CPUS | GPU),
        TEST(neighbours_keep_their_type, ONCE | GPU),
        TEST(misuse_is_reported, ONCE),
        TEST(sums_and_means_are_exact, CPUS | GPU | STAGED),
    };
    return run_cases(cases, COUNT_OF(cases), argc, argv);
}
