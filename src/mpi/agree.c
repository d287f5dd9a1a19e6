/* Every agreement is one reduction of the same shape, so any two of them match. */
#include "mpi/team.h"

/* All are reduced by their maximum. They are signed, because some MPIs compare unsigned 64-bit
 * numbers as if they were signed. A term's complement gives its minimum. */
typedef struct ballot {
    int64_t first_failure; /* counted down from the number of ranks; 0 for none */
    int64_t any_success;
    int64_t call[2];
    int64_t terms[BTY_MAX_TERMS][2];
} ballot;

int64_t bty_team_hash(int64_t seed, const void *bytes, size_t length) {
    uint64_t hash = (uint64_t)seed;
    for (size_t done = 0; done < length; done += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + done,
               length - done < sizeof word ? length - done : sizeof word);
        hash = (hash + word + 1) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 29;
    }
    return (int64_t)hash;
}

static void mark(int64_t pair[2], int64_t value) {
    pair[0] = value;
    pair[1] = ~value;
}

static bty_status spread_failure(bty_mpi_team *team, const ballot *votes, bty_status status) {
    const int culprit = team->ranks - (int)votes->first_failure;
    struct {
        int status;
        char text[BTY_TEAM_ERROR_CHARS];
    } report = {(int)status, ""};
    memcpy(report.text, team->error, sizeof report.text);
    BTY_TRY(
        bty_team_check_mpi(team, MPI_Bcast(&report, sizeof report, MPI_BYTE, culprit, team->comm)));
    if (votes->any_success)
        return BTY_FAIL(team, (bty_status)report.status, "rank %d: %s", culprit, report.text);
    return BTY_FAIL(team, (bty_status)report.status, "%s", report.text);
}

bty_status bty_team_vote(bty_mpi_team *team, bty_status status, const bty_terms *terms) {
    if (status == BTY_ERROR_MPI)
        return status;
    const bty_terms none = {.call = ""};
    terms = terms && status == BTY_OK ? terms : &none;
    ballot votes = {status == BTY_OK ? 0 : team->ranks - team->rank, status == BTY_OK, {0}, {{0}}};
    mark(votes.call, bty_team_hash(0, terms->call, strlen(terms->call)));
    for (int i = 0; i < BTY_MAX_TERMS; i++)
        mark(votes.terms[i], terms->list[i].value);
    team->collectives++;
    team->collective_bytes += sizeof votes;
    BTY_TRY(bty_team_check_mpi(team, MPI_Allreduce(MPI_IN_PLACE, &votes, sizeof votes / 8,
                                                   MPI_INT64_T, MPI_MAX, team->comm)));
    if (votes.first_failure > 0)
        return spread_failure(team, &votes, status);
    if (votes.call[0] != ~votes.call[1])
        return BTY_FAIL(team, BTY_ERROR_MISMATCH, "the ranks have made different calls");
    for (int i = 0; i < BTY_MAX_TERMS; i++)
        if (votes.terms[i][0] != ~votes.terms[i][1])
            return BTY_FAIL(team, BTY_ERROR_MISMATCH, "%s: the ranks differ in %s", terms->call,
                            terms->list[i].name);
    return BTY_OK;
}

bty_status bty_team_conclude(bty_mpi_team *team, bty_status status) {
    const bty_status queued = bty_context_wait(team->context);
    return bty_team_agree(team, status != BTY_OK ? status : bty_local(team, queued), NULL);
}

bty_status bty_mpi_agree(bty_mpi_team *team, bty_status status, const char *text) {
    if (!team)
        return BTY_ERROR_ARGUMENT;
    if (status != BTY_OK)
        (void)BTY_FAIL(team, status, "%s", text ? text : bty_context_error(team->context));
    return bty_team_agree(team, status, NULL);
}
