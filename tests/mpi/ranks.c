#include "ranks.h"

#include <stdio.h>
#include <stdlib.h>

int rank, ranks;

int run_cases_on_ranks(const test_case *cases, size_t count, int argc, char **argv) {
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    if (rank > 0 && !freopen("/dev/null", "w", stdout))
        return 1;
    const int failed = run_cases(cases, count, argc, argv);
    MPI_Finalize();
    return failed;
}

bty_mpi_team *new_team(fixture *f, int64_t message_bytes) {
    bty_mpi_team *team = NULL;
    const bty_mpi_options options = {sizeof options, message_bytes};
    assert_ok(f, bty_context_set_threads(f->context, 2));
    assert_int_equal(bty_mpi_create(f->context, MPI_COMM_WORLD, &options, &team), BTY_OK);
    return team;
}

void begin_round(fixture *f, int round) {
    release_held(f);
    f->random = (uint64_t)(round * 16 + ranks) << 32;
}

span random_span(fixture *f, int64_t length) {
    const int64_t style = random_below(f, 4);
    const int64_t holder = random_below(f, ranks);
    span own = {0, 0};
    for (int64_t each = 0, begin = 0; each < ranks; each++) {
        const int64_t any = random_below(f, length - begin + 1);
        const int64_t lengths[] = {length * (each + 1) / ranks - begin, any,
                                   any % 3 == 0 ? 0 : any % 5, each == holder ? length : 0};
        const int64_t end = each + 1 == ranks ? length : begin + lengths[style];
        own = each == rank ? (span){begin, end} : own;
        begin = end;
    }
    return own;
}

bty_array part_of(bty_array array, int dim, span part) {
    if (part.begin < part.end)
        array.data = (char *)array.data + part.begin * array.strides[dim];
    array.shape[dim] = part.end - part.begin;
    return array;
}

bty_array random_whole(fixture *f, bty_type type, int64_t most) {
    const int64_t length = random_length(f, most);
    const bty_array keys = random_keys(f, type, length);
    bty_array whole = dense_copy(f, &keys);
    whole = bty_vector(whole.data, type, BTY_HOST, random_below(f, 25) ? length : 0);
    if (whole.shape[0] > 0 && random_below(f, 4) == 0) {
        whole.data = address_of(&whole, length - 1);
        whole.strides[0] = -whole.strides[0];
    }
    return whole;
}

void check_team_status(const bty_mpi_team *team, bty_status got, bty_status wanted,
                       const char *words, const char *file, int line) {
    const char *text = bty_mpi_error(team);
    if (got != wanted || !strstr(text, words)) {
        print_error("rank %d wanted %s \"%s\", but got %s \"%s\"\n", rank, bty_status_text(wanted),
                    words, bty_status_text(got), text);
        _fail(file, line);
    }
    if (got == BTY_OK)
        return;
    char first[1024];
    (void)snprintf(first, sizeof first, "%s", text);
    MPI_Bcast(first, sizeof first, MPI_CHAR, 0, MPI_COMM_WORLD);
    assert_string_equal(text, first);
}

bty_mpi_info traffic_of(bty_mpi_team *team) {
    bty_mpi_info info = BTY_INIT(info);
    assert_team_ok(team, bty_mpi_describe(team, &info));
    return info;
}
