#include "pipeline/statistics/figures.h"

#include "input/reader.h"

#include <stdlib.h>

/* From here on, a double is printed with an exponent. */
#define LEAST_SCIENTIFIC 1e15

static bty_array new_results(const line_set *lines, bty_type type, int64_t each) {
    return bty_vector(allocate((size_t)(each * lines->count), bty_type_size(type)), type, BTY_HOST,
                      each * lines->count);
}

static void *reduced(bty_context *context, const line_set *lines, bty_statistic statistic,
                     bty_type type) {
    const bty_array out = new_results(lines, type, statistic == BTY_EXTREMES ? 2 : 1);
    const bty_reduce_options how = {sizeof how, lines->slice_dims, .offsets = lines->offsets};
    check(context, bty_reduce(context, &lines->samples, statistic, &how, &out));
    return out.data;
}

static void *selected(bty_context *context, const line_set *lines, const percentile_list *wanted,
                      bty_quantile_method method, bty_type type) {
    const bty_array out = new_results(lines, type, wanted->count);
    const bty_quantile_options how = {sizeof how, method, .scales = wanted->scales,
                                      .slice_dims = lines->slice_dims, .offsets = lines->offsets};
    check(context,
          bty_quantiles(context, &lines->samples, wanted->fractions, wanted->count, &how, &out));
    return out.data;
}

static void add_sums(bty_context *context, const line_set *lines, i128 factor, i128 *sums) {
    int64_t *found = reduced(context, lines, BTY_SUM, BTY_I64);
    for (int64_t i = 0; i < lines->count; i++)
        sums[i] += found[i] * factor;
    free(found);
}

/* The halves of wide integers are summed apart, so that neither sum overflows 64 bits. */
void add_integer_sums(bty_context *context, const line_set *lines, i128 *sums) {
    if (bty_type_size(lines->samples.type) < sizeof(uint64_t)) {
        add_sums(context, lines, 1, sums);
        return;
    }
    for (int upper = 0; upper < 2; upper++) {
        line_set halves = *lines;
        halves.samples.type = upper && lines->samples.type == BTY_I64 ? BTY_I32 : BTY_U32;
        halves.samples.data = (uint32_t *)lines->samples.data + (upper == host_is_little_endian());
        add_sums(context, &halves, (i128)1 << 32 * upper, sums);
    }
}

/* The library keeps squares for groups. A ragged line is one of those, and a regular line is a
 * slice that has just one. */
static double *find_deviations(bty_context *context, const line_set *lines, uint32_t ddof) {
    const int64_t *offsets = lines->offsets ? lines->offsets->data : NULL;
    uint32_t *numbers = allocate(offsets ? (size_t)lines->samples.shape[0] : 1, sizeof *numbers);
    for (int64_t line = 0; offsets && line < lines->count; line++)
        for (int64_t i = offsets[line]; i < offsets[line + 1]; i++)
            numbers[i] = (uint32_t)line;
    bty_array keys =
        bty_dense(numbers, BTY_U32, BTY_HOST, lines->samples.ndim, lines->samples.shape);
    if (!offsets)
        memset(keys.strides, 0, sizeof keys.strides);
    const bty_array out = new_results(lines, BTY_F64, 1);
    const bty_group_options how = {sizeof how, lines->slice_dims, .ddof = ddof};
    check(context, bty_group_statistics(context, &keys, &lines->samples, offsets ? lines->count : 1,
                                        &(bty_statistic){BTY_DEVIATION}, 1, &how, &out));
    free(numbers);
    return out.data;
}

static bool prints_as_doubles_do(const figures *found) {
    if (is_float_type(found->type))
        return found->type == BTY_F64;
    for (int64_t i = 0; bty_type_size(found->type) == 8 && i < 2 * found->series; i++)
        if (fabs(element_at(found->type, found->extremes, i).real) >= LEAST_SCIENTIFIC)
            return false;
    return true;
}

figures find_figures(bty_context *context, const statistics_settings *asked,
                     const line_set *lines) {
    const bty_type type = lines->samples.type;
    const percentile_list *wanted = &asked->percentiles;
    const bty_quantile_method method = (bty_quantile_method)asked->method;
    figures found = {type, lines->count, reduced(context, lines, BTY_EXTREMES, type),
                     reduced(context, lines, BTY_MEAN, BTY_F64),
                     .percentiles = selected(context, lines, wanted, method, BTY_F64)};
    if (!prints_as_doubles_do(&found)) {
        const bool blends = method == BTY_QUANTILE_LINEAR || method == BTY_QUANTILE_MIDPOINT;
        found.lower = selected(context, lines, wanted, blends ? BTY_QUANTILE_LOWER : method, type);
        found.upper = selected(context, lines, wanted, blends ? BTY_QUANTILE_HIGHER : method, type);
    }
    const int thresholds = thresholds_of(asked);
    if (thresholds > 0) {
        const bty_array out = new_results(lines, is_float_type(type) ? BTY_F64 : type, thresholds);
        const bty_reduce_options how = {sizeof how, lines->slice_dims, .offsets = lines->offsets};
        check(context, bty_multi_otsu(context, &lines->samples, thresholds + 1, &how, &out));
        found.otsu = out.data;
    }
    if (asked->sum && is_float_type(type)) {
        found.real_sums = reduced(context, lines, BTY_SUM, BTY_F64);
    } else if (asked->sum) {
        found.integer_sums = allocate((size_t)lines->count, sizeof *found.integer_sums);
        add_integer_sums(context, lines, found.integer_sums);
    }
    if (asked->deviation)
        found.deviations = find_deviations(context, lines, (uint32_t)asked->ddof);
    return found;
}

void free_figures(const figures *self) {
    void *const all[] = {self->extremes, self->means,     self->percentiles,
                         self->lower,    self->upper,     self->deviations,
                         self->otsu,     self->real_sums, self->integer_sums};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        free(all[i]);
}
