/* Reads UHI JSON, through Jansson. bintally's own exact state is used if it is there and the rest
 * of the file still agrees with it. */
#include "saved/uhi.h"

#include <stdlib.h>

#ifndef HAVE_JANSSON
const char *const uhi_missing_package = "libjansson-dev";

saved_histogram read_uhi(bty_context *context, source *in, const char *wanted) {
    (void)context, (void)wanted;
    fail_without(in->name, "read saved histograms", uhi_missing_package);
}

void release_saved(bty_context *context, saved_histogram *saved) {
    (void)context, (void)saved;
}
#else
#include "formats/reader.h"
#include "saved/base64.h"
#include "saved/uhi_parts.h"

const char *const uhi_missing_package = NULL;

/* The file's arrays, with the cells of the histogram. */
typedef struct contents {
    uhi_layout layout;
    long double *values, *variances; /* the second may be null */
} contents;

static json_t *load_document(source *in) {
    source_unpack(in);
    source_load_all(in);
    const size_t mark = starts_with(in->buffer, in->end, "\xef\xbb\xbf") ? 3 : 0;
    json_error_t error;
    json_t *document =
        json_loadb(in->buffer + mark, in->end - mark, JSON_REJECT_DUPLICATES, &error);
    if (!document)
        fail("%s, line %d: not a saved histogram, which is JSON: %s", in->name, error.line,
             error.text);
    return document;
}

static bool is_histogram(json_t *json) {
    return json_is_array(json_object_get(json, "axes"));
}

static json_t *find_histogram(const char *name, json_t *document, const char *wanted) {
    if (is_histogram(document))
        return document;
    json_t *found = NULL;
    char names[LIST_CHARS] = "";
    int count = 0;
    for (void *at = json_object_iter(document); at; at = json_object_iter_next(document, at)) {
        if (!is_histogram(json_object_iter_value(at)))
            continue;
        const size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s", count++ ? ", " : "",
                 json_object_iter_key(at));
        if (!wanted || strcmp(wanted, json_object_iter_key(at)) == 0)
            found = json_object_iter_value(at);
    }
    if (count == 0)
        invalid_uhi(name, "it has no axes");
    if (!found || (count > 1 && !wanted))
        fail("%s holds these histograms, of which 'show' and 'merge' take one by -c: %s", name,
             names);
    return found;
}

static contents read_contents(const char *name, json_t *json) {
    json_t *schema = json_object_get(json, "uhi_schema");
    json_t *storage = json_object_get(json, "storage");
    const char *type = json_string_value(json_object_get(storage, "type"));
    if (schema && json_integer_value(schema) != 1)
        invalid_uhi(name, "its uhi_schema is not 1");
    if (!type ||
        (strcmp(type, "int") != 0 && strcmp(type, "double") != 0 && strcmp(type, "weighted") != 0))
        invalid_uhi(
            name,
            "its storage is not int, double or weighted; profiles of means are not histograms");
    contents found = {.layout = read_uhi_axes(name, json_object_get(json, "axes"))};
    found.values = read_uhi_array(&found.layout, storage, "values");
    if (strcmp(type, "weighted") == 0)
        found.variances = read_uhi_array(&found.layout, storage, "variances");
    return found;
}

static void require(bty_context *context, const char *name, bty_status status) {
    if (status != BTY_OK)
        fail("%s: %s", name, bty_context_error(context));
}

static bool has_same_cells(bty_context *context, bty_histogram *histogram, bty_quantity quantity,
                           const long double *shown, int64_t count) {
    void *cells =
        read_quantity(context, histogram, quantity, BTY_READ_FLOW, quantity ? BTY_F64 : BTY_I64);
    bool same = true;
    for (int64_t i = 0; same && i < count; i++) {
        const long double own =
            quantity ? ((double *)cells)[i] : (long double)((int64_t *)cells)[i];
        same = isnan(shown[i]) || shown[i] == (isfinite(own) ? own : 0);
    }
    free(cells);
    return same;
}

static bool has_same_edges(bty_context *context, const bty_axis *own, const bty_axis *shown) {
    if (own->bins != shown->bins)
        return false;
    double *edges = portable_edges(context, own);
    bool same =
        shown->kind != BTY_AXIS_EVEN || (edges[0] == shown->lo && edges[own->bins] == shown->hi);
    for (int64_t i = 0; same && shown->kind != BTY_AXIS_EVEN && i <= own->bins; i++)
        same = edges[i] ==
               (shown->edges ? ((const double *)shown->edges)[i] : (double)integer_edge(shown, i));
    free(edges);
    return same;
}

