/* What goes wrong on one rank is the same error on all, after which the team still works. */
#include "filter_oracle.h"
#include "ledger.h"
#include "ranks.h"

enum { LENGTH = 300 };

typedef struct arguments {
    bty_array keys, small_keys, out, wide_out, pair;
    bty_histogram *histogram;
    bty_filter *filter;
} arguments;

static arguments new_arguments(fixture *f) {
    const bty_array keys = new_vector(f, BTY_I32, 2 * (int64_t)LENGTH);
    scatter(f, &keys, DIST_UNIFORM, -1e9, 1e9);
    const bty_axis axis = bty_even_axis(10, -1e9, 1e9);
    const bty_array taps = VECTOR(f, BTY_F64, 1, 2, 3);
    arguments made = {on_target(f, keys),
                      on_target(f, new_vector(f, BTY_I32, LENGTH)),
                      new_output(f, BTY_I32, LENGTH),
                      new_output(f, BTY_I64, LENGTH),
                      new_output(f, BTY_I32, 2),
                      new_histogram(f, &axis, 1, NULL),
                      new_filter(f, &taps)};
    made.keys.shape[0] = LENGTH;
    made.keys.strides[0] *= 2;
    assert_ok(f, bty_histogram_fill(f->context, made.histogram, &made.keys, NULL));
    return made;
}

enum { SUM_OF_HISTOGRAMS, ALLOCATE, FIRST_WITH_KEYS, CALLS = 13 };

static bty_status call(fixture *f, bty_mpi_team *team, const arguments *with, int which) {
    const bty_array *keys = &with->keys;
    const bty_quantile_options lower = {sizeof lower, .method = BTY_QUANTILE_LOWER};
    const bty_fraction fractions[] = {{1, 3}, {1, 2}};
    bty_array reals = with->wide_out;
    reals.type = BTY_F64;
    bty_array made[2] = {0};
    bty_histogram *sum = NULL;
    bty_axis axis;
    bty_status status = BTY_OK;
    switch (which) {
    case SUM_OF_HISTOGRAMS:
        status = bty_mpi_histogram_sum(team, with->histogram, BTY_ALL_RANKS, &sum);
        break;
    case ALLOCATE: status = bty_mpi_allocate(team, BTY_F64, f->space, 100, made); break;
    case 2: status = bty_mpi_distinct(team, keys, NULL, BTY_ALL_RANKS, made, made + 1); break;
    case 3: return bty_mpi_redistribute(team, keys, &with->out);
    case 4: return bty_mpi_minmax(team, keys, 0, &with->pair);
    case 5: return bty_mpi_axis_fit(team, keys, NULL, &axis);
    case 6: return bty_mpi_quantiles(team, keys, fractions, 2, &lower, &with->pair);
    case 7: return bty_mpi_scan(team, keys, NULL, &with->wide_out);
    case 8: return bty_mpi_sort(team, keys, NULL, &with->out);
    case 9: return bty_mpi_argsort(team, keys, NULL, &with->wide_out);
    case 10: return bty_mpi_sort(team, &with->small_keys, NULL, &with->out);
    case 11: return bty_mpi_broadcast(team, &with->small_keys, 0);
    default: return bty_mpi_correlate(team, keys, with->filter, NULL, &reals);
    }
    assert_true(status == BTY_OK || (!sum && !made[0].data && !made[1].data));
    bty_histogram_destroy(f->context, sum);
    bty_mpi_release(team, made);
    bty_mpi_release(team, made + 1);
    return status;
}

static void a_bad_array_on_one_rank(fixture *f) {
    bty_mpi_team *team = new_team(f, 0);
    const arguments good = new_arguments(f);
    arguments bad = good;
    bad.keys.data = bad.small_keys.data = NULL;
    for (int which = FIRST_WITH_KEYS; which < CALLS; which++) {
        assert_team_fails(team, call(f, team, rank == which % ranks ? &bad : &good, which),
                          BTY_ERROR_ARGUMENT, "data is null");
        assert_int_equal(strncmp(bty_mpi_error(team), "rank ", 5) == 0, ranks > 1);
        assert_team_ok(team, call(f, team, &good, which));
    }
    bty_mpi_destroy(team);
}

static void a_failed_rank_agrees_in_place_of_any_call(fixture *f) {
    bty_mpi_team *team = new_team(f, 0);
    const arguments good = new_arguments(f);
    for (int which = 0; which < CALLS; which++)
        assert_team_fails(team,
                          rank == which % ranks
                              ? bty_mpi_agree(team, BTY_ERROR_FORMAT, "a bad file")
                              : call(f, team, &good, which),
                          BTY_ERROR_FORMAT, "a bad file");
    assert_team_ok(team, bty_mpi_agree(team, BTY_OK, NULL));
    bty_mpi_destroy(team);
}

