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

bty_status bty_list_operands(bty_context *context, int axis_count, const bty_array *samples,
                             const bty_fill_options *options, bty_operand_list *list) {
    list->count = 0;
    BTY_TRY(add_operand(context, list, samples, "samples"));
    for (int i = 1; i < axis_count; i++) {
        char name[24];
        (void)snprintf(name, sizeof name, "samples[%d]", i);
        BTY_TRY(add_operand(context, list, &samples[i], name));
    }
    if (options->weights)
        BTY_TRY(add_operand(context, list, options->weights, "weights"));
    if (!options->mask)
        return BTY_OK;
    BTY_TRY(add_operand(context, list, options->mask, "mask"));
    return bty_check_types(context, options->mask, "mask",
                           1U << BTY_BOOL | 1U << BTY_U8 | 1U << BTY_I8);
}

static bty_status check_slices(bty_context *context, const bty_histogram *histogram,
                               const bty_array *samples, const bty_fill_options *options) {
    BTY_TRY(bty_check_slice_dims(context, samples, "samples", options->slice_dims));
    const int64_t slices = bty_regular_lines(samples, options->slice_dims).count;
    if (options->first_slice < 0 || options->first_slice > histogram->grid.slices - slices)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "samples has %" PRId64 " slices from slice %" PRId64
                        " on, but the histogram has %" PRId64,
                        slices, options->first_slice, histogram->grid.slices);
    return BTY_OK;
}

static bty_status run(bty_fill *fill, bty_layout *layout) {
    BTY_TRY(bty_fill_find_shapes(fill, layout));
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
    BTY_TRY(check_slices(context, histogram, samples, &chosen));
    if (bty_array_elements(samples) == 0)
        return BTY_OK;

    bty_layout layout;
    bty_layout_init(&layout, list.arrays, list.count, chosen.slice_dims, chosen.first_slice);
    bty_fill fill = {context, histogram, samples->space, .masked = chosen.mask != NULL,
                     .captured =
                         samples->space == BTY_CUDA && bty_cuda_backend.is_capturing(context)};
    const bty_float_mode saved = bty_standard_floats();
    const bty_status status = run(&fill, &layout);
    bty_restore_floats(saved);
    return status;
}
