#include "oracle.h"

static bool precedes(long double a, long double b) {
    return a < b || (a == b && signbit(a) && !signbit(b));
}

static void check_minmax(fixture *f, bty_array host, uint32_t flags, bty_space out_space) {
    const bty_type type = host.type;
    long double least = value_of_bits(type, bits_near(type, INFINITY, 0));
    long double most = value_of_bits(type, bits_near(type, -INFINITY, 0));
    for (int64_t i = 0; i < length_of(&host); i++) {
        const long double x = value_at(&host, i);
        if (isnan(x) || (flags & BTY_ONLY_FINITE && isinf(x)) ||
            (flags & BTY_ONLY_POSITIVE && x <= 0))
            continue;
        least = precedes(x, least) ? x : least;
        most = precedes(most, x) ? x : most;
    }
    const bty_array values = on_target(f, host);
    const bty_array got = new_vector(f, type, 2);
    const bty_array out = out_space == BTY_HOST ? got : on_target(f, got);
    assert_ok(f, bty_minmax(f->context, &values, flags, &out));
    if (out.data != got.data)
        fetch(f, got.data, out.data, 2 * bty_type_size(type));
    for (int i = 0; i < 2; i++) {
        const long double wanted = i ? most : least;
        const long double found = value_at(&got, i);
        if (found != wanted || precedes(found, wanted) || precedes(wanted, found))
            fail_msg("%s with flags %u: %Lg, not %Lg", bty_type_name(type), flags, found, wanted);
    }
}

static void random_arrays(fixture *f) {
    for (int round = 0; round < rounds(260); round++) {
        const int64_t shape[] = {1 + random_below(f, 3) * random_below(f, 20),
                                 1 + random_below(f, round % 20 ? 300 : 30000)};
        const bty_array array =
            new_strided(f, (bty_type)(BTY_BOOL + round % 13), 2, shape, round % 3);
        scatter(f, &array, DIST_NORMAL, (double)-random_below(f, 2) * 50, 100);
        if (round % 2)
            sprinkle_oddities(f, &array, 1 + length_of(&array) / 4);
        check_minmax(f, array, (uint32_t)random_below(f, 4), round % 5 ? f->space : BTY_HOST);
        release_held(f);
    }
}

static void extremes_at_either_end(fixture *f) {
    FOR_EACH_TYPE (type) {
        const bty_array array = new_vector(f, type, 100003);
        scatter(f, &array, DIST_UNIFORM, 10, 20);
        set_bits(&array, 0, bits_near(type, 99, 0));
        set_bits(&array, 100002, bits_near(type, -3, 0));
        check_minmax(f, array, 0, f->space);
    }
}

static void nothing_left_and_signed_zeros(fixture *f) {
    FOR_EACH_TYPE (type) {
        check_minmax(f, bty_vector(NULL, type, BTY_HOST, 0), 0, f->space);
        check_minmax(f, VECTOR(f, type, 0, -1), BTY_ONLY_POSITIVE, f->space);
        if (!is_float(type))
            continue;
        check_minmax(f, VECTOR(f, type, NAN, NAN), 0, f->space);
        check_minmax(f, VECTOR(f, type, INFINITY, -INFINITY), BTY_ONLY_FINITE, f->space);
        check_minmax(f, VECTOR(f, type, 0.0, -0.0, 0.0), 0, f->space);
    }
}

static void nan_is_kept_on_request(fixture *f) {
    for (bty_type type = BTY_F16; type <= BTY_F64; type++) {
        check_minmax(f, VECTOR(f, type, 2, -INFINITY, 7), BTY_KEEP_NAN, f->space);
        for (int end = 0; end < 2; end++) {
            const bty_array host = VECTOR(f, type, INFINITY, NAN, -INFINITY);
            const uint64_t sign = UINT64_C(0x80) << 8 * (bty_type_size(type) - 1);
            set_bits(&host, 1, end ? sign - 1 : UINT64_MAX);
            const bty_array values = on_target(f, host);
            const bty_array out = new_vector(f, type, 2);
            assert_ok(f, bty_minmax(f->context, &values, BTY_KEEP_NAN, &out));
            assert_true(isnan(value_at(&out, end)) && isinf(value_at(&out, 1 - end)));
        }
    }
}

int main(int argc, char **argv) {
    const test_case cases[] = {
        TEST(random_arrays, CPUS | GPU),
        TEST(nan_is_kept_on_request, CPUS | GPU),
        TEST(extremes_at_either_end, CPUS | GPU),
        TEST(nothing_left_and_signed_zeros, CPUS | GPU),
    };
    return run_cases(cases, COUNT_OF(cases), argc, argv);
}
