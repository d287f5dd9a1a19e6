/* bty_context_set_interrupt(): every long call on the CPU asks, stops, and leaks nothing. */
#include "keys.h"
#include "ledger.h"

#include <stdatomic.h>

enum { LENGTH = 6 << 20, CALLS = 13 };

static int is_due(void *countdown) {
    return atomic_fetch_sub((_Atomic int64_t *)countdown, 1) <= 0;
}

static bty_status make_call(bty_context *context, int which, const bty_array *keys, void *room) {
    const bty_array rows =
        bty_dense(keys->data, keys->type, BTY_HOST, 2, (const int64_t[]){LENGTH / 48, 48});
    const bty_array same = bty_vector(room, keys->type, BTY_HOST, LENGTH);
    const bty_array wide = bty_vector(room, BTY_I64, BTY_HOST, LENGTH);
    const bty_array reals = bty_vector(room, BTY_F64, BTY_HOST, LENGTH);
    const bty_array one = bty_vector(room, BTY_F64, BTY_HOST, 1);
    const bty_array pair = bty_vector(room, keys->type, BTY_HOST, 2);
    const bty_array counts = bty_vector(room, BTY_I64, BTY_HOST, 9);
    const bty_array medians = bty_vector(room, BTY_F64, BTY_HOST, LENGTH / 48);
    const bty_array taps = bty_vector(keys->data, keys->type, BTY_HOST, 9);
    const bty_array part = bty_vector(keys->data, keys->type, BTY_HOST, LENGTH / 12);
    const bty_array same_part = bty_vector(room, keys->type, BTY_HOST, LENGTH / 12);
    const bty_array picture = bty_dense(keys->data, BTY_U8, BTY_HOST, 2, rows.shape);
    const bty_array pixels = bty_vector(room, BTY_U8, BTY_HOST, LENGTH);
    const bty_axis axis = bty_even_axis(9, 0, 1e9);
    const bty_fraction half = {1, 2};
    const bty_quantile_options by_row = {sizeof by_row, .slice_dims = 1};
    const bty_filter_options filter = {sizeof filter, .taps = &taps};
    switch (which) {
    case 0: return bty_count(context, &axis, 1, keys, NULL, 0, &counts);
    case 1: return bty_minmax(context, keys, 0, &pair);
    case 2: return bty_sum(context, keys, &one);
    case 3: return bty_scan(context, keys, NULL, &wide);
    case 4: return bty_sort(context, keys, NULL, &same);
    case 5: return bty_argsort(context, keys, NULL, &wide);
    case 6: return bty_quantiles(context, keys, &half, 1, NULL, &one);
    case 7: return bty_quantiles(context, &rows, &half, 1, &by_row, &medians);
    case 8: return bty_correlate(context, keys, NULL, &filter, &reals);
    case 9:
        return bty_rank_filter(context, &part, (int64_t[]){999}, half, BTY_MODE_WRAP, NULL,
                               &same_part);
    case 10: return bty_clahe(context, &picture, 2, 3, 3, NULL, &pixels);
    case 11: return bty_match_histograms(context, &part, &taps, NULL, &same_part);
    default: return bty_array_convert(context, keys, &reals);
    }
}

/* A call is stopped at its first question, then at ever later ones, until it gets to its end. */
static void calls_stop_at_any_point(fixture *f) {
    const bty_array keys = new_vector(f, BTY_I32, LENGTH), room = new_vector(f, BTY_I64, LENGTH);
    scatter(f, &keys, DIST_UNIFORM, -2e9, 2e9);
    ledger books = {.until_failure = -1};
    fixture own = open_with_ledger(f, &books);
    for (int which = 0; which < CALLS; which++) {
        bty_status status = BTY_ERROR_INTERRUPTED;
        for (int64_t allowed = 0; status != BTY_OK; allowed = 9 * allowed + 2) {
            _Atomic int64_t countdown = allowed;
            assert_ok(&own, bty_context_set_interrupt(own.context, is_due, (void *)&countdown));
            status = make_call(own.context, which, &keys, room.data);
            assert_int_equal(status,
                             countdown < 0 || allowed == 0 ? BTY_ERROR_INTERRUPTED : BTY_OK);
        }
    }
    close_with_ledger(&own, &books);
}

static void a_call_in_place_runs_to_its_end(fixture *f) {
    const bty_array keys = new_vector(f, BTY_I32, LENGTH), wanted = new_vector(f, BTY_I32, LENGTH);
    scatter(f, &keys, DIST_UNIFORM, -2e9, 2e9);
    assert_ok(f, bty_sort(f->context, &keys, NULL, &wanted));
    _Atomic int64_t countdown = 0;
    assert_ok(f, bty_context_set_interrupt(f->context, is_due, (void *)&countdown));
    assert_ok(f, bty_sort(f->context, &keys, NULL, &keys));
    check_equal(f, &keys, &wanted);
}

int main(int argc, char **argv) {
    const test_case cases[] = {TEST(calls_stop_at_any_point, ONCE),
                               TEST(a_call_in_place_runs_to_its_end, ONCE)};
    return run_cases(cases, COUNT_OF(cases), argc, argv);
}
