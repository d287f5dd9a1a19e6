/* Otsu's thresholds for several classes, against trying every split in whole numbers. */
#include "keys.h"

enum { LEVELS = 12, MAX_CLASSES = 5 };

typedef struct search {
    const uint64_t *counts;
    int classes;
    int64_t ends[MAX_CLASSES], best[MAX_CLASSES];
    int64_t top, bottom; /* the best sum of the classes' scores */
} search;

/* Splits come in ascending order, so the first of equals stays. Every class has a sample. */
static void try_splits(search *self, int done, int64_t first, int64_t top, int64_t bottom) {
    if (done == self->classes && first == LEVELS && top * self->bottom > self->top * bottom) {
        memcpy(self->best, self->ends, sizeof self->best);
        self->top = top;
        self->bottom = bottom;
    }
    int64_t count = 0, sum = 0;
    for (int64_t last = first; done < self->classes && last < LEVELS; last++) {
        count += (int64_t)self->counts[last];
        sum += (int64_t)self->counts[last] * last;
        self->ends[done] = last;
        if (count > 0)
            try_splits(self, done + 1, last + 1, top * count + sum * sum * bottom, bottom * count);
    }
}

/* Small counts make many ties. Scaling the counts and the levels changes no answer, but takes the
 * scores far beyond what doubles hold. */
static void ties_go_to_the_least_thresholds(fixture *f) {
    for (int round = 0; round < rounds(400); round++) {
        uint64_t counts[LEVELS], scaled[LEVELS], values[LEVELS];
        int occupied = 0;
        for (uint64_t i = 0; i < LEVELS; i++) {
            counts[i] = round % 5 ? (uint64_t)random_below(f, 4) : 2;
            scaled[i] = counts[i] * (round % 2 ? UINT64_C(98765432109876543) : 1);
            values[i] = i * (round % 3 ? UINT64_C(1234567890123456789) : 1) + 7;
            occupied += counts[i] > 0;
        }
        search plain = {counts, 3 + round % 3 + (round % 7 == 0 && round % 3 < 2), .top = -1, 1};
        if (occupied < plain.classes)
            continue;
        try_splits(&plain, 0, 0, 0, 1);
        const bty_array levels = bty_vector(values, BTY_U64, BTY_HOST, LEVELS);
        const bty_array weights = bty_vector(scaled, BTY_U64, BTY_HOST, LEVELS);
        int64_t found[MAX_CLASSES];
        assert_ok(f, bty_distinct_multi_otsu(f->context, &levels, &weights, plain.classes, found));
        assert_memory_equal(found, plain.best, (size_t)(plain.classes - 1) * sizeof *found);
    }
}

/* Short lines are sorted, and long ones counted. */
static void lines_of_any_type(fixture *f) {
    for (int round = 0; round < rounds(24); round++) {
        const bty_type type = (bty_type)(BTY_U8 + round % 12);
        const int64_t shape[] = {2, round < 12 ? 400 : 20000};
        const bty_array host = new_strided(f, type, 2, shape, false);
        for (int64_t i = 0; i < length_of(&host); i++)
            set_value(&host, i, (long double)(i % 4 * 40 + i % 3 + (i >= shape[1])));
        const bty_array values = on_target(f, host);
        const bty_array out = new_output(f, is_float(type) ? BTY_F64 : type, 6);
        const bty_reduce_options options = {sizeof options, .slice_dims = 1};
        assert_ok(f, bty_multi_otsu(f->context, &values, 4, &options, &out));
        const bty_array got = on_host(f, &out);
        for (int64_t i = 0; i < 6; i++) {
            const int64_t greatest = i / 2 * 40 + 2 + i % 2;
            assert_true(fabsl(value_at(&got, i) - greatest) <= (is_float(type) ? 122.0L / 512 : 0));
        }
        release_held(f);
    }
}

static void a_flat_histogram_of_16_bits(fixture *f) {
    const bty_array counts = new_vector(f, BTY_U64, 65536);
    for (int64_t i = 0; i < 65536; i++)
        set_bits(&counts, i, 1000);
    int64_t found[3];
    assert_ok(f, bty_distinct_multi_otsu(f->context, NULL, &counts, 3, found));
    assert_memory_equal(found, ((int64_t[]){21844, 43689}), 2 * sizeof *found);
    assert_ok(f, bty_distinct_multi_otsu(f->context, NULL, &counts, 4, found));
    assert_memory_equal(found, ((int64_t[]){16383, 32767, 49151}), sizeof found);
}

static void too_few_levels(fixture *f) {
    const bty_array values = VECTOR(f, BTY_I32, 5, -2, 5), out = new_vector(f, BTY_I32, 3);
    const bty_array wanted = VECTOR(f, BTY_I32, -2, 5, 5);
    assert_ok(f, bty_multi_otsu(f->context, &values, 4, NULL, &out));
    check_equal(f, &out, &wanted);
    const bty_reduce_options strict = {sizeof strict, .flags = BTY_REQUIRE_VALUES};
    assert_fails(f, bty_multi_otsu(f->context, &values, 4, &strict, &out), BTY_ERROR_RANGE,
                 "fewer levels");
    assert_fails(f, bty_multi_otsu(f->context, &values, 1, NULL, &out), BTY_ERROR_ARGUMENT,
                 "classes");
    assert_fails(f, bty_multi_otsu(f->context, &values, 65, NULL, &out), BTY_ERROR_LIMIT, "64");
}

int main(int argc, char **argv) {
    const test_case cases[] = {TEST(ties_go_to_the_least_thresholds, ONCE),
                               TEST(lines_of_any_type, CPUS | GPU | STAGED),
                               TEST(a_flat_histogram_of_16_bits, ONCE), TEST(too_few_levels, ONCE)};
    return run_cases(cases, COUNT_OF(cases), argc, argv);
}
