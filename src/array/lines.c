#include "array/lines.h"

bty_lines bty_regular_lines(const bty_array *array, uint32_t across) {
    bty_lines lines = {.count = 1, .length = 1};
    for (int dim = array->ndim; dim-- > 0;) {
        lines.steps[dim] = across >> dim & 1 ? lines.count : 0;
        *(across >> dim & 1 ? &lines.count : &lines.length) *= array->shape[dim];
    }
    return lines;
}

/* The first elements of the lines are an array like any other, so a layout orders and merges
 * them. */
bty_line_grid bty_view_lines(const bty_array *const *arrays, int count, int dim,
                             bty_line_view *const *views) {
    bty_array starts = *arrays[0];
    starts.shape[dim] = 1;
    const bty_array *operands[BTY_MAX_OPERANDS] = {&starts};
    for (int i = 1; i < count; i++)
        operands[i] = arrays[i] && arrays[i]->shape[dim] > 0 ? arrays[i] : &starts;
    bty_layout layout;
    bty_layout_init(&layout, operands, count, 0, 0);
    const int padding = layout.shape[0] == 1;
    bty_line_grid grid = {layout.ndim - padding, bty_layout_samples(&layout), {0}};
    const size_t bytes = (size_t)grid.ndim * sizeof *grid.shape;
    memcpy(grid.shape, layout.shape + padding, bytes);
    for (int i = 0; i < count; i++) {
        *views[i] = (bty_line_view){0};
        if (i > 0 && (!arrays[i] || arrays[i]->shape[dim] == 0))
            continue;
        const int64_t length = arrays[i]->shape[dim];
        *views[i] =
            (bty_line_view){(char *)layout.operands[i].data,
                            length,
                            length > 1 ? arrays[i]->strides[dim] : bty_size_of(arrays[i]->type),
                            {0}};
        memcpy(views[i]->line_strides, layout.operands[i].strides + padding, bytes);
    }
    return grid;
}

bty_array bty_line_as_array(const bty_line_set *set, bty_line_role role, bty_line line,
                            bty_space space) {
    bty_array array = {
        bty_line_start(set, role, line), set->arrays[role].type, space, set->along.ndim, {0}, {0}};
    memcpy(array.shape, set->along.shape, sizeof array.shape);
    memcpy(array.strides, set->arrays[role].along, sizeof array.strides);
    array.shape[0] = set->offsets ? line.length : array.shape[0];
    return array;
}

int64_t bty_lay_end_to_end(const bty_line_set *set, bty_type type, bty_line_array *array) {
    *array = (bty_line_array){.type = type};
    int64_t bytes = bty_size_of(type);
    for (int dim = set->along.ndim; dim-- > 0; bytes *= set->along.shape[dim])
        array->along[dim] = bytes;
    for (int dim = set->across.ndim; !set->offsets && dim-- > 0; bytes *= set->across.shape[dim])
        array->across[dim] = bytes;
    return bytes;
}
