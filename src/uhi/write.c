/* From a histogram to its description. */
#include "uhi/parts.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* The most that any map of a description has. */
enum { MAX_MEMBERS = 8 };

const double *bty_portable_edges(bty_context *context, bty_document *document,
                                 const bty_axis *axis) {
    double *edges = bty_document_allocate(document, axis->bins + 1, sizeof *edges);
    if (!edges || !bty_document_check(document, context, bty_axis_edges(context, axis, edges)))
        return NULL;
    for (int64_t i = 0; i <= axis->bins; i++)
        edges[i] = fmin(fmax(edges[i], i ? nextafter(edges[i - 1], INFINITY) : -DBL_MAX), DBL_MAX);
    for (int64_t i = axis->bins; i-- > 0;)
        edges[i] = fmin(edges[i], nextafter(edges[i + 1], -INFINITY));
    return edges;
}

/* Whether Boost.Histogram's arithmetic, from the ends alone, gives every edge, and parts it from
 * the sample just below. */
static bool is_regular(const bty_axis *axis, const double *edges) {
    const double bins = (double)axis->bins;
    const double span = edges[axis->bins] - edges[0];
    for (int64_t i = 1; i <= axis->bins; i++) {
        const double share = (double)i / bins;
        const double below =
            axis->kind == BTY_AXIS_INTEGER ? edges[i] - 1 : nextafter(edges[i], -INFINITY);
        if ((1 - share) * edges[0] + share * (edges[0] + span) != edges[i] ||
            floor((edges[i] - edges[0]) / span * bins) != (double)i ||
            (below - edges[0]) / span * bins >= (double)i)
            return false;
    }
    return true;
}

static bty_node map_of_one(bty_document *document, const char *key, bty_node value) {
    bty_node map = value.kind == BTY_NODE_NULL ? value : bty_new_map(document, 1);
    bty_add_member(&map, key, value);
    return map;
}

static bty_node describe_names(bty_document *document, bty_node name, bty_node title) {
    bty_node map = bty_new_map(document, 2);
    bty_add_member(&map, "name", name);
    bty_add_member(&map, "label", title);
    return map.length > 0 ? map : (bty_node){0};
}

static bool is_circular(const bty_axis *axis) {
    return axis->flags & BTY_AXIS_PERIODIC;
}

static bty_node describe_bins(bty_context *context, bty_document *document, const bty_axis *axis,
                              bty_node names) {
    const double *edges = bty_portable_edges(context, document, axis);
    bty_node map = bty_new_map(document, MAX_MEMBERS);
    if (edges && is_regular(axis, edges)) {
        bty_add_member(&map, "type", bty_text_node("regular"));
        bty_add_member(&map, "bins", bty_integer_node(axis->bins));
        bty_add_member(&map, "lower", bty_real_node(edges[0]));
        bty_add_member(&map, "upper", bty_real_node(edges[axis->bins]));
    } else if (edges) {
        const bty_node list = bty_new_array(document, BTY_F64, 1, &(int64_t){axis->bins + 1});
        if (list.length > 0)
            memcpy(list.elements, edges, (size_t)list.length * sizeof *edges);
        bty_add_member(&map, "type", bty_text_node("variable"));
        bty_add_member(&map, "edges", list);
    }
    bty_add_member(&map, "underflow", bty_bool_node(!is_circular(axis)));
    bty_add_member(&map, "overflow", bty_bool_node(true));
    bty_add_member(&map, "circular", bty_bool_node(is_circular(axis)));
    bty_add_member(&map, "metadata", names);
    return map;
}

static bty_node describe_categories(bty_document *document, const bty_category_axis *axis) {
    const bool integers = bty_item(axis->labels, 0).kind == BTY_NODE_INTEGER;
    bty_node map = bty_new_map(document, MAX_MEMBERS);
    bty_add_member(&map, "type", bty_text_node(integers ? "category_int" : "category_str"));
    bty_add_member(&map, "flow", bty_bool_node(false));
    bty_add_member(&map, "categories", axis->labels);
    bty_add_member(&map, "metadata", describe_names(document, axis->name, axis->title));
    return map;
}

/* Moves the cells of one slice forwards to `to`, without those below a circular axis, which UHI
 * lacks. Returns the end of what it kept, and passes *from over all. */
static int64_t *drop_hidden_cells(const bty_axis *axes, int count, const int64_t **from,
                                  int64_t *to) {
    if (count == 0)
        return (int64_t *)memmove(to, (*from)++, sizeof *to) + 1;
    for (int64_t i = 0; i < axes->bins + 2; i++) {
        int64_t *end = drop_hidden_cells(axes + 1, count - 1, from, to);
        to = i == 0 && is_circular(axes) ? to : end;
    }
    return to;
}

