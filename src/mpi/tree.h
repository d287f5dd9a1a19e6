/* Reduces things whose size is not fixed, as bytes, up a binomial tree. Each rank sends once and
 * receives at most log2(ranks) times. */
#ifndef BTY_MPI_TREE_H
#define BTY_MPI_TREE_H

#include "mpi/team.h"

/* Host memory that the team holds. */
typedef struct bty_parcel {
    char *data;
    int64_t bytes;
} bty_parcel;

typedef struct bty_reducer {
    /* Makes a parcel, of at least one byte, of all that this rank has so far. */
    bty_status (*pack)(bty_mpi_team *team, void *state, bty_parcel *parcel);
    /* Adds that of the rank `peer`. */
    bty_status (*absorb)(bty_mpi_team *team, void *state, bty_parcel parcel, int peer);
    void *state;
} bty_reducer;

/* Follows an agreement. Sets *result on the ranks that are to get it, and ends in an agreement. */
bty_status bty_team_reduce(bty_mpi_team *team, const bty_reducer *reducer, int root,
                           bty_parcel *result);

#endif
