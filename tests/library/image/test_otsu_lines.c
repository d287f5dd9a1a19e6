#include "lines.h"

/* The threshold of a whole array, by the calls that test_levels.c checks. */
static long double threshold_alone(fixture *f, const bty_array *line) {
    int64_t index = 0;
    if (!is_float(line->type)) {
        const bty_array values = new_vector(f, line->type, length_of(line)),
                        counts = new_vector(f, BTY_U64, length_of(line));
        int64_t found = 0;
        assert_ok(f, bty_distinct(f->context, line, NULL, &values, &counts, &found));
        const bty_array lists[] = {bty_vector(values.data, values.type, BTY_HOST, found),
                                   bty_vector(counts.data, counts.type, BTY_HOST, found)};
        assert_ok(f, bty_distinct_otsu(f->context, &lists[0], &lists[1], &index));
        return value_at(&values, index);
    }
    const bty_array ends = new_vector(f, line->type, 2);
    assert_ok(f, bty_minmax(f->context, line, 0, &ends));
    const bty_axis axis =
        bty_even_axis(256, (double)value_at(&ends, 0), (double)value_at(&ends, 1));
    if (axis.lo >= axis.hi)
        return axis.lo == axis.hi ? axis.lo : NAN;
    double edges[257];
    bty_histogram *histogram = new_histogram(f, &axis, 1, NULL);
    assert_ok(f, bty_histogram_fill(f->context, histogram, line, NULL));
    assert_ok(f, bty_histogram_otsu(f->context, histogram, 0, &index));
    assert_ok(f, bty_axis_edges(f->context, &axis, edges));
    return edges[index] / 2 + edges[index + 1] / 2;
}

static void random_cases(fixture *f) {
    for (int round = 0; round < rounds(104); round++) {
        const bty_type type = (bty_type)(BTY_BOOL + round % 13);
        const int64_t length = round % 3 ? 1 + random_below(f, 300) : 20000;
        const bty_array host = new_strided(f, type, 2, (const int64_t[]){length, 3}, round % 2);
        scatter(f, &host, DIST_NORMAL, round % 2 ? -90 : 0, 120);
        const bty_array dense = dense_copy(f, &host);
        const line_case lines =
            round % 5
                ? regular_lines(f, host, 2)
                : ragged_lines(f, dense, VECTOR(f, BTY_I64, 0, 1, 2, (long double)(3 * length)));
        const bty_array mask =
            length > 200 && round % 5 > 2 ? random_mask(f, &lines) : (bty_array){0};
        const bty_reduce_options options = {sizeof options, lines.slice_dims,
                                            optional_on_target(f, lines.offsets),
                                            .mask = optional_on_target(f, mask)};
        const bty_array values = on_target(f, lines.values),
                        out = new_output(f, is_float(type) ? BTY_F64 : type, 3);
        assert_ok(f, bty_otsu(f->context, &values, &options, &out));
        const bty_array got = on_host(f, &out), room = new_vector(f, type, 3 * length);
        for (int64_t line = 0; line < 3; line++) {
            const bty_array alone =
                line_from(&lines, &lines.values, mask.type ? &mask : NULL, line, room);
            assert_true(value_at(&got, line) == threshold_alone(f, &alone));
        }
        release_held(f);
    }
}

static void lines_without_a_threshold(fixture *f) {
    const bty_reduce_options options = {
        sizeof options, .offsets = optional_on_target(f, VECTOR(f, BTY_I64, 0, 1, 1, 3))};
    const bty_array floats = on_target(f, VECTOR(f, BTY_F32, NAN, 2, 2)),
                    infinite = on_target(f, VECTOR(f, BTY_F32, 1, 2, INFINITY));
    const bty_array bytes = on_target(f, VECTOR(f, BTY_U8, 1, 2, 3)),
                    out = new_vector(f, BTY_F64, 3), levels = new_vector(f, BTY_U8, 3);
    assert_ok(f, bty_otsu(f->context, &floats, &options, &out));
    assert_true(isnan(value_at(&out, 0)) && isnan(value_at(&out, 1)) && value_at(&out, 2) == 2);
    assert_fails(f, bty_otsu(f->context, &infinite, &options, &out), BTY_ERROR_RANGE,
                 "line 2 holds an infinity");
    assert_fails(f, bty_otsu(f->context, &bytes, &options, &levels), BTY_ERROR_RANGE,
                 "line 1 has no values");
}

int main(int argc, char **argv) {
    const test_case cases[] = {TEST(random_cases, ONCE | GPU | STAGED),
                               TEST(lines_without_a_threshold, ONCE | GPU)};
    return run_cases(cases, COUNT_OF(cases), argc, argv);
}
