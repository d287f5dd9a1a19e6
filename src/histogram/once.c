/* A whole histogram in one call. */
#include "histogram/once.h"

#include "histogram/cpu/short.h"

static bty_status count_once(bty_context *context, const bty_axis *axes, int axis_count,
                             const bty_array *samples, const bty_fill_options *fill,
                             bty_weighting weighting, const bty_array *out) {
    const bty_histogram_options options = {
        sizeof options, bty_regular_lines(samples, fill->slice_dims).count, .weighting = weighting};
    bty_histogram *histogram = NULL;
    BTY_TRY(bty_create_transient(context, axes, axis_count, &options, !fill->weights, &histogram));
    bty_status status = bty_histogram_fill(context, histogram, samples, fill);
    if (status == BTY_OK)
        status =
            bty_histogram_read(context, histogram, fill->weights ? BTY_SUMS : BTY_COUNTS, 0, out);
    bty_histogram_destroy(context, histogram);
    return status;
}

static bool view_as_vector(const bty_array *array, bty_line_view *view) {
    if (!array)
        return true;
    const bty_sequence all = bty_sequence_of(array);
    *view = (bty_line_view){array->data, all.length, all.strides[0], {0}};
    return all.ndim == 1;
}

bty_status bty_count_in_one_launch(bty_context *context, const bty_array *samples,
                                   const bty_fill_options *fill, const bty_array *out,
                                   bty_short_count *job, bool *done) {
    const bty_array *weights = fill->weights;
    const uint32_t out_types = !weights                      ? BTY_COUNT_TYPES
                               : bty_is_float(weights->type) ? BTY_FLOAT_TYPES
                                                             : BTY_FLOAT_TYPES | 1U << BTY_I64;
    *done = false;
    if (samples->space != BTY_CUDA || out->space != BTY_CUDA || fill->slice_dims ||
        fill->first_slice || bty_array_elements(samples) > BTY_MAX_SHORT_CALL ||
        context->tuning.strategy != BTY_STRATEGY_AUTO || !view_as_vector(samples, &job->samples) ||
        !view_as_vector(weights, &job->weights) || !view_as_vector(fill->mask, &job->mask))
        return BTY_OK;
    BTY_TRY(bty_check_output(context, out, "out", job->axis.bins));
    BTY_TRY(bty_check_types(context, out, "out", out_types));
    job->sample_type = samples->type;
    job->weight_type = weights ? weights->type : 0;
    job->out_type = out->type;
    job->out = out->data;
    return BTY_BACKEND(histogram, BTY_CUDA)->count_short(context, job, done);
}

static bool has_unit_bins_from_zero(const bty_axis *axis) {
    return axis->kind == BTY_AXIS_INTEGER && !axis->flags && axis->first == 0 && axis->width == 1 &&
           axis->bins >= 1 && axis->bins <= BTY_MAX_BINS;
}

/* Sets *done to false unless the call is one that needs no histogram. */
static bty_status count_short(bty_context *context, const bty_axis *axis, const bty_array *samples,
                              const bty_fill_options *fill, uint32_t flags, const bty_array *out,
                              bool *done) {
    if (has_unit_bins_from_zero(axis) && !bty_is_float(samples->type)) {
        if (samples->space == BTY_CUDA)
            return bty_count_in_one_launch(context, samples, fill, out,
                                           &(bty_short_count){.axis.bins = axis->bins}, done);
        *done = bty_count_short(context, axis->bins, samples, fill, flags & BTY_OUT_IS_ZERO, out);
    }
    return BTY_OK;
}

bty_status bty_count(bty_context *context, const bty_axis *axes, int axis_count,
                     const bty_array *samples, const bty_fill_options *options, uint32_t flags,
                     const bty_array *out) {
    BTY_REQUIRE(context, axes);
    BTY_REQUIRE(context, samples);
    BTY_REQUIRE(context, out);
    if (flags & ~(uint32_t)BTY_OUT_IS_ZERO)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "flags %#x are not those of bty_count", flags);
    bty_fill_options fill;
    BTY_TRY(bty_read_options(context, options, &fill, sizeof fill));
    BTY_TRY(bty_refuse_values(context, &fill));
    bty_operand_list operands;
    BTY_TRY(bty_list_operands(context, 1, samples, &fill, &operands));
    bool done = false;
    if (axis_count == 1)
        BTY_TRY(count_short(context, axes, samples, &fill, flags, out, &done));
    if (done)
        return BTY_OK;
    const bty_weighting weighting = !fill.weights          ? BTY_UNWEIGHTED
                                    : out->type == BTY_I64 ? BTY_INTEGER_WEIGHTS
                                                           : BTY_FLOAT_WEIGHTS;
    return count_once(context, axes, axis_count, samples, &fill, weighting, out);
}
