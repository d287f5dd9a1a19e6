#include "values.h"

/* NaN is the greatest. */
static int order_of(long double a, long double b) {
    return isnan(a) || isnan(b) ? !!isnan(a) - !!isnan(b) : (a > b) - (a < b);
}

static int64_t expected_digit(long double value, const bty_array *edges, uint32_t flags) {
    const int64_t count = length_of(edges);
    const bool falls = count > 0 && order_of(value_at(edges, 0), value_at(edges, count - 1)) > 0;
    int64_t passed = 0;
    for (int64_t i = 0; i < count; i++) {
        const bool closed =
            flags & BTY_RIGHT_CLOSED || (flags & BTY_LAST_CLOSED && i == (falls ? 0 : count - 1));
        passed += order_of(value, value_at(edges, i)) >= closed;
    }
    return falls ? count - passed : passed;
}

static bty_status digitize(fixture *f, const bty_array *values, const bty_array *edges, int axes,
                           uint32_t flags, const bty_array *got) {
    bty_array own_values[2], own_edges[2];
    for (int axis = 0; axis < axes; axis++) {
        own_values[axis] = on_target(f, values[axis]);
        own_edges[axis] = random_below(f, 2) ? on_target(f, edges[axis]) : edges[axis];
    }
    const bty_array out = on_target(f, *got);
    bty_status status = bty_digitize(f->context, own_values, own_edges, axes, flags, &out);
    if (status == BTY_OK && f->space == BTY_CUDA)
        status = bty_context_wait(f->context);
    fetch_array(f, got, &out);
    return status;
}

/* They are even or not, and some lie at the ends of their type. */
static bty_array random_edges(fixture *f, bty_type type, double scale) {
    const bty_array edges =
        new_vector(f, type, random_below(f, 4) ? random_below(f, 30) : random_below(f, 3));
    const int64_t count = length_of(&edges);
    const int way = random_below(f, 3) ? 1 : -1;
    for (int64_t i = 0; i < count; i++)
        set_bits(&edges, i, bits_near(type, scale * (long double)(i - 9), 0));
    if (random_below(f, 2))
        sprinkle_oddities(f, &edges, 4);
    for (int64_t i = 1; i < count; i++) {
        for (int64_t j = i;
             j > 0 && way * order_of(value_at(&edges, j - 1), value_at(&edges, j)) > 0; j--) {
            const uint64_t moved = bits_at(address_of(&edges, j), type);
            set_bits(&edges, j, bits_at(address_of(&edges, j - 1), type));
            set_bits(&edges, j - 1, moved);
        }
    }
    return edges;
}

static void any_types_compare_exactly(fixture *f) {
    const double scales[] = {1, 0.3, 0x1p59};
    for (int round = 0; round < rounds(3 * 169); round++) {
        const int axes = 1 + (round % 7 == 0);
        const int64_t shape[] = {1 + random_below(f, 2), round == 5 ? 20000 : random_below(f, 300)};
        const uint32_t flags = (uint32_t)random_below(f, 3);
        bty_array values[2], edges[2];
        for (int axis = 0; axis < axes; axis++) {
            const bty_type type = (bty_type)(BTY_BOOL + (round + axis) % 13);
            edges[axis] =
                random_edges(f, (bty_type)(BTY_BOOL + round / 13 % 13), scales[round / 169]);
            values[axis] = new_strided(f, type, 2, shape, round % 2);
            const int64_t count = length_of(&edges[axis]);
            for (int64_t i = 0; count > 0 && i < shape[0] * shape[1]; i++) {
                /* Batches that are all well between the edges take a shorter way. */
                const long double edge = value_at(&edges[axis], random_below(f, count)) +
                                         (round % 3 == 1 ? scales[round / 169] * 0.45 : 0);
                set_bits(&values[axis], i,
                         bits_near(type, isnan(edge) ? 0 : edge, (int)random_below(f, 3) - 1));
            }
            sprinkle_oddities(f, &values[axis], 10);
        }
        const bty_array got = new_vector(f, BTY_I64, shape[0] * shape[1]);
        assert_ok(f, digitize(f, values, edges, axes, flags, &got));
        for (int64_t i = 0; i < shape[0] * shape[1]; i++) {
            int64_t wanted = 0;
            for (int axis = 0; axis < axes; axis++)
                wanted = wanted * (length_of(&edges[axis]) + 1) +
                         expected_digit(value_at(&values[axis], i), &edges[axis], flags);
            assert_int_equal(((int64_t *)got.data)[i], wanted);
        }
        release_held(f);
    }
}

static void bad_arguments(fixture *f) {
    const bty_array values = VECTOR(f, BTY_F32, 1, 2), got = new_vector(f, BTY_I64, 2);
    const bty_array edges = VECTOR(f, BTY_I8, 0, 2, 1, 3), narrow = new_vector(f, BTY_I32, 2);
    assert_fails(f, digitize(f, &values, &edges, 1, 0, &got), BTY_ERROR_RANGE, "monotonically");
    assert_fails(f, digitize(f, &values, &values, 1, 4, &got), BTY_ERROR_ARGUMENT, "flags");
    assert_fails(f, digitize(f, &values, &values, 0, 0, &got), BTY_ERROR_ARGUMENT, "0 axes");
    assert_fails(f, digitize(f, &values, &values, 1, 0, &narrow), BTY_ERROR_ARGUMENT, "out is i32");
    assert_fails(f, digitize(f, &edges, &values, 1, 0, &got), BTY_ERROR_ARGUMENT, "out");
}

int main(int argc, char **argv) {
    const test_case cases[] = {
        TEST(any_types_compare_exactly, CPUS | GPU | STAGED),
        TEST(bad_arguments, ONCE | GPU),
    };
    return run_cases(cases, COUNT_OF(cases), argc, argv);
}
