/* A rank filters the interior of its slice while the samples for its edges are on their way. */
#include "mpi/halo.h"

typedef struct filtering {
    bty_filter *filter;
    bty_filter_options options;
    bty_window window;
    int64_t taps_hash;
    /* Views with the filtered dimension first, so that a stretch travels as whole planes. */
    bty_array signal, out;
    int64_t plane_bytes;
    bty_edge edges[BTY_EDGES];
    bty_array stretches[BTY_EDGES]; /* in host memory */
} filtering;

static bty_status apply(bty_mpi_team *team, const filtering *job, const bty_array *signal,
                        int64_t begin, int64_t origin, const bty_array *out) {
    const int64_t end = begin + out->shape[0];
    const bty_array before = bty_team_cut(*signal, 0, 0, begin);
    const bty_array slice = bty_team_cut(*signal, 0, begin, end);
    const bty_array after = bty_team_cut(*signal, 0, end, signal->shape[0]);
    bty_filter_options options = job->options;
    options.dim = 0;
    options.origin = origin;
    options.before = &before;
    options.after = &after;
    return bty_local(team, (job->window.convolves ? bty_convolve : bty_correlate)(
                               team->context, &slice, job->filter, &options, out));
}

static bty_array with_first(bty_array array, int dim) {
    const bty_array before = array;
    for (int i = 0; i <= dim; i++) {
        array.shape[i] = before.shape[i ? i - 1 : dim];
        array.strides[i] = before.strides[i ? i - 1 : dim];
    }
    return array;
}

static bty_status prepare(bty_mpi_team *team, const bty_array *signal,
                          const bty_filter_options *options, const bty_array *out, filtering *job) {
    int64_t length = 0;
    bty_filter_info info = BTY_INIT(info);
    bty_filter_options *chosen = &job->options;
    BTY_TRY(bty_team_read_options(team, options, chosen, sizeof *chosen));
    BTY_TRY(bty_team_measure(team, signal, "signal", &length));
    BTY_TRY(bty_team_measure(team, out, "out", &length));
    BTY_TRY(bty_local(team, bty_filter_describe(team->context, job->filter, &info)));
    if (chosen->before || chosen->after)
        return BTY_FAIL(team, BTY_ERROR_ARGUMENT, "before and after are the other ranks' slices");
    if (chosen->dim < -signal->ndim || chosen->dim >= signal->ndim)
        return BTY_FAIL(team, BTY_ERROR_ARGUMENT, "dim is %d, but signal has %d dimensions",
                        chosen->dim, signal->ndim);
    if (out->ndim != signal->ndim ||
        memcmp(out->shape, signal->shape, (size_t)out->ndim * sizeof *out->shape) != 0)
        return BTY_FAIL(team, BTY_ERROR_ARGUMENT, "out and signal differ in shape");
    chosen->dim += chosen->dim < 0 ? signal->ndim : 0;
    job->signal = with_first(*signal, chosen->dim);
    job->out = with_first(*out, chosen->dim);
    job->plane_bytes =
        bty_dense(NULL, signal->type, BTY_HOST, signal->ndim, job->signal.shape).strides[0];
    job->window = (bty_window){0, info.count, chosen->origin, job->window.convolves, chosen->mode};
    job->taps_hash = bty_team_hash(0, info.taps, (size_t)info.count * sizeof *info.taps);
    /* Filtering nothing checks the rest. */
    const bty_array nothing = bty_team_cut(job->out, 0, 0, 0);
    return apply(team, job, &job->signal, 0, 0, &nothing);
}

/* The planes that a stretch takes from one rank on its first or second lap: where they are in that
 * rank's slice and in the stretch. */
typedef struct run {
    int64_t in_slice, in_stretch, planes;
} run;

static run run_of(const bty_mpi_team *team, const bty_edge *edge, int lap, int owner) {
    const int64_t first = edge->first - lap * team->starts[team->ranks];
    const int64_t begin = bty_max(first, team->starts[owner]);
    const int64_t end = bty_min(first + edge->length, team->starts[owner + 1]);
    return (run){begin - team->starts[owner], begin - first, bty_max(end - begin, 0)};
}

/* Copies what `peer` needs of this rank's slice to *bytes bytes into `buffer`, and plans to send
 * it. With a null buffer, only adds to *bytes. */
static bty_status pack_for(bty_mpi_team *team, const filtering *job, int peer, char *buffer,
                           int64_t *bytes) {
    bty_edge edges[BTY_EDGES];
    bty_team_find_edges(&job->window, team->starts[peer], team->starts[peer + 1], edges);
    for (int i = 0; i < 2 * BTY_EDGES; i++) {
        const run part = run_of(team, &edges[i / 2], i % 2, team->rank);
        const int64_t part_bytes = part.planes * job->plane_bytes;
        if (buffer && part_bytes > 0) {
            const bty_array planes =
                bty_team_cut(job->signal, 0, part.in_slice, part.in_slice + part.planes);
            const bty_array packed =
                bty_dense(buffer + *bytes, planes.type, BTY_HOST, planes.ndim, planes.shape);
            BTY_TRY(bty_local(team, bty_array_copy(team->context, &planes, &packed)));
            BTY_TRY(bty_team_plan(team, true, peer, packed.data, part_bytes));
        }
        *bytes += part_bytes;
    }
    return BTY_OK;
}

