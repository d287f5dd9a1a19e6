/* bty_count(), and the plans that a context keeps for it. */
#include "keys.h"
#include "ledger.h"
#include "oracle.h"

#include <string.h>

/* Compares the one call with a histogram that the oracle has checked. */
static void check_count(fixture *f, const scenario *s, int64_t cells, uint32_t flags) {
    const bool weighted = s->weights.type != 0;
    const bty_type type = weighted && !s->integer_sums ? BTY_F64 : BTY_I64;
    const void *read =
        read_back(f, check_scenario(f, s), weighted ? BTY_SUMS : BTY_COUNTS, 0, type, cells);
    const bty_array wanted = bty_vector(read, type, BTY_HOST, cells);
    const bty_array samples = on_target(f, s->samples[0]);
    const bty_array weights = weighted ? on_target(f, s->weights) : s->weights;
    const bty_fill_options options = {sizeof options, s->slice_dims,
                                      .weights = weighted ? &weights : NULL};
    const bty_array before = new_vector(f, type, cells);
    memset(before.data, flags & BTY_OUT_IS_ZERO ? 0 : 0x5a, (size_t)cells * 8);
    const bty_array out = on_target(f, before);
    assert_ok(f, settled(f, bty_count(f->context, s->axes, 1, &samples, &options, flags, &out)));
    check_equal(f, &out, &wanted);
}

static void integers_short_and_long(fixture *f) {
    for (int round = 0; round < rounds(180); round++) {
        const int64_t bins = 1 + random_below(f, round % 3 ? 40 : 3000);
        const int64_t length = random_length(f, 40000);
        scenario s = one_axis(bty_integer_axis(bins, round % 5 ? 0 : -3, 1),
                              new_vector(f, (bty_type)(BTY_BOOL + round % 9), length));
        scatter(f, &s.samples[0], DIST_UNIFORM, -5, (double)bins + 5);
        if (round % 2) {
            s.integer_sums = round % 10 == 1;
            s.weights = new_vector(f, s.integer_sums ? BTY_I16 : BTY_F64, length);
            scatter(f, &s.weights, DIST_NORMAL, -1000, 1000);
            if (round % 4 == 3)
                sprinkle_oddities(f, &s.weights, 50);
        }
        check_count(f, &s, bins, round % 7 % 2 ? BTY_OUT_IS_ZERO : 0);
        release_held(f);
    }
}

static void each_slice_gets_its_counts(fixture *f) {
    scenario s = one_axis(bty_even_axis(7, -1, 1),
                          new_strided(f, BTY_F32, 2, (const int64_t[]){5, 300}, false));
    scatter(f, &s.samples[0], DIST_NORMAL, -2, 2);
    s.slice_dims = 1;
    check_count(f, &s, 35, 0);
}

/* The edges lie at one address throughout, so only their values can tell the plans apart. */
static void a_plan_serves_only_its_own_axis_and_type(fixture *f) {
    double edges[] = {0, 1, 2.5, 7, 20};
    for (int round = 0; round < 100; round++) {
        edges[2] = 1.5 + round % 5;
        const bty_axis axes[] = {bty_edges_axis(4, edges), bty_even_axis(4, 0, 17 + round % 4),
                                 bty_log_axis(4, 0.5, 17 + round % 4)};
        scenario s = one_axis(axes[round % 3], new_vector(f, round % 7 ? BTY_F32 : BTY_I32, 500));
        scatter(f, &s.samples[0], DIST_UNIFORM, -1, 22);
        check_count(f, &s, 4, 0);
        release_held(f);
    }
}

static void plans_stay_within_their_bound(fixture *f) {
    enum { BINS = 100000, SCRATCH = 2 << 20 };
    ledger books = {.until_failure = -1};
    fixture own = open_with_ledger(f, &books);
    const bty_array samples = VECTOR(f, BTY_F64, 0.5), out = new_vector(f, BTY_U64, BINS);
    for (int i = 0; i < 40; i++) {
        const bty_axis axis = bty_even_axis(BINS, 0, 1 + i);
        assert_ok(&own, bty_count(own.context, &axis, 1, &samples, NULL, 0, &out));
        assert_in_range(books.live, 8 * BINS, (16 << 20) + SCRATCH);
    }
    close_with_ledger(&own, &books);
}

static void bad_calls_name_their_cause(fixture *f) {
    const bty_axis axis = bty_integer_axis(3, 0, 1);
    const bty_array samples = VECTOR(f, BTY_I32, 0, 1), out = new_vector(f, BTY_U64, 3);
    const bty_array narrow = new_vector(f, BTY_U32, 3), too_short = new_vector(f, BTY_U64, 2);
    assert_fails(f, bty_count(f->context, &axis, 1, &samples, NULL, 2, &out), BTY_ERROR_ARGUMENT,
                 "flags");
    assert_fails(f, bty_count(f->context, &axis, 1, &samples, NULL, 0, &narrow), BTY_ERROR_ARGUMENT,
                 "u32");
    assert_fails(f, bty_count(f->context, &axis, 1, &samples, NULL, 0, &too_short),
                 BTY_ERROR_ARGUMENT, "2 elements");
}

int main(int argc, char **argv) {
    const test_case cases[] = {
        TEST(integers_short_and_long, EVERYWHERE), TEST(each_slice_gets_its_counts, EVERYWHERE),
        TEST(a_plan_serves_only_its_own_axis_and_type, ONCE | GPU),
        TEST(plans_stay_within_their_bound, ONCE), TEST(bad_calls_name_their_cause, ONCE)};
    return run_cases(cases, COUNT_OF(cases), argc, argv);
}
