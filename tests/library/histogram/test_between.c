/* bty_count_between(): edges that are arrays, or are spread over the samples. */
#include "keys.h"
#include "ledger.h"
#include "oracle.h"

#include <math.h>

static bty_array read_edges(fixture *f, const bty_array *edges) {
    const bty_array own = on_host(f, edges), wide = new_vector(f, BTY_F64, length_of(edges));
    for (int64_t i = 0; i < length_of(edges); i++)
        set_value(&wide, i, value_at(&own, i));
    return wide;
}

/* Counts by the oracle between the edges that the call gave back. */
static void check_between(fixture *f, scenario s, const bty_array *given, const bty_array *edges) {
    const bool weighted = s.weights.type != 0;
    const bty_type type = weighted ? BTY_F64 : BTY_I64;
    const int64_t bins = length_of(edges) - 1;
    const bty_array samples = on_target(f, s.samples[0]), out = new_output(f, type, bins);
    const bty_array weights = weighted ? on_target(f, s.weights) : s.weights;
    const bty_array mask = s.mask.type ? on_target(f, s.mask) : s.mask;
    const bty_fill_options options = {sizeof options, .weights = weighted ? &weights : NULL,
                                      .mask = mask.type ? &mask : NULL};
    assert_ok(f, settled(f, bty_count_between(f->context, &(bty_edges){given, edges}, 1, &samples,
                                              &options, BTY_ALLOW_EQUAL_EDGES, &out)));
    s.axes[0] = bty_edges_axis(bins, read_edges(f, edges).data);
    const void *read =
        read_back(f, check_scenario(f, &s), weighted ? BTY_SUMS : BTY_COUNTS, 0, type, bins);
    const bty_array wanted = bty_vector(read, type, BTY_HOST, bins);
    check_equal(f, &out, &wanted);
}

static scenario random_scenario(fixture *f, int round) {
    const int64_t length = 1 + random_length(f, round % 9 ? 5000 : 300000);
    scenario s = one_axis(bty_integer_axis(1, 0, 1),
                          new_vector(f, (bty_type)(BTY_BOOL + round % 13), length));
    const double least = s.samples[0].type == BTY_U64 ? 0 : -60; /* doubles must hold them */
    scatter(f, &s.samples[0], round % 4 ? DIST_NORMAL : DIST_CONSTANT, least, 100);
    if (round % 3 == 0) {
        s.weights = new_vector(f, round % 2 ? BTY_F32 : BTY_F64, length);
        scatter(f, &s.weights, DIST_NORMAL, -1000, 1000);
        if (round % 5 == 0)
            sprinkle_oddities(f, &s.weights, 500);
    }
    if (round % 7 == 0) {
        s.mask = new_vector(f, BTY_U8, length);
        scatter(f, &s.mask, DIST_UNIFORM, 0, 2);
    }
    return s;
}

static void given_edges_in_either_space(fixture *f) {
    for (int round = 0; round < rounds(130); round++) {
        scenario s = random_scenario(f, round);
        sprinkle_oddities(f, &s.samples[0], 100);
        const int64_t count = 2 + random_below(f, round % 5 ? 100 : 5000);
        const bty_type type = (const bty_type[]){BTY_F32, BTY_F64, BTY_I64, BTY_F16}[round % 4];
        const bty_array host = new_vector(f, type, count);
        for (int64_t i = 0, at = -500; i < count; at += random_below(f, 1 + 2000 / count), i++)
            set_value(&host, i, (long double)at / 8);
        const bty_array given = round % 8 < 4 ? host : on_target(f, host);
        const bty_array copy = new_output(f, type, count);
        check_between(f, s, &given, &copy);
        check_equal(f, &copy, &host);
        release_held(f);
    }
}

static void spread_edges_are_those_of_the_cpu(fixture *f) {
    for (int round = 0; round < rounds(130); round++) {
        const scenario s = random_scenario(f, round);
        const int64_t count = 2 + random_below(f, round % 5 ? 100 : 5000);
        const bty_type type = s.samples[0].type == BTY_F32 ? BTY_F32 : BTY_F64;
        const bty_array edges = new_output(f, type, count), wanted = new_vector(f, type, count);
        check_between(f, s, NULL, &edges);
        const bty_fill_options options = {sizeof options, .mask = s.mask.type ? &s.mask : NULL};
        assert_ok(f, bty_count_between(f->context, &(bty_edges){NULL, &wanted}, 1, s.samples,
                                       &options, BTY_ALLOW_EQUAL_EDGES, NULL));
        check_equal(f, &edges, &wanted);
        release_held(f);
    }
}

