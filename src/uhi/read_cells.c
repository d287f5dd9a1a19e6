/* The arrays of a description: nested lists, or a flat list with the indices of its cells. */
#include "uhi/parts.h"

#include <inttypes.h>

/* A dense array proves its size by being there. Nothing but this bounds a sparse one. */
enum { MAX_SPARSE_CELLS = 1 << 24 };

static bool check_number(bty_document *document, bty_node value) {
    return bty_is_number(value) ||
           BTY_NOT_UHI(
               document,
               "its storage must hold numbers, but has something other than a number in a cell");
}

static int64_t offset_of(const bty_uhi_dimension *along, int64_t index) {
    return (along->first + index * along->step) * along->stride;
}

/* With null `cells`, it only checks. */
static bool take_nested(bty_document *document, const bty_uhi_layout *layout, bty_node list,
                        int dim, int64_t at, long double *cells) {
    const bty_uhi_dimension *along = &layout->dimensions[dim];
    if (bty_item_count(list) != along->length)
        return BTY_NOT_UHI(document,
                           "its storage has the wrong shape: a list of %" PRId64
                           " where axis %d has %" PRId64 " cells, flow included",
                           bty_item_count(list), dim, along->length);
    for (int64_t i = 0; i < along->length; i++) {
        const bty_node item = bty_item(list, i);
        if (dim + 1 < layout->ndim
                ? !take_nested(document, layout, item, dim + 1, at + offset_of(along, i), cells)
                : !check_number(document, item))
            return false;
        if (cells && dim + 1 == layout->ndim)
            cells[at + offset_of(along, i)] = bty_number_of(item);
    }
    return true;
}

static bool take_sparse(bty_document *document, const bty_uhi_layout *layout, bty_node index,
                        bty_node values, long double *cells) {
    const int64_t count = bty_item_count(values);
    for (int dim = 0; dim < layout->ndim && count + bty_item_count(index) > 0; dim++)
        if (bty_item_count(index) != layout->ndim || bty_item_count(bty_item(index, dim)) != count)
            return BTY_NOT_UHI(document, "its index and its values differ in length");
    for (int64_t i = 0; i < count; i++) {
        int64_t at = layout->first;
        for (int dim = 0; dim < layout->ndim; dim++) {
            const bty_node place = bty_item(bty_item(index, dim), i);
            if (place.kind != BTY_NODE_INTEGER || place.integer < 0 ||
                place.integer >= layout->dimensions[dim].length)
                return BTY_NOT_UHI(document, "its index has an invalid entry, outside its axes");
            at += offset_of(&layout->dimensions[dim], (int64_t)place.integer);
        }
        if (!check_number(document, bty_item(values, i)))
            return false;
        cells[at] += bty_number_of(bty_item(values, i));
    }
    return true;
}

long double *bty_uhi_read_cells(bty_document *document, const bty_uhi_layout *layout,
                                bty_node storage, const char *key) {
    const bty_node values = bty_member(storage, key);
    const bty_node index = bty_member(storage, "index");
    const bool dense =
        index.kind == BTY_NODE_NULL && bty_member(storage, "values").kind != BTY_NODE_NULL;
    if (dense && values.kind == BTY_NODE_NULL) {
        BTY_NOT_UHI(document, "its storage has no %s", key);
        return NULL;
    }
    if (dense && !take_nested(document, layout, values, 0, 0, NULL))
        return NULL;
    /* Axes of one bin and no flow would triple the cells, again and again. */
    int64_t listed = 1;
    for (int dim = 0; dense && dim < layout->ndim; dim++)
        listed *= layout->dimensions[dim].length;
    if (layout->cells > MAX_SPARSE_CELLS && layout->cells > 8 * listed) {
        BTY_NOT_UHI(document, "it is sparse, and claims more than 2^24 cells");
        return NULL;
    }
    long double *cells = bty_document_allocate(document, layout->cells, sizeof *cells);
    return cells && (dense ? take_nested(document, layout, values, 0, layout->first, cells)
                           : take_sparse(document, layout, index, values, cells))
               ? cells
               : NULL;
}
