/* The arrays of a UHI histogram: nested lists, or a flat list with the indices of its cells. */
#include "saved/uhi_parts.h"

#include <inttypes.h>

/* A dense array proves its size by being there. Nothing but this bounds a sparse one. */
enum { MOST_SPARSE_CELLS = 1 << 24 };

static long double number_in(const uhi_layout *layout, json_t *value) {
    if (!json_is_number(value))
        invalid_uhi(layout->name, "its storage holds something other than a number in a cell");
    return json_is_integer(value) ? (long double)json_integer_value(value) : json_real_value(value);
}

/* With null `cells`, only checks. */
static void take_nested(const uhi_layout *layout, json_t *list, int dim, int64_t at,
                        long double *cells) {
    if (dim == layout->ndim) {
        const long double value = number_in(layout, list);
        if (cells)
            cells[at] = value;
        return;
    }
    const uhi_dimension *along = &layout->dimensions[dim];
    if ((int64_t)json_array_size(list) != along->length)
        fail("%s: its storage has a list of %zu where axis %d has %" PRId64 " cells, flow included",
             layout->name, json_array_size(list), dim, along->length);
    for (int64_t i = 0; i < along->length; i++)
        take_nested(layout, json_array_get(list, (size_t)i), dim + 1,
                    at + (i + along->offset) * along->stride, cells);
}

static void take_sparse(const uhi_layout *layout, json_t *index, json_t *values,
                        long double *cells) {
    for (int dim = 0; dim < layout->ndim; dim++)
        if (json_array_size(index) != (size_t)layout->ndim || !json_is_array(values) ||
            json_array_size(json_array_get(index, (size_t)dim)) != json_array_size(values))
            invalid_uhi(layout->name, "its index and its values differ in length");
    for (size_t i = 0; i < json_array_size(values); i++) {
        int64_t at = 0;
        for (int dim = 0; dim < layout->ndim; dim++) {
            json_t *place = json_array_get(json_array_get(index, (size_t)dim), i);
            const uhi_dimension *along = &layout->dimensions[dim];
            if (!json_is_integer(place) || json_integer_value(place) < 0 ||
                json_integer_value(place) >= along->length)
                invalid_uhi(layout->name, "its index lies outside its axes");
            at += (json_integer_value(place) + along->offset) * along->stride;
        }
        cells[at] =
            (isnan(cells[at]) ? 0 : cells[at]) + number_in(layout, json_array_get(values, i));
    }
}

long double *read_uhi_array(const uhi_layout *layout, json_t *storage, const char *key) {
    json_t *values = json_object_get(storage, key);
    json_t *index = json_object_get(storage, "index");
    const bool dense = !index && json_object_size(storage) > 1;
    if (dense)
        take_nested(layout, values, 0, 0, NULL);
    /* Axes of one bin and no flow would triple the cells, again and again. */
    int64_t listed = 1;
    for (int dim = 0; dense && dim < layout->ndim; dim++)
        listed *= layout->dimensions[dim].length;
    if (layout->cells > MOST_SPARSE_CELLS && layout->cells > 8 * listed)
        invalid_uhi(layout->name, "it is sparse, and claims more than 2^24 cells");
    long double *cells = allocate((size_t)layout->cells, sizeof *cells);
    for (int64_t i = 0; i < layout->cells; i++)
        cells[i] = NAN;
    if (dense)
        take_nested(layout, values, 0, 0, cells);
    else if (index)
        take_sparse(layout, index, values, cells);
    return cells;
}
