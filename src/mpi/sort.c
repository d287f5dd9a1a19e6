/* Checks a sort, and chooses its way. */
#include "mpi/sort.h"

/* Counts are exchanged whole, so they pay only if each rank has several keys for each. */
enum { MIN_KEYS_PER_BIN = 4, MAX_BINS = 1 << 22 };
/* From this many 16-bit keys a rank, counting all their patterns costs less than their range. */
enum { KEYS_FOR_ALL_U16 = 1 << 21 };

static bty_status check_space(bty_mpi_team *team, const bty_array *array, const char *name,
                              const bty_array *keys) {
    if (array->space == keys->space)
        return BTY_OK;
    return BTY_FAIL(team, BTY_ERROR_ARGUMENT, "%s and keys are in different memory spaces", name);
}

static bty_status check_values(bty_mpi_team *team, const bty_sort_options *options,
                               bty_sorting *job) {
    int64_t length = 0;
    if (job->indices)
        return BTY_FAIL(team, BTY_ERROR_ARGUMENT, "bty_mpi_argsort takes no values");
    BTY_TRY(bty_team_measure(team, options->values, "values", &length));
    BTY_TRY(bty_team_output(team, options->sorted_values, "sorted_values", options->values->type,
                            &job->out_values));
    if (length != job->length || job->out_values.shape[0] != job->out_keys.shape[0])
        return BTY_FAIL(team, BTY_ERROR_ARGUMENT,
                        "values must be as long as keys, and sorted_values as long as out");
    job->values = options->values;
    BTY_TRY(check_space(team, &job->out_values, "sorted_values", job->keys));
    return bty_team_check_apart(team, &job->out_keys, &job->out_values);
}

static bty_status prepare(bty_mpi_team *team, const bty_sort_options *options, const bty_array *out,
                          bty_sorting *job) {
    bty_sort_options chosen;
    BTY_TRY(bty_team_read_options(team, options, &chosen, sizeof chosen));
    BTY_TRY(bty_team_refuse_lines(team, chosen.slice_dims, chosen.offsets));
    BTY_TRY(bty_team_measure(team, job->keys, "keys", &job->length));
    BTY_REQUIRE(team, out);
    job->descending = chosen.descending != 0;
    job->has_range = chosen.range != NULL;
    BTY_TRY(bty_team_read_range(team, chosen.range, job->keys->type, job->range));
    const bool holds_indices = out->type >= BTY_U32 && out->type <= BTY_I64;
    if (job->indices)
        BTY_TRY(bty_team_output(team, out, "out", holds_indices ? out->type : BTY_I64,
                                &job->out_values));
    else
        BTY_TRY(bty_team_output(team, out, "out", job->keys->type, &job->out_keys));
    BTY_TRY(check_space(team, out, "out", job->keys));
    return chosen.values || chosen.sorted_values ? check_values(team, &chosen, job) : BTY_OK;
}

static void take_whole_type(bty_type type, void *range) {
    const uint8_t bytes[] = {type == BTY_I8 ? 0x80 : 0, type == BTY_BOOL ? 1
                                                        : type == BTY_I8 ? 0x7f
                                                                         : 0xff};
    const uint16_t shorts[] = {type == BTY_I16 ? 0x8000 : 0, type == BTY_I16 ? 0x7fff : 0xffff};
    memcpy(range, bty_size_of(type) == 1 ? (const void *)bytes : shorts, 2 * bty_type_size(type));
}

static bty_status sort_integers(bty_mpi_team *team, bty_sorting *job) {
    const bty_type type = job->keys->type;
    const int64_t share = team->starts[team->ranks] / team->ranks;
    const int64_t size = bty_size_of(type);
    if (!job->has_range && (size == 1 || (size == 2 && share >= KEYS_FOR_ALL_U16)))
        take_whole_type(type, job->range);
    else if (!job->has_range)
        BTY_TRY(bty_team_find_range(team, job->keys, 0, job->range));
    const uint64_t span = bty_team_place(type, job->range, 1) - bty_team_place(type, job->range, 0);
    const int64_t max_bins = bty_max(bty_min(share / MIN_KEYS_PER_BIN, MAX_BINS), 256);
    return span < (uint64_t)max_bins ? bty_team_sort_by_counts(team, job)
                                     : bty_team_sort_by_exchange(team, job);
}

static bty_status sort(bty_mpi_team *team, const bty_sort_options *options, const bty_array *out,
                       bty_sorting *job) {
    const bty_status status = prepare(team, options, out, job);
    const bty_terms terms = {
        job->indices ? "bty_mpi_argsort" : "bty_mpi_sort",
        {{"type", status == BTY_OK ? job->keys->type : 0},
         {job->indices ? "the type of out" : "the type of values", job->out_values.type},
         {"descending", job->descending},
         {"range", bty_team_hash(job->has_range, job->range, sizeof job->range)}}};
    BTY_TRY(bty_team_agree(team, status, &terms));
    BTY_TRY(bty_team_locate(team, job->length,
                            (job->indices ? job->out_values : job->out_keys).shape[0]));
    const int64_t total = team->starts[team->ranks];
    if (total == 0)
        return BTY_OK;
    if (job->has_range && bty_team_is_empty_range(job->keys->type, job->range))
        return BTY_FAIL(team, BTY_ERROR_ARGUMENT, "range[0] is greater than range[1]");
    if (job->indices && bty_size_of(out->type) == 4 &&
        total - 1 > (out->type == BTY_U32 ? (int64_t)UINT32_MAX : INT32_MAX))
        return BTY_FAIL(team, BTY_ERROR_OVERFLOW, "out is %s, too narrow for %" PRId64 " keys",
                        bty_type_name(out->type), total);
    return job->out_values.type || bty_is_float(job->keys->type)
               ? bty_team_sort_by_exchange(team, job)
               : sort_integers(team, job);
}

bty_status bty_mpi_sort(bty_mpi_team *team, const bty_array *keys, const bty_sort_options *options,
                        const bty_array *out) {
    bty_sorting job = {.keys = keys};
    return team ? bty_team_finish(team, sort(team, options, out, &job)) : BTY_ERROR_ARGUMENT;
}

bty_status bty_mpi_argsort(bty_mpi_team *team, const bty_array *keys,
                           const bty_sort_options *options, const bty_array *out) {
    bty_sorting job = {.keys = keys, .indices = true};
    return team ? bty_team_finish(team, sort(team, options, out, &job)) : BTY_ERROR_ARGUMENT;
}
