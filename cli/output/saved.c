#include "output/saved.h"

#include "input/json.h"
#include "store/text_order.h"

#include <stdlib.h>

static void *allocate_in(bty_document *document, int64_t count, size_t size) {
    void *memory = bty_document_allocate(document, count, size);
    if (!memory)
        fail("%s", document->error);
    return memory;
}

saved_file read_saved(bty_context *context, source *in, const char *wanted) {
    saved_file out = {.name = in->name};
    source_unpack(in);
    source_load_all(in);
    bty_node description = read_json(&out.document, in->name, in->buffer, in->end);
    source_close(in);
    if (!bty_uhi_find(&out.document, description, wanted, &description))
        fail("%s: %s%s", out.name, out.document.error,
             out.document.status == BTY_ERROR_ARGUMENT ? "; 'show' and 'merge' take it with -c"
                                                       : "");
    bty_saved_histogram found;
    if (!bty_uhi_read(context, &out.document, description, &found))
        fail("%s: %s", out.name, out.document.error);
    if (found.origin == BTY_UHI_EDITED)
        note("%s was changed after bintally saved it, so its exact state is left aside", out.name);
    if (found.origin != BTY_UHI_EXACT && found.labels.wraps)
        note("%s: a circular axis is taken as a plain one", out.name);
    out.histogram = found.histogram;
    out.labels = found.labels;
    out.foreign = found.origin != BTY_UHI_EXACT;
    return out;
}

void release_saved(bty_context *context, saved_file *saved) {
    bty_histogram_destroy(context, saved->histogram);
    bty_document_release(&saved->document);
}

/* As --by saves them. */
static bool holds_groups(const bty_category_axis *axis) {
    return axis->grows && axis->declared == 0 && bty_item(axis->labels, 0).kind == BTY_NODE_TEXT;
}

/* Returns the labels in the order of --by. */
static bty_node ordered_labels(bty_context *context, bty_document *document, bty_node labels) {
    span *texts = allocate_in(document, labels.length, sizeof *texts);
    for (int64_t i = 0; i < labels.length; i++)
        texts[i] = (span){labels.items[i].text, labels.items[i].text + labels.items[i].length};
    uint32_t *order = order_texts(context, texts, labels.length, true, 1);
    bty_node *items = allocate_in(document, labels.length, sizeof *items);
    for (int64_t i = 0; i < labels.length; i++)
        items[i] = labels.items[order[i]];
    free(order);
    labels.items = items;
    return labels;
}

void move_categories(bty_context *context, saved_file *saved, const bty_labels *own,
                     const bty_labels *wanted) {
    bty_histogram *moved = NULL;
    if (!bty_move_categories(context, &saved->document, saved->histogram, own, wanted, &moved))
        fail("%s: %s", saved->name, saved->document.error);
    if (moved) {
        bty_histogram_destroy(context, saved->histogram);
        saved->histogram = moved;
    }
}

void order_groups(bty_context *context, saved_file *saved) {
    bty_labels wanted = saved->labels;
    for (bty_category_axis *axis = wanted.categories;
         axis < wanted.categories + wanted.category_axes; axis++)
        if (holds_groups(axis))
            axis->labels = ordered_labels(context, &saved->document, axis->labels);
    move_categories(context, saved, &saved->labels, &wanted);
    saved->labels = wanted;
}

static bool holds_channels(const bty_category_axis *axis) {
    bool in_order = bty_is_text(axis->name, "channel") && !holds_groups(axis);
    for (int64_t i = 0; in_order && i < axis->labels.length; i++)
        in_order =
            axis->labels.items[i].kind == BTY_NODE_TEXT || axis->labels.items[i].integer == i;
    return in_order;
}

static bool holds_slices(const bty_category_axis *axis) {
    bool fits = bty_is_text(axis->name, "page") || bty_is_text(axis->name, "slice");
    for (const bty_node *label = axis->labels.items;
         fits && label < axis->labels.items + axis->labels.length; label++)
        fits = label->kind == BTY_NODE_INTEGER && label->integer == (int64_t)label->integer;
    return fits;
}

