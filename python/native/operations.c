/* What a step can do. The comment on each gives its inputs, its outputs and its numbers. */
#include "steps.h"

#include "base/types.h"

#include <math.h>

#define OPERATION(name)                                                                            \
    static bty_status name(bty_context *context, const bty_array *in, const bty_array *out,        \
                           const int64_t *numbers)

/* array; out */
OPERATION(copy) {
    (void)numbers;
    return (in->type == out->type ? bty_array_copy : bty_array_convert)(context, in, out);
}

/* values; ends; flags */
OPERATION(minmax) {
    return bty_minmax(context, in, (uint32_t)numbers[0], out);
}

/* values, offsets, mask; out, maxima; slice_dims, statistic, flags */
OPERATION(reduce) {
    const bty_reduce_options options = {sizeof options,       (uint32_t)numbers[0],
                                        unless_none(&in[1]),  unless_none(&in[2]),
                                        (uint32_t)numbers[2], unless_none(&out[1])};
    return bty_reduce(context, in, (bty_statistic)numbers[1], &options, out);
}

/* values, offsets, mask; out; slice_dims, classes, flags */
OPERATION(otsu) {
    const bty_reduce_options options = {sizeof options, (uint32_t)numbers[0], unless_none(&in[1]),
                                        unless_none(&in[2]), .flags = (uint32_t)numbers[2]};
    return bty_multi_otsu(context, in, (int)numbers[1], &options, out);
}

/* keys, offsets, values; out, sorted values; slice_dims, descending */
OPERATION(sort) {
    const bty_sort_options options = {
        sizeof options,       (int32_t)numbers[1], NULL, unless_none(&in[2]), unless_none(&out[1]),
        (uint32_t)numbers[0], unless_none(&in[1])};
    return bty_sort(context, in, &options, out);
}

/* keys, offsets; out; slice_dims, descending */
OPERATION(argsort) {
    const bty_sort_options options = {sizeof options, (int32_t)numbers[1],
                                      .slice_dims = (uint32_t)numbers[0],
                                      .offsets = unless_none(&in[1])};
    return bty_argsort(context, in, &options, out);
}

/* values, offsets; out; slice_dims, exclusive */
OPERATION(scan) {
    const bty_scan_options options = {sizeof options, (int32_t)numbers[1], 0, (uint32_t)numbers[0],
                                      unless_none(&in[1])};
    return bty_scan(context, in, &options, out);
}

/* keys; values, counts, how many were found */
OPERATION(distinct) {
    (void)numbers;
    return bty_distinct(context, in, NULL, &out[0], &out[1], out[2].data);
}

/* values, counts; the index */
OPERATION(distinct_otsu) {
    (void)numbers;
    return bty_distinct_otsu(context, &in[0], &in[1], out->data);
}

/* values, offsets, mask, weights, fractions, scales; out; slice_dims, method, keep_nan */
OPERATION(quantiles) {
    const bty_quantile_options options = {sizeof options,
                                          (bty_quantile_method)numbers[1],
                                          NULL,
                                          (int32_t)numbers[2],
                                          in[5].type ? in[5].data : NULL,
                                          (uint32_t)numbers[0],
                                          unless_none(&in[1]),
                                          unless_none(&in[2]),
                                          unless_none(&in[3])};
    return bty_quantiles(context, in, in[4].data, in[4].shape[0], &options, out);
}

/* image, the two fractions of a stretch; out; slice_dims */
OPERATION(levels) {
    const bty_levels_options options = {sizeof options, .slice_dims = (uint32_t)numbers[0]};
    const bty_fraction *clip = in[1].type ? in[1].data : NULL;
    return clip ? bty_stretch(context, in, clip[0], clip[1], &options, out)
                : bty_equalize(context, in, &options, out);
}

/* image, the f64 clip; out; slice_dims, tiles down, tiles across */
OPERATION(clahe) {
    const bty_levels_options options = {sizeof options, .slice_dims = (uint32_t)numbers[0]};
    return bty_clahe(context, in, *(const double *)in[1].data, numbers[1], numbers[2], &options,
                     out);
}

/* image, reference; out; slice_dims */
OPERATION(match) {
    const bty_levels_options options = {sizeof options, .slice_dims = (uint32_t)numbers[0]};
    return bty_match_histograms(context, in, &in[1], &options, out);
}

/* image, the i64 sizes, the i64 origins, the fraction, the constant; out; mode, omit_nan */
OPERATION(rank_filter) {
    const bty_window_options options = {sizeof options, in[2].data, in[4].data,
                                        (int32_t)numbers[1]};
    return bty_rank_filter(context, in, in[1].data, *(const bty_fraction *)in[3].data,
                           (bty_filter_mode)numbers[0], &options, out);
}

/* signal, taps, the f64 constant; out; convolves, dim, mode, origin, method */
OPERATION(filter) {
    const bty_filter_options options = {sizeof options,
                                        (int32_t)numbers[1],
                                        (bty_filter_mode)numbers[2],
                                        *(const double *)in[2].data,
                                        numbers[3],
                                        (bty_filter_method)numbers[4],
                                        .taps = &in[1]};
    return (numbers[0] ? bty_convolve : bty_correlate)(context, in, NULL, &options, out);
}

