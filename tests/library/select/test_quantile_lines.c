#include "lines.h"

/* With such fractions, a long double holds every position exactly, once it is multiplied by 24. */
enum { PARTS = 64 };

/* The position from Hyndman and Fan's definitions, counted from 0, in 24ths. */
static long double position_of(bty_quantile_method method, long double n, long double q) {
    static const int alphas[] = {0, 12, 0, 8, 9}, betas[] = {24, 12, 0, 8, 9};
    const long double linear = (n - 1) * q;
    switch (method) {
    case BTY_QUANTILE_LINEAR: return 24 * linear;
    case BTY_QUANTILE_LOWER: return 24 * floorl(linear);
    case BTY_QUANTILE_HIGHER: return 24 * ceill(linear);
    case BTY_QUANTILE_NEAREST: return 24 * rintl(linear);
    case BTY_QUANTILE_MIDPOINT: return 12 * (floorl(linear) + ceill(linear));
    case BTY_QUANTILE_INVERTED_CDF: return 24 * (ceill(n * q) - 1);
    case BTY_QUANTILE_AVERAGED_INVERTED_CDF: return 12 * (ceill(n * q) + floorl(n * q) - 1);
    case BTY_QUANTILE_CLOSEST_OBSERVATION: return 24 * (rintl(n * q) - 1);
    default: {
        const int alpha = alphas[method - BTY_QUANTILE_INTERPOLATED_INVERTED_CDF],
                  beta = betas[method - BTY_QUANTILE_INTERPOLATED_INVERTED_CDF];
        return 24 * n * q + alpha + q * (24 - alpha - beta) - 24;
    }
    }
}

/* To within a rounding. The bits are compared with those of a selection. */
static bool is_near_quantile(long double found, const bty_array *line, const int64_t *order,
                             int64_t count, bty_quantile_method method, bty_fraction q) {
    const long double position =
        fminl(fmaxl(position_of(method, (long double)count, (long double)q.numerator / PARTS), 0),
              24 * (long double)(count - 1));
    const int64_t rank = (int64_t)floorl(position) / 24;
    const long double part = (position - 24 * (long double)rank) / 24;
    const long double low = value_at(line, order[rank]),
                      high = value_at(line, order[rank + (part > 0)]);
    const long double wanted = part > 0 ? low * (1 - part) + high * part : low;
    if (!isfinite(wanted))
        return isnan(wanted) ? isnan(found) : found == wanted;
    return fabsl(found - wanted) <= 0x1p-52L * fmaxl(fabsl(low), fabsl(high)) + 0x1p-1074L;
}

/* The results of the passes that a whole, long array would get. */
static bty_array select_alone(fixture *f, const bty_array *line, const bty_fraction *fractions,
                              int64_t count, bty_quantile_options options, bty_type type) {
    const bty_array out = new_vector(f, type, count);
    const bty_quantile_options plain = {sizeof plain, options.method, .keep_nan = options.keep_nan};
    bty_selection *selection = NULL;
    assert_ok(f,
              bty_selection_create(f->context, line->type, fractions, count, &plain, &selection));
    for (int done = 0; !done;) {
        assert_ok(f, bty_selection_count(f->context, selection, line));
        assert_ok(f, bty_selection_narrow(f->context, selection, &done));
    }
    assert_ok(f, bty_selection_read(f->context, selection, &out));
    bty_selection_destroy(selection);
    return out;
}

static bty_fraction *random_fractions(fixture *f, int64_t count) {
    bty_fraction *fractions = guarded(f, (size_t)count * sizeof *fractions, true);
    for (int64_t i = 0; i < count; i++)
        fractions[i] = random_below(f, 4)
                           ? (bty_fraction){(uint64_t)random_below(f, PARTS + 1), PARTS}
                           : (bty_fraction){PARTS / 2, PARTS};
    return fractions;
}

/* How many of a line's first ranks are values. */
static int64_t values_in(const bty_array *line, const int64_t *order, bool keep_nan) {
    int64_t count = length_of(line);
    while (count > 0 && isnan(value_at(line, order[count - 1])))
        count = keep_nan ? 0 : count - 1;
    return count;
}

static void check_quantiles(fixture *f, const line_case *lines, int64_t count) {
    const bty_array mask = random_below(f, 3) ? (bty_array){0} : random_mask(f, lines);
    const bty_quantile_options options = {sizeof options,
                                          (bty_quantile_method)random_below(f, 13),
                                          NULL,
                                          random_below(f, 4) == 0,
                                          NULL,
                                          lines->slice_dims,
                                          optional_on_target(f, lines->offsets),
                                          optional_on_target(f, mask),
                                          NULL};
    const bty_fraction *fractions = random_fractions(f, count);
    const bty_array values = on_target(f, lines->values),
                    room = new_vector(f, values.type, length_of(&values));
    const bty_array out =
        new_output(f, random_below(f, 4) ? BTY_F64 : (bty_type)(BTY_F16 + random_below(f, 3)),
                   count * lines->count);
    assert_ok(f, settled(f, bty_quantiles(f->context, &values, fractions, count, &options, &out)));
    const bty_array got = on_host(f, &out);
    for (int64_t line = 0; line < lines->count; line++) {
        const bty_array alone =
            line_from(lines, &lines->values, mask.type ? &mask : NULL, line, room);
        const int64_t *order = line_order(&alone, false),
                      present = values_in(&alone, order, options.keep_nan);
        const bool is_sampled = line % (lines->count / 3 + 1) == 0;
        const bty_array selected =
            is_sampled ? select_alone(f, &alone, fractions, count, options, out.type) : got;
        for (int64_t i = 0; i < count; i++) {
            const long double found = value_at(&got, i * lines->count + line);
            bool right = present == 0 ? isnan(found)
                                      : out.type != BTY_F64 ||
                                            is_near_quantile(found, &alone, order, present,
                                                             options.method, fractions[i]);
            right &=
                !is_sampled || bits_at(address_of(&selected, i), out.type) ==
                                   bits_at(address_of(&got, i * lines->count + line), out.type);
            if (!right)
                fail_msg("%s by method %d: quantile %ld of %ld in line %ld of %ld, with %ld "
                         "values, is %La",
                         bty_type_name(values.type), options.method, (long)i, (long)count,
                         (long)line, (long)lines->count, (long)present, found);
        }
    }
}

