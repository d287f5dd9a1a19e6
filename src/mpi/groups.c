/* Statistics of groups. Those that merge come from the sum of the ranks' histograms. For quantiles,
 * a sort across the ranks is cut between groups, so that each rank gets some groups whole. */
#include "mpi/team.h"

typedef struct grouping {
    bty_mpi_team *team;
    const bty_array *keys, *values;
    int64_t groups;
    bty_group_options options;
    /* These outlast the collective calls that this one makes. */
    bty_histogram *own, *sum;
    bty_arena arena;
} grouping;

static bty_status acquire_vector(grouping *call, bty_type type, bty_space space, int64_t length,
                                 bty_array *vector) {
    bty_context *context = call->team->context;
    const size_t bytes = (size_t)bty_round_up(bty_max(length, 1) * bty_size_of(type), 8);
    bty_arena_block *block = bty_arena_add(context, &call->arena, space, bytes);
    BTY_TRY(bty_local(call->team, block ? bty_memory_allocate(context, space, bytes, &block->memory)
                                        : BTY_ERROR_MEMORY));
    *vector = bty_vector(block->memory, type, space, length);
    return BTY_OK;
}

/* Sets call->sum to the ranks' histogram of the keys, with those statistics of the values. */
static bty_status add_up(grouping *call, uint64_t statistics, const bty_array *mask) {
    bty_context *context = call->team->context;
    const bty_axis axis = bty_integer_axis(call->groups, 0, 1);
    const bty_histogram_options options = {sizeof options, .statistics = statistics};
    const bty_fill_options fill = {sizeof fill, .mask = mask,
                                   .values = statistics ? call->values : NULL};
    bty_histogram_destroy(context, call->own);
    bty_histogram_destroy(context, call->sum);
    call->sum = NULL;
    bty_status status = bty_histogram_create(context, &axis, 1, &options, &call->own);
    if (status == BTY_OK)
        status = bty_histogram_fill(context, call->own, call->keys, &fill);
    BTY_TRY(bty_team_agree(call->team, bty_local(call->team, status), NULL));
    return bty_mpi_histogram_sum(call->team, call->own, BTY_ALL_RANKS, &call->sum);
}

/* A rank's share of the sorted samples, and of the groups. */
typedef struct share {
    int64_t first_group, end_group;
    bty_array keys, values, mask, results;
} share;

/* The first group that starts in a rank's even part of the samples, or in a later one. */
static int64_t first_group_of(const grouping *call, const uint64_t *starts, int rank) {
    const uint64_t even = (uint64_t)((bty_u128)starts[call->groups + 1] * (unsigned)rank /
                                     (unsigned)call->team->ranks);
    return rank == call->team->ranks ? call->groups
           : even == 0               ? 0
                                     : bty_count_up_to(starts, call->groups, even - 1);
}

static bty_status prepare_share(grouping *call, const bty_array *out, int64_t results, share *own) {
    bty_mpi_team *team = call->team;
    bty_array counts;
    BTY_TRY(acquire_vector(call, BTY_U64, BTY_HOST, call->groups + 2, &counts));
    BTY_TRY(bty_local(team, bty_histogram_read(team->context, call->sum, BTY_COUNTS,
                                               BTY_READ_FLOW | BTY_READ_CUMULATIVE, &counts)));
    const uint64_t *starts = counts.data;
    own->first_group = first_group_of(call, starts, team->rank);
    own->end_group = first_group_of(call, starts, team->rank + 1);
    const int64_t length =
        (int64_t)(starts[team->rank + 1 == team->ranks ? call->groups + 1 : own->end_group] -
                  (team->rank == 0 ? 0 : starts[own->first_group]));
    const bty_space space = call->keys->space;
    BTY_TRY(acquire_vector(call, call->keys->type, space, length, &own->keys));
    BTY_TRY(acquire_vector(call, call->values->type, space, length, &own->values));
    if (call->options.mask)
        BTY_TRY(acquire_vector(call, call->options.mask->type, space, length, &own->mask));
    return acquire_vector(call, out->type, BTY_HOST, results, &own->results);
}

/* The results of other ranks' groups become zeros, so that a sum puts all together. */
static bty_status find_own_quantiles(grouping *call, const share *own, int64_t words) {
    bty_mpi_team *team = call->team;
    bty_group_options options = call->options;
    options.mask = options.mask ? &own->mask : NULL;
    bty_array found;
    BTY_TRY(
        acquire_vector(call, own->results.type, own->keys.space, own->results.shape[0], &found));
    BTY_TRY(bty_local(team,
                      bty_group_statistics(team->context, &own->keys, &own->values, call->groups,
                                           &(bty_statistic){BTY_QUANTILES}, 1, &options, &found)));
    memset(own->results.data, 0, (size_t)words * 8);
    for (int64_t row = 0; row < found.shape[0]; row += call->groups) {
        const bty_array from = bty_team_cut(found, 0, row + own->first_group, row + own->end_group);
        const bty_array to =
            bty_team_cut(own->results, 0, row + own->first_group, row + own->end_group);
        BTY_TRY(bty_local(team, bty_array_copy(team->context, &from, &to)));
    }
    return BTY_OK;
}