static span text_of(bty_document *document, bty_node label) {
    return label.kind == BTY_NODE_TEXT
               ? (span){label.text, label.text + label.length}
               : span_of(format_integer(label.integer, allocate_in(document, NUMBER_CHARS, 1)));
}

static const char *text_or_null(bty_node node) {
    return node.kind == BTY_NODE_TEXT && node.length > 0 ? node.text : NULL;
}

/* The last axes of categories may be the tool's own slices and channels. The others are keys. */
bins_view view_of_saved(saved_file *saved) {
    const bty_labels *labels = &saved->labels;
    const bty_category_axis *axes = labels->categories;
    bins_view view = {.labels = labels,
                      .uncounted = labels->uncounted,
                      .naming.key_count = labels->category_axes,
                      .series_count = bty_count_combinations(labels)};
    view.naming.has_channels =
        view.naming.key_count > 0 && holds_channels(&axes[view.naming.key_count - 1]);
    view.naming.key_count -= view.naming.has_channels;
    if (view.naming.key_count > 0 && holds_slices(&axes[view.naming.key_count - 1]))
        view.naming.slice_name = axes[--view.naming.key_count].name.text;
    for (int i = 0; i < view.naming.key_count; i++)
        view.naming.key_names[i] =
            axes[i].name.kind == BTY_NODE_TEXT ? axes[i].name.text : "category";
    for (int i = 0; i < BTY_MAX_AXES; i++) {
        view.axis_names[i] = text_or_null(labels->names[i]);
        view.axis_titles[i] = text_or_null(labels->titles[i]);
    }
    series *all = allocate_in(&saved->document, view.series_count, sizeof *all);
    for (int64_t index = 0; index < view.series_count; index++) {
        span *keys = allocate_in(&saved->document, view.naming.key_count, sizeof *keys);
        all[index].keys = keys;
        for (int64_t i = labels->category_axes, rest = index; i-- > 0;
             rest /= axes[i].labels.length) {
            const bty_node label = axes[i].labels.items[rest % axes[i].labels.length];
            if (i < view.naming.key_count) {
                keys[i] = text_of(&saved->document, label);
            } else if (i == view.naming.key_count && view.naming.slice_name) {
                all[index].slice = (int64_t)label.integer;
            } else {
                all[index].channel = (int)(rest % axes[i].labels.length);
                all[index].channel_name = label.kind == BTY_NODE_TEXT ? label.text : NULL;
            }
        }
    }
    view.series = all;
    return view;
}

static bty_node *add_categories(bty_document *document, bty_labels *labels, const char *name,
                                int64_t count) {
    bty_node *items = allocate_in(document, count, sizeof *items);
    labels->categories[labels->category_axes++] = (bty_category_axis){
        bty_text_node(name), .labels = {BTY_NODE_LIST, .length = count, .items = items}};
    return items;
}

/* The series of a command are its files, then their slices, then their channels. */
static bty_labels labels_of(bty_document *document, const bins_view *view) {
    const series *all = view->series;
    const int64_t count = view->series_count;
    const int channels = all[count - 1].channel + 1;
    for (int64_t i = 0; i < count; i++)
        if (all[i].channel != i % channels)
            fail("%s and %s differ in channels, so they cannot be saved together", all[i].name,
                 all[count - 1].name);
    bty_labels labels = {0};
    if (has_labels(&view->naming)) {
        bty_node *items = add_categories(document, &labels,
                                         view->naming.slice_name ? view->naming.slice_name
                                                                 : view->naming.name_heading,
                                         count / channels);
        for (int64_t i = 0; i < count / channels; i++)
            items[i] = view->naming.slice_name ? bty_integer_node(all[i * channels].slice)
                                               : bty_text_node(all[i * channels].name);
    }
    if (view->naming.has_channels) {
        bty_node *items = add_categories(document, &labels, "channel", channels);
        for (int i = 0; i < channels; i++)
            items[i] = all->channel_name ? bty_text_node(all[i].channel_name) : bty_integer_node(i);
    }
    return labels;
}

