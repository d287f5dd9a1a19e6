/* Every rank runs the same selection, on the sum of all ranks' counts. */
#include "mpi/range.h"

static bty_status prepare(bty_mpi_team *team, const bty_array *values,
                          const bty_fraction *fractions, int64_t count,
                          const bty_quantile_options *options, bty_quantile_options *chosen,
                          uint64_t range[2]) {
    int64_t length = 0;
    BTY_TRY(bty_team_read_options(team, options, chosen, sizeof *chosen));
    BTY_TRY(bty_team_measure(team, values, "values", &length));
    if (count < 0)
        return BTY_FAIL(team, BTY_ERROR_ARGUMENT, "count is %" PRId64, count);
    if (count > 0)
        BTY_REQUIRE(team, fractions);
    return bty_team_read_range(team, chosen->range, values->type, range);
}

static bty_status run_passes(bty_mpi_team *team, bty_status status, bty_selection *selection,
                             const bty_array *values, const bty_array *out) {
    bty_context *context = team->context;
    for (int done = 0;;) {
        bty_array counts = {0};
        if (status == BTY_OK && !done)
            status = bty_selection_count(context, selection, values);
        if (status == BTY_OK && !done)
            status = bty_selection_counts(context, selection, &counts);
        BTY_TRY(bty_team_agree(team, bty_local(team, status), NULL));
        if (done)
            break;
        BTY_TRY(bty_team_sum(team, counts.data, counts.shape[0]));
        status = bty_selection_narrow(context, selection, &done);
    }
    return bty_team_conclude(team, bty_local(team, bty_selection_read(context, selection, out)));
}

bty_status bty_mpi_quantiles(bty_mpi_team *team, const bty_array *values,
                             const bty_fraction *fractions, int64_t count,
                             const bty_quantile_options *options, const bty_array *out) {
    if (!team)
        return BTY_ERROR_ARGUMENT;
    bty_quantile_options chosen;
    uint64_t range[2] = {0};
    bty_status status = prepare(team, values, fractions, count, options, &chosen, range);
    const size_t bytes = status == BTY_OK ? (size_t)count * sizeof *fractions : 0;
    const int64_t scales_hash = bty_team_hash(
        count, chosen.scales, bytes && chosen.scales ? (size_t)count * sizeof *chosen.scales : 0);
    const bty_terms terms = {"bty_mpi_quantiles",
                             {{"type", values ? values->type : 0},
                              {"fractions", bty_team_hash(scales_hash, fractions, bytes)},
                              {"method", chosen.method},
                              {"keep_nan", chosen.keep_nan != 0},
                              {"range", bty_team_hash(!chosen.range, range, sizeof range)}}};
    BTY_TRY(bty_team_agree(team, status, &terms));

    /* 64-bit integers seldom use their high bits, so a pass for the range saves several. */
    const bool finds_range = !chosen.range && (values->type == BTY_I64 || values->type == BTY_U64);
    if (finds_range)
        BTY_TRY(bty_team_find_range(team, values, 0, range));
    const bty_array ends = bty_vector(range, values->type, BTY_HOST, 2);
    const bool ranged = finds_range || chosen.range;
    chosen.range = ranged && !bty_team_is_empty_range(values->type, range) ? &ends : NULL;
    bty_selection *selection = NULL;
    status =
        bty_selection_create(team->context, values->type, fractions, count, &chosen, &selection);
    status = run_passes(team, status, selection, values, out);
    bty_selection_destroy(selection);
    return status;
}
