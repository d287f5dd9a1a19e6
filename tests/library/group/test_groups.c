/* bty_group_statistics(). */
#include "statistics_oracle.h"

#include <stdlib.h>

static const bty_statistic every[] = {BTY_QUANTILES, BTY_COUNT,     BTY_SUM, BTY_MEAN,
                                      BTY_VARIANCE,  BTY_DEVIATION, BTY_MIN, BTY_MAX};

static int with_nan_last(const void *a, const void *b) {
    const long double x = *(const long double *)a, y = *(const long double *)b;
    return isnan(x) || isnan(y) ? !!isnan(x) - !!isnan(y) : (x > y) - (x < y);
}

/* The lower of the values round a fraction. Without one, the median, of values whose sums a long
 * double holds. */
static double expected_quantile(members all, int64_t group, const bty_array *values,
                                const bty_fraction *fraction, long double *room) {
    const int64_t count = all.starts[group + 1] - all.starts[group];
    for (int64_t i = 0; i < count; i++)
        room[i] = value_at(values, all.indices[all.starts[group] + i]);
    if (count == 0)
        return NAN;
    qsort(room, (size_t)count, sizeof *room, with_nan_last);
    return (double)(fraction
                        ? room[(uint64_t)(count - 1) * fraction->numerator / fraction->denominator]
                        : (room[(count - 1) / 2] + room[count / 2]) / 2);
}

/* Sixteenths, with many NaNs among floats. */
static void write_values(fixture *f, const bty_array *values) {
    const int64_t length = length_of(values);
    for (int64_t i = 0; i < length; i++)
        set_bits(values, i,
                 bits_near(values->type, (long double)random_below(f, 4000) / 16 - 50, 0));
    for (int64_t i = 0; is_float(values->type) && i < length; i += 1 + random_below(f, 4))
        set_bits(values, i, UINT64_MAX);
}

/* `arrays` are the keys, the values and the mask, in host memory. */
static members members_of(fixture *f, const bty_array *arrays, const bty_group_options *options,
                          int64_t groups, int64_t cells) {
    const int64_t length = length_of(arrays);
    int64_t *places = new_vector(f, BTY_I64, length + 1).data;
    for (int64_t i = 0; i < length; i++) {
        const long double key = value_at(arrays, i);
        const bool counts = key >= 0 && key < groups &&
                            (!options->mask || value_at(&arrays[2], i) != 0) &&
                            (options->keep_nan || !isnan(value_at(&arrays[1], i)));
        const int64_t first = options->slice_dims ? i / arrays->shape[1] * groups : 0;
        places[i] = counts ? first + (int64_t)key : -1;
    }
    return sort_into_groups(f, places, length, cells);
}

static void check_result(fixture *f, bty_statistic statistic, const bty_group_options *options,
                         members all, int64_t cells, const bty_array *values,
                         const bty_array *got) {
    long double *room = guarded(f, (size_t)(length_of(values) + 1) * sizeof *room, false);
    for (int64_t at = 0; at < length_of(got); at++) {
        const double result = (double)value_at(got, at);
        if (statistic != BTY_QUANTILES) {
            check_statistic(statistic, options->ddof, result, all, at, values, NULL);
            continue;
        }
        const bty_fraction *fraction = options->fractions ? &options->fractions[at / cells] : NULL;
        const double wanted = expected_quantile(all, at % cells, values, fraction, room);
        assert_true(result == wanted || (isnan(result) && isnan(wanted)));
    }
}

static bty_array new_result(fixture *f, bty_statistic statistic, const bty_group_options *options,
                            int64_t cells) {
    const bool has_fractions = statistic == BTY_QUANTILES && options->fractions;
    return new_vector(f, statistic == BTY_COUNT ? BTY_U64 : BTY_F64,
                      cells * (has_fractions ? options->fraction_count : 1));
}

