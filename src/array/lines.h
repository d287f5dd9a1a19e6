/* A line is what one result is computed from. Regular lines run along some dimensions of an array,
 * and the other dimensions number them. Ragged lines are the stretches of a vector between offsets.
 * A flat array is one line. A histogram's slices are lines, and so are the rows or columns that a
 * filter runs along. */
#ifndef BTY_ARRAY_LINES_H
#define BTY_ARRAY_LINES_H

#include "array/layout.h"

BTY_BEGIN_C

typedef struct bty_lines {
    int64_t count;
    int64_t length;              /* of each regular line */
    int64_t steps[BTY_MAX_DIMS]; /* what an index adds to a line's number; 0 along the lines */
    const int64_t *offsets; /* null, or count + 1 of them that never fall, in the array's space */
} bty_lines;

/* Bit d of `across` is set if dimension d numbers the lines, which it does in C order. */
bty_lines bty_regular_lines(const bty_array *array, uint32_t across);

BTY_INLINE bty_lines bty_ragged_lines(const int64_t *offsets, int64_t count) {
    const bty_lines lines = {count, 0, {0}, offsets};
    return lines;
}

/* Where a line starts, when all lines are laid end to end. Line `count` gives the end of the
 * last. */
BTY_INLINE int64_t bty_line_offset(const bty_lines *lines, int64_t line) {
    return lines->offsets ? lines->offsets[line] : line * lines->length;
}

BTY_INLINE int64_t bty_line_length(const bty_lines *lines, int64_t line) {
    return bty_line_offset(lines, line + 1) - bty_line_offset(lines, line);
}

/* For walking regular lines in the order that suits memory: the dimensions that number them, merged
 * where possible. There is at least one, and the last has the least stride. */
typedef struct bty_line_grid {
    int ndim;
    int64_t count, shape[BTY_MAX_DIMS];
} bty_line_grid;

/* Where one array's lines lie on such a grid. */
typedef struct bty_line_view {
    char *data;
    int64_t length, stride;
    int64_t line_strides[BTY_MAX_DIMS];
} bty_line_view;

/* Views arrays as lines along `dim`, in which alone their shapes may differ. The first sets the
 * order, and is not empty. A null or an empty array gets a view of no length. */
bty_line_grid bty_view_lines(const bty_array *const *arrays, int count, int dim,
                             bty_line_view *const *views);

BTY_INLINE char *bty_line_at(const bty_line_grid *grid, const bty_line_view *view, int64_t line) {
    return view->data + bty_plane_offset(grid->shape, grid->ndim, view->line_strides, line);
}

BTY_END_C

#endif
