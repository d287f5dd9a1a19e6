/* Histograms travel as their exported state, so that every count and every digit of a sum
 * arrives. */
#include "mpi/tree.h"

typedef struct summing {
    bty_histogram *own;
    bty_histogram *so_far; /* includes `own`; null until another has arrived */
} summing;

static bty_status pack(bty_mpi_team *team, void *state, bty_parcel *parcel) {
    const summing *self = state;
    bty_histogram *all = self->so_far ? self->so_far : self->own;
    size_t size = 0;
    BTY_TRY(bty_local(team, bty_histogram_export(team->context, all, NULL, 0, &size)));
    parcel->bytes = (int64_t)size;
    BTY_TRY(bty_team_acquire(team, BTY_HOST, parcel->bytes, &parcel->data));
    return bty_local(team, bty_histogram_export(team->context, all, parcel->data, size, &size));
}

static bty_status unpack(bty_mpi_team *team, bty_parcel parcel, bty_histogram **histogram) {
    return bty_local(
        team, bty_histogram_import(team->context, parcel.data, (size_t)parcel.bytes, histogram));
}

static bty_status absorb(bty_mpi_team *team, void *state, bty_parcel parcel, int peer) {
    summing *self = state;
    bty_histogram *arrived = NULL;
    BTY_TRY(unpack(team, parcel, &arrived));
    const bty_status status =
        bty_histogram_merge(team->context, arrived, self->so_far ? self->so_far : self->own);
    bty_histogram_destroy(team->context, self->so_far);
    self->so_far = arrived;
    if (status == BTY_ERROR_MISMATCH)
        return BTY_FAIL(team, status, "beside rank %d, %s", peer, bty_context_error(team->context));
    return bty_local(team, status);
}

static bty_status prepare(bty_mpi_team *team, bty_histogram *histogram, int root,
                          bty_histogram **sum, bty_histogram_info *info) {
    BTY_REQUIRE(team, sum);
    *sum = NULL;
    BTY_TRY(bty_team_check_root(team, root, true));
    return bty_local(team, bty_histogram_describe(team->context, histogram, info));
}

static bty_status add_up(bty_mpi_team *team, bty_histogram *histogram, int root,
                         bty_histogram **sum) {
    bty_histogram_info info = BTY_INIT(info);
    bty_status status = prepare(team, histogram, root, sum, &info);
    const bty_terms terms = {"bty_mpi_histogram_sum",
                             {{"root", root},
                              {"the number of axes", info.axis_count},
                              {"the number of slices", info.slices},
                              {"weighting", info.weighting},
                              {"squares", info.squares},
                              {"statistics", (int64_t)info.statistics}}};
    BTY_TRY(bty_team_agree(team, status, &terms));
    summing state = {histogram, NULL};
    bty_parcel result = {0};
    status = bty_team_reduce(team, &(bty_reducer){pack, absorb, &state}, root, &result);
    bty_histogram_destroy(team->context, state.so_far);
    BTY_TRY(status);
    status = bty_team_conclude(team, result.data ? unpack(team, result, sum) : BTY_OK);
    if (status != BTY_OK) {
        bty_histogram_destroy(team->context, *sum);
        *sum = NULL;
    }
    return status;
}

bty_status bty_mpi_histogram_sum(bty_mpi_team *team, bty_histogram *histogram, int root,
                                 bty_histogram **sum) {
    return team ? bty_team_finish(team, add_up(team, histogram, root, sum)) : BTY_ERROR_ARGUMENT;
}
