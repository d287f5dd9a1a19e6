/* Every rank draws the same random array, takes its slice, and compares its part of the result with
 * what the library gives for the whole array in one process. */
#ifndef TESTS_MPI_RANKS_H
#define TESTS_MPI_RANKS_H

#include "keys.h"

#include "bintally_mpi.h"

extern int rank, ranks;

/* Starts and ends MPI. A rank whose test fails ends the job. */
int run_cases_on_ranks(const test_case *cases, size_t count, int argc, char **argv);

/* A team that cuts its messages to `message_bytes`, or if that is 0, as usual. */
bty_mpi_team *new_team(fixture *f, int64_t message_bytes);
/* Releases what the last round took, and puts the ranks' random numbers in step again. */
void begin_round(fixture *f, int round);

typedef struct span {
    int64_t begin, end;
} span;

/* This rank's part of a random cutting: even, uneven, with empty slices, or all on one rank. */
span random_span(fixture *f, int64_t length);
bty_array part_of(bty_array array, int dim, span part);
/* A host vector of random keys, now and then empty or strided. */
bty_array random_whole(fixture *f, bty_type type, int64_t most);

#define assert_team_ok(team, call) check_team_status(team, call, BTY_OK, "", __FILE__, __LINE__)
/* Also checks that every rank has the same text. */
#define assert_team_fails(team, call, status, words)                                               \
    check_team_status(team, call, status, words, __FILE__, __LINE__)
void check_team_status(const bty_mpi_team *team, bty_status got, bty_status wanted,
                       const char *words, const char *file, int line);

bty_mpi_info traffic_of(bty_mpi_team *team);

#endif
