/* Allocating distributed arrays, and moving them between ranks. */
#include "mpi/team.h"

static bty_status allocate_slice(bty_mpi_team *team, bty_type type, bty_space space, int64_t total,
                                 bty_array *slice) {
    BTY_REQUIRE(team, slice);
    *slice = bty_vector(NULL, type, space, 0);
    int64_t length = 0;
    BTY_TRY(bty_team_measure(team, slice, "slice", &length));
    length = total / team->ranks + (team->rank < total % team->ranks);
    if (total < 0 || length > INT64_MAX / 8)
        return BTY_FAIL(team, BTY_ERROR_ARGUMENT, "total is %" PRId64, total);
    const size_t bytes = (size_t)(length * bty_size_of(type));
    BTY_TRY(bty_local(team, bty_memory_allocate(team->context, space, bytes, &slice->data)));
    slice->shape[0] = length;
    return BTY_OK;
}

bty_status bty_mpi_allocate(bty_mpi_team *team, bty_type type, bty_space space, int64_t total,
                            bty_array *slice) {
    if (!team)
        return BTY_ERROR_ARGUMENT;
    const bty_terms terms = {"bty_mpi_allocate", {{"type", type}, {"total", total}}};
    const bty_status status =
        bty_team_agree(team, allocate_slice(team, type, space, total, slice), &terms);
    if (status != BTY_OK)
        bty_mpi_release(team, slice);
    return status;
}

void bty_mpi_release(bty_mpi_team *team, bty_array *vector) {
    if (!team || !vector)
        return;
    bty_memory_release(team->context, vector->space, vector->data,
                       (size_t)(vector->shape[0] * bty_size_of(vector->type)));
    vector->data = NULL;
    vector->shape[0] = 0;
}

static bty_status check_locate(bty_mpi_team *team, int64_t length, const int64_t *first,
                               const int64_t *total) {
    BTY_REQUIRE(team, first);
    BTY_REQUIRE(team, total);
    return length < 0 ? BTY_FAIL(team, BTY_ERROR_ARGUMENT, "length is %" PRId64, length) : BTY_OK;
}

bty_status bty_mpi_locate(bty_mpi_team *team, int64_t length, int64_t *first, int64_t *total) {
    if (!team)
        return BTY_ERROR_ARGUMENT;
    BTY_TRY(bty_team_agree(team, check_locate(team, length, first, total),
                           &(bty_terms){.call = "bty_mpi_locate"}));
    BTY_TRY(bty_team_locate(team, length, length));
    *first = team->starts[team->rank];
    *total = team->starts[team->ranks];
    return BTY_OK;
}

/* Vectors. The first two are in host memory. */
typedef struct move {
    bty_array from, to, out;
} move;

/* A null name marks an array that this rank does not have. */
static bty_status prepare_move(bty_mpi_team *team, const bty_array *in, const char *in_name,
                               const bty_array *out, const char *out_name, move *job) {
    int64_t length = 0;
    BTY_TRY(in_name ? bty_team_measure(team, in, in_name, &length)
                    : bty_team_measure(team, out, out_name, &length));
    job->from = job->out = bty_vector(NULL, (in_name ? in : out)->type, BTY_HOST, 0);
    if (out_name)
        BTY_TRY(bty_team_output(team, out, out_name, job->from.type, &job->out));
    if (in_name)
        BTY_TRY(bty_team_upload(team, in, BTY_HOST, &job->from));
    BTY_TRY(bty_team_allocate_output(team, &job->out, &job->to));
    return bty_team_check_apart(team, &job->from, &job->to);
}

/* Plans a message to or from each rank whose slice in `theirs` meets this rank's in `ours`. */
static bty_status plan_overlaps(bty_mpi_team *team, bool sends, const bty_array *vector,
                                const int64_t *ours, const int64_t *theirs) {
    const int64_t first = ours[team->rank];
    for (int peer = 0; peer < team->ranks; peer++) {
        const int64_t begin = bty_max(first, theirs[peer]) - first;
        const int64_t end = bty_min(ours[team->rank + 1], theirs[peer + 1]) - first;
        if (begin < end)
            BTY_TRY(bty_team_plan(team, sends, peer, bty_team_cut(*vector, 0, begin, end).data,
                                  (end - begin) * vector->strides[0]));
    }
    return BTY_OK;
}

static bty_status run_move(bty_mpi_team *team, bty_status status, const char *call, int root,
                           const move *job) {
    BTY_TRY(bty_team_agree(team, status,
                           &(bty_terms){call, {{"type", job->from.type}, {"root", root}}}));
    BTY_TRY(bty_team_locate(team, job->from.shape[0], job->to.shape[0]));
    status = plan_overlaps(team, false, &job->to, team->out_starts, team->starts);
    if (status == BTY_OK)
        status = plan_overlaps(team, true, &job->from, team->starts, team->out_starts);
    BTY_TRY(bty_team_agree(team, status, NULL));
    BTY_TRY(bty_team_start(team));
    BTY_TRY(bty_team_complete(team));
    return bty_team_conclude(team, bty_team_download(team, &job->to, &job->out));
}

bty_status bty_mpi_redistribute(bty_mpi_team *team, const bty_array *slice, const bty_array *out) {
    if (!team)
        return BTY_ERROR_ARGUMENT;
    move job = {0};
    const bty_status status = prepare_move(team, slice, "slice", out, "out", &job);
    return bty_team_finish(team, run_move(team, status, "bty_mpi_redistribute", 0, &job));
}

bty_status bty_mpi_scatter(bty_mpi_team *team, const bty_array *whole, int root,
                           const bty_array *slice) {
    if (!team)
        return BTY_ERROR_ARGUMENT;
    move job = {0};
    bty_status status = bty_team_check_root(team, root, false);
    if (status == BTY_OK)
        status =
            prepare_move(team, whole, team->rank == root ? "whole" : NULL, slice, "slice", &job);
    return bty_team_finish(team, run_move(team, status, "bty_mpi_scatter", root, &job));
}

bty_status bty_mpi_gather(bty_mpi_team *team, const bty_array *slice, int root,
                          const bty_array *whole) {
    if (!team)
        return BTY_ERROR_ARGUMENT;
    move job = {0};
    bty_status status = bty_team_check_root(team, root, false);
    if (status == BTY_OK)
        status =
            prepare_move(team, slice, "slice", whole, team->rank == root ? "whole" : NULL, &job);
    return bty_team_finish(team, run_move(team, status, "bty_mpi_gather", root, &job));
}

static bty_status broadcast(bty_mpi_team *team, const bty_array *array, int root) {
    const bool sends = team->rank == root;
    move job = {0};
    bty_status status = bty_team_check_root(team, root, false);
    if (status == BTY_OK)
        status =
            prepare_move(team, array, sends ? "array" : NULL, array, sends ? NULL : "array", &job);
    const bty_array *buffer = sends ? &job.from : &job.to;
    const bty_terms terms = {
        "bty_mpi_broadcast",
        {{"type", buffer->type}, {"length", buffer->shape[0]}, {"root", root}}};
    BTY_TRY(bty_team_agree(team, status, &terms));
    BTY_TRY(bty_team_broadcast(team, buffer->data, buffer->shape[0] * buffer->strides[0], root));
    return bty_team_conclude(team, bty_team_download(team, &job.to, &job.out));
}

bty_status bty_mpi_broadcast(bty_mpi_team *team, const bty_array *array, int root) {
    return team ? bty_team_finish(team, broadcast(team, array, root)) : BTY_ERROR_ARGUMENT;
}
