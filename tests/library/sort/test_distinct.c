#include "keys.h"

static bool same_key(long double a, long double b) {
    return a == b || (isnan(a) && isnan(b));
}

/* `weights` is null, or says how often each key occurs. */
static void check_distinct(fixture *f, const bty_array *host, const bty_array *weights) {
    const int64_t length = length_of(host);
    const bty_array keys = on_target(f, *host);
    const bty_array occurrences = weights ? on_target(f, *weights) : keys;
    const bty_distinct_options options = {sizeof options, weights ? &occurrences : NULL};
    const bty_array values = new_output(f, host->type, length);
    const bty_array counts = new_output(f, BTY_I64, length);
    int64_t found = 0;
    assert_ok(f, settled(f, bty_distinct(f->context, &keys, &options, &values, &counts, &found)));
    const bty_array got_values = on_host(f, &values);
    const bty_array got_counts = on_host(f, &counts);
    const int64_t *order = reference_order(f, host, false);
    int64_t run = 0;
    for (int64_t i = 0; i < length; run++) {
        const long double key = value_at(host, order[i]);
        long double count = 0;
        for (; i < length && same_key(value_at(host, order[i]), key); i++)
            count += weights ? value_at(weights, order[i]) : 1;
        const long double value = value_at(&got_values, run);
        assert_true(same_key(value, key) && !signbit(value) == !(key < 0));
        assert_true(value_at(&got_counts, run) == count);
    }
    assert_int_equal(found, run);
}

static void random_arrays(fixture *f) {
    for (int round = 0; round < rounds(260); round++) {
        const bty_array keys =
            random_keys(f, (bty_type)(BTY_BOOL + round % 13), random_length(f, 200000));
        const bty_array weights = new_strided(f, BTY_U64, keys.ndim, keys.shape, false);
        if (round % 3 == 0)
            scatter(f, &weights, DIST_UNIFORM, 0, round % 2 ? 3 : 0x1p40);
        check_distinct(f, &keys, round % 3 == 0 ? &weights : NULL);
        release_held(f);
    }
}

static void too_little_room_says_how_much(fixture *f) {
    const bty_array keys = on_target(f, VECTOR(f, BTY_F32, 3, NAN, -0.0, 0, 3));
    const bty_array values = new_output(f, BTY_F32, 2);
    const bty_array counts = new_output(f, BTY_U64, 2);
    int64_t found = 0;
    assert_fails(f, bty_distinct(f->context, &keys, NULL, &values, &counts, &found),
                 BTY_ERROR_LIMIT, "3 distinct");
    assert_int_equal(found, 3);
    const bty_array none = bty_vector(NULL, BTY_F32, f->space, 0);
    assert_ok(f, bty_distinct(f->context, &none, NULL, &values, &counts, &found));
    assert_int_equal(found, 0);
}

int main(int argc, char **argv) {
    const test_case cases[] = {
        TEST(random_arrays, CPUS | GPU | STAGED),
        TEST(too_little_room_says_how_much, ONCE | GPU | STAGED),
    };
    return run_cases(cases, COUNT_OF(cases), argc, argv);
}
