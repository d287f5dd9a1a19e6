/* A team's life, and its error text. */
#include "mpi/team.h"

#define MAX_MESSAGE_BYTES (INT64_C(1) << 30)

bty_status bty_team_check_mpi(bty_mpi_team *team, int code) {
    if (code == MPI_SUCCESS)
        return BTY_OK;
    char text[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    MPI_Error_string(code, text, &length);
    return BTY_FAIL(team, BTY_ERROR_MPI, "MPI failed on rank %d: %s", team->rank, text);
}

bty_status bty_team_check_root(bty_mpi_team *team, int root, bool all_allowed) {
    if ((root >= 0 && root < team->ranks) || (all_allowed && root == BTY_ALL_RANKS))
        return BTY_OK;
    return BTY_FAIL(team, BTY_ERROR_ARGUMENT, "root is %d, but the ranks are 0 to %d", root,
                    team->ranks - 1);
}

static size_t team_bytes(int ranks) {
    return sizeof(bty_mpi_team) + 4 * ((size_t)ranks + 1) * sizeof(int64_t);
}

static bty_status prepare(bty_mpi_team *draft, const bty_mpi_options *options, bty_mpi_team **team,
                          void **memory) {
    BTY_REQUIRE(draft, team);
    BTY_REQUIRE(draft, draft->context);
    bty_mpi_options chosen;
    BTY_TRY(bty_team_read_options(draft, options, &chosen, sizeof chosen));
    if (chosen.most_message_bytes < 0 || chosen.most_message_bytes > MAX_MESSAGE_BYTES)
        return BTY_ERROR_ARGUMENT;
    draft->most_message_bytes =
        chosen.most_message_bytes ? chosen.most_message_bytes : MAX_MESSAGE_BYTES;
    return bty_memory_allocate(draft->context, BTY_HOST, team_bytes(draft->ranks), memory);
}

static bty_status join(bty_mpi_team *draft, MPI_Comm communicator) {
    int started = 0;
    int ended = 0;
    int has_two_groups = 0;
    if (MPI_Initialized(&started) || MPI_Finalized(&ended) || !started || ended)
        return BTY_ERROR_MPI;
    if (communicator == MPI_COMM_NULL || MPI_Comm_test_inter(communicator, &has_two_groups) ||
        has_two_groups)
        return BTY_ERROR_ARGUMENT;
    const bool failed = MPI_Comm_dup(communicator, &draft->comm) ||
                        MPI_Comm_set_errhandler(draft->comm, MPI_ERRORS_RETURN) ||
                        MPI_Comm_rank(draft->comm, &draft->rank) ||
                        MPI_Comm_size(draft->comm, &draft->ranks);
    return failed ? BTY_ERROR_MPI : BTY_OK;
}

bty_status bty_mpi_create(bty_context *context, MPI_Comm communicator,
                          const bty_mpi_options *options, bty_mpi_team **team) {
    if (team)
        *team = NULL;
    bty_mpi_team draft = {.context = context, .gpu = -1};
    BTY_TRY(join(&draft, communicator));
    void *memory = NULL;
    bty_status status = prepare(&draft, options, team, &memory);
    const bty_terms terms = {"bty_mpi_create", {{"most_message_bytes", draft.most_message_bytes}}};
    status = bty_team_agree(&draft, status, &terms);
    if (status != BTY_OK) {
        bty_memory_release(context, BTY_HOST, memory, team_bytes(draft.ranks));
        MPI_Comm_free(&draft.comm);
        return status;
    }
    *team = memory;
    draft.starts = (int64_t *)(*team + 1);
    draft.out_starts = draft.starts + draft.ranks + 1;
    draft.pairs = (uint64_t *)(draft.out_starts + draft.ranks + 1);
    **team = draft;
    return BTY_OK;
}

void bty_mpi_destroy(bty_mpi_team *team) {
    if (!team)
        return;
    MPI_Comm_free(&team->comm);
    bty_memory_release(team->context, BTY_HOST, team, team_bytes(team->ranks));
}

const char *bty_mpi_error(const bty_mpi_team *team) {
    return team ? team->error : "the team is null";
}

bty_status bty_mpi_describe(bty_mpi_team *team, bty_mpi_info *info) {
    BTY_REQUIRE(team, info);
    const bty_mpi_info ours = {
        sizeof ours,    team->rank,       team->ranks,       team->gpu,
        team->messages, team->bytes_sent, team->collectives, team->collective_bytes};
    return bty_local(team, bty_write_results(team->context, &ours, sizeof ours, info));
}
