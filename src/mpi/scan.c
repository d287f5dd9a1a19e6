/* Each rank finds its total, learns that of the earlier ranks, and scans with that as its carry. */
#include "mpi/team.h"

/* The sums that lead to a total are thrown away, so they go to a buffer that stays in the cache. */
enum { HOST_PIECE = 1 << 18, GPU_PIECE = 1 << 24 };

typedef struct scanning {
    bty_scan_options options;
    bty_array values, out; /* vectors */
    int64_t total;         /* modulo 2^64 */
    uint64_t last_value;   /* holds an element */
} scanning;

static bty_status fetch_last(bty_mpi_team *team, const bty_array *vector, void *element) {
    const bty_array last = bty_team_cut(*vector, 0, vector->shape[0] - 1, vector->shape[0]);
    const bty_array out = bty_vector(element, vector->type, BTY_HOST, 1);
    return bty_local(team, bty_array_copy(team->context, &last, &out));
}

static bty_status scan_and_wait(bty_mpi_team *team, const bty_array *values,
                                const bty_scan_options *options, const bty_array *out) {
    const bty_status status = bty_scan(team->context, values, options, out);
    return bty_local(team, status != BTY_OK ? status : bty_context_wait(team->context));
}

static bty_status find_total(bty_mpi_team *team, scanning *job) {
    const int64_t length = job->values.shape[0];
    const int64_t piece = bty_min(length, job->values.space == BTY_HOST ? HOST_PIECE : GPU_PIECE);
    bty_array sums;
    BTY_TRY(bty_team_acquire_vector(team, BTY_I64, job->values.space, piece, &sums));
    for (int64_t done = 0; done < length; done += piece) {
        const bty_array part = bty_team_cut(job->values, 0, done, bty_min(done + piece, length));
        const bty_scan_options carried = {sizeof carried, .carry = job->total};
        sums.shape[0] = part.shape[0];
        const bty_status status = scan_and_wait(team, &part, &carried, &sums);
        if (status != BTY_OK && status != BTY_ERROR_OVERFLOW)
            return status;
        BTY_TRY(fetch_last(team, &sums, &job->total));
    }
    return length > 0 ? fetch_last(team, &job->values, &job->last_value) : BTY_OK;
}

static bty_status prepare(bty_mpi_team *team, const bty_array *values,
                          const bty_scan_options *options, const bty_array *out, scanning *job) {
    int64_t length = 0;
    BTY_TRY(bty_team_read_options(team, options, &job->options, sizeof job->options));
    BTY_TRY(bty_team_refuse_lines(team, job->options.slice_dims, job->options.offsets));
    BTY_TRY(bty_team_measure(team, values, "values", &length));
    BTY_REQUIRE(team, out);
    BTY_TRY(bty_team_output(team, out, "out", out->type, &job->out));
    BTY_TRY(bty_team_upload(team, values, values->space, &job->values));
    return team->ranks > 1 ? find_total(team, job) : BTY_OK;
}

/* An exclusive scan leaves out the sum that includes its last value, but a later rank writes it. */
static bty_status check_last_sum(bty_mpi_team *team, const scanning *job) {
    bty_scan_options last = BTY_INIT(last);
    int64_t sum = 0;
    BTY_TRY(fetch_last(team, &job->out, &last.carry));
    const bty_array value = bty_vector(&job->last_value, job->values.type, BTY_HOST, 1);
    const bty_array out = bty_vector(&sum, job->out.type, BTY_HOST, 1);
    return scan_and_wait(team, &value, &last, &out);
}

static bty_status scan(bty_mpi_team *team, const bty_array *values, const bty_scan_options *options,
                       const bty_array *out) {
    scanning job = {0};
    bty_status status = prepare(team, values, options, out, &job);
    const bty_terms terms = {"bty_mpi_scan",
                             {{"type", job.values.type},
                              {"the type of out", job.out.type},
                              {"exclusive", job.options.exclusive != 0},
                              {"carry", job.options.carry}}};
    BTY_TRY(bty_team_agree(team, status, &terms));
    const int64_t length = job.values.shape[0];
    BTY_TRY(bty_team_locate(team, length, length));
    BTY_TRY(bty_team_sum_earlier(team, &job.total, 1));
    job.options.carry = (int64_t)((uint64_t)job.options.carry + (uint64_t)job.total);
    status = scan_and_wait(team, &job.values, &job.options, &job.out);
    if (status == BTY_OK && job.options.exclusive && length > 0 &&
        team->starts[team->rank + 1] < team->starts[team->ranks])
        status = check_last_sum(team, &job);
    return bty_team_conclude(team, status);
}

bty_status bty_mpi_scan(bty_mpi_team *team, const bty_array *values,
                        const bty_scan_options *options, const bty_array *out) {
    return team ? bty_team_finish(team, scan(team, values, options, out)) : BTY_ERROR_ARGUMENT;
}
