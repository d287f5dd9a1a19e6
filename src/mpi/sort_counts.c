#include "mpi/sort.h"

static bty_axis unit_axis(bty_type type, const uint64_t range[2]) {
    const uint64_t zero = 0;
    const uint64_t least = bty_team_place(type, range, 0);
    const uint64_t first = least - bty_team_place(type, &zero, 0);
    bty_axis axis =
        bty_integer_axis((int64_t)(bty_team_place(type, range, 1) - least) + 1, (int64_t)first, 1);
    axis.flags = type == BTY_U64 ? BTY_AXIS_UNSIGNED : 0;
    return axis;
}

static bty_status count_keys(bty_mpi_team *team, const bty_sorting *job, const bty_axis *axis,
                             bty_array *counts) {
    bty_context *context = team->context;
    bty_histogram *histogram = NULL;
    BTY_TRY(bty_team_acquire_vector(team, BTY_I64, BTY_HOST, axis->bins, counts));
    BTY_TRY(bty_local(team, bty_histogram_create(context, axis, 1, NULL, &histogram)));
    bty_status status = bty_histogram_fill(context, histogram, job->keys, NULL);
    if (status == BTY_OK)
        status = bty_histogram_read(context, histogram, BTY_COUNTS, 0, counts);
    bty_histogram_destroy(context, histogram);
    BTY_TRY(bty_local(team, status));
    int64_t counted = 0;
    for (int64_t bin = 0; bin < axis->bins; bin++)
        counted += ((const int64_t *)counts->data)[bin];
    if (counted < job->length)
        return BTY_FAIL(team, BTY_ERROR_RANGE, "a key lies outside the range that was given");
    return BTY_OK;
}

static bty_status fill_slice(bty_mpi_team *team, const bty_sorting *job, const bty_axis *axis,
                             bty_array counts) {
    const bty_expand_options options = {sizeof options, axis->first, team->out_starts[team->rank],
                                        job->descending};
    BTY_TRY(bty_team_upload(team, &counts, job->out_keys.space, &counts));
    return bty_local(team, bty_expand(team->context, &counts, &options, &job->out_keys));
}

bty_status bty_team_sort_by_counts(bty_mpi_team *team, const bty_sorting *job) {
    const bty_axis axis = unit_axis(job->keys->type, job->range);
    bty_array counts;
    BTY_TRY(bty_team_agree(team, count_keys(team, job, &axis, &counts), NULL));
    BTY_TRY(bty_team_sum(team, counts.data, axis.bins));
    return bty_team_conclude(team, fill_slice(team, job, &axis, counts));
}