static bool agrees(bty_context *context, bty_histogram *state, const contents *shown) {
    const uhi_layout *layout = &shown->layout;
    const bty_histogram_info info = describe_histogram(context, state);
    bool same = info.slices == layout->slices && info.axis_count == layout->axis_count &&
                !info.squares == !shown->variances;
    for (int i = 0; same && i < info.axis_count; i++)
        same = has_same_edges(context, &info.axes[i], &layout->axes[i]);
    return same &&
           has_same_cells(context, state, info.weighting ? BTY_SUMS : BTY_COUNTS, shown->values,
                          layout->cells) &&
           (!info.squares ||
            has_same_cells(context, state, BTY_SQUARES, shown->variances, layout->cells));
}

static void import_state(bty_context *context, json_t *own, const contents *shown,
                         saved_histogram *out) {
    const char *text = json_string_value(json_object_get(own, "state"));
    if (json_integer_value(json_object_get(own, "format")) != SAVED_FORMAT || !text)
        fail("%s: its exact state is missing, or is in a format that bintally %s does not know",
             out->name, bty_version());
    size_t length = 0;
    unsigned char *bytes = read_base64(text, &length);
    require(context, out->name, bty_histogram_import(context, bytes, length, &out->histogram));
    free(bytes);
    if (agrees(context, out->histogram, shown)) {
        const bty_histogram_info info = describe_histogram(context, out->histogram);
        out->labels.uncounted = info.weighting && json_is_false(json_object_get(own, "counted"));
        return;
    }
    note("%s was changed after bintally saved it, so its exact state is left aside", out->name);
    bty_histogram_destroy(context, out->histogram);
    out->histogram = NULL;
}

static void add_cells(bty_context *context, const saved_histogram *to, bty_quantity quantity,
                      const long double *shown, int64_t count) {
    const bty_array cells =
        bty_vector(allocate((size_t)count, 8), quantity ? BTY_F64 : BTY_I64, BTY_HOST, count);
    for (int64_t i = 0; i < count; i++) {
        if (!isnan(shown[i]) && quantity)
            ((double *)cells.data)[i] = (double)shown[i];
        else if (!isnan(shown[i]))
            ((int64_t *)cells.data)[i] = (int64_t)shown[i];
    }
    require(context, to->name,
            bty_histogram_add(context, to->histogram, quantity, BTY_READ_FLOW, &cells));
    free(cells.data);
}

/* Other programs count in doubles, so whole numbers without variances are counts. */
static void rebuild(bty_context *context, const contents *shown, saved_histogram *out) {
    const uhi_layout *layout = &shown->layout;
    bool counted = !shown->variances;
    for (const long double *at = shown->values; counted && at < shown->values + layout->cells; at++)
        counted = isnan(*at) || (*at >= 0 && *at < 0x1p63L && *at == floorl(*at));
    const bty_histogram_options how = {sizeof how, layout->slices,
                                       counted ? BTY_UNWEIGHTED : BTY_FLOAT_WEIGHTS,
                                       shown->variances != NULL};
    require(context, out->name,
            bty_histogram_create(context, layout->axes, layout->axis_count, &how, &out->histogram));
    add_cells(context, out, counted ? BTY_COUNTS : BTY_SUMS, shown->values, layout->cells);
    if (shown->variances)
        add_cells(context, out, BTY_SQUARES, shown->variances, layout->cells);
    out->foreign = true;
    out->labels.uncounted = !counted;
    if (layout->wraps)
        note("%s: a circular axis is taken as a plain one", out->name);
}

saved_histogram read_uhi(bty_context *context, source *in, const char *wanted) {
    saved_histogram out = {in->name, .document = load_document(in)};
    source_close(in);
    json_t *json = find_histogram(out.name, out.document, wanted);
    const contents shown = read_contents(out.name, json);
    read_uhi_labels(&shown.layout, json_object_get(json, "axes"), &out.labels);
    json_t *own = json_object_get(json_object_get(json, "writer_info"), "bintally");
    if (own)
        import_state(context, own, &shown, &out);
    if (!out.histogram)
        rebuild(context, &shown, &out);
    for (int i = 0; i < shown.layout.axis_count; i++)
        free((void *)shown.layout.axes[i].edges);
    free(shown.values);
    free(shown.variances);
    return out;
}

void release_saved(bty_context *context, saved_histogram *saved) {
    bty_histogram_destroy(context, saved->histogram);
    free((void *)saved->labels.series);
    json_decref(saved->document);
}
#endif