static bty_node describe_cells(bty_context *context, bty_document *document,
                               bty_histogram *histogram, const bty_labels *labels,
                               bty_uhi_field field, bool finite) {
    bty_histogram_info info = BTY_INIT(info);
    bty_histogram_describe(context, histogram, &info);
    void *cells = bty_uhi_own_cells(context, document, histogram, field);
    int64_t *shape = bty_document_allocate(document, BTY_MAX_NODE_DIMS, sizeof *shape);
    if (!cells || !shape)
        return (bty_node){0};
    int ndim = 0;
    for (; ndim < labels->category_axes; ndim++)
        shape[ndim] = labels->categories[ndim].labels.length;
    int64_t count = info.slices;
    bool hides = false;
    for (int64_t slice = 0; labels->binless && slice < info.slices; slice++)
        memcpy((int64_t *)cells + slice, (int64_t *)cells + 3 * slice + 1, sizeof(int64_t));
    for (int i = 0; !labels->binless && i < info.axis_count; i++) {
        count *= shape[ndim++] = info.axes[i].bins + 2 - is_circular(&info.axes[i]);
        hides |= is_circular(&info.axes[i]);
    }
    const int64_t *from = cells;
    for (int64_t slice = 0, *to = cells; hides && slice < info.slices; slice++)
        to = drop_hidden_cells(info.axes, info.axis_count, &from, to);
    for (double *sum = cells; finite && field != BTY_FIELD_COUNTS && sum < (double *)cells + count;
         sum++)
        *sum = isfinite(*sum) ? *sum : 0;
    return (bty_node){BTY_NODE_ARRAY,    field == BTY_FIELD_COUNTS ? BTY_I64 : BTY_F64,
                      (uint8_t)ndim,     shape[0],
                      .elements = cells, .shape = shape};
}

static bty_node describe_own_fields(bty_context *context, bty_document *document,
                                    bty_histogram *histogram, const bty_labels *labels) {
    size_t size = 0;
    bty_document_check(document, context, bty_histogram_export(context, histogram, NULL, 0, &size));
    unsigned char *state = bty_document_allocate(document, (int64_t)size, 1);
    if (!state || !bty_document_check(document, context,
                                      bty_histogram_export(context, histogram, state, size, &size)))
        return (bty_node){0};
    bty_node map = bty_new_map(document, MAX_MEMBERS);
    bty_add_member(&map, "version", bty_text_node(bty_version()));
    bty_add_member(&map, "format", bty_integer_node(BTY_UHI_FORMAT));
    bty_add_member(&map, "counted", bty_bool_node(!labels->uncounted));
    bty_add_member(&map, "state", bty_encode_base64(document, state, size));
    if (bty_item_count(labels->units) > 0)
        bty_add_member(&map, "units", labels->units);
    if (labels->wraps)
        bty_add_member(&map, "wraps", bty_bool_node(true));
    if (labels->no_variances)
        bty_add_member(&map, "variances", bty_bool_node(false));
    const bty_node declared = bty_new_list(document, labels->category_axes);
    bool grows = false;
    for (int i = 0; i < declared.length; i++) {
        const bty_category_axis *axis = &labels->categories[i];
        declared.items[i] = axis->grows ? bty_integer_node(axis->declared) : bty_bool_node(false);
        grows |= axis->grows;
    }
    if (grows)
        bty_add_member(&map, "grow", declared);
    return map;
}

bool bty_uhi_describe(bty_context *context, bty_document *document, bty_histogram *histogram,
                      const bty_labels *labels, bool finite, bty_node *description) {
    bty_histogram_info info = BTY_INIT(info);
    if (!bty_document_check(document, context, bty_histogram_describe(context, histogram, &info)) ||
        !bty_check_categories(document, labels))
        return false;
    const bty_node axes =
        bty_new_list(document, labels->category_axes + (labels->binless ? 0 : info.axis_count));
    for (int i = 0, own = -labels->category_axes; i < axes.length; i++, own++)
        axes.items[i] =
            own < 0
                ? describe_categories(document, &labels->categories[i])
                : describe_bins(context, document, &info.axes[own],
                                describe_names(document, labels->names[own], labels->titles[own]));
    bty_node storage = bty_new_map(document, MAX_MEMBERS);
    const bty_uhi_storage *kind = bty_uhi_storage_of(&info);
    bty_add_member(&storage, "type", bty_text_node(kind->type));
    for (bty_uhi_field field = 0; field < BTY_UHI_FIELDS; field++)
        if (kind->keys[field])
            bty_add_member(&storage, kind->keys[field],
                           describe_cells(context, document, histogram, labels, field, finite));

    *description = bty_new_map(document, MAX_MEMBERS);
    bty_add_member(description, "uhi_schema", bty_integer_node(1));
    bty_add_member(description, "axes", axes);
    bty_add_member(description, "storage", storage);
    if (!bty_uhi_has_variances(&info))
        bty_add_member(description, "metadata",
                       map_of_one(document, BTY_VARIANCES_KNOWN, bty_bool_node(false)));
    bty_add_member(description, "writer_info",
                   map_of_one(document, "bintally",
                              describe_own_fields(context, document, histogram, labels)));
    return document->status == BTY_OK;
}
