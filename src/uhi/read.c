/* From a description to a histogram. Our own exact state is used if it is there and the visible
 * numbers still agree with it. If only the axes agree, another program has changed the contents,
 * and the visible numbers go into the state's exact axes. */
#include "uhi/parts.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* What other programs see. The cells are the histogram's, flow included. */
typedef struct visible {
    bty_uhi_layout layout;
    long double *values, *variances; /* the second may be null */
    bool are_sums;                   /* even if they are whole numbers */
} visible;

static bool is_description(bty_node node) {
    return bty_member(node, "axes").kind == BTY_NODE_LIST;
}

bool bty_uhi_find(bty_document *document, bty_node tree, const char *name, bty_node *description) {
    *description = tree;
    if (is_description(tree))
        return true;
    char names[BTY_DOCUMENT_ERROR_CHARS / 2] = "";
    int64_t count = 0;
    for (int64_t i = 0; tree.kind == BTY_NODE_MAP && i < tree.length; i++) {
        const bty_node key = tree.items[2 * i];
        if (key.kind != BTY_NODE_TEXT || !is_description(tree.items[2 * i + 1]))
            continue;
        const size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s", count++ ? ", " : "", key.text);
        if (!name || bty_is_text(key, name))
            *description = tree.items[2 * i + 1];
    }
    if (count == 0)
        return BTY_NOT_UHI(document, "it has no axes");
    if (!is_description(*description) || (count > 1 && !name))
        return bty_document_fail(document, BTY_ERROR_ARGUMENT,
                                 "give the name of one of its histograms: %s", names);
    return true;
}

static bool read_visible(bty_document *document, bty_node description, visible *out,
                         bty_labels *labels) {
    const bty_node schema = bty_member(description, "uhi_schema");
    const bty_node storage = bty_member(description, "storage");
    const bty_node type = bty_member(storage, "type");
    const bool weighted = bty_is_text(type, "weighted");
    if (schema.kind != BTY_NODE_NULL && bty_compare_nodes(schema, bty_integer_node(1)) != 0)
        return BTY_NOT_UHI(document, "its uhi_schema is not 1");
    if (type.kind == BTY_NODE_NULL)
        return BTY_NOT_UHI(document, "it lacks a storage");
    if (!weighted && !bty_is_text(type, "int") && !bty_is_text(type, "double"))
        return BTY_NOT_UHI(
            document,
            "its storage is not int, double or weighted; profiles of means are not histograms");
    if (!bty_uhi_read_axes(document, bty_member(description, "axes"), &out->layout, labels))
        return false;
    out->are_sums = weighted || bty_is_false(bty_member(bty_member(description, "metadata"),
                                                        BTY_VARIANCES_KNOWN));
    out->values = bty_uhi_read_cells(document, &out->layout, storage, "values");
    out->variances = out->values && weighted
                         ? bty_uhi_read_cells(document, &out->layout, storage, "variances")
                         : NULL;
    return out->values && document->status == BTY_OK;
}

static bool has_same_edges(bty_context *context, bty_document *document, const bty_axis *own,
                           const bty_axis *shown) {
    const double *edges =
        own->bins == shown->bins ? bty_portable_edges(context, document, own) : NULL;
    if (!edges)
        return false;
    if (shown->kind == BTY_AXIS_EDGES) {
        for (int64_t i = 0; i <= own->bins; i++)
            if (edges[i] != ((const double *)shown->edges)[i])
                return false;
        return true;
    }
    const bool even = shown->kind == BTY_AXIS_EVEN;
    return edges[0] == (even ? shown->lo : (double)shown->first) &&
           edges[own->bins] ==
               (even ? shown->hi : (double)shown->first + (double)shown->width * (double)own->bins);
}

static bool has_same_axes(bty_context *context, bty_document *document,
                          const bty_histogram_info *own, const bty_uhi_layout *shown) {
    bool same = own->slices == shown->slices && own->axis_count == shown->axis_count;
    for (int i = 0; same && i < own->axis_count; i++)
        same = has_same_edges(context, document, &own->axes[i], &shown->axes[i]);
    return same;
}

/* Whether a cell lies below a circular axis, where a description has none. */
static bool is_hidden(const bty_histogram_info *info, int64_t cell) {
    for (int i = info->axis_count; i-- > 0; cell /= info->axes[i].bins + 2)
        if (info->axes[i].flags & BTY_AXIS_PERIODIC && cell % (info->axes[i].bins + 2) == 0)
            return true;
    return false;
}

/* A sum that is not finite may be shown as itself, or as 0. */
static bool has_same_cells(bty_context *context, bty_document *document, bty_histogram *histogram,
                           bty_quantity quantity, const long double *shown, int64_t count) {
    bty_histogram_info info = BTY_INIT(info);
    bty_histogram_describe(context, histogram, &info);
    const void *cells = bty_uhi_own_cells(context, document, histogram, quantity);
    for (int64_t i = 0; cells && i < count; i++) {
        const long double own = quantity == BTY_COUNTS ? (long double)((const int64_t *)cells)[i]
                                                       : ((const double *)cells)[i];
        if (shown[i] != own && !(isnan(own) && isnan(shown[i])) &&
            !(shown[i] == 0 && (!isfinite(own) || is_hidden(&info, i))))
            return false;
    }
    return cells != NULL;
}

