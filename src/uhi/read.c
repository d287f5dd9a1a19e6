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
    const bty_uhi_storage *kind;
    long double *fields[BTY_UHI_FIELDS]; /* null for those that the storage lacks */
    bool lacks_variances;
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
    if (schema.kind != BTY_NODE_NULL && bty_compare_nodes(schema, bty_integer_node(1)) != 0)
        return BTY_NOT_UHI(document, "its uhi_schema is not 1");
    if (type.kind == BTY_NODE_NULL)
        return BTY_NOT_UHI(document, "it lacks a storage");
    for (int i = 0; i < BTY_UHI_STORAGES; i++)
        out->kind = bty_is_text(type, bty_uhi_storages[i].type) ? &bty_uhi_storages[i] : out->kind;
    if (!out->kind)
        return BTY_NOT_UHI(document,
                           "its storage is not int, double, weighted, mean or weighted_mean");
    if (!bty_uhi_read_axes(document, bty_member(description, "axes"), &out->layout, labels))
        return false;
    out->lacks_variances =
        bty_is_false(bty_member(bty_member(description, "metadata"), BTY_VARIANCES_KNOWN));
    for (int i = 0; i < BTY_UHI_FIELDS && document->status == BTY_OK; i++)
        if (out->kind->keys[i])
            out->fields[i] =
                bty_uhi_read_cells(document, &out->layout, storage, out->kind->keys[i]);
    return document->status == BTY_OK;
}

/* Other programs count in doubles, so either field may stand for the other. */
static const long double *counts_or_sums(const visible *shown) {
    return shown->fields[shown->fields[BTY_FIELD_SUMS] ? BTY_FIELD_SUMS : BTY_FIELD_COUNTS];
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
                           bty_uhi_field field, const long double *shown, int64_t count) {
    bty_histogram_info info = BTY_INIT(info);
    bty_histogram_describe(context, histogram, &info);
    const void *cells = bty_uhi_own_cells(context, document, histogram, field);
    for (int64_t i = 0; cells && i < count; i++) {
        const long double own = field == BTY_FIELD_COUNTS ? (long double)((const int64_t *)cells)[i]
                                                          : ((const double *)cells)[i];
        /* Boost multiplies a variance by its divisor, which may be 0, and divides it again. */
        if (field == BTY_FIELD_VARIANCES && !(fabsl(shown[i] - own) > fabsl(own) * 0x1p-50L))
            continue;
        if (shown[i] != own && !(isnan(own) && isnan(shown[i])) &&
            !(shown[i] == 0 && (!isfinite(own) || is_hidden(&info, i))))
            return false;
    }
    return cells != NULL;
}

static bool has_same_storage(bty_context *context, bty_document *document, bty_histogram *histogram,
                             const visible *shown) {
    bty_histogram_info info = BTY_INIT(info);
    bty_histogram_describe(context, histogram, &info);
    const bty_uhi_storage *own = bty_uhi_storage_of(&info);
    for (bty_uhi_field field = 0; field < BTY_UHI_FIELDS; field++) {
        const long double *cells = field <= BTY_FIELD_SUMS && own->keys[field]
                                       ? counts_or_sums(shown)
                                       : shown->fields[field];
        if (own->keys[field] ? !cells || !has_same_cells(context, document, histogram, field, cells,
                                                         shown->layout.cells)
                             : cells && field > BTY_FIELD_SUMS)
            return false;
    }
    return true;
}

/* Its data is null after an error. */
static bty_array narrowed(bty_document *document, const long double *shown, int64_t count,
                          bty_type type) {
    const bty_array cells =
        bty_vector(bty_document_allocate(document, count, sizeof(int64_t)), type, BTY_HOST, count);
    for (int64_t i = 0; cells.data && i < count; i++) {
        if (type == BTY_I64)
            ((int64_t *)cells.data)[i] = (int64_t)shown[i];
        else
            ((double *)cells.data)[i] = (double)shown[i];
    }
    return cells;
}

static void add_cells(bty_context *context, bty_document *document, bty_histogram *histogram,
                      bty_quantity quantity, const long double *shown, int64_t count) {
    const bty_array cells =
        narrowed(document, shown, count, quantity == BTY_COUNTS ? BTY_I64 : BTY_F64);
    if (document->status == BTY_OK)
        bty_document_check(document, context,
                           bty_histogram_add(context, histogram, quantity, BTY_READ_FLOW, &cells));
}

