/* What the calls on levels have in common: their checks, and taking an image a slice at a time. */
#ifndef BTY_IMAGE_SLICES_H
#define BTY_IMAGE_SLICES_H

#include "array/work.h"

BTY_BEGIN_C

/* The types that have few enough values for a table. */
enum { BTY_LEVEL_TYPES = 1U << BTY_U8 | 1U << BTY_I8 | 1U << BTY_U16 | 1U << BTY_I16 };

/* Checks all but the types of the image and of `out`. */
bty_status bty_check_levels_call(bty_context *context, const bty_array *image,
                                 const bty_levels_options *options, const bty_array *out,
                                 bool in_place, bty_levels_options *chosen);

/* A call's arrays in the processor's memory. All have the image's shape, and the mask's data may
 * be null. */
typedef struct bty_slices {
    bty_array image, mask, out;
    uint32_t slice_dims;
    int64_t count;
} bty_slices;

/* For a call that waits for each slice. The CPU takes over from a GPU if they are many and short.
 */
bty_work bty_work_by_slices(bty_context *context, const bty_array *image, uint32_t slice_dims);

/* The image is not empty. End with bty_download() of slices->out. */
bty_status bty_open_slices(bty_work *work, const bty_array *image,
                           const bty_levels_options *options, const bty_array *out,
                           bty_slices *slices);
/* One slice of an array, whose length along a dimension of slices is the image's, or 1. */
bty_array bty_slice_of(const bty_slices *slices, const bty_array *array, int64_t index);

BTY_INLINE char *bty_address_in(const bty_sequence *sequence, int64_t index) {
    return (char *)sequence->data +
           bty_plane_offset(sequence->shape, sequence->ndim, sequence->strides, index);
}

/* Whether a slice's mask takes an element. Without a mask, its data is null. */
BTY_INLINE bool bty_mask_takes(const bty_sequence *mask, int64_t index) {
    return !mask->data || bty_sequence_bits(mask, index);
}

BTY_END_C

#endif
