/* Each slice's quantiles give a ramp, which every sample then goes through. Every step is one IEEE
 * operation on doubles, so the bits are the same on any machine. */
#include "image/stretch.h"

#include "base/float_mode.h"

enum { LOW, HIGH, LEAST, GREATEST, ENDS };

static bty_status find_ends(bty_context *context, const bty_array *slice, const bty_array *mask,
                            const bty_fraction *fractions, bty_type type, void *ends) {
    const bty_quantile_options options = {sizeof options, .mask = mask->data ? mask : NULL};
    const bty_array out = bty_vector(ends, type, BTY_HOST, ENDS);
    return bty_quantiles(context, slice, fractions, ENDS, &options, &out);
}

static bty_status find_finite_ends(bty_work *work, const bty_array *slice, const bty_array *mask,
                                   const bty_fraction *fractions, double *ends) {
    bty_finite_job job = {slice->type, bty_sequence_of(slice), bty_sequence_of(mask), NULL};
    BTY_TRY(bty_acquire(work, job.samples.length, "a mask of the finite samples", &job.taken));
    BTY_TRY(BTY_BACKEND(stretch, work->processor)->mark_finite(work->context, &job));
    const bty_array finite =
        bty_dense(job.taken, BTY_U8, work->processor, slice->ndim, slice->shape);
    BTY_TRY(find_ends(work->context, slice, &finite, fractions, BTY_F64, ends));
    bty_drop(work, job.taken);
    return BTY_OK;
}

static bty_status find_ramp(bty_work *work, const bty_array *slice, const bty_array *mask,
                            const bty_fraction *fractions, bty_ramp *line) {
    double ends[ENDS] = {0};
    BTY_TRY(find_ends(work->context, slice, mask, fractions, BTY_F64, ends));
    if (isinf(ends[LEAST]) || isinf(ends[GREATEST]))
        BTY_TRY(find_finite_ends(work, slice, mask, fractions, ends));
    *line = (bty_ramp){.scale = fmax(-ends[LEAST], ends[GREATEST]) > 0x1p1000 ? 0x1p-32 : 1};
    /* So far from zero, a whole number is nearer to a quantile than a double is. */
    if (!bty_is_float(slice->type) && (ends[LOW] > 0x1p52 || ends[HIGH] < -0x1p52)) {
        uint64_t whole[ENDS] = {0};
        BTY_TRY(find_ends(work->context, slice, mask, fractions, slice->type, whole));
        line->origin = bty_integer_value(slice->type, whole[LOW]);
        for (int i = 0; i < ENDS; i++)
            ends[i] = (double)(bty_integer_value(slice->type, whole[i]) - line->origin);
    }
    const bool is_flat = ends[LOW] == ends[HIGH];
    line->low = isnan(ends[LOW]) ? 0 : ends[is_flat ? LEAST : LOW] * line->scale;
    line->high = isnan(ends[LOW]) ? 0 : ends[is_flat ? GREATEST : HIGH] * line->scale;
    return BTY_OK;
}

static bty_status stretch(bty_work *work, const bty_array *image, const bty_fraction *fractions,
                          const bty_levels_options *options, const bty_array *out) {
    bty_slices slices;
    BTY_TRY(bty_open_slices(work, image, options, out, &slices));
    for (int64_t index = 0; index < slices.count; index++) {
        const bty_array from = bty_slice_of(&slices, &slices.image, index);
        const bty_array mask = bty_slice_of(&slices, &slices.mask, index);
        const bty_array to = bty_slice_of(&slices, &slices.out, index);
        bty_ramp line;
        BTY_TRY(find_ramp(work, &from, &mask, fractions, &line));
        BTY_TRY(BTY_BACKEND(stretch, work->processor)->follow_ramp(work, line, &from, &to));
    }
    return bty_download(work, slices.out.data, out, bty_array_elements(out));
}

bty_status bty_stretch_to_type(bty_context *context, const bty_array *image, bty_fraction low,
                               bty_fraction high, const bty_levels_options *options,
                               const bty_array *out) {
    BTY_TRY(bty_check_types(context, out, "out",
                            1U << BTY_U8 | 1U << BTY_U16 | 1U << BTY_F32 |
                                (1U << image->type & BTY_LEVEL_TYPES)));
    if (bty_array_elements(image) == 0)
        return BTY_OK;
    const bty_fraction fractions[ENDS] = {low, high, {0, 1}, {1, 1}};
    bty_work work = bty_work_by_slices(context, image, options->slice_dims);
    bty_guard_input(&work, image, out);
    const bty_float_mode saved = bty_standard_floats();
    const bty_status status = stretch(&work, image, fractions, options, out);
    bty_restore_floats(saved);
    return bty_finish(&work, status);
}
