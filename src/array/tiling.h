/* Cuts the planes of a layout into patches: rectangles that one CPU thread or GPU block counts in
 * private memory. A patch touches few enough slices for their counters to fit there. */
#ifndef BTY_ARRAY_TILING_H
#define BTY_ARRAY_TILING_H

#include "array/layout.h"

BTY_BEGIN_C

#define BTY_MAX_PATCH_SAMPLES (INT64_C(1) << 30)

typedef struct bty_tiling {
    int outer_dims;
    int64_t shape[BTY_MAX_DIMS], slice_steps[BTY_MAX_DIMS], first_slice; /* the layout's */
    int64_t rows, columns, row_step, column_step; /* of a plane; the steps are in slices */
    int64_t patch_rows, patch_columns, row_patches, column_patches, patches;
    /* Within a patch, slices are numbered row * local_row_step + column * local_column_step. */
    uint32_t local_row_step, local_column_step, local_slices;
} bty_tiling;

typedef struct bty_patch {
    int64_t plane, row, column, first_slice;
    uint32_t rows, columns;
} bty_patch;

typedef struct bty_tiling_goal {
    int64_t max_slices;  /* in a patch */
    int64_t workers;     /* that should get equal shares of the patches */
    int64_t min_samples; /* in a patch made only to share out the work */
    int64_t granule;     /* such a patch spans a multiple of this many columns */
} bty_tiling_goal;

void bty_tiling_init(bty_tiling *tiling, const bty_layout *layout, bty_tiling_goal goal);

/* Into how many parts to split each patch, so that the workers get equal shares. */
int64_t bty_parts_per_patch(int64_t patches, int64_t workers);

/* Neighbouring patches share their slices where they can. */
BTY_INLINE bty_patch bty_patch_at(const bty_tiling *tiling, int64_t index) {
    /* There are at most 2^31 patches in a plane, and 32-bit division is far quicker on a GPU. */
    const int64_t per_plane = tiling->row_patches * tiling->column_patches;
    const bool down_first = tiling->column_step != 0;
    const uint32_t minor = (uint32_t)(down_first ? tiling->row_patches : tiling->column_patches);
    bty_patch patch;
    patch.plane = index < per_plane ? 0 : index / per_plane;
    const uint32_t within = (uint32_t)(index - patch.plane * per_plane);
    patch.row = (down_first ? within % minor : within / minor) * tiling->patch_rows;
    patch.column = (down_first ? within / minor : within % minor) * tiling->patch_columns;
    patch.rows = (uint32_t)bty_min(tiling->patch_rows, tiling->rows - patch.row);
    patch.columns = (uint32_t)bty_min(tiling->patch_columns, tiling->columns - patch.column);
    patch.first_slice =
        tiling->first_slice + patch.row * tiling->row_step + patch.column * tiling->column_step +
        bty_plane_offset(tiling->shape, tiling->outer_dims, tiling->slice_steps, patch.plane);
    return patch;
}

/* The address of the first element of the patch's first row, even if the patch starts later. */
BTY_INLINE const char *bty_patch_row(const bty_tiling *tiling, const bty_patch *patch,
                                     const bty_operand *operand) {
    return operand->data + patch->row * operand->strides[tiling->outer_dims] +
           bty_plane_offset(tiling->shape, tiling->outer_dims, operand->strides, patch->plane);
}

/* How far a patch's slice number `local` lies from its first slice. */
BTY_INLINE int64_t bty_slice_offset(const bty_tiling *tiling, uint32_t local) {
    if (!tiling->local_column_step || !tiling->local_row_step)
        return local * (tiling->row_step + tiling->column_step);
    return local / tiling->local_row_step * tiling->row_step +
           local % tiling->local_row_step * tiling->column_step;
}

BTY_END_C

#endif