static void two_axes_of_known_counts(fixture *f) {
    const bty_array samples[] = {on_target(f, VECTOR(f, BTY_I16, 1, 2, 2, 9)),
                                 on_target(f, VECTOR(f, BTY_F32, 0, 0, 3, 3))};
    const bty_array spread = new_output(f, BTY_F64, 3), out = new_output(f, BTY_I64, 4);
    const bty_array given = on_target(f, VECTOR(f, BTY_U8, 0, 1, 3));
    const bty_edges edges[] = {{NULL, &spread}, {&given, NULL}};
    assert_ok(f, settled(f, bty_count_between(f->context, edges, 2, samples, NULL, 0, &out)));
    const bty_array ends = VECTOR(f, BTY_F64, 1, 5, 9), counts = VECTOR(f, BTY_I64, 2, 1, 0, 1);
    check_equal(f, &spread, &ends);
    check_equal(f, &out, &counts);
}

static bty_status count_vector(fixture *f, bty_array host, const bty_array *given, uint32_t flags,
                               const bty_array *edges, const bty_array *out) {
    const bty_array samples = on_target(f, host);
    return settled(f, bty_count_between(f->context, &(bty_edges){given, edges}, 1, &samples, NULL,
                                        flags, out));
}

static void edges_that_cannot_be_are_errors_or_nan(fixture *f) {
    const bty_array edges = new_output(f, BTY_F32, 3), out = new_output(f, BTY_I64, 2);
    const bty_array odd = VECTOR(f, BTY_F32, 1, INFINITY), large = VECTOR(f, BTY_F32, 1e30);
    assert_fails(f, count_vector(f, odd, NULL, 0, &edges, &out), BTY_ERROR_RANGE, "not finite");
    assert_fails(f, count_vector(f, large, NULL, 0, &edges, &out), BTY_ERROR_RANGE, "Too many");
    assert_ok(f, count_vector(f, odd, NULL, BTY_ALLOW_NAN_EDGES, &edges, &out));
    const bty_array zeros = VECTOR(f, BTY_I64, 0, 0), found = on_host(f, &edges);
    check_equal(f, &out, &zeros);
    assert_true(isnan(value_at(&found, 0)) && isnan(value_at(&found, 2)));
    const bty_array falling = on_target(f, VECTOR(f, BTY_F32, 0, 2, 1));
    assert_int_not_equal(count_vector(f, large, &falling, 0, NULL, &out), BTY_OK);
    assert_fails(f, count_vector(f, large, NULL, 0, NULL, &out), BTY_ERROR_ARGUMENT, "edges");
}

static void running_out_of_memory_leaks_nothing(fixture *f) {
    const bty_array samples = random_keys(f, BTY_I32, 3000),
                    pair[] = {on_target(f, samples), on_target(f, samples)};
    const bty_array edges = new_output(f, BTY_F64, 5001), others = new_output(f, BTY_F64, 3);
    const bty_array out = new_output(f, BTY_I64, 10000);
    bty_status status = BTY_ERROR_MEMORY;
    for (int64_t allowed = 0; status == BTY_ERROR_MEMORY; allowed++) {
        ledger books = {.until_failure = -1};
        fixture own = open_with_ledger(f, &books);
        books.until_failure = allowed;
        status = settled(&own, bty_count_between(own.context,
                                                 (bty_edges[]){{NULL, &edges}, {NULL, &others}}, 2,
                                                 pair, NULL, 0, &out));
        close_with_ledger(&own, &books);
    }
    assert_int_equal(status, BTY_OK);
}

int main(int argc, char **argv) {
    const test_case cases[] = {TEST(given_edges_in_either_space, CPUS | GPU | SMALL_GPUS),
                               TEST(spread_edges_are_those_of_the_cpu, CPUS | GPU | SMALL_GPUS),
                               TEST(two_axes_of_known_counts, EVERYWHERE),
                               TEST(edges_that_cannot_be_are_errors_or_nan, ONCE | GPU),
                               TEST(running_out_of_memory_leaks_nothing, ONCE | GPU)};
    return run_cases(cases, COUNT_OF(cases), argc, argv);
}
