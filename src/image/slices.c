#include "image/slices.h"

#include "array/cpu/shares.h"
#include "image/cpu/kernels.h"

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

bty_status bty_open_slices(bty_work *work, const bty_array *image,
                           const bty_levels_options *options, const bty_array *out,
                           bty_slices *slices) {
    if (options->histogram)
        return BTY_FAIL(work->context, BTY_ERROR_ARGUMENT,
                        "a histogram is only for equalising, or for stretching within a type");
    *slices = (bty_slices){.out = bty_dense(NULL, out->type, BTY_HOST, image->ndim, image->shape),
                           .slice_dims = options->slice_dims,
                           .count = bty_regular_lines(image, options->slice_dims).count};
    const bty_array *mask = options->mask;
    bty_array copies[2];
    BTY_TRY(bty_bring_to_host(work, &image, &copies[0]));
    BTY_TRY(bty_bring_to_host(work, &mask, &copies[1]));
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

typedef struct looking_up {
    const bty_image_kernels *kernels;
    bty_sequence from, to;
    const char *table;
} looking_up;

BTY_INLINE void look_up_run(int from_size, int to_size, const looking_up *self, int64_t first,
                            int64_t count) {
    const char *from = bty_address_in(&self->from, first), *table = self->table;
    char *to = bty_address_in(&self->to, first);
    const int64_t from_stride = self->from.strides[self->from.ndim - 1];
    const int64_t to_stride = self->to.strides[self->to.ndim - 1];
    if (from_size == to_size && from_stride == from_size && to_stride == to_size) {
        self->kernels->look_up(from_size, 1, table, from, to, count);
        return;
    }
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++) {
        const int64_t entry = (int64_t)bty_load_bits(from + i * from_stride, from_size);
        bty_store_bits(to + i * to_stride, to_size,
                       bty_load_bits(table + entry * to_size, to_size));
    }
}

static void look_up_share(void *shared, bty_share share) {
    const looking_up *self = shared;
    const int64_t row =
        bty_min(self->from.shape[self->from.ndim - 1], self->to.shape[self->to.ndim - 1]);
    for (int64_t first = share.begin, count = 0; first < share.end; first += count) {
        count = bty_min(row - first % row, share.end - first);
        switch (self->from.size << 4 | self->to.size) {
        case 0x11: look_up_run(1, 1, self, first, count); break;
        case 0x12: look_up_run(1, 2, self, first, count); break;
        case 0x14: look_up_run(1, 4, self, first, count); break;
        case 0x21: look_up_run(2, 1, self, first, count); break;
        case 0x22: look_up_run(2, 2, self, first, count); break;
        default: look_up_run(2, 4, self, first, count); break;
        }
    }
}

bty_status bty_look_up_slice(bty_context *context, const bty_array *from, const void *table,
                             const bty_array *to) {
    looking_up self = {BTY_KERNELS(bty_image_kernels, bty_byte_isa(context)), bty_sequence_of(from),
                       bty_sequence_of(to), table};
    bty_run_shares(bty_share_out(context, self.from.length, 1), look_up_share, &self);
    return bty_check_interrupt(context);
}
