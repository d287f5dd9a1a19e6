#include "array/tiling.h"

/* With this many patches each, workers finish within a few percent of each other. */
enum { PLENTY_OF_PATCHES = 24 };

static int64_t greatest_common_divisor(int64_t a, int64_t b) {
    return b == 0 ? a : greatest_common_divisor(b, a % b);
}

/* The length of equal parts of `length` that are at most `most` long. */
static int64_t even_part(int64_t length, int64_t most) {
    return bty_divide_up(length, bty_divide_up(length, bty_max(most, 1)));
}

static void count_patches(bty_tiling *tiling) {
    tiling->row_patches = bty_divide_up(tiling->rows, tiling->patch_rows);
    tiling->column_patches = bty_divide_up(tiling->columns, tiling->patch_columns);
    tiling->patches = tiling->row_patches * tiling->column_patches;
    for (int dim = 0; dim < tiling->outer_dims; dim++)
        tiling->patches *= tiling->shape[dim];
}

/* The parts grow in number until they are a multiple of the workers, or so many that a remainder
 * does not matter. */
int64_t bty_parts_per_patch(int64_t patches, int64_t workers) {
    return bty_min(workers / greatest_common_divisor(workers, patches),
                   bty_divide_up(PLENTY_OF_PATCHES * workers, patches));
}

static void share_out(bty_tiling *tiling, bty_tiling_goal goal) {
    int64_t parts = bty_parts_per_patch(tiling->patches, goal.workers);
    parts = bty_min(parts, tiling->patch_rows * tiling->patch_columns / goal.min_samples);
    if (parts <= 1)
        return;
    const bool plenty_of_rows = tiling->patch_rows >= PLENTY_OF_PATCHES * parts;
    if (plenty_of_rows || tiling->patch_rows * goal.granule >= tiling->patch_columns)
        tiling->patch_rows = bty_divide_up(tiling->patch_rows, parts);
    else
        tiling->patch_columns =
            bty_round_up(bty_divide_up(tiling->patch_columns, parts), goal.granule);
    count_patches(tiling);
}

void bty_tiling_init(bty_tiling *tiling, const bty_layout *layout, bty_tiling_goal goal) {
    const int outer = layout->ndim - 2;
    *tiling = (bty_tiling){.outer_dims = outer,
                           .first_slice = layout->first_slice,
                           .rows = layout->shape[outer],
                           .columns = layout->shape[outer + 1],
                           .row_step = layout->slice_steps[outer],
                           .column_step = layout->slice_steps[outer + 1]};
    memcpy(tiling->shape, layout->shape, sizeof tiling->shape);
    memcpy(tiling->slice_steps, layout->slice_steps, sizeof tiling->slice_steps);

    const int64_t max_slices = bty_min(goal.max_slices, BTY_MAX_PATCH_SAMPLES);
    tiling->patch_columns =
        even_part(tiling->columns, tiling->column_step ? max_slices : BTY_MAX_PATCH_SAMPLES);
    int64_t max_rows = BTY_MAX_PATCH_SAMPLES / tiling->patch_columns;
    if (tiling->row_step)
        max_rows =
            bty_min(max_rows, max_slices / (tiling->column_step ? tiling->patch_columns : 1));
    tiling->patch_rows = even_part(tiling->rows, max_rows);
    count_patches(tiling);
    share_out(tiling, goal);

    const uint32_t per_row = tiling->column_step ? (uint32_t)tiling->patch_columns : 1;
    tiling->local_column_step = tiling->column_step != 0;
    tiling->local_row_step = tiling->row_step ? per_row : 0;
    tiling->local_slices = per_row * (tiling->row_step ? (uint32_t)tiling->patch_rows : 1);
}
