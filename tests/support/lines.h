/* Random arrays that are cut into lines, and the plain way to take one line out of them. */
#ifndef TESTS_LINES_H
#define TESTS_LINES_H

#include "keys.h"

typedef struct line_case {
    bty_array values; /* on the host */
    uint32_t slice_dims;
    bty_array offsets; /* on the host; it has no type if the lines are regular */
    int64_t count;
    /* The elements' indices in C order, line after line, and where each line starts among those. */
    int64_t *indices, *starts;
} line_case;

/* The lengths cover every method's range, up to `most`. With `covers`, ragged lines leave no
 * element out. */
line_case random_lines(fixture *f, bty_type type, int64_t most, bool covers);
line_case regular_lines(fixture *f, bty_array values, uint32_t slice_dims);
line_case ragged_lines(fixture *f, bty_array values, bty_array offsets);
/* A host array of zeros, with the values' shape and any strides. */
bty_array array_beside(fixture *f, const line_case *lines, bty_type type);
/* Such an array of bools, of which a random share is true. */
bty_array random_mask(fixture *f, const line_case *lines);
/* A line of a host array with the values' shape, without what the mask, which may be null, hides.
 * It lasts until the next call with the same `room`, a vector of the type that can hold any line.
 */
bty_array line_from(const line_case *lines, const bty_array *array, const bty_array *mask,
                    int64_t line, bty_array room);
/* The indices of a line's elements in stable order, by qsort. They last until the next call. */
const int64_t *line_order(const bty_array *line, bool descending);
/* A host array as the target sees it, or NULL if it has no type. */
const bty_array *optional_on_target(fixture *f, bty_array host);

#endif