static void random_groups(fixture *f) {
    const bty_fraction fractions[] = {{9, 10}, {0, 1}};
    const int64_t group_counts[] = {1, 7, 100, 70000};
    for (int round = 0; round < rounds(52); round++) {
        const int64_t groups = group_counts[round % 4];
        const int64_t shape[] = {1 + random_below(f, 3), random_below(f, 1500)};
        const bty_array keys =
            new_strided(f, (bty_type)(BTY_BOOL + round % 9), 2, shape, round % 2);
        const bty_array values =
            new_strided(f, (bty_type)(BTY_F64 - round % 13), 2, shape, round % 2);
        const bty_array mask = new_strided(f, BTY_U8, 2, shape, true);
        scatter(f, &keys, (distribution)random_below(f, DIST_IMAGE), -2, (double)groups + 2);
        scatter(f, &mask, DIST_UNIFORM, 0, 5);
        write_values(f, &values);
        const bty_array own[] = {on_target(f, keys), on_target(f, values), on_target(f, mask)};
        bty_group_options options = {
            sizeof options, (uint32_t)random_below(f, 2), random_below(f, 3) ? NULL : &own[2],
            (uint32_t)random_below(f, 2), .keep_nan = random_below(f, 3) == 0};
        if (!options.keep_nan && random_below(f, 2)) {
            options.fractions = fractions;
            options.fraction_count = 2;
            options.method = BTY_QUANTILE_LOWER;
        }
        const int64_t cells = groups * (options.slice_dims ? shape[0] : 1);
        const members all =
            members_of(f, (bty_array[]){keys, values, mask}, &options, groups, cells);

        const int first = round % 3 ? (int)random_below(f, COUNT_OF(every)) : 0;
        const int count = round % 3 ? 1 : (int)COUNT_OF(every);
        bty_array got[COUNT_OF(every)], outs[COUNT_OF(every)];
        for (int i = 0; i < count; i++) {
            got[i] = new_result(f, every[first + i], &options, cells);
            outs[i] = on_target(f, got[i]);
        }
        assert_ok(f, bty_group_statistics(f->context, own, &own[1], groups, every + first, count,
                                          &options, outs));
        for (int i = 0; i < count; i++) {
            fetch_array(f, &got[i], &outs[i]);
            check_result(f, every[first + i], &options, all, cells, &values, &got[i]);
        }
        release_held(f);
    }
}

static void bad_arguments(fixture *f) {
    const bty_array keys = VECTOR(f, BTY_I32, 0, 1), values = VECTOR(f, BTY_F64, 1, 2);
    const bty_array out = new_vector(f, BTY_F64, 2), longer = new_vector(f, BTY_F64, 3);
    const bty_statistic mean = BTY_MEAN, both = BTY_EXTREMES;
    bty_context *context = f->context;
    assert_fails(f, bty_group_statistics(context, &values, &values, 2, &mean, 1, NULL, &out),
                 BTY_ERROR_ARGUMENT, "keys is f64");
    assert_fails(f, bty_group_statistics(context, &keys, &longer, 2, &mean, 1, NULL, &out),
                 BTY_ERROR_ARGUMENT, "values: shape[0] is 3");
    assert_fails(f, bty_group_statistics(context, &keys, NULL, 2, &mean, 1, NULL, &out),
                 BTY_ERROR_ARGUMENT, "values is null");
    assert_fails(f, bty_group_statistics(context, &keys, &values, 2, &mean, 1, NULL, &longer),
                 BTY_ERROR_ARGUMENT, "out");
    assert_fails(f, bty_group_statistics(context, &keys, &values, 2, &mean, 1, NULL, &values),
                 BTY_ERROR_ARGUMENT, "out");
    assert_fails(f, bty_group_statistics(context, &keys, &values, 2, &both, 1, NULL, &out),
                 BTY_ERROR_ARGUMENT, "not one statistic");
    assert_fails(
        f, bty_group_statistics(context, &keys, &values, BTY_MAX_BINS + 1, &mean, 1, NULL, &out),
        BTY_ERROR_LIMIT, "2^30");
}

int main(int argc, char **argv) {
    const test_case cases[] = {
        TEST(random_groups, EVERYWHERE),
        TEST(bad_arguments, ONCE),
    };
    return run_cases(cases, COUNT_OF(cases), argc, argv);
}
