/* Statistics of groups. Those that merge come from one fill of a histogram, whose bins are the
 * groups. For quantiles, the values are sorted by their keys. Each group is then a ragged line. */
#include "group/job.h"
#include "histogram/fill.h"

#include <inttypes.h>

typedef struct grouping {
    bty_work work;
    const bty_array *keys, *values;
    int64_t groups, slices;
    bty_group_options options;
} grouping;

static bty_status check_out(grouping *call, bty_statistic statistic, const bty_array *out) {
    bty_context *context = call->work.context;
    const int64_t each = statistic == BTY_QUANTILES ? call->options.fraction_count : 1;
    if (each > 0 && call->slices * call->groups > INT64_MAX / each)
        return BTY_FAIL(context, BTY_ERROR_LIMIT, "there are too many quantiles");
    BTY_TRY(bty_check_output(context, out, "out", each * call->slices * call->groups));
    if (statistic != BTY_COUNT && !call->values)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "values is null");
    const bty_array *inputs[] = {call->keys, call->values, call->options.mask};
    for (size_t i = 0; i < BTY_COUNT_OF(inputs); i++)
        if (inputs[i] && inputs[i]->space == out->space)
            BTY_TRY(bty_check_apart(context, out, "out", inputs[i]));
    return statistic == BTY_QUANTILES ? bty_check_types(context, out, "out", BTY_FLOAT_TYPES)
                                      : bty_check_statistic(context, statistic, out);
}

static bty_status check(grouping *call, const bty_statistic *statistics, int count,
                        const bty_array *outs) {
    static const bty_fraction half = {1, 2};
    bty_context *context = call->work.context;
    bty_group_options *options = &call->options;
    const bty_fill_options fill = {sizeof fill, .mask = options->mask, .values = call->values};
    BTY_TRY(bty_list_operands(context, 1, call->keys, &fill, &(bty_operand_list){0}));
    BTY_TRY(bty_check_types(context, call->keys, "keys", BTY_INTEGER_TYPES));
    BTY_TRY(bty_check_slice_dims(context, call->keys, "keys", options->slice_dims));
    call->slices = bty_regular_lines(call->keys, options->slice_dims).count;
    if (call->groups < 0 || count < 0 || options->fraction_count < 0)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "groups, count or fraction_count is negative");
    if (call->groups > BTY_MAX_BINS || call->slices > BTY_MAX_CELLS / (call->groups + 2))
        return BTY_FAIL(context, BTY_ERROR_LIMIT,
                        "%" PRId64 " slices of %" PRId64
                        " groups; the limits are 2^30 groups and 2^31 cells",
                        call->slices, call->groups);
    if (options->fractions && options->keep_nan)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "with keep_nan, the only quantile is the median");
    if (!options->fractions) {
        options->fractions = &half;
        options->fraction_count = 1;
        options->scales = NULL;
        options->method = BTY_QUANTILE_LINEAR;
    }
    for (int i = 0; i < count; i++)
        BTY_TRY(check_out(call, statistics[i], &outs[i]));
    return BTY_OK;
}

static void destroy(bty_context *context, void *histogram) {
    bty_histogram_destroy(context, histogram);
}

/* `wanted` has a bit for each statistic. */
static bty_status accumulate(grouping *call, uint64_t wanted, bty_histogram **histogram) {
    const uint64_t needs_no_counts = 1U << BTY_MIN | 1U << BTY_MAX | 1U << BTY_SUM;
    const bool skips_nan =
        call->values && bty_is_float(call->values->type) && !call->options.keep_nan;
    /* Counts alone must still see the values, to leave out NaN. */
    if (wanted == 1U << BTY_COUNT && skips_nan)
        wanted |= 1U << BTY_MAX;
    const bty_axis axis = bty_integer_axis(call->groups, 0, 1);
    const bty_histogram_options options = {sizeof options, call->slices, .statistics = wanted};
    BTY_TRY(bty_create_transient(call->work.context, &axis, 1, &options, wanted & ~needs_no_counts,
                                 histogram));
    call->work.owned = *histogram;
    call->work.release_owned = destroy;
    (*histogram)->keeps_nan = call->options.keep_nan;
    const bty_fill_options fill = {sizeof fill, call->options.slice_dims,
                                   .mask = call->options.mask,
                                   .values = wanted == 1U << BTY_COUNT ? NULL : call->values};
    return bty_histogram_fill(call->work.context, *histogram, call->keys, &fill);
}

/* ---- Quantiles ------------------------------------------------------------------------------- */

/* One slice's arrays, in the order of their keys. */
typedef struct lines {
    bty_array keys, values, mask, offsets;
} lines;

static bty_status acquire_vector(bty_work *work, bty_type type, int64_t length, bty_array *vector) {
    *vector = bty_vector(NULL, type, work->space, length);
    return bty_acquire(work, bty_max(length, 1) * bty_size_of(type), "the groups", &vector->data);
}

static bty_array slice_of(const bty_array *array, uint32_t slice_dims, int64_t slice) {
    bty_array own = *array;
    for (int dim = own.ndim; dim-- > 0;) {
        if (!(slice_dims >> dim & 1))
            continue;
        if (bty_array_elements(array) > 0)
            own.data = (char *)own.data + slice % own.shape[dim] * own.strides[dim];
        slice /= own.shape[dim];
        own.shape[dim] = 1;
    }
    return own;
}