static void random_cases(fixture *f) {
    for (int round = 0; round < rounds(312); round++) {
        const line_case lines =
            random_lines(f, (bty_type)(BTY_BOOL + round % 13), round % 5 ? 5000 : 100000, false);
        check_quantiles(f, &lines, 1 + random_below(f, round % 4 ? 3 : 20));
        release_held(f);
    }
}

/* Small whole weights, so that a long double adds them up exactly. */
static void weighted_cases(fixture *f) {
    for (int round = 0; round < rounds(104); round++) {
        const line_case lines =
            random_lines(f, (bty_type)(BTY_BOOL + round % 13), round % 3 ? 100 : 20000, false);
        const bty_array weights = array_beside(f, &lines, (bty_type)(BTY_U8 + round % 12)),
                        mask = random_mask(f, &lines);
        for (int64_t i = 0; i < length_of(&weights); i++)
            set_value(&weights, i, (long double)(1 + random_below(f, 9)));
        const bty_quantile_options options = {sizeof options,
                                              BTY_QUANTILE_INVERTED_CDF,
                                              NULL,
                                              round % 5 == 0,
                                              NULL,
                                              lines.slice_dims,
                                              optional_on_target(f, lines.offsets),
                                              optional_on_target(f, mask),
                                              optional_on_target(f, weights)};
        const bty_fraction *fractions = random_fractions(f, 2);
        const bty_array values = on_target(f, lines.values),
                        out = new_output(f, BTY_F64, 2 * lines.count);
        assert_ok(f, settled(f, bty_quantiles(f->context, &values, fractions, 2, &options, &out)));
        const bty_array got = on_host(f, &out);
        const bty_array rooms[] = {new_vector(f, values.type, length_of(&values)),
                                   new_vector(f, weights.type, length_of(&values))};
        for (int64_t item = 0; item < 2 * lines.count; item++) {
            const bty_array alone =
                line_from(&lines, &lines.values, &mask, item % lines.count, rooms[0]);
            const bty_array own = line_from(&lines, &weights, &mask, item % lines.count, rooms[1]);
            const int64_t *order = line_order(&alone, false),
                          present = values_in(&alone, order, options.keep_nan);
            const uint64_t share = fractions[item / lines.count].numerator;
            long double left = 0;
            for (int64_t rank = 0; rank < present; rank++)
                left += value_at(&own, order[rank]) * (long double)share / PARTS;
            int64_t rank = 0;
            while (rank < present && (left -= value_at(&own, order[rank])) > 0)
                rank++;
            assert_true(present ? value_at(&got, item) == (double)value_at(&alone, order[rank])
                                : isnan(value_at(&got, item)));
        }
        release_held(f);
    }
}

static bty_status weigh(fixture *f, bty_array weights, bty_fraction q, int64_t *found) {
    const bty_array values = on_target(f, VECTOR(f, BTY_I64, 30, 10, 20)),
                    out = bty_vector(found, BTY_I64, BTY_HOST, 1);
    const bty_quantile_options options = {sizeof options, BTY_QUANTILE_INVERTED_CDF,
                                          .weights = optional_on_target(f, weights)};
    return settled(f, bty_quantiles(f->context, &values, &q, 1, &options, &out));
}

static void weights_are_exact_or_refused(fixture *f) {
    const bty_fraction half = {1, 2};
    int64_t found = 0;
    assert_ok(f, weigh(f, VECTOR(f, BTY_F64, 0x1p1023, 0x1p1023, 0x1p-1074), half, &found));
    assert_int_equal(found, 20);
    assert_ok(f, weigh(f, VECTOR(f, BTY_F64, 1, -0.0, 1), (bty_fraction){0, 1}, &found));
    assert_int_equal(found, 20);
    assert_ok(f, weigh(f, VECTOR(f, BTY_F64, 0, 1, 1), (bty_fraction){1, 1}, &found));
    assert_int_equal(found, 20);
    assert_fails(f, weigh(f, VECTOR(f, BTY_F64, 1, -1, 1), half, &found), BTY_ERROR_RANGE,
                 "those of line 0");
    assert_fails(f, weigh(f, VECTOR(f, BTY_F32, 1, NAN, 1), half, &found), BTY_ERROR_RANGE, "NaN");
    assert_fails(f, weigh(f, VECTOR(f, BTY_U8, 0, 0, 0), half, &found), BTY_ERROR_RANGE, "zero");
    assert_fails(f, weigh(f, VECTOR(f, BTY_U8, 1, 1), half, &found), BTY_ERROR_ARGUMENT, "weights");
}

int main(int argc, char **argv) {
    const test_case cases[] = {TEST(random_cases, EVERYWHERE),
                               TEST(weighted_cases, ONCE | GPU | STAGED),
                               TEST(weights_are_exact_or_refused, ONCE | GPU)};
    return run_cases(cases, COUNT_OF(cases), argc, argv);
}