static void add_moments(bty_context *context, bty_document *document, bty_histogram *histogram,
                        const visible *shown) {
    const int64_t count = shown->layout.cells;
    const bty_array means = narrowed(document, shown->fields[BTY_FIELD_MEANS], count, BTY_F64);
    const bty_array variances =
        narrowed(document, shown->fields[BTY_FIELD_VARIANCES], count, BTY_F64);
    if (document->status == BTY_OK)
        bty_document_check(document, context,
                           bty_histogram_add_moments(context, histogram, BTY_READ_FLOW, &means,
                                                     shown->lacks_variances ? NULL : &variances));
}

/* Whole numbers without squares are counts. A profile's counts that are not whole are taken as
 * weights, and as their own squares. */
static void rebuild(bty_context *context, bty_document *document, const visible *shown,
                    const bty_axis *axes, bty_saved_histogram *out) {
    const bty_uhi_layout *layout = &shown->layout;
    const bool is_profile = shown->fields[BTY_FIELD_MEANS] != NULL;
    const long double *totals = counts_or_sums(shown), *squares = shown->fields[BTY_FIELD_SQUARES];
    bool counted = !squares && (is_profile || !shown->lacks_variances);
    for (const long double *at = totals; counted && at < totals + layout->cells; at++)
        counted = *at >= 0 && *at < 0x1p63L && *at == floorl(*at);
    squares = !squares && is_profile && !counted ? totals : squares;
    out->labels.uncounted = !counted;
    const bty_histogram_options how = {
        sizeof how, layout->slices, counted ? BTY_UNWEIGHTED : BTY_FLOAT_WEIGHTS, squares != NULL,
        !is_profile ? 0 : 1U << (shown->lacks_variances ? BTY_MEAN : BTY_VARIANCE)};
    if (!bty_document_check(
            document, context,
            bty_histogram_create(context, axes, layout->axis_count, &how, &out->histogram)))
        return;
    add_cells(context, document, out->histogram, counted ? BTY_COUNTS : BTY_SUMS, totals,
              layout->cells);
    if (squares)
        add_cells(context, document, out->histogram, BTY_SQUARES, squares, layout->cells);
    if (is_profile)
        add_moments(context, document, out->histogram, shown);
}

static bty_histogram *import_state(bty_context *context, bty_document *document, bty_node own) {
    const bty_node text = bty_member(own, "state");
    const bty_node format = bty_member(own, "format");
    if (format.kind != BTY_NODE_INTEGER || format.integer < 1 || format.integer > BTY_UHI_FORMAT ||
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

static bty_node units_in(bty_node own, const bty_histogram_info *info) {
    const bty_node units = bty_member(own, "units");
    bool valid = units.kind == BTY_NODE_LIST &&
                 units.length == info->axis_count + 1 + (info->statistics != 0);
    for (int i = 0; valid && i < units.length; i++)
        valid = units.items[i].kind == BTY_NODE_TEXT || units.items[i].kind == BTY_NODE_NULL;
    return valid ? units : (bty_node){0};
}

static void read_growth(bty_node own, bty_labels *labels) {
    const bty_node list = bty_member(own, "grow");
    for (int i = 0; bty_item_count(list) == labels->category_axes && i < labels->category_axes;
         i++) {
        bty_category_axis *axis = &labels->categories[i];
        const bty_node declared = bty_item(list, i);
        axis->grows = declared.kind == BTY_NODE_INTEGER && declared.integer >= 0 &&
                      declared.integer <= axis->labels.length;
        axis->declared = axis->grows ? (int64_t)declared.integer : 0;
    }
}

static void read_with_state(bty_context *context, bty_document *document, const visible *shown,
                            bty_node own, bty_saved_histogram *out) {
    bty_histogram *state = import_state(context, document, own);
    bty_histogram_info info = BTY_INIT(info);
    if (!state ||
        !bty_document_check(document, context, bty_histogram_describe(context, state, &info)))
        return;
    const bool same_axes = has_same_axes(context, document, &info, &shown->layout);
    out->labels.no_variances = bty_is_false(bty_member(own, "variances"));
    if (same_axes) {
        out->labels.units = units_in(own, &info);
        out->labels.wraps = bty_is_true(bty_member(own, "wraps"));
        read_growth(own, &out->labels);
    }
    if (same_axes && has_same_storage(context, document, state, shown)) {
        out->labels.uncounted = info.weighting && bty_is_false(bty_member(own, "counted"));
        out->histogram = state;
        out->origin = BTY_UHI_EXACT;
        return;
    }
    out->origin = BTY_UHI_EDITED;
    /* The values have a unit only while they are kept. */
    if (!info.statistics != !shown->fields[BTY_FIELD_MEANS])
        out->labels.units = (bty_node){0};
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
