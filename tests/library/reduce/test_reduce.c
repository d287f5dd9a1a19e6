#include "exact_sum.h"
#include "lines.h"

static bool are_same(long double a, long double b) {
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

/* Leaves the line's numbers in `terms`, and returns how many there are, or -1 for a NaN that is
 * kept. */
static int64_t list_terms(const bty_array *line, uint32_t flags, long double *terms) {
    int64_t count = 0;
    for (int64_t i = 0; i < length_of(line); i++) {
        const long double x = value_at(line, i);
        if (isnan(x) && flags == BTY_KEEP_NAN)
            return -1;
        if (!isnan(x) && !(isinf(x) && flags == BTY_ONLY_FINITE))
            terms[count++] = x;
    }
    return count;
}

static long double extreme_of(const long double *terms, int64_t count, int sign) {
    long double best = count > 0 ? terms[0] : NAN;
    for (int64_t i = 1; i < count; i++)
        if (sign * terms[i] > sign * best || (terms[i] == best && !signbit(sign * terms[i])))
            best = terms[i];
    return best;
}

/* The exact mean lies between the midpoints on either side of the nearest double. Their multiples
 * are compared with the sum by adding them up too. */
static bool is_nearest_mean(double mean, long double *terms, int64_t count) {
    const double sum = exact_sum(terms, (size_t)count);
    bool all_finite = true;
    for (int64_t i = 0; i < count; i++)
        all_finite &= isfinite(terms[i]);
    if (count == 0 || !all_finite)
        return are_same(mean, count ? sum : NAN);
    for (int sign = -1; sign <= 1; sign += 2) {
        const double neighbour = nextafter(mean, sign * HUGE_VAL);
        for (int64_t i = 0; i < count; i++) {
            terms[count + i] = terms[i];
            terms[2 * count + i] = -mean;
            terms[3 * count + i] = -neighbour;
        }
        if (!isfinite(mean) || sign * exact_sum(terms, 4 * (size_t)count) > 0)
            return false;
    }
    return true;
}

static uint32_t random_flags(fixture *f, bty_statistic statistic) {
    if (random_below(f, 3) == 0)
        return BTY_KEEP_NAN;
    return statistic < BTY_SUM ? (uint32_t)random_below(f, 2) : 0;
}

static void check_reduction(fixture *f, const line_case *lines, bty_statistic statistic) {
    const bty_type type = lines->values.type;
    const bty_array mask = random_below(f, 3) ? (bty_array){0} : random_mask(f, lines);
    const uint32_t flags = random_flags(f, statistic);
    const bty_reduce_options options = {sizeof options, lines->slice_dims,
                                        optional_on_target(f, lines->offsets),
                                        optional_on_target(f, mask), .flags = flags};
    const bool as_integers =
        statistic == BTY_SUM && !is_float(type) && bty_type_size(type) < 8 && random_below(f, 2);
    const bty_array values = on_target(f, lines->values),
                    room = new_vector(f, type, length_of(&values));
    const bty_array out = new_output(f,
                                     statistic < BTY_SUM ? type
                                     : as_integers       ? BTY_I64
                                                         : BTY_F64,
                                     lines->count * (statistic == BTY_EXTREMES ? 2 : 1));
    const bty_status status =
        settled(f, bty_reduce(f->context, &values, statistic, &options, &out));
    const bty_array got = on_host(f, &out);
    long double *terms = guarded(f, 4 * (size_t)length_of(&values) * sizeof *terms, true);
    bool any_empty = false;
    for (int64_t line = 0; line < lines->count; line++) {
        const bty_array alone =
            line_from(lines, &lines->values, mask.type ? &mask : NULL, line, room);
        const int64_t count = list_terms(&alone, flags, terms);
        const long double found = value_at(&got, line);
        any_empty |= count == 0 && statistic < BTY_SUM && !is_float(type);
        if (status != BTY_OK)
            continue;
        bool right = are_same(found, extreme_of(terms, count, statistic == BTY_MAX ? 1 : -1));
        if (statistic == BTY_EXTREMES)
            right &= are_same(value_at(&got, lines->count + line), extreme_of(terms, count, 1));
        if (statistic == BTY_SUM && count >= 0)
            right = are_same(found, exact_sum(terms, (size_t)count));
        if (statistic == BTY_MEAN && count >= 0)
            right = line % 16 > 0 || is_nearest_mean((double)found, terms, count);
        if (!right)
            fail_msg("statistic %d of %s: line %ld of %ld, with %ld values, gives %La", statistic,
                     bty_type_name(type), (long)line, (long)lines->count, (long)count, found);
    }
    assert_fails(f, status, any_empty ? BTY_ERROR_RANGE : BTY_OK, any_empty ? "has no values" : "");
}

static void random_cases(fixture *f) {
    for (int round = 0; round < rounds(325); round++) {
        const line_case lines =
            random_lines(f, (bty_type)(BTY_BOOL + round % 13), round % 7 ? 2000 : 150000, false);
        check_reduction(f, &lines, (bty_statistic)(round % 5));
        release_held(f);
    }
}

static bty_status reduce_rows(fixture *f, bty_array host, int64_t rows, bty_statistic statistic,
                              const bty_array *out) {
    const bty_array values =
        on_target(f, bty_dense(host.data, host.type, BTY_HOST, 2,
                               (const int64_t[]){rows, length_of(&host) / rows}));
    const bty_reduce_options options = {sizeof options, .slice_dims = 1};
    return settled(f, bty_reduce(f->context, &values, statistic, &options, out));
}

/* By way of a double, each of these would be rounded to a tie first. */
static void narrow_results_are_rounded_once(fixture *f) {
    const bty_array cases[][2] = {
        {VECTOR(f, BTY_F64, 1, 0x1p-24, 0x1p-200), VECTOR(f, BTY_F32, 1 + 0x1p-23)},
        {VECTOR(f, BTY_F32, -1, -0x1p-11, -0x1p-80), VECTOR(f, BTY_F16, -1 - 0x1p-10)},
        {VECTOR(f, BTY_F32, 1, 0x1p-8, 0x1p-80), VECTOR(f, BTY_BF16, 1 + 0x1p-7)},
        {VECTOR(f, BTY_F64, 0x1p-25, 0x1p-90), VECTOR(f, BTY_F16, 0x1p-24)},
        {VECTOR(f, BTY_I32, 65519, 1), VECTOR(f, BTY_F16, INFINITY)}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const bty_array out = new_output(f, cases[i][1].type, 1);
        assert_ok(f, reduce_rows(f, cases[i][0], 1, BTY_SUM, &out));
        check_equal(f, &out, &cases[i][1]);
    }
}

static void errors_name_their_line(fixture *f) {
    const bty_array sums = new_output(f, BTY_I64, 2), unsigned_sums = new_output(f, BTY_U64, 2);
    const bty_array large = VECTOR(f, BTY_U64, 1, 2, 0x1p63, 0x1p63 - 1.0L),
                    exact = VECTOR(f, BTY_U64, 3, 0x1p64 - 1.0L);
    assert_fails(f, reduce_rows(f, large, 2, BTY_SUM, &sums), BTY_ERROR_OVERFLOW, "line 1");
    assert_ok(f, reduce_rows(f, large, 2, BTY_SUM, &unsigned_sums));
    check_equal(f, &unsigned_sums, &exact);
    assert_fails(f, reduce_rows(f, VECTOR(f, BTY_I8, -1, 0, 1, 1), 2, BTY_SUM, &unsigned_sums),
                 BTY_ERROR_OVERFLOW, "line 0");
    const bty_array values = on_target(f, VECTOR(f, BTY_I64, 5, 6));
    const bty_reduce_options ragged = {
        sizeof ragged, .offsets = optional_on_target(f, VECTOR(f, BTY_I32, 0, 2, 2))};
    assert_fails(f, settled(f, bty_reduce(f->context, &values, BTY_MIN, &ragged, &sums)),
                 BTY_ERROR_RANGE, "line 1 has no values");
    assert_fails(f, bty_reduce(f->context, &values, BTY_MEAN, &ragged, &sums), BTY_ERROR_ARGUMENT,
                 "i64");
}

int main(int argc, char **argv) {
    const test_case cases[] = {TEST(random_cases, CPUS | GPU | STAGED),
                               TEST(narrow_results_are_rounded_once, ONCE | GPU),
                               TEST(errors_name_their_line, ONCE | GPU | STAGED)};
    return run_cases(cases, COUNT_OF(cases), argc, argv);
}