/* The counts of the keys below each group, and last of those below the end. */
static bty_status find_offsets(grouping *call, const lines *own) {
    bty_context *context = call->work.context;
    const bty_axis axis = bty_integer_axis(call->groups, 0, 1);
    bty_histogram *counts = NULL;
    BTY_TRY(bty_histogram_create(context, &axis, 1, NULL, &counts));
    bty_status status = bty_histogram_fill(context, counts, &own->keys, NULL);
    if (status == BTY_OK)
        status = bty_histogram_read(context, counts, BTY_COUNTS,
                                    BTY_READ_FLOW | BTY_READ_CUMULATIVE, &own->offsets);
    bty_histogram_destroy(context, counts);
    return status;
}

static bty_status make_lines(grouping *call, int64_t slice, const lines *own) {
    bty_context *context = call->work.context;
    const bty_array *moved[] = {call->values, call->options.mask};
    const bty_array *places[] = {&own->values, &own->mask};
    const bty_array keys = slice_of(call->keys, call->options.slice_dims, slice);
    for (int i = 0; i < 2 && moved[i]; i++) {
        const bty_array part = slice_of(moved[i], call->options.slice_dims, slice);
        const bty_sort_options options = {sizeof options, .values = &part,
                                          .sorted_values = places[i]};
        BTY_TRY(bty_sort(context, &keys, &options, &own->keys));
    }
    BTY_TRY(find_offsets(call, own));
    if (!call->options.keep_nan || !bty_is_float(own->values.type))
        return BTY_OK;
    const bty_nan_job job = {own->values.data, own->values.type, own->mask.data, own->offsets.data,
                             call->groups};
    return BTY_BACKEND(group, call->work.space)->rank_nan_last(context, &job);
}

static bty_status find_quantiles(grouping *call, const bty_array *out) {
    bty_work *work = &call->work;
    const bty_group_options *given = &call->options;
    const int64_t length = bty_array_elements(call->keys) / call->slices;
    const int64_t row_bytes = call->groups * bty_size_of(out->type);
    lines own = {0};
    bty_array results;
    BTY_TRY(acquire_vector(work, call->keys->type, length, &own.keys));
    BTY_TRY(acquire_vector(work, call->values->type, length, &own.values));
    if (given->mask)
        BTY_TRY(acquire_vector(work, given->mask->type, length, &own.mask));
    BTY_TRY(acquire_vector(work, BTY_U64, call->groups + 2, &own.offsets));
    BTY_TRY(acquire_vector(work, out->type, given->fraction_count * call->groups, &results));
    const bty_array offsets = bty_vector(own.offsets.data, BTY_U64, work->space, call->groups + 1);
    const bty_array mask = bty_vector(own.mask.data, BTY_U8, work->space, length);
    const bty_quantile_options options = {sizeof options, given->method, .scales = given->scales,
                                          .offsets = &offsets, .mask = given->mask ? &mask : NULL};
    const bty_space mover = out->space == BTY_CUDA ? BTY_CUDA : work->space;
    const bty_heap heap = bty_heap_for(work->context, mover);
    for (int64_t slice = 0; slice < call->slices; slice++) {
        BTY_TRY(make_lines(call, slice, &own));
        BTY_TRY(bty_quantiles(work->context, &own.values, given->fractions, given->fraction_count,
                              &options, &results));
        const bty_copy rows = {(char *)out->data + slice * row_bytes,
                               results.data,
                               (size_t)row_bytes,
                               (size_t)given->fraction_count,
                               (size_t)(row_bytes * call->slices),
                               (size_t)row_bytes,
                               out->space,
                               work->space};
        BTY_TRY(bty_backend_of(mover)->copy(work->context, &heap, rows));
    }
    return BTY_OK;
}

static bty_status run(grouping *call, const bty_statistic *statistics, int count,
                      const bty_array *outs) {
    BTY_TRY(check(call, statistics, count, outs));
    uint64_t wanted = 0;
    for (int i = 0; i < count; i++)
        wanted |= statistics[i] == BTY_QUANTILES ? 0 : 1U << statistics[i];
    bty_histogram *histogram = NULL;
    if (wanted && call->groups > 0 && call->slices > 0)
        BTY_TRY(accumulate(call, wanted, &histogram));
    const bty_statistic_options options = {sizeof options, 0, call->options.ddof};
    for (int i = 0; i < count; i++) {
        if (bty_array_elements(&outs[i]) == 0)
            continue;
        BTY_TRY(statistics[i] == BTY_QUANTILES
                    ? find_quantiles(call, &outs[i])
                    : bty_histogram_statistic(call->work.context, histogram, statistics[i],
                                              &options, &outs[i]));
    }
    return BTY_OK;
}

bty_status bty_group_statistics(bty_context *context, const bty_array *keys,
                                const bty_array *values, int64_t groups,
                                const bty_statistic *statistics, int count,
                                const bty_group_options *options, const bty_array *outs) {
    BTY_REQUIRE(context, keys);
    BTY_REQUIRE(context, statistics);
    BTY_REQUIRE(context, outs);
    grouping call = {
        {context, keys->space, keys->space, .owned = NULL}, keys, values, .groups = groups};
    BTY_TRY(bty_read_options(context, options, &call.options, sizeof call.options));
    return bty_finish(&call.work, run(&call, statistics, count, outs));
}
