/* The team as the operations see it.
 *
 * No rank may leave a call while others wait for it. So an operation alternates between steps that
 * a rank takes alone, whose status it passes to an agreement, and exchanges, for which everything
 * has been allocated and checked. A status that comes out of an agreement is the same
 * everywhere. */
#ifndef BTY_MPI_TEAM_H
#define BTY_MPI_TEAM_H

#include "base/arena.h"
#include "base/types.h"
#include "bintally_mpi.h"

#include <inttypes.h>

/* Room for a message of the tool's, which passes through an agreement. */
enum { BTY_TEAM_ERROR_CHARS = 2304 };

typedef struct bty_transfer {
    char *data;
    int bytes, peer;
    bool sends;
    MPI_Request request;
} bty_transfer;

struct bty_mpi_team {
    bty_context *context;
    MPI_Comm comm;
    int rank, ranks, gpu;
    int64_t most_message_bytes;
    uint64_t messages, bytes_sent, collectives, collective_bytes;
    char error[BTY_TEAM_ERROR_CHARS];

    /* These belong to the current call. */
    bty_arena arena;
    bty_transfer *transfers;
    size_t transfer_count, transfer_room;

    /* Where each rank's slice of the input and of the output starts, and then the total. */
    int64_t *starts, *out_starts;
    uint64_t *pairs; /* room for two words from each rank */
};

/* ---- Errors: team.c -------------------------------------------------------------------------- */

/* Passes on the status of a call on the team's context, with its text. */
static inline bty_status bty_local(bty_mpi_team *team, bty_status status) {
    return status == BTY_OK ? status
                            : BTY_FAIL(team, status, "%s", bty_context_error(team->context));
}

/* Likewise for an MPI call. */
bty_status bty_team_check_mpi(bty_mpi_team *team, int code);

static inline bty_status bty_team_read_options(bty_mpi_team *team, const void *given, void *ours,
                                               size_t size) {
    return bty_local(team, bty_read_options(team->context, given, ours, size));
}

/* A distributed array is one line. */
static inline bty_status bty_team_refuse_lines(bty_mpi_team *team, uint32_t slice_dims,
                                               const bty_array *offsets) {
    return slice_dims || offsets
               ? BTY_FAIL(team, BTY_ERROR_ARGUMENT, "slice_dims and offsets do not go with ranks")
               : BTY_OK;
}

bty_status bty_team_check_root(bty_mpi_team *team, int root, bool all_allowed);

/* ---- Agreements: agree.c --------------------------------------------------------------------- */

enum { BTY_MAX_TERMS = 10 };

/* What must be the same on every rank. The list ends at a null name. */
typedef struct bty_terms {
    const char *call;
    struct {
        const char *name;
        int64_t value;
    } list[BTY_MAX_TERMS];
} bty_terms;

/* A term's value for bytes that do not fit in one. `seed` is that of earlier bytes, or 0. */
int64_t bty_team_hash(int64_t seed, const void *bytes, size_t length);
/* `terms` may be null, and is ignored unless `status` is BTY_OK. */
bty_status bty_team_vote(bty_mpi_team *team, bty_status status, const bty_terms *terms);

/* A rank that has failed is sure to get a failure back, which this form shows to analysers. */
static inline bty_status bty_team_agree(bty_mpi_team *team, bty_status status,
                                        const bty_terms *terms) {
    const bty_status agreed = bty_team_vote(team, status, terms);
    return agreed != BTY_OK ? agreed : status;
}

/* Ends an operation: waits for the GPU, and agrees. */
bty_status bty_team_conclude(bty_mpi_team *team, bty_status status);

/* ---- Temporary memory: memory.c -------------------------------------------------------------- */

/* Memory that lasts until it is dropped or the call ends. `memory` points to any pointer. */
bty_status bty_team_acquire(bty_mpi_team *team, bty_space space, int64_t bytes, void *memory);
bty_status bty_team_acquire_vector(bty_mpi_team *team, bty_type type, bty_space space,
                                   int64_t length, bty_array *vector);
/* Ignores memory that the team does not hold. */
void bty_team_drop(bty_mpi_team *team, const void *memory);
/* Drops everything, and returns `status`. */
bty_status bty_team_finish(bty_mpi_team *team, bty_status status);

/* Checks an array, and counts its elements. `name` is for the error text. */
bty_status bty_team_length(bty_mpi_team *team, const bty_array *array, const char *name,
                           int64_t *length);

/* The same for an array that may be null. */
static inline bty_status bty_team_measure(bty_mpi_team *team, const bty_array *array,
                                          const char *name, int64_t *length) {
    if (!array)
        return BTY_FAIL(team, BTY_ERROR_ARGUMENT, "%s is null", name);
    return bty_team_length(team, array, name, length);
}

/* Checks that an output is contiguous and has this type, and gives it as a vector. */
bty_status bty_team_output(bty_mpi_team *team, const bty_array *out, const char *name,
                           bty_type type, bty_array *vector);
/* Fails if two vectors share memory. */
bty_status bty_team_check_apart(bty_mpi_team *team, const bty_array *a, const bty_array *b);
/* A valid array as a vector in `space`: itself if it can be, or else a copy. */
bty_status bty_team_upload(bty_mpi_team *team, const bty_array *array, bty_space space,
                           bty_array *vector);
/* A host vector that stands in for the vector `out`: itself if it can be. */
bty_status bty_team_allocate_output(bty_mpi_team *team, const bty_array *out, bty_array *staged);
bty_status bty_team_download(bty_mpi_team *team, const bty_array *staged, const bty_array *out);
/* The indices from `begin` up to `end` of one dimension. */
bty_array bty_team_cut(bty_array array, int dim, int64_t begin, int64_t end);

/* ---- Exchanges of any size: exchange.c ------------------------------------------------------- */

bty_status bty_team_sum(bty_mpi_team *team, int64_t *numbers, int64_t count);
/* Replaces each number with the sum, modulo 2^64, of those of the earlier ranks. */
bty_status bty_team_sum_earlier(bty_mpi_team *team, int64_t *numbers, int count);
bty_status bty_team_broadcast(bty_mpi_team *team, void *data, int64_t bytes, int root);
/* Sends one number to each rank, and receives one from each. */
bty_status bty_team_transpose(bty_mpi_team *team, const int64_t *sent, int64_t *received);
/* Fills team->pairs. */
bty_status bty_team_gather_pairs(bty_mpi_team *team, const uint64_t pair[2]);
/* Fills team->starts and team->out_starts. Totals that differ are an error on every rank. */
bty_status bty_team_locate(bty_mpi_team *team, int64_t length, int64_t out_length);

/* Notes a message for the next start. Two ranks note those between them in the same order. */
bty_status bty_team_plan(bty_mpi_team *team, bool sends, int peer, const void *data, int64_t bytes);
bty_status bty_team_start(bty_mpi_team *team);
bty_status bty_team_complete(bty_mpi_team *team);
/* One message, at once and with nothing to allocate. */
bty_status bty_team_transfer(bty_mpi_team *team, bool sends, int peer, void *data, int64_t bytes);

#endif
