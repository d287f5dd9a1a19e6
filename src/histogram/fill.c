#include "histogram/fill.h"

#include "base/float_mode.h"

#include <inttypes.h>
#include <stdio.h>

static bty_status add_operand(bty_context *context, bty_operand_list *list, const bty_array *array,
                              const char *name) {
    BTY_TRY(bty_check_array(context, array, name));
    list->arrays[list->count++] = array;
    const bty_array *first = list->arrays[0];
    if (array->space != first->space)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "%s and the first samples are in different memory spaces", name);
    if (array->ndim != first->ndim)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "%s has %d dimensions, but the first samples have %d", name, array->ndim,
                        first->ndim);
    for (int dim = 0; dim < array->ndim; dim++)
        if (array->shape[dim] != first->shape[dim])
            return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                            "%s: shape[%d] is %" PRId64
                            ", but that of the first samples is %" PRId64,
                            name, dim, array->shape[dim], first->shape[dim]);
    return BTY_OK;
}

static bty_status check_weighting(bty_context *context, const bty_histogram *histogram,
                                  const bty_array *weights) {
    if (!weights != (histogram->weighting == BTY_UNWEIGHTED))
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%s",
                        weights ? "weights were given, but the histogram is unweighted"
                                : "the histogram is weighted, but weights is null");
    if (histogram->weighting == BTY_INTEGER_WEIGHTS && bty_is_float(weights->type))
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "weights is %s, but the histogram takes integer weights",
                        bty_type_name(weights->type));
    return BTY_OK;
}

static bty_status check_values(bty_context *context, const bty_histogram *histogram,
                               const bty_array *values) {
    if (!values == !(histogram->accumulators & BTY_VALUE_ACCUMULATORS))
        return BTY_OK;
    return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%s",
                    values ? "values were given, but the histogram keeps no statistics"
                           : "the histogram keeps statistics, but values is null");
}

/* Sets *place to the array's number in the list, or to 0 if it is null. */
static bty_status add_optional(bty_context *context, bty_operand_list *list, const bty_array *array,
                               const char *name, uint32_t types, int *place) {
    *place = array ? list->count : 0;
    if (!array)
        return BTY_OK;
    BTY_TRY(add_operand(context, list, array, name));
    return bty_check_types(context, array, name, types);
}

bty_status bty_list_operands(bty_context *context, int axis_count, const bty_array *samples,
                             const bty_fill_options *options, bty_operand_list *list) {
    list->count = 0;
    BTY_TRY(add_operand(context, list, samples, "samples"));
    for (int i = 1; i < axis_count; i++) {
        char name[24];
        (void)snprintf(name, sizeof name, "samples[%d]", i);
        BTY_TRY(add_operand(context, list, &samples[i], name));
    }
    bty_fill_operands *places = &list->places;
    const uint32_t any = BTY_INTEGER_TYPES | BTY_FLOAT_TYPES;
    BTY_TRY(add_optional(context, list, options->weights, "weights", any,
                         &places->factors[BTY_WEIGHT]));
    BTY_TRY(
        add_optional(context, list, options->values, "values", any, &places->factors[BTY_VALUE]));
    BTY_TRY(add_optional(context, list, options->categories, "categories", BTY_INTEGER_TYPES,
                         &places->categories));
    return add_optional(context, list, options->mask, "mask",
                        1U << BTY_BOOL | 1U << BTY_U8 | 1U << BTY_I8, &places->mask);
}

static bty_status check_slices(bty_context *context, const bty_histogram *histogram,
                               const bty_array *samples, const bty_fill_options *options) {
    BTY_TRY(bty_check_slice_dims(context, samples, "samples", options->slice_dims));
    const int64_t slices = bty_regular_lines(samples, options->slice_dims).count;
    const int64_t categories = options->categories ? options->category_count : 1;
    if (categories < 1 || histogram->grid.slices % categories != 0)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "category_count is %" PRId64 ", but the histogram has %" PRId64 " slices",
                        categories, histogram->grid.slices);
    const int64_t own = histogram->grid.slices / categories;
    if (options->first_slice < 0 || options->first_slice > own - slices)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "samples has %" PRId64 " slices from slice %" PRId64
                        " on, but the histogram has %" PRId64,
                        slices, options->first_slice, own);
    return BTY_OK;
}

static bty_status run(bty_fill *fill, const bty_operand_list *list, bty_layout *layout) {
    BTY_TRY(bty_find_demands(fill, list, layout));
    if (fill->space == BTY_CUDA || fill->context->device == BTY_DEVICE_CUDA)
        return bty_fill_on(fill, layout, BTY_CUDA);
    if (fill->context->device == BTY_DEVICE_CPU)
        return bty_fill_on(fill, layout, BTY_HOST);
    return bty_fill_on_faster(fill, layout);
}

bty_status bty_histogram_fill(bty_context *context, bty_histogram *histogram,
                              const bty_array *samples, const bty_fill_options *options) {
    BTY_REQUIRE(context, histogram);
    BTY_REQUIRE(context, samples);
    bty_fill_options chosen;
    bty_operand_list list;
    BTY_TRY(bty_read_options(context, options, &chosen, sizeof chosen));
    BTY_TRY(bty_list_operands(context, histogram->grid.axis_count, samples, &chosen, &list));
    BTY_TRY(check_weighting(context, histogram, chosen.weights));
    BTY_TRY(check_values(context, histogram, chosen.values));
    BTY_TRY(check_slices(context, histogram, samples, &chosen));
    if (bty_array_elements(samples) == 0)
        return BTY_OK;

    bty_layout layout;
    bty_layout_init(&layout, list.arrays, list.count, chosen.slice_dims, chosen.first_slice);
    bty_fill fill = {context,
                     histogram,
                     samples->space,
                     list.places,
                     chosen.categories ? chosen.category_count : 1,
                     .captured =
                         samples->space == BTY_CUDA && bty_cuda_backend.is_capturing(context)};
    const bty_float_mode saved = bty_standard_floats();
    const bty_status status = run(&fill, &list, &layout);
    bty_restore_floats(saved);
    return status;
}
