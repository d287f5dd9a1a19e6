#include "image/slices.h"

bty_status bty_check_levels_call(bty_context *context, const bty_array *image,
                                 const bty_levels_options *options, const bty_array *out,
                                 bool in_place, bty_levels_options *chosen) {
    BTY_REQUIRE(context, image);
    BTY_REQUIRE(context, out);
    BTY_TRY(bty_read_options(context, options, chosen, sizeof *chosen));
    BTY_TRY(bty_check_array(context, image, "image"));
    BTY_TRY(bty_check_slice_dims(context, image, "image", chosen->slice_dims));
    BTY_TRY(bty_check_result(context, out, "out", image, in_place && out->type == image->type));
    if (!chosen->mask)
        return BTY_OK;
    BTY_TRY(bty_check_beside(context, chosen->mask, "mask", image));
    BTY_TRY(bty_check_types(context, chosen->mask, "mask", 1U << BTY_BOOL | 1U << BTY_U8));
    if (!bty_have_one_shape(chosen->mask, image) || chosen->histogram)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "a mask must have the image's shape, and does not go with a histogram");
    return bty_check_apart(context, out, "out", chosen->mask);
}

bty_work bty_work_by_slices(bty_context *context, const bty_array *image, uint32_t slice_dims) {
    /* The CPU deals with so many samples in the time of a GPU's launches and its wait. */
    enum { MIN_GPU_SLICE = 1 << 13, MAX_WAITS = 8 };
    const bty_lines slices = bty_regular_lines(image, slice_dims);
    return slices.count > MAX_WAITS && slices.length < MIN_GPU_SLICE
               ? bty_host_work(context)
               : bty_work_for(context, image->space);
}

bty_status bty_open_slices(bty_work *work, const bty_array *image,
                           const bty_levels_options *options, const bty_array *out,
                           bty_slices *slices) {
    if (options->histogram)
        return BTY_FAIL(work->context, BTY_ERROR_ARGUMENT,
                        "a histogram is only for equalising, or for stretching within a type");
    *slices =
        (bty_slices){.out = bty_dense(NULL, out->type, work->processor, image->ndim, image->shape),
                     .slice_dims = options->slice_dims,
                     .count = bty_regular_lines(image, options->slice_dims).count};
    const bty_array *mask = options->mask;
    bty_array copies[2];
    BTY_TRY(bty_bring_input(work, &image, &copies[0]));
    BTY_TRY(bty_bring_input(work, &mask, &copies[1]));
    slices->image = *image;
    if (mask)
        slices->mask = *mask;
    return bty_allocate_output(work, out, &slices->out.data);
}

bty_array bty_slice_of(const bty_slices *slices, const bty_array *array, int64_t index) {
    bty_array slice = *array;
    for (int dim = slices->image.ndim; slice.data && dim-- > 0;) {
        if (!(slices->slice_dims >> dim & 1))
            continue;
        const int64_t length = slices->image.shape[dim];
        slice.data =
            (char *)slice.data + (slice.shape[dim] > 1 ? index % length * slice.strides[dim] : 0);
        slice.shape[dim] = 1;
        index /= length;
    }
    return slice;
}
