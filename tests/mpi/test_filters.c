#include "filter_oracle.h"
#include "ranks.h"

/* Returns this rank's outputs, on the host. */
static bty_array filter_on_ranks(fixture *f, bty_mpi_team *team, const filtering *job, span part) {
    const int dim = job->options.dim;
    const bty_array own = part_of(on_target(f, job->signal), dim, part);
    const bty_array flat = new_output(f, job->out_type, length_of(&own));
    const bty_array out = bty_dense(flat.data, flat.type, flat.space, own.ndim, own.shape);
    bty_filter_options options = job->options;
    options.size = sizeof options;
    assert_team_ok(team, (job->convolves ? bty_mpi_convolve : bty_mpi_correlate)(
                             team, &own, new_filter(f, &job->taps), &options, &out));
    return bty_dense(on_host(f, &flat).data, flat.type, BTY_HOST, own.ndim, own.shape);
}

static filtering random_filtering(fixture *f, int round, int64_t longest, int64_t most_taps) {
    const bty_type types[] = {BTY_F32, BTY_F64, BTY_I16, BTY_U8};
    const int ndim = 1 + (int)random_below(f, 3);
    const int dim = (int)random_below(f, ndim);
    int64_t shape[3] = {1 + random_below(f, 3), 1 + random_below(f, 3), 2};
    shape[dim] = 1 + random_below(f, longest);
    const int64_t taps = 1 + random_below(f, most_taps);
    const int64_t far = 3 * (shape[dim] + taps);
    const int64_t origins[] = {0,
                               taps / 2,
                               random_below(f, taps),
                               random_below(f, 2 * far) - far,
                               random_below(f, 2 * far) - far,
                               round % 2 ? INT64_MIN : INT64_MAX};
    const filtering job = {new_strided(f, types[round % 4], ndim, shape, false),
                           new_vector(f, BTY_F32, taps),
                           round % 4 ? BTY_F64 : BTY_F32,
                           random_below(f, 2),
                           {.dim = dim,
                            .mode = (bty_filter_mode)random_below(f, 5),
                            .constant = 0.5,
                            .origin = origins[random_below(f, COUNT_OF(origins))],
                            .method = BTY_FILTER_DIRECT}};
    scatter(f, &job.signal, DIST_UNIFORM, 0, 200);
    scatter(f, &job.taps, DIST_UNIFORM, -1, 1);
    return job;
}

static void the_direct_method_gives_the_bits_of_one_process(fixture *f) {
    bty_mpi_team *team = new_team(f, 500);
    for (int round = 0; round < rounds(f->space == BTY_HOST ? 1500 : 300); round++) {
        begin_round(f, round);
        const filtering job =
            random_filtering(f, round, 1 + round % 97, 1 + round % 13 * (round % 7));
        const span part = random_span(f, job.signal.shape[job.options.dim]);
        const bty_array got = filter_on_ranks(f, team, &job, part);
        const bty_array wanted = part_of(filter_whole(f, &job), job.options.dim, part);
        for (int64_t i = 0; i < length_of(&got); i++)
            assert_int_equal(bits_at(address_of(&got, i), got.type),
                             bits_at(address_of(&wanted, i), got.type));
    }
    bty_mpi_destroy(team);
}

static void long_filters_keep_their_bound(fixture *f) {
    bty_mpi_team *team = new_team(f, 0);
    for (int round = 0; round < rounds(40); round++) {
        begin_round(f, round);
        filtering job = random_filtering(f, round, 30000, 4000);
        job.options.method = round % 3 ? BTY_FILTER_AUTO : BTY_FILTER_FFT;
        const span part = random_span(f, job.signal.shape[job.options.dim]);
        const bty_array got = filter_on_ranks(f, team, &job, part);
        if (part.begin < part.end)
            check_filtered(f, &job, &got, part.begin, 200000);
    }
    bty_mpi_destroy(team);
}

static void a_spike_touches_only_its_own_windows(fixture *f) {
    enum { LENGTH = 60000, TAPS = 1001 };
    bty_mpi_team *team = new_team(f, 0);
    const filtering job = {new_vector(f, BTY_F32, LENGTH), new_vector(f, BTY_F32, TAPS),
                           .out_type = BTY_F32};
    scatter(f, &job.taps, DIST_UNIFORM, 0, 1);
    for (int64_t i = 0; i < LENGTH; i++)
        set_value(&job.signal, i, i % 9000 < 6000);
    /* Each lies where one rank's slice ends, for some number of ranks. */
    set_value(&job.signal, LENGTH / 2, -3.4e35);
    set_value(&job.signal, LENGTH / 3 - 1, 1e9);
    set_value(&job.signal, 0, INFINITY);
    const span part = {(int64_t)LENGTH * rank / ranks, (int64_t)LENGTH * (rank + 1) / ranks};
    const bty_array got = filter_on_ranks(f, team, &job, part);
    check_filtered(f, &job, &got, part.begin, (int64_t)LENGTH * TAPS / 20);
    bty_mpi_destroy(team);
}

static void check_known(fixture *f, bty_array signal, bty_array taps, bty_array wanted) {
    bty_mpi_team *team = new_team(f, 0);
    const int64_t length = signal.shape[0];
    const span part = {length * rank / ranks, length * (rank + 1) / ranks};
    const bty_array got =
        filter_on_ranks(f, team, &(filtering){signal, taps, .out_type = BTY_F64}, part);
    for (int64_t i = part.begin; i < part.end; i++)
        assert_true(value_at(&got, i - part.begin) == value_at(&wanted, i));
    bty_mpi_destroy(team);
}

static void a_slice_does_not_wrap_on_itself(fixture *f) {
    check_known(f, VECTOR(f, BTY_F64, 1, 2, 3, 4, 5, 6), VECTOR(f, BTY_F64, 1, 10),
                VECTOR(f, BTY_F64, 21, 32, 43, 54, 65, 16));
}

static void a_filter_may_be_longer_than_the_signal(fixture *f) {
    check_known(f, VECTOR(f, BTY_I32, 1, 10, 100), VECTOR(f, BTY_F64, 1, 2, 3, 4, 5, 6, 7),
                VECTOR(f, BTY_F64, 982, 829, 1297));
}

static void traffic_follows_the_taps(fixture *f) {
    enum { LENGTH = 100000, TAPS = 64 };
    bty_mpi_team *team = new_team(f, 0);
    const filtering job = {new_vector(f, BTY_F32, (int64_t)ranks * LENGTH),
                           new_vector(f, BTY_F32, TAPS), .out_type = BTY_F32};
    filter_on_ranks(f, team, &job, (span){(int64_t)rank * LENGTH, (int64_t)(rank + 1) * LENGTH});
    assert_int_equal(traffic_of(team).message_bytes, ranks > 1 ? 4 * (TAPS - 1) : 0);
    bty_mpi_destroy(team);
}

int main(int argc, char **argv) {
    const test_case cases[] = {
        TEST(the_direct_method_gives_the_bits_of_one_process, ONCE | GPU),
        TEST(long_filters_keep_their_bound, ONCE | GPU | STAGED),
        TEST(a_spike_touches_only_its_own_windows, ONCE | GPU | STAGED),
        TEST(a_slice_does_not_wrap_on_itself, ONCE | GPU | STAGED),
        TEST(a_filter_may_be_longer_than_the_signal, ONCE | GPU | STAGED),
        TEST(traffic_follows_the_taps, ONCE),
    };
    return run_cases_on_ranks(cases, COUNT_OF(cases), argc, argv);
}
