#include "mpi/tree.h"

/* A parcel is offered by its size, or by 0 if its rank has failed, and is sent only once the
 * receiver has said that it has room. These two update the rank's own *status. */

static bty_status pass_up(bty_mpi_team *team, const bty_reducer *reducer, int parent,
                          bty_status *status) {
    bty_parcel parcel = {0};
    if (*status == BTY_OK)
        *status = reducer->pack(team, reducer->state, &parcel);
    int64_t bytes = *status == BTY_OK ? parcel.bytes : 0;
    BTY_TRY(bty_team_transfer(team, true, parent, &bytes, sizeof bytes));
    BTY_TRY(bty_team_transfer(team, false, parent, &bytes, sizeof bytes));
    BTY_TRY(bty_team_transfer(team, true, parent, parcel.data, bytes));
    bty_team_drop(team, parcel.data);
    return BTY_OK;
}

static bty_status take_in(bty_mpi_team *team, const bty_reducer *reducer, int child,
                          bty_status *status) {
    bty_parcel parcel = {0};
    BTY_TRY(bty_team_transfer(team, false, child, &parcel.bytes, sizeof parcel.bytes));
    if (*status == BTY_OK)
        *status = bty_team_acquire(team, BTY_HOST, parcel.bytes, &parcel.data);
    parcel.bytes = *status == BTY_OK ? parcel.bytes : 0;
    BTY_TRY(bty_team_transfer(team, true, child, &parcel.bytes, sizeof parcel.bytes));
    BTY_TRY(bty_team_transfer(team, false, child, parcel.data, parcel.bytes));
    if (parcel.bytes > 0)
        *status = reducer->absorb(team, reducer->state, parcel, child);
    bty_team_drop(team, parcel.data);
    return BTY_OK;
}

static bty_status spread(bty_mpi_team *team, bty_parcel *parcel) {
    BTY_TRY(bty_team_broadcast(team, &parcel->bytes, sizeof parcel->bytes, 0));
    const bty_status status =
        team->rank == 0 ? BTY_OK : bty_team_acquire(team, BTY_HOST, parcel->bytes, &parcel->data);
    BTY_TRY(bty_team_agree(team, status, NULL));
    return bty_team_broadcast(team, parcel->data, parcel->bytes, 0);
}

bty_status bty_team_reduce(bty_mpi_team *team, const bty_reducer *reducer, int root,
                           bty_parcel *result) {
    const int64_t ranks = team->ranks;
    const int64_t top = root == BTY_ALL_RANKS ? 0 : root;
    const int64_t place = (team->rank - top + ranks) % ranks;
    bty_status status = BTY_OK;
    int64_t step = 1;
    for (; step < ranks && place % (2 * step) == 0; step *= 2)
        if (place + step < ranks)
            BTY_TRY(take_in(team, reducer, (int)((top + place + step) % ranks), &status));
    *result = (bty_parcel){0};
    if (place > 0)
        BTY_TRY(pass_up(team, reducer, (int)((top + place - step) % ranks), &status));
    else if (status == BTY_OK)
        status = reducer->pack(team, reducer->state, result);
    BTY_TRY(bty_team_agree(team, status, NULL));
    return root == BTY_ALL_RANKS ? spread(team, result) : BTY_OK;
}