static bty_status find_quantiles(grouping *call, const bty_array *out) {
    bty_mpi_team *team = call->team;
    const int64_t results =
        (call->options.fractions ? call->options.fraction_count : 1) * call->groups;
    const int64_t bytes = results * bty_size_of(out->type), words = bty_divide_up(bytes, 8);
    share own = {0};
    BTY_TRY(add_up(call, 0, NULL));
    BTY_TRY(bty_team_agree(team, prepare_share(call, out, results, &own), NULL));
    bty_sort_options sorting = {sizeof sorting, .values = call->values,
                                .sorted_values = &own.values};
    BTY_TRY(bty_mpi_sort(team, call->keys, &sorting, &own.keys));
    sorting.values = call->options.mask;
    sorting.sorted_values = &own.mask;
    if (sorting.values)
        BTY_TRY(bty_mpi_sort(team, call->keys, &sorting, &own.keys));
    BTY_TRY(bty_team_conclude(team, find_own_quantiles(call, &own, words)));
    BTY_TRY(bty_team_sum(team, own.results.data, words));
    if (bytes > 0)
        memcpy(out->data, own.results.data, (size_t)bytes);
    return BTY_OK;
}

/* Sets *hash to one of all that the ranks must agree on. */
static bty_status check(grouping *call, const bty_statistic *statistics, int count,
                        const bty_group_options *options, const bty_array *outs, int64_t *hash) {
    bty_mpi_team *team = call->team;
    const bty_group_options *chosen = &call->options;
    BTY_REQUIRE(team, statistics);
    BTY_REQUIRE(team, outs);
    int64_t length = 0;
    BTY_TRY(bty_team_read_options(team, options, &call->options, sizeof call->options));
    BTY_TRY(bty_team_measure(team, call->keys, "keys", &length));
    if (chosen->slice_dims || chosen->keep_nan)
        return BTY_FAIL(team, BTY_ERROR_ARGUMENT, "slice_dims and keep_nan do not go with ranks");
    /* With no statistics, a call only checks its arguments. */
    BTY_TRY(bty_local(team, bty_group_statistics(team->context, call->keys, call->values, 0,
                                                 statistics, count < 0 ? count : 0, chosen, outs)));
    const size_t fractions = chosen->fractions ? (size_t)chosen->fraction_count : 0;
    for (int i = 0; i < count; i++) {
        bty_array vector;
        BTY_TRY(bty_team_output(team, &outs[i], "out", outs[i].type, &vector));
        const int64_t each =
            statistics[i] == BTY_QUANTILES && chosen->fractions ? (int64_t)fractions : 1;
        if (vector.space != BTY_HOST || (bty_i128)each * call->groups != vector.shape[0])
            return BTY_FAIL(team, BTY_ERROR_ARGUMENT,
                            "outs[%d] must be in host memory, with %" PRId64 " for each group", i,
                            each);
        if ((unsigned)statistics[i] > BTY_QUANTILES ||
            (statistics[i] != BTY_COUNT && !call->values))
            return BTY_FAIL(team, BTY_ERROR_ARGUMENT, "%d is not a statistic, or values is null",
                            (int)statistics[i]);
        *hash = bty_team_hash(*hash + statistics[i], &outs[i].type, sizeof outs[i].type);
    }
    *hash = bty_team_hash(*hash, chosen->fractions, fractions * sizeof *chosen->fractions);
    *hash = bty_team_hash(*hash, chosen->scales,
                          chosen->scales ? fractions * sizeof *chosen->scales : 0);
    return BTY_OK;
}

static bty_status run(grouping *call, const bty_statistic *statistics, int count,
                      const bty_group_options *options, const bty_array *outs) {
    bty_mpi_team *team = call->team;
    int64_t hash = 0;
    bty_status status = check(call, statistics, count, options, outs, &hash);
    const bty_terms terms = {"bty_mpi_group_statistics",
                             {{"the keys' type", call->keys ? call->keys->type : 0},
                              {"the values' type", call->values ? call->values->type : 0},
                              {"groups", call->groups},
                              {"statistics", hash},
                              {"having a mask", call->options.mask != NULL},
                              {"ddof", call->options.ddof},
                              {"method", call->options.method}}};
    BTY_TRY(bty_team_agree(team, status, &terms));
    uint64_t wanted = 0;
    for (int i = 0; call->groups > 0 && i < count; i++) {
        if (statistics[i] == BTY_QUANTILES)
            BTY_TRY(find_quantiles(call, &outs[i]));
        else
            wanted |= 1U << statistics[i];
    }
    /* Counts alone must still see the values, to leave out NaN. */
    if (wanted)
        BTY_TRY(add_up(call,
                       wanted != 1U << BTY_COUNT ? wanted
                       : call->values            ? 1U << BTY_MAX
                                                 : 0,
                       call->options.mask));
    const bty_statistic_options reading = {sizeof reading, 0, call->options.ddof};
    for (int i = 0; wanted && status == BTY_OK && i < count; i++)
        if (statistics[i] != BTY_QUANTILES)
            status = bty_histogram_statistic(team->context, call->sum, statistics[i], &reading,
                                             &outs[i]);
    return bty_team_conclude(team, bty_local(team, status));
}

bty_status bty_mpi_group_statistics(bty_mpi_team *team, const bty_array *keys,
                                    const bty_array *values, int64_t groups,
                                    const bty_statistic *statistics, int count,
                                    const bty_group_options *options, const bty_array *outs) {
    if (!team)
        return BTY_ERROR_ARGUMENT;
    grouping call = {team, keys, values, .groups = groups};
    const bty_status status = run(&call, statistics, count, options, outs);
    bty_histogram_destroy(team->context, call.own);
    bty_histogram_destroy(team->context, call.sum);
    bty_arena_clear(team->context, &call.arena, bty_memory_release);
    return bty_team_finish(team, status);
}
