/* MPI-3 counts in ints, so everything long goes in parts. */
#include "mpi/team.h"

static bty_status count_collective(bty_mpi_team *team, int64_t bytes, int code) {
    team->collectives++;
    team->collective_bytes += (uint64_t)bytes;
    return bty_team_check_mpi(team, code);
}

bty_status bty_team_sum(bty_mpi_team *team, int64_t *numbers, int64_t count) {
    const int64_t most = team->most_message_bytes / 8 + 1;
    for (int64_t done = 0; done < count; done += most) {
        const int part = (int)bty_min(count - done, most);
        BTY_TRY(count_collective(
            team, 8 * (int64_t)part,
            MPI_Allreduce(MPI_IN_PLACE, numbers + done, part, MPI_UINT64_T, MPI_SUM, team->comm)));
    }
    return BTY_OK;
}

bty_status bty_team_sum_earlier(bty_mpi_team *team, int64_t *numbers, int count) {
    BTY_TRY(count_collective(
        team, 8 * (int64_t)count,
        MPI_Exscan(MPI_IN_PLACE, numbers, count, MPI_UINT64_T, MPI_SUM, team->comm)));
    if (team->rank == 0)
        memset(numbers, 0, (size_t)count * sizeof *numbers);
    return BTY_OK;
}

bty_status bty_team_broadcast(bty_mpi_team *team, void *data, int64_t bytes, int root) {
    for (int64_t done = 0; done < bytes; done += team->most_message_bytes) {
        const int part = (int)bty_min(bytes - done, team->most_message_bytes);
        BTY_TRY(count_collective(team, part,
                                 MPI_Bcast((char *)data + done, part, MPI_BYTE, root, team->comm)));
    }
    return BTY_OK;
}

bty_status bty_team_transpose(bty_mpi_team *team, const int64_t *sent, int64_t *received) {
    return count_collective(
        team, 8 * (int64_t)team->ranks,
        MPI_Alltoall(sent, 1, MPI_INT64_T, received, 1, MPI_INT64_T, team->comm));
}

bty_status bty_team_gather_pairs(bty_mpi_team *team, const uint64_t pair[2]) {
    return count_collective(
        team, 16 * (int64_t)team->ranks,
        MPI_Allgather(pair, 16, MPI_BYTE, team->pairs, 16, MPI_BYTE, team->comm));
}

bty_status bty_team_locate(bty_mpi_team *team, int64_t length, int64_t out_length) {
    BTY_TRY(
        bty_team_gather_pairs(team, (const uint64_t[]){(uint64_t)length, (uint64_t)out_length}));
    const uint64_t limit = UINT64_C(1) << 60;
    uint64_t totals[2] = {0};
    for (int rank = 0; rank <= team->ranks; rank++) {
        if (totals[0] > limit || totals[1] > limit)
            return BTY_FAIL(team, BTY_ERROR_LIMIT, "the slices add up to more than 2^60 elements");
        team->starts[rank] = (int64_t)totals[0];
        team->out_starts[rank] = (int64_t)totals[1];
        for (int i = 0; rank < team->ranks && i < 2; i++)
            totals[i] += team->pairs[2 * rank + i];
    }
    if (totals[0] != totals[1])
        return BTY_FAIL(team, BTY_ERROR_ARGUMENT,
                        "the input has %" PRIu64 " elements in all, but the output has %" PRIu64,
                        totals[0], totals[1]);
    return BTY_OK;
}

static bty_status make_room(bty_mpi_team *team) {
    if (team->transfer_count < team->transfer_room)
        return BTY_OK;
    const size_t room = 2 * team->transfer_room + 8;
    bty_transfer *wider = NULL;
    BTY_TRY(bty_team_acquire(team, BTY_HOST, (int64_t)(room * sizeof *wider), &wider));
    if (team->transfers)
        memcpy(wider, team->transfers, team->transfer_count * sizeof *wider);
    bty_team_drop(team, team->transfers);
    team->transfers = wider;
    team->transfer_room = room;
    return BTY_OK;
}

static bty_transfer part_of(const bty_mpi_team *team, bool sends, int peer, const void *data,
                            int64_t bytes, int64_t done) {
    return (bty_transfer){(char *)data + done, (int)bty_min(bytes - done, team->most_message_bytes),
                          peer, sends, MPI_REQUEST_NULL};
}

bty_status bty_team_plan(bty_mpi_team *team, bool sends, int peer, const void *data,
                         int64_t bytes) {
    for (int64_t done = 0; done < bytes; done += team->most_message_bytes) {
        BTY_TRY(make_room(team));
        team->transfers[team->transfer_count++] = part_of(team, sends, peer, data, bytes, done);
    }
    return BTY_OK;
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it cannot pair requests across functions
static bty_status post(bty_mpi_team *team, bty_transfer *part) {
    if (!part->sends)
        return bty_team_check_mpi(team, MPI_Irecv(part->data, part->bytes, MPI_BYTE, part->peer, 0,
                                                  team->comm, &part->request));
    team->messages += part->peer != team->rank;
    team->bytes_sent += part->peer != team->rank ? (uint64_t)part->bytes : 0;
    return bty_team_check_mpi(team, MPI_Isend(part->data, part->bytes, MPI_BYTE, part->peer, 0,
                                              team->comm, &part->request));
}

static bty_status await(bty_mpi_team *team, bty_transfer *part) {
    return bty_team_check_mpi(team, MPI_Wait(&part->request, MPI_STATUS_IGNORE));
}

/* Receives go first, so that no message has to be kept aside for lack of one. */
bty_status bty_team_start(bty_mpi_team *team) {
    for (int sends = 0; sends < 2; sends++)
        for (size_t i = 0; i < team->transfer_count; i++)
            if (team->transfers[i].sends == sends)
                BTY_TRY(post(team, &team->transfers[i]));
    return BTY_OK;
}

bty_status bty_team_complete(bty_mpi_team *team) {
    for (size_t i = 0; i < team->transfer_count; i++)
        BTY_TRY(await(team, &team->transfers[i]));
    team->transfer_count = 0;
    return BTY_OK;
}

bty_status bty_team_transfer(bty_mpi_team *team, bool sends, int peer, void *data, int64_t bytes) {
    for (int64_t done = 0; done < bytes; done += team->most_message_bytes) {
        bty_transfer part = part_of(team, sends, peer, data, bytes, done);
        BTY_TRY(post(team, &part));
        BTY_TRY(await(team, &part));
    }
    return BTY_OK;
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
