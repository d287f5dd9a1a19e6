/* The arrays of one call in a normal form, and ways to cut that into pieces of work. */
#ifndef BTY_ARRAY_LAYOUT_H
#define BTY_ARRAY_LAYOUT_H

#include "base/types.h"

BTY_BEGIN_C

#define BTY_MAX_OPERANDS (BTY_MAX_AXES + 4)

typedef struct bty_operand {
    const char *data;
    bty_type type;
    int64_t strides[BTY_MAX_DIMS];
} bty_operand;

/* Arrays of one shape. Dimensions are merged where possible and ordered by the first operand's
 * stride, the smallest last. There are at least two. The last two are the rows and columns of a
 * plane, and the others number the planes. */
typedef struct bty_layout {
    int ndim, operand_count;
    int64_t shape[BTY_MAX_DIMS];
    int64_t slice_steps[BTY_MAX_DIMS]; /* slices per index; 0 along dimensions that are pooled */
    int64_t first_slice;
    bty_operand operands[BTY_MAX_OPERANDS];
} bty_layout;

/* The arrays are valid, of one shape, and not empty. */
void bty_layout_init(bty_layout *layout, const bty_array *const *arrays, int count,
                     uint32_t slice_dims, int64_t first_slice);
int64_t bty_layout_samples(const bty_layout *layout);
int64_t bty_layout_slices(const bty_layout *layout);
/* Bytes per sample, over all operands. */
int bty_layout_sample_bytes(const bty_layout *layout);
/* The same samples, with `operand` as the only one. */
void bty_layout_select(const bty_layout *layout, int operand, bty_layout *selected);

/* Moves about one part in `parts` of the samples from `layout` to `head`. Neither is left empty,
 * provided that there are at least two samples and two parts. */
void bty_layout_take_head(bty_layout *layout, int parts, bty_layout *head);

/* Pieces are layouts of at most `max_samples` samples that together make up the whole. */
int64_t bty_piece_count(const bty_layout *layout, int64_t max_samples);
void bty_piece_at(const bty_layout *layout, int64_t max_samples, int64_t index, bty_layout *piece);

/* Copies the operands of a host layout to `buffer`, each contiguous and aligned to
 * BTY_PACK_ALIGNMENT, and makes the layout describe a copy of that buffer at `address`. Returns the
 * bytes used. */
#define BTY_PACK_ALIGNMENT 128
size_t bty_layout_pack(bty_layout *layout, char *buffer, const char *address);

/* The offset of a plane, in the units of `steps`: an operand's strides, or the slice steps. */
BTY_INLINE int64_t bty_plane_offset(const int64_t *shape, int outer_dims, const int64_t *steps,
                                    int64_t plane) {
    int64_t offset = 0;
    BTY_ROLLED
    for (int dim = outer_dims - 1; dim > 0; dim--) {
        offset += plane % shape[dim] * steps[dim];
        plane /= shape[dim];
    }
    return offset + plane * steps[0];
}

BTY_END_C

#endif