static bool add_cells(bty_context *context, bty_document *document, bty_histogram *histogram,
                      bty_quantity quantity, const long double *shown, int64_t count) {
    const bty_array cells = bty_vector(bty_document_allocate(document, count, sizeof(int64_t)),
                                       quantity == BTY_COUNTS ? BTY_I64 : BTY_F64, BTY_HOST, count);
    for (int64_t i = 0; cells.data && i < count; i++) {
        if (quantity == BTY_COUNTS)
            ((int64_t *)cells.data)[i] = (int64_t)shown[i];
        else
            ((double *)cells.data)[i] = (double)shown[i];
    }
    return cells.data && bty_document_check(document, context,
                                            bty_histogram_add(context, histogram, quantity,
                                                              BTY_READ_FLOW, &cells));
}

/* Other programs count in doubles, so whole numbers without variances are counts. */
static void rebuild(bty_context *context, bty_document *document, const visible *shown,
                    const bty_axis *axes, bty_saved_histogram *out) {
    const bty_uhi_layout *layout = &shown->layout;
    bool counted = !shown->are_sums;
    for (const long double *at = shown->values; counted && at < shown->values + layout->cells; at++)
        counted = *at >= 0 && *at < 0x1p63L && *at == floorl(*at);
    out->labels.uncounted = !counted;
    const bty_histogram_options how = {sizeof how, layout->slices,
                                       counted ? BTY_UNWEIGHTED : BTY_FLOAT_WEIGHTS,
                                       shown->variances != NULL};
    if (bty_document_check(
            document, context,
            bty_histogram_create(context, axes, layout->axis_count, &how, &out->histogram)) &&
        add_cells(context, document, out->histogram, counted ? BTY_COUNTS : BTY_SUMS, shown->values,
                  layout->cells) &&
        shown->variances)
        add_cells(context, document, out->histogram, BTY_SQUARES, shown->variances, layout->cells);
}

static bty_histogram *import_state(bty_context *context, bty_document *document, bty_node own) {
    const bty_node text = bty_member(own, "state");
    if (bty_compare_nodes(bty_member(own, "format"), bty_integer_node(BTY_UHI_FORMAT)) != 0 ||
        text.kind != BTY_NODE_TEXT) {
        bty_document_fail(
            document, BTY_ERROR_FORMAT,
            "its exact state is missing, or is in a format that bintally %s does not know",
            bty_version());
        return NULL;
    }
    size_t length = 0;
    const unsigned char *bytes = bty_decode_base64(document, text, &length);
    bty_histogram *state = NULL;
    if (bytes)
        bty_document_check(document, context, bty_histogram_import(context, bytes, length, &state));
    return state;
}

static bty_node units_in(bty_node own, int axis_count) {
    const bty_node units = bty_member(own, "units");
    bool valid = units.kind == BTY_NODE_LIST && units.length == axis_count + 1;
    for (int i = 0; valid && i <= axis_count; i++)
        valid = units.items[i].kind == BTY_NODE_TEXT || units.items[i].kind == BTY_NODE_NULL;
    return valid ? units : (bty_node){0};
}

static void read_with_state(bty_context *context, bty_document *document, const visible *shown,
                            bty_node own, bty_saved_histogram *out) {
    bty_histogram *state = import_state(context, document, own);
    bty_histogram_info info = BTY_INIT(info);
    if (!state ||
        !bty_document_check(document, context, bty_histogram_describe(context, state, &info)))
        return;
    const int64_t cells = shown->layout.cells;
    const bool same_axes = has_same_axes(context, document, &info, &shown->layout);
    out->labels.no_variances = bty_is_false(bty_member(own, "variances"));
    if (same_axes) {
        out->labels.units = units_in(own, info.axis_count);
        out->labels.wraps = bty_is_true(bty_member(own, "wraps"));
    }
    if (same_axes && !info.squares == !shown->variances &&
        has_same_cells(context, document, state, info.weighting ? BTY_SUMS : BTY_COUNTS,
                       shown->values, cells) &&
        (!shown->variances ||
         has_same_cells(context, document, state, BTY_SQUARES, shown->variances, cells))) {
        out->labels.uncounted = info.weighting && bty_is_false(bty_member(own, "counted"));
        out->histogram = state;
        out->origin = BTY_UHI_EXACT;
        return;
    }
    out->origin = BTY_UHI_EDITED;
    rebuild(context, document, shown, same_axes ? info.axes : shown->layout.axes, out);
    bty_histogram_destroy(context, state);
}

bool bty_uhi_read(bty_context *context, bty_document *document, bty_node description,
                  bty_saved_histogram *out) {
    *out = (bty_saved_histogram){.origin = BTY_UHI_FOREIGN};
    visible shown = {0};
    if (!read_visible(document, description, &shown, &out->labels))
        return false;
    const bty_node own = bty_member(bty_member(description, "writer_info"), "bintally");
    if (own.kind == BTY_NODE_NULL)
        rebuild(context, document, &shown, shown.layout.axes, out);
    else
        read_with_state(context, document, &shown, own, out);
    if (document->status == BTY_OK)
        return true;
    bty_histogram_destroy(context, out->histogram);
    out->histogram = NULL;
    return false;
}