static void ranks_that_differ(fixture *f) {
    if (ranks == 1) {
        print_message("skipped: it takes two ranks to differ\n");
        skip();
    }
    bty_mpi_team *team = new_team(f, 0);
    const bool odd = rank == ranks - 1;
    const arguments good = new_arguments(f);
    arguments own = good;
    const bty_axis axis = bty_even_axis(10, -1e9, odd ? 2e9 : 1e9);
    const bty_array taps = VECTOR(f, BTY_F64, 1, 2, odd ? 4 : 3);
    own.histogram = new_histogram(f, &axis, 1, NULL);
    own.filter = new_filter(f, &taps);
    assert_team_fails(team, call(f, team, &own, SUM_OF_HISTOGRAMS), BTY_ERROR_MISMATCH, "axis 0");
    assert_team_fails(team, call(f, team, &own, CALLS - 1), BTY_ERROR_MISMATCH, "differ in taps");
    assert_team_fails(team, call(f, team, &good, 4 + odd), BTY_ERROR_MISMATCH, "different calls");
    const bty_sort_options options = {sizeof options, .descending = odd};
    assert_team_fails(team, bty_mpi_sort(team, &good.keys, &options, &good.out), BTY_ERROR_MISMATCH,
                      "differ in descending");
    assert_team_fails(team, bty_mpi_broadcast(team, &good.out, odd), BTY_ERROR_MISMATCH, "root");
    own.keys.type = own.pair.type = odd ? BTY_F32 : BTY_I32;
    assert_team_fails(team, call(f, team, &own, 4), BTY_ERROR_MISMATCH, "differ in type");
    bty_mpi_destroy(team);
}

static void other_refusals(fixture *f) {
    bty_mpi_team *team = new_team(f, 0);
    const arguments good = new_arguments(f);
    const bty_array shorter = part_of(good.out, 0, (span){0, LENGTH - (rank == 0)});
    assert_team_fails(team, bty_mpi_sort(team, &good.keys, NULL, &shorter), BTY_ERROR_ARGUMENT,
                      "in all");
    assert_team_fails(team, bty_mpi_gather(team, &good.keys, ranks, NULL), BTY_ERROR_ARGUMENT,
                      "root");
    assert_team_fails(team, bty_mpi_gather(team, &good.keys, 0, NULL), BTY_ERROR_ARGUMENT,
                      "whole is null");
    assert_team_fails(team, bty_mpi_redistribute(team, &good.out, &good.keys), BTY_ERROR_ARGUMENT,
                      "not contiguous");
    const bty_sort_options lines = {sizeof lines, .slice_dims = 1};
    assert_team_fails(team, bty_mpi_sort(team, &good.keys, &lines, &good.out), BTY_ERROR_ARGUMENT,
                      "do not go with ranks");
    for (int wide = 0; wide < 2; wide++) {
        const bty_array range = VECTOR(f, BTY_I32, 0, wide ? 1e6 : 9);
        const bty_sort_options options = {sizeof options, .range = &range};
        assert_team_fails(team,
                          bty_mpi_sort(team, rank == ranks - 1 ? &good.keys : &good.small_keys,
                                       &options, &good.out),
                          BTY_ERROR_RANGE, "outside the range");
    }
    bty_mpi_team *other = team;
    assert_int_equal(bty_mpi_create(rank == 0 ? NULL : f->context, MPI_COMM_WORLD, NULL, &other),
                     BTY_ERROR_ARGUMENT);
    assert_null(other);
    bty_mpi_destroy(team);
}

static void running_out_at_every_allocation(fixture *f) {
    ledger books = {.until_failure = -1};
    fixture own = open_with_ledger(f, &books);
    bty_mpi_team *team = new_team(&own, 256);
    const arguments good = new_arguments(&own);
    for (int which = 0; which < CALLS; which++) {
        for (int64_t allowed = 0, failed = 1; failed; allowed++) {
            const bool culprit = rank == (which % 2 ? ranks - 1 : 0);
            books.until_failure = culprit ? allowed : -1;
            const bty_status status = call(&own, team, &good, which);
            failed = culprit && books.until_failure < 0;
            books.until_failure = -1;
            MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
            if (status != BTY_OK)
                assert_team_fails(team, status, failed ? BTY_ERROR_MEMORY : BTY_OK, "memory");
        }
    }
    bty_mpi_destroy(team);
    close_with_ledger(&own, &books);
}

int main(int argc, char **argv) {
    const test_case cases[] = {
        TEST(a_bad_array_on_one_rank, ONCE | GPU),
        TEST(a_failed_rank_agrees_in_place_of_any_call, ONCE),
        TEST(ranks_that_differ, ONCE),
        TEST(other_refusals, ONCE | GPU),
        TEST(running_out_at_every_allocation, ONCE | GPU),
    };
    return run_cases_on_ranks(cases, COUNT_OF(cases), argc, argv);
}
