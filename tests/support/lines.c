#include "lines.h"

#include <stdlib.h>

static line_case with_room(fixture *f, bty_array values, int64_t count) {
    return (line_case){values, .count = count,
                       .indices = guarded(f, 8 * (size_t)length_of(&values), true),
                       .starts = guarded(f, 8 * (size_t)(count + 1), true)};
}

line_case regular_lines(fixture *f, bty_array values, uint32_t slice_dims) {
    int64_t count = 1, length = 1;
    for (int dim = 0; dim < values.ndim; dim++)
        *(slice_dims >> dim & 1 ? &count : &length) *= values.shape[dim];
    line_case lines = with_room(f, values, count);
    lines.slice_dims = slice_dims;
    for (int64_t line = 0; line <= count; line++)
        lines.starts[line] = line * length;
    for (int64_t index = 0; index < count * length; index++) {
        int64_t places[2] = {0, 0}, steps[2] = {1, 1}, rest = index;
        for (int dim = values.ndim; dim-- > 0; rest /= values.shape[dim]) {
            const uint32_t kept = slice_dims >> dim & 1;
            places[kept] += rest % values.shape[dim] * steps[kept];
            steps[kept] *= values.shape[dim];
        }
        lines.indices[places[1] * length + places[0]] = index;
    }
    return lines;
}

line_case ragged_lines(fixture *f, bty_array values, bty_array offsets) {
    line_case lines = with_room(f, values, length_of(&offsets) - 1);
    lines.offsets = offsets;
    for (int64_t index = 0; index < length_of(&values); index++)
        lines.indices[index] = index;
    for (int64_t line = 0; line <= lines.count; line++)
        lines.starts[line] = (int64_t)value_at(&offsets, line);
    return lines;
}

/* Even in its logarithm, and often next to a power of two. */
static int64_t random_line_length(fixture *f, int64_t most) {
    const int64_t power = INT64_C(1) << random_below(f, 1 + (int64_t)log2((double)most));
    const int64_t length =
        power + (random_below(f, 2) ? random_below(f, power) : random_below(f, 3) - 1);
    return length < most ? length : most;
}

static bty_array random_values(fixture *f, bty_type type, int ndim, const int64_t *shape) {
    const bty_array empty = bty_dense(NULL, type, BTY_HOST, ndim, shape);
    if (length_of(&empty) == 0)
        return empty;
    bty_array values = new_strided(f, type, ndim, shape, false);
    if (random_below(f, 3))
        values =
            bty_dense(new_vector(f, type, length_of(&values)).data, type, BTY_HOST, ndim, shape);
    const bty_array keys = random_keys(f, type, length_of(&values));
    for (int64_t i = 0; i < length_of(&values); i++)
        set_bits(&values, i, bits_at(address_of(&keys, i), type));
    for (int64_t left = is_float(type) ? random_below(f, 2) * length_of(&values) / 8 : 0; left > 0;
         left--)
        set_value(&values, random_below(f, length_of(&values)),
                  (const long double[]){0.0L, -0.0L, NAN}[left % 3]);
    return values;
}

static line_case random_ragged_lines(fixture *f, bty_type type, int64_t length, int64_t count,
                                     bool covers) {
    const bty_array offsets = new_vector(f, (bty_type)(BTY_U32 + random_below(f, 4)), count + 1);
    int64_t end = covers ? 0 : random_below(f, 3);
    for (int64_t line = 0; line <= count; line++) {
        set_value(&offsets, line, (long double)end);
        if (line < count)
            end += line == count / 2    ? length
                   : random_below(f, 2) ? random_line_length(f, length + 1)
                                        : random_below(f, length + 1);
    }
    end += covers ? 0 : random_below(f, 3);
    return ragged_lines(f, random_values(f, type, 1, &end), offsets);
}

line_case random_lines(fixture *f, bty_type type, int64_t most, bool covers) {
    const int64_t length = random_line_length(f, most);
    const int64_t count =
        1 + random_below(f, 2 + (random_below(f, 4) ? 8000 : 90000) / (length + 8));
    const int64_t few = 1 + random_below(f, 4), others = (count + few - 1) / few;
    const struct {
        int ndim;
        uint32_t slice_dims;
        int64_t shape[4];
    } layouts[] = {{2, 1, {count, length}},
                   {2, 2, {length, count}},
                   {2, 2, {length, count + 8}},
                   {3, 5, {few, length, others}},
                   {3, 5, {others, length, few}},
                   {3, 2, {few, count, length / few}},
                   {4, 5, {few, 2, others, length / 2}}};
    const int64_t choice = random_below(f, COUNT_OF(layouts) + 3);
    if (choice >= (int64_t)COUNT_OF(layouts))
        return random_ragged_lines(f, type, length, count, covers);
    return regular_lines(f, random_values(f, type, layouts[choice].ndim, layouts[choice].shape),
                         layouts[choice].slice_dims);
}

bty_array array_beside(fixture *f, const line_case *lines, bty_type type) {
    if (length_of(&lines->values) == 0)
        return bty_dense(NULL, type, BTY_HOST, lines->values.ndim, lines->values.shape);
    return new_strided(f, type, lines->values.ndim, lines->values.shape, random_below(f, 2));
}

bty_array random_mask(fixture *f, const line_case *lines) {
    const bty_array mask = array_beside(f, lines, BTY_BOOL);
    const int64_t share = 1 + random_below(f, 8);
    for (int64_t i = 0; i < length_of(&mask); i++)
        set_bits(&mask, i, random_below(f, 8) < share ? 1 + (uint64_t)i % 255 : 0);
    return mask;
}

bty_array line_from(const line_case *lines, const bty_array *array, const bty_array *mask,
                    int64_t line, bty_array room) {
    int64_t length = 0;
    for (int64_t at = lines->starts[line]; at < lines->starts[line + 1]; at++)
        if (!mask || value_at(mask, lines->indices[at]) != 0)
            set_bits(&room, length++, bits_at(address_of(array, lines->indices[at]), array->type));
    room.shape[0] = length;
    return room;
}

static long double *compared;
static int direction;

static int compare_indices(const void *a, const void *b) {
    const int64_t i = *(const int64_t *)a, j = *(const int64_t *)b;
    const long double x = compared[i], y = compared[j];
    const int order = isnan(x) || isnan(y) ? !!isnan(x) - !!isnan(y) : (x > y) - (x < y);
    return order ? order * direction : (i > j) - (i < j);
}

const int64_t *line_order(const bty_array *line, bool descending) {
    static int64_t *order;
    const size_t length = (size_t)length_of(line);
    free(order);
    order = malloc((length + 1) * sizeof *order);
    compared = malloc((length + 1) * sizeof *compared);
    if (!order || !compared)
        abort();
    for (int64_t i = 0; i < (int64_t)length; i++) {
        order[i] = i;
        compared[i] = value_at(line, i);
    }
    direction = descending ? -1 : 1;
    qsort(order, length, sizeof *order, compare_indices);
    free(compared);
    return order;
}

const bty_array *optional_on_target(fixture *f, bty_array host) {
    if (!host.type)
        return NULL;
    bty_array *kept = guarded(f, sizeof *kept, true);
    *kept = on_target(f, host);
    return kept;
}