/* An axis for one cell of the keys, in byte order and growing, which is how `merge` adds to it.
 * Takes each group's slice on to that axis. */
static void add_key_axis(bty_context *context, bty_document *document, const bins_view *view,
                         int cell, bty_labels *labels, int64_t *slices) {
    const int64_t count = view->series_count;
    span *texts = allocate_in(document, count, sizeof *texts);
    uint32_t *ranks = allocate_in(document, count, sizeof *ranks);
    for (int64_t i = 0; i < count; i++)
        texts[i] = view->series[i].keys[cell];
    const int64_t distinct = rank_texts(context, texts, count, false, ranks, 1);
    bty_node *items = add_categories(document, labels, view->naming.key_names[cell], distinct);
    labels->categories[cell].grows = true;
    if (distinct > BTY_MAX_CATEGORIES || bty_count_combinations(labels) > BTY_MAX_CELLS)
        fail("a saved histogram has a slice for every combination of the keys of --by, and these "
             "are too many; write .tsv or .csv");
    for (int64_t i = 0; i < count; i++) {
        if (items[ranks[i]].kind != BTY_NODE_TEXT)
            items[ranks[i]] = bty_copy_text(document, texts[i].begin, span_length(texts[i]));
        slices[i] = slices[i] * distinct + ranks[i];
    }
}

/* Returns a new histogram, which has a slice for every combination of the keys' cells. */
static bty_histogram *spread_groups(bty_context *context, bty_document *document,
                                    bty_histogram *histogram, const bins_view *view,
                                    bty_labels *labels) {
    int64_t *slices = allocate_in(document, view->series_count, sizeof *slices);
    for (int cell = 0; cell < view->naming.key_count; cell++)
        add_key_axis(context, document, view, cell, labels, slices);
    const bty_histogram_info info = describe_histogram(context, histogram);
    const bty_histogram_options how = {sizeof how, bty_count_combinations(labels), info.weighting,
                                       info.squares, info.statistics};
    bty_histogram *spread = NULL;
    check(context, bty_histogram_create(context, info.axes, info.axis_count, &how, &spread));
    /* A slice ends with a cell for its missing samples and one for its masked ones. */
    const int64_t cells = cells_read(&info, BTY_READ_FLOW) / info.slices + 2;
    const int64_t count = view->series_count * cells;
    int64_t *from = allocate(2 * (size_t)count, sizeof *from);
    for (int64_t i = 0; i < count; i++) {
        from[i] = i;
        from[count + i] = slices[i / cells] * cells + i % cells;
    }
    check(context,
          bty_histogram_merge_cells(context, spread, histogram, from, from + count, count));
    free(from);
    return spread;
}

void write_saved(bty_context *context, FILE *stream, bty_histogram *histogram,
                 const bins_view *view) {
    bty_document document = {0};
    bty_labels labels = {0};
    bty_histogram *spread = NULL;
    if (view->labels)
        labels = *view->labels;
    else if (view->naming.key_count > 0)
        spread = spread_groups(context, &document, histogram, view, &labels);
    else
        labels = labels_of(&document, view);
    for (int i = 0; !view->labels && i < BTY_MAX_AXES; i++)
        labels.names[i] = bty_text_node(view->axis_names[i]);
    bty_node members[2] = {bty_text_node("histogram")};
    if (!bty_uhi_describe(context, &document, spread ? spread : histogram, &labels, true,
                          &members[1]))
        fail("%s", document.error);
    write_json(stream, (bty_node){BTY_NODE_MAP, .length = 1, .items = members});
    bty_histogram_destroy(context, spread);
    bty_document_release(&document);
}
