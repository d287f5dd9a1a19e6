/* Runs arrive in rank order and the second sort is stable, so the whole sort is. */
#include "mpi/sort.h"

/* The keys, or what moves with them. All are vectors, and all but `out` are in host memory. */
typedef struct column {
    bty_array sent, received, out;
} column;

typedef struct exchanging {
    const bty_sorting *job;
    column columns[2];
    int column_count;
    int64_t *cuts, *sent_counts, *received_counts, *scratch;
} exchanging;

static bty_status number_keys(bty_mpi_team *team, const bty_sorting *job, bty_array *indices) {
    const int64_t first = team->starts[team->rank];
    bty_array numbers;
    BTY_TRY(bty_team_acquire_vector(team, job->out_values.type, BTY_HOST, job->length, &numbers));
    for (int64_t i = 0; numbers.strides[0] == 4 && i < job->length; i++)
        ((uint32_t *)numbers.data)[i] = (uint32_t)(first + i);
    for (int64_t i = 0; numbers.strides[0] == 8 && i < job->length; i++)
        ((int64_t *)numbers.data)[i] = first + i;
    BTY_TRY(bty_team_upload(team, &numbers, job->keys->space, indices));
    if (indices->data != numbers.data)
        bty_team_drop(team, numbers.data);
    return BTY_OK;
}

static bty_status move_to_host(bty_mpi_team *team, bty_array *vector) {
    const void *before = vector->data;
    BTY_TRY(bty_team_upload(team, vector, BTY_HOST, vector));
    if (vector->data != before)
        bty_team_drop(team, before);
    return BTY_OK;
}

static bty_status sort_own(exchanging *self, bty_mpi_team *team) {
    const bty_sorting *job = self->job;
    const bty_array *keys = job->keys;
    const bty_array range = bty_vector(job->range, keys->type, BTY_HOST, 2);
    bty_array *values = &self->columns[1].sent;
    bty_sort_options options = {sizeof options, job->descending, job->has_range ? &range : NULL,
                                .values = job->indices ? values : job->values,
                                .sorted_values = self->column_count > 1 ? values : NULL};
    if (job->indices)
        BTY_TRY(number_keys(team, job, values));
    else if (job->values)
        BTY_TRY(bty_team_acquire_vector(team, job->values->type, keys->space, job->length, values));
    BTY_TRY(bty_team_acquire_vector(team, keys->type, keys->space, job->length,
                                    &self->columns[0].sent));
    BTY_TRY(bty_local(team, bty_sort(team->context, keys, &options, &self->columns[0].sent)));
    BTY_TRY(bty_local(team, bty_context_wait(team->context)));
    for (int i = 0; i < self->column_count; i++)
        BTY_TRY(move_to_host(team, &self->columns[i].sent));
    return BTY_OK;
}

static bty_status prepare(exchanging *self, bty_mpi_team *team) {
    const bty_sorting *job = self->job;
    const int64_t ranks = team->ranks;
    BTY_TRY(sort_own(self, team));
    self->columns[0].out = job->out_keys;
    self->columns[1].out = job->out_values;
    if (job->indices)
        BTY_TRY(bty_team_acquire_vector(team, job->keys->type, job->keys->space,
                                        job->out_values.shape[0], &self->columns[0].out));
    for (int i = 0; i < self->column_count; i++)
        BTY_TRY(bty_team_allocate_output(team, &self->columns[i].out, &self->columns[i].received));
    BTY_TRY(bty_team_acquire(team, BTY_HOST, 8 * ((3 + BTY_SPLIT_WORDS) * ranks + 1), &self->cuts));
    self->sent_counts = self->cuts + ranks + 1;
    self->received_counts = self->sent_counts + ranks;
    self->scratch = self->received_counts + ranks;
    return BTY_OK;
}

static bty_status plan_runs(bty_mpi_team *team, bool sends, const bty_array *vector,
                            const int64_t *counts) {
    int64_t first = 0;
    for (int peer = 0; peer < team->ranks; first += counts[peer++])
        BTY_TRY(bty_team_plan(team, sends, peer,
                              bty_team_cut(*vector, 0, first, first + counts[peer]).data,
                              counts[peer] * vector->strides[0]));
    return BTY_OK;
}

static bty_status plan_columns(const exchanging *self, bty_mpi_team *team) {
    for (int i = 0; i < self->column_count; i++) {
        BTY_TRY(plan_runs(team, true, &self->columns[i].sent, self->sent_counts));
        BTY_TRY(plan_runs(team, false, &self->columns[i].received, self->received_counts));
    }
    return BTY_OK;
}

static bty_status sort_received(const exchanging *self, bty_mpi_team *team) {
    int runs = 0;
    for (int peer = 0; peer < team->ranks; peer++)
        runs += self->received_counts[peer] > 0;
    for (int i = 0; i < self->column_count; i++) {
        bty_team_drop(team, self->columns[i].sent.data);
        BTY_TRY(bty_team_download(team, &self->columns[i].received, &self->columns[i].out));
    }
    const bty_array *keys = &self->columns[0].out;
    const bty_array *values = self->column_count > 1 ? &self->columns[1].out : NULL;
    const bty_sort_options options = {sizeof options, self->job->descending, .values = values,
                                      .sorted_values = values};
    return runs > 1 ? bty_local(team, bty_sort(team->context, keys, &options, keys)) : BTY_OK;
}

bty_status bty_team_sort_by_exchange(bty_mpi_team *team, const bty_sorting *job) {
    exchanging self = {job, .column_count = job->out_values.type ? 2 : 1};
    BTY_TRY(bty_team_agree(team, prepare(&self, team), NULL));
    BTY_TRY(bty_team_split(team, &self.columns[0].sent, job->descending, self.scratch, self.cuts));
    for (int peer = 0; peer < team->ranks; peer++)
        self.sent_counts[peer] = self.cuts[peer + 1] - self.cuts[peer];
    BTY_TRY(bty_team_transpose(team, self.sent_counts, self.received_counts));
    BTY_TRY(bty_team_agree(team, plan_columns(&self, team), NULL));
    BTY_TRY(bty_team_start(team));
    BTY_TRY(bty_team_complete(team));
    return bty_team_conclude(team, sort_received(&self, team));
}
