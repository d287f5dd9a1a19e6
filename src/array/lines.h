/* A line is what one result is computed from. Regular lines run along some dimensions of an array,
 * and the other dimensions number them. Ragged lines are the stretches of a vector between offsets.
 * A flat array is one line. A histogram's slices are lines, and so are the rows or columns that a
 * filter runs along. */
#ifndef BTY_ARRAY_LINES_H
#define BTY_ARRAY_LINES_H

#include "array/layout.h"
#include "base/context.h"

BTY_BEGIN_C

typedef struct bty_lines {
    int64_t count;
    int64_t length;              /* of each */
    int64_t steps[BTY_MAX_DIMS]; /* what an index adds to a line's number; 0 along the lines */
} bty_lines;

/* Bit d of `across` is set if dimension d numbers the lines, which it does in C order. */
bty_lines bty_regular_lines(const bty_array *array, uint32_t across);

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

/* The arrays of a call that lie along its lines. They have one shape. */
typedef enum bty_line_role {
    BTY_VALUES,
    BTY_MASK,
    BTY_CARRIED, /* what moves with sorted keys, or weighs a quantile's values */
    BTY_OUT,     /* of a sort or a scan */
    BTY_CARRIED_OUT,
    BTY_LINE_ROLES
} bty_line_role;

typedef struct bty_line_array {
    char *data; /* null if the call has no such array, or it is empty */
    bty_type type;
    int64_t across[BTY_MAX_DIMS], along[BTY_MAX_DIMS]; /* the strides on the set's two grids */
} bty_line_array;

/* All the lines of a call, as a back end gets them. `across` goes over the lines and `along` over
 * the elements of one. For ragged lines, `along` is the whole vector and `across` has no strides.
 */
typedef struct bty_line_set {
    bty_line_grid across, along;
    int64_t number_steps[BTY_MAX_DIMS]; /* what an index of `across` adds to a line's number */
    const void *offsets;                /* null for regular lines */
    bty_type offset_type;
    int64_t max_length; /* no line is longer */
    bty_line_array arrays[BTY_LINE_ROLES];
} bty_line_set;

typedef struct bty_line {
    int64_t index; /* on the grid `across` */
    int64_t begin; /* on the grid `along`; 0 unless the lines are ragged */
    int64_t length;
} bty_line;

BTY_INLINE int64_t bty_grid_offset(const bty_line_grid *grid, const int64_t *strides,
                                   int64_t index) {
    return bty_plane_offset(grid->shape, grid->ndim, strides, index);
}

/* Where an unsigned offset is too great for this, it comes out negative. */
BTY_INLINE int64_t bty_offset_at(const bty_line_set *set, int64_t index) {
    if (set->offset_type == BTY_I64 || set->offset_type == BTY_U64)
        return (int64_t)bty_load_bits((const char *)set->offsets + index * 8, 8);
    const uint64_t bits = bty_load_bits((const char *)set->offsets + index * 4, 4);
    return set->offset_type == BTY_I32 ? (int32_t)bits : (int64_t)bits;
}

/* What is wrong with a ragged line's offsets. With `covers`, the lines must leave nothing out. */
BTY_INLINE bty_fault bty_offsets_fault(const bty_line_set *set, int64_t index, bool covers) {
    const int64_t begin = bty_offset_at(set, index), end = bty_offset_at(set, index + 1);
    if (begin < 0 || end < begin || end > set->along.count)
        return BTY_FAULT_OFFSETS;
    const bool gap =
        (index == 0 && begin > 0) || (index + 1 == set->across.count && end < set->along.count);
    return covers && gap ? BTY_FAULT_UNCOVERED : BTY_NO_FAULT;
}

/* Ragged lines are clipped, in case the caller has changed the offsets since they were checked. */
BTY_INLINE bty_line bty_line_of(const bty_line_set *set, int64_t index) {
    bty_line line = {index, 0, set->along.count};
    if (set->offsets) {
        line.begin = bty_min(bty_max(bty_offset_at(set, index), 0), set->along.count);
        const int64_t limit = bty_min(line.begin + set->max_length, set->along.count);
        line.length =
            bty_min(bty_max(bty_offset_at(set, index + 1), line.begin), limit) - line.begin;
    }
    return line;
}

/* The place of a line's results among those of all lines. */
BTY_INLINE int64_t bty_line_number(const bty_line_set *set, bty_line line) {
    return bty_grid_offset(&set->across, set->number_steps, line.index);
}

/* The address of a line's first element, in an array that the call has. */
BTY_INLINE char *bty_line_start(const bty_line_set *set, bty_line_role role, bty_line line) {
    const bty_line_array *array = &set->arrays[role];
    return array->data + bty_grid_offset(&set->across, array->across, line.index) +
           line.begin * array->along[0];
}

/* The bits of one element of a line. Loops that must be quick find the line's start only once. */
BTY_INLINE uint64_t bty_line_element(const bty_line_set *set, bty_line_role role, bty_line line,
                                     int64_t index) {
    const bty_line_array *array = &set->arrays[role];
    return bty_load_bits(bty_line_start(set, role, line) +
                             bty_grid_offset(&set->along, array->along, index),
                         bty_size_of(array->type));
}

BTY_INLINE bool bty_is_masked(const bty_line_set *set, bty_line line, int64_t index) {
    return set->arrays[BTY_MASK].data && !bty_line_element(set, BTY_MASK, line, index);
}

/* Whether an array's neighbouring lines lie closer together than the elements of one do. */
BTY_INLINE bool bty_lie_side_by_side(const bty_line_set *set, bty_line_role role) {
    const int64_t across = set->arrays[role].across[set->across.ndim - 1];
    const int64_t along = set->arrays[role].along[set->along.ndim - 1];
    return !set->offsets && set->across.count > 1 &&
           (set->along.count <= 1 || bty_max(across, -across) < bty_max(along, -along));
}

BTY_INLINE bool bty_lines_are_contiguous(const bty_line_set *set, bty_line_role role) {
    return set->along.ndim == 1 &&
           set->arrays[role].along[0] == bty_size_of(set->arrays[role].type);
}

/* Sets the type and the strides of an array in which the set's lines are contiguous, and follow one
 * another in the order of their grid. Returns its size in bytes. */
int64_t bty_lay_end_to_end(const bty_line_set *set, bty_type type, bty_line_array *array);
/* One line of an array as an array of its own. */
bty_array bty_line_as_array(const bty_line_set *set, bty_line_role role, bty_line line,
                            bty_space space);

BTY_END_C

#endif