static bty_status plan_stretch(bty_mpi_team *team, filtering *job, int index) {
    const bty_edge *edge = &job->edges[index];
    const bty_array like = bty_team_cut(job->signal, 0, 0, edge->length);
    char *planes = NULL;
    BTY_TRY(bty_team_acquire(team, BTY_HOST, edge->length * job->plane_bytes, &planes));
    job->stretches[index] = bty_dense(planes, like.type, BTY_HOST, like.ndim, like.shape);
    for (int lap = 0; lap < 2; lap++) {
        for (int owner = 0; owner < team->ranks; owner++) {
            const run part = run_of(team, edge, lap, owner);
            if (part.planes > 0)
                BTY_TRY(bty_team_plan(team, false, owner,
                                      planes + part.in_stretch * job->plane_bytes,
                                      part.planes * job->plane_bytes));
        }
    }
    return BTY_OK;
}

static bty_status plan_halos(bty_mpi_team *team, filtering *job) {
    int64_t bytes = 0;
    char *buffer = NULL;
    for (int peer = 0; peer < team->ranks; peer++)
        BTY_TRY(pack_for(team, job, peer, NULL, &bytes));
    BTY_TRY(bty_team_acquire(team, BTY_HOST, bytes, &buffer));
    bytes = 0;
    for (int peer = 0; peer < team->ranks; peer++)
        BTY_TRY(pack_for(team, job, peer, buffer, &bytes));
    for (int i = 0; i < BTY_EDGES; i++)
        BTY_TRY(plan_stretch(team, job, i));
    return BTY_OK;
}

static bty_array outputs_of(const bty_mpi_team *team, const filtering *job, int64_t begin,
                            int64_t end) {
    const int64_t first = team->starts[team->rank];
    return bty_team_cut(job->out, 0, begin - first, end - first);
}

static bty_status filter_edge(bty_mpi_team *team, const filtering *job, int index) {
    const bty_edge *edge = &job->edges[index];
    const bty_array *arrived = &job->stretches[index];
    const bty_array out = outputs_of(team, job, edge->begin, edge->end);
    bty_array flat;
    BTY_TRY(bty_team_upload(team, arrived, out.space, &flat));
    const bty_array stretch =
        bty_dense(flat.data, flat.type, flat.space, arrived->ndim, arrived->shape);
    return apply(team, job, &stretch, 0, edge->origin, &out);
}

static bty_status agree_on_filter(bty_mpi_team *team, bty_status status, const filtering *job) {
    const bty_filter_options *options = &job->options;
    const size_t other_dims = job->signal.ndim > 0 ? (size_t)job->signal.ndim - 1 : 0;
    const double constant = options->mode == BTY_MODE_CONSTANT ? options->constant : 0;
    const bty_terms terms = {
        job->window.convolves ? "bty_mpi_convolve" : "bty_mpi_correlate",
        {{"type", job->signal.type},
         {"the type of out", job->out.type},
         {"dim", options->dim},
         {"the other dimensions", bty_team_hash(0, job->signal.shape + 1, 8 * other_dims)},
         {"taps", job->taps_hash},
         {"mode", options->mode},
         {"constant", bty_team_hash(0, &constant, sizeof constant)},
         {"origin", options->origin},
         {"method", options->method}}};
    return bty_team_agree(team, status, &terms);
}

static bty_status filter_slices(bty_mpi_team *team, const bty_array *signal,
                                const bty_filter_options *options, const bty_array *out,
                                filtering *job) {
    BTY_TRY(agree_on_filter(team, prepare(team, signal, options, out, job), job));
    BTY_TRY(bty_team_locate(team, job->signal.shape[0], job->signal.shape[0]));
    const int64_t first = team->starts[team->rank];
    job->window.total = team->starts[team->ranks];
    bty_team_find_edges(&job->window, first, team->starts[team->rank + 1], job->edges);
    BTY_TRY(bty_team_agree(team, plan_halos(team, job), NULL));
    BTY_TRY(bty_team_start(team));
    const bty_array interior = outputs_of(team, job, job->edges[0].end, job->edges[1].begin);
    bty_status status =
        apply(team, job, &job->signal, job->edges[0].end - first, job->window.origin, &interior);
    BTY_TRY(bty_team_complete(team));
    for (int i = 0; status == BTY_OK && i < BTY_EDGES; i++)
        status = filter_edge(team, job, i);
    return bty_team_conclude(team, status);
}

bty_status bty_mpi_correlate(bty_mpi_team *team, const bty_array *signal, bty_filter *filter,
                             const bty_filter_options *options, const bty_array *out) {
    filtering job = {.filter = filter};
    return team ? bty_team_finish(team, filter_slices(team, signal, options, out, &job))
                : BTY_ERROR_ARGUMENT;
}

bty_status bty_mpi_convolve(bty_mpi_team *team, const bty_array *signal, bty_filter *filter,
                            const bty_filter_options *options, const bty_array *out) {
    filtering job = {.filter = filter, .window.convolves = true};
    return team ? bty_team_finish(team, filter_slices(team, signal, options, out, &job))
                : BTY_ERROR_ARGUMENT;
}