/* samples, weights, mask; out; slice_dims, flags, the first bin's value */
OPERATION(count_units) {
    const bty_axis axis = bty_integer_axis(out->shape[out->ndim - 1], numbers[2], 1);
    const bty_fill_options fill = {sizeof fill, (uint32_t)numbers[0], 0, unless_none(&in[1]),
                                   .mask = unless_none(&in[2])};
    return bty_count(context, &axis, 1, in, &fill, (uint32_t)numbers[1], out);
}

/* weights, mask, the samples of each axis, the given edges of each; out, the edges of each;
 * slice_dims, flags, the number of axes */
OPERATION(count_between) {
    const int axis_count = (int)numbers[2];
    bty_edges edges[BTY_MAX_AXES];
    for (int axis = 0; axis < axis_count; axis++)
        edges[axis] =
            (bty_edges){unless_none(&in[2 + axis_count + axis]), unless_none(&out[1 + axis])};
    const bty_fill_options fill = {sizeof fill, (uint32_t)numbers[0], 0, unless_none(&in[0]),
                                   .mask = unless_none(&in[1])};
    return bty_count_between(context, edges, axis_count, &in[2], &fill, (uint32_t)numbers[1],
                             unless_none(out));
}

/* the values of each axis, the edges of each; out; the number of axes, flags */
OPERATION(digitize) {
    return bty_digitize(context, in, &in[numbers[0]], (int)numbers[0], (uint32_t)numbers[1], out);
}

/* keys, values, mask, the i32 statistics, fractions, scales; an out for each statistic, whose last
 * dimension is the groups; slice_dims, ddof, keep_nan, method */
OPERATION(group) {
    const bty_group_options options = {sizeof options,
                                       (uint32_t)numbers[0],
                                       unless_none(&in[2]),
                                       (uint32_t)numbers[1],
                                       (int32_t)numbers[2],
                                       in[4].type ? in[4].data : NULL,
                                       in[4].type ? in[4].shape[0] : 0,
                                       in[5].type ? in[5].data : NULL,
                                       (bty_quantile_method)numbers[3]};
    return bty_group_statistics(context, in, unless_none(&in[1]), out->shape[out->ndim - 1],
                                in[3].data, (int)in[3].shape[0], &options, out);
}

/* The greatest of some integers, of which a negative one is greater than any other. */
static bty_status find_greatest(bty_context *context, const bty_array *keys, uint64_t *greatest) {
    enum { MAX_FEW_KEYS = 400 }; /* these are read sooner than the library's kernels are set up */
    const int size = bty_size_of(keys->type);
    uint64_t ends[2] = {0};
    bty_array few = *keys;
    if (keys->space != BTY_HOST || keys->ndim != 1 || keys->shape[0] > MAX_FEW_KEYS) {
        few = bty_vector(ends, keys->type, BTY_HOST, 2);
        BTY_TRY(bty_minmax(context, keys, 0, &few));
    }
    uint64_t most = 0;
    for (int64_t i = 0; i < few.shape[0]; i++) {
        const char *at = (const char *)few.data + i * few.strides[0];
        const uint64_t key = size == 8
                                 ? bty_load_bits(at, 8)
                                 : (uint64_t)bty_integer_value(few.type, bty_load_bits(at, size));
        most = key > most ? key : most;
    }
    *greatest = most;
    return BTY_OK;
}

/* integers, at least one; the number of unit bins that they need; the least number to give */
OPERATION(measure_bins) {
    uint64_t greatest = 0;
    BTY_TRY(find_greatest(context, in, &greatest));
    if (greatest >= BTY_MAX_BINS)
        return DECLINED;
    *(int64_t *)out->data = bty_max((int64_t)greatest + 1, numbers[0]);
    return BTY_OK;
}

/* contiguous floats in host memory, none of which should be NaN */
OPERATION(expect_numbers) {
    (void)out, (void)numbers;
    int64_t length = 0;
    BTY_TRY(bty_array_length(context, in, &length));
    const int size = bty_size_of(in->type);
    for (int64_t i = 0; i < length; i++)
        if (isnan(bty_float_value(in->type, bty_load_bits((char *)in->data + i * size, size))))
            return DECLINED;
    return BTY_OK;
}

/* Waits for a GPU, to hear of errors in the data. A stream that is being captured refuses, and the
 * errors of its graph are heard by a later wait. */
OPERATION(check) {
    (void)in, (void)out, (void)numbers;
    const bty_status status = bty_context_wait(context);
    return status == BTY_ERROR_ARGUMENT ? BTY_OK : status;
}

// clang-format off
#define ROW(name) {#name, name}
const named_operation operations[] = {
    [ALLOCATION] = {"allocate", NULL},
    ROW(copy), ROW(minmax), ROW(reduce), ROW(otsu), ROW(sort), ROW(argsort), ROW(scan),
    ROW(distinct), ROW(distinct_otsu), ROW(quantiles), ROW(levels), ROW(clahe), ROW(match),
    ROW(filter), ROW(rank_filter), ROW(count_units), ROW(count_between), ROW(digitize), ROW(group),
    ROW(measure_bins), ROW(expect_numbers), ROW(check), {0}};
// clang-format on
