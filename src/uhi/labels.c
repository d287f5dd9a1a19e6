/* Categories, names and units. */
#include "uhi/uhi.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { QUOTED_CHARS = 256 };

static const char *quote(bty_node label, char text[QUOTED_CHARS]) {
    if (label.kind == BTY_NODE_TEXT)
        snprintf(text, QUOTED_CHARS, "'%s'", label.text);
    else
        snprintf(text, QUOTED_CHARS, label.kind == BTY_NODE_NULL ? "none" : "%.0Lf",
                 bty_number_of(label));
    return text;
}

int64_t bty_count_combinations(const bty_labels *labels) {
    int64_t count = 1;
    for (int i = 0; i < labels->category_axes; i++)
        count *= labels->categories[i].labels.length;
    return count;
}

/* Also of entries, which start with their labels. */
static int by_label(const void *a, const void *b) {
    return bty_compare_nodes(*(const bty_node *)a, *(const bty_node *)b);
}

/* An axis's labels in order, for searches. */
typedef struct entry {
    bty_node label;
    int64_t index;
} entry;

/* Returns NULL after an error. */
static entry *sorted_entries(bty_document *document, bty_node labels) {
    entry *entries = bty_document_allocate(document, labels.length, sizeof *entries);
    for (int64_t i = 0; entries && i < labels.length; i++)
        entries[i] = (entry){labels.items[i], i};
    if (entries)
        qsort(entries, (size_t)labels.length, sizeof *entries, by_label);
    return entries;
}

static const entry *find_entry(const entry *entries, int64_t count, bty_node label) {
    return bsearch(&label, entries, (size_t)count, sizeof *entries, by_label);
}

bool bty_check_categories(bty_document *document, const bty_labels *labels) {
    for (int axis = 0; axis < labels->category_axes; axis++) {
        const bty_node own = labels->categories[axis].labels;
        const entry *sorted = sorted_entries(document, own);
        for (int64_t i = 1; sorted && i < own.length; i++)
            if (by_label(&sorted[i - 1], &sorted[i]) == 0)
                return bty_document_fail(
                    document, BTY_ERROR_ARGUMENT,
                    "%s is given twice, and a saved histogram needs a label for each category",
                    quote(sorted[i].label, (char[QUOTED_CHARS]){0}));
    }
    return document->status == BTY_OK;
}

/* The index of the first label in which two lists differ, or -1. */
static int64_t first_difference(bty_node ours, bty_node theirs) {
    for (int64_t i = 0; i < ours.length || i < theirs.length; i++)
        if (bty_compare_nodes(bty_item(ours, i), bty_item(theirs, i)) != 0)
            return i;
    return -1;
}

static bool refuse_categories(bty_document *document, bty_node ours, bty_node theirs) {
    const int64_t index = first_difference(ours, theirs);
    return bty_document_fail(
        document, BTY_ERROR_MISMATCH,
        "the Categories differ: %s of %" PRId64 " against %s of %" PRId64,
        quote(bty_item(ours, index < 0 ? 0 : index), (char[QUOTED_CHARS]){0}), ours.length,
        quote(bty_item(theirs, index < 0 ? 0 : index), (char[QUOTED_CHARS]){0}), theirs.length);
}

static bool merge_categories(bty_document *document, bty_category_axis *total,
                             const bty_category_axis *added) {
    const bty_node ours = total->labels, theirs = added->labels;
    if (first_difference(ours, theirs) < 0)
        return true;
    if (total->name.kind == BTY_NODE_TEXT && added->name.kind == BTY_NODE_TEXT &&
        bty_compare_nodes(total->name, added->name) != 0)
        return bty_document_fail(document, BTY_ERROR_MISMATCH,
                                 "the Categories differ: one axis is named %s, and the other %s",
                                 quote(total->name, (char[QUOTED_CHARS]){0}),
                                 quote(added->name, (char[QUOTED_CHARS]){0}));
    if (ours.length > 0 && theirs.length > 0 && ours.items[0].kind != theirs.items[0].kind)
        return bty_document_fail(document, BTY_ERROR_MISMATCH,
                                 "the Categories differ: strings and integers such as %s and %s "
                                 "cannot share an axis",
                                 quote(ours.items[0], (char[QUOTED_CHARS]){0}),
                                 quote(theirs.items[0], (char[QUOTED_CHARS]){0}));
    const entry *known = sorted_entries(document, ours);
    bty_node all = bty_new_list(document, ours.length + theirs.length);
    if (document->status != BTY_OK)
        return false;
    all.length = ours.length;
    memcpy(all.items, ours.items, (size_t)ours.length * sizeof ours);
    for (const bty_node *each = theirs.items; each < theirs.items + theirs.length; each++)
        if (!find_entry(known, ours.length, *each))
            all.items[all.length++] =
                each->kind == BTY_NODE_TEXT
                    ? bty_copy_text(document, each->text, (size_t)each->length)
                    : *each;
    const bool are_same = all.length == ours.length && all.length == theirs.length;
    if (!are_same && !total->grows && !added->grows)
        return refuse_categories(document, ours, theirs);
    if (all.length == ours.length)
        return true;
    if (all.length > BTY_MAX_CATEGORIES)
        return bty_document_fail(document, BTY_ERROR_LIMIT,
                                 "there would be %" PRId64 " categories; an axis can grow to %d",
                                 all.length, BTY_MAX_CATEGORIES);
    total->declared = total->grows ? total->declared : ours.length;
    total->grows = true;
    total->labels = all;
    qsort(all.items + total->declared, (size_t)(all.length - total->declared), sizeof all,
          by_label);
    return document->status == BTY_OK;
}

static bool merge_units(bty_document *document, bty_node *total, bty_node added) {
    const bty_node merged = bty_new_list(document, bty_item_count(added));
    for (int64_t i = 0; i < merged.length; i++) {
        const bty_node ours = bty_item(*total, i);
        const bty_node theirs = bty_item(added, i);
        if (ours.kind != BTY_NODE_NULL && theirs.kind != BTY_NODE_NULL &&
            bty_compare_nodes(ours, theirs) != 0)
            return bty_document_fail(document, BTY_ERROR_MISMATCH,
                                     "the histograms are in %s and %s; convert them to one unit",
                                     quote(ours, (char[QUOTED_CHARS]){0}),
                                     quote(theirs, (char[QUOTED_CHARS]){0}));
        merged.items[i] = ours.kind == BTY_NODE_NULL && theirs.kind == BTY_NODE_TEXT
                              ? bty_copy_text(document, theirs.text, (size_t)theirs.length)
                              : ours;
    }
    *total = merged.length > 0 ? merged : *total;
    return document->status == BTY_OK;
}

bool bty_merge_labels(bty_document *document, bty_labels *total, const bty_labels *added) {
    if (total->binless != added->binless)
        return bty_document_fail(document, BTY_ERROR_MISMATCH, "only one of the two has bins");
    if (total->category_axes != added->category_axes) {
        const bty_labels *more = total->category_axes > added->category_axes ? total : added;
        return bty_document_fail(
            document, BTY_ERROR_MISMATCH,
            "the Categories differ: %d axes of them against %d, whose first label is %s",
            total->category_axes + added->category_axes - more->category_axes, more->category_axes,
            quote(bty_item(more->categories[0].labels, 0), (char[QUOTED_CHARS]){0}));
    }
    for (int axis = 0; axis < total->category_axes; axis++)
        if (!merge_categories(document, &total->categories[axis], &added->categories[axis]))
            return false;
    total->uncounted |= added->uncounted;
    total->wraps |= added->wraps;
    return merge_units(document, &total->units, added->units);
}

/* The slice of `wanted` for each of `own`. Returns NULL after an error. */
static int64_t *find_slices(bty_document *document, const bty_labels *own,
                            const bty_labels *wanted) {
    int64_t *slices =
        bty_document_allocate(document, bty_count_combinations(own) + 1, sizeof *slices);
    int64_t count = bty_count_combinations(own) > 0;
    for (int axis = 0; slices && axis < own->category_axes; axis++) {
        const bty_node labels = own->categories[axis].labels, all = wanted->categories[axis].labels;
        const entry *entries = sorted_entries(document, all);
        if (!entries)
            return NULL;
        count *= labels.length;
        for (int64_t i = count; i-- > 0;)
            slices[i] = slices[i / labels.length] * all.length +
                        find_entry(entries, all.length, labels.items[i % labels.length])->index;
    }
    return slices;
}

bool bty_move_categories(bty_context *context, bty_document *document, bty_histogram *histogram,
                         const bty_labels *own, const bty_labels *wanted, bty_histogram **moved) {
    *moved = NULL;
    double slices = 1;
    bool are_there = true;
    for (int axis = 0; axis < own->category_axes; axis++) {
        are_there &=
            first_difference(own->categories[axis].labels, wanted->categories[axis].labels) < 0;
        slices *= (double)wanted->categories[axis].labels.length;
    }
    if (are_there)
        return true;
    bty_histogram_info info = BTY_INIT(info);
    bty_histogram_describe(context, histogram, &info);
    const bty_histogram_options options = {sizeof options, (int64_t)fmin(slices, 0x1p62),
                                           info.weighting, info.squares, info.statistics};
    if (!bty_document_check(
            document, context,
            bty_histogram_create(context, info.axes, info.axis_count, &options, moved)))
        return false;
    int64_t cells = 1;
    for (int i = 0; i < info.axis_count; i++)
        cells *= info.axes[i].bins + 2;
    cells += 2;
    /* With no combinations of categories, the one slice can have only missing samples. */
    const int64_t count = info.slices * cells;
    const int64_t *places = find_slices(document, own, wanted);
    int64_t *from = bty_document_allocate(document, 2 * count, sizeof *from);
    for (int64_t i = 0; places && from && i < count; i++) {
        from[i] = i;
        from[count + i] = places[i / cells] * cells + i % cells;
    }
    if (places && from)
        bty_document_check(
            document, context,
            bty_histogram_merge_cells(context, *moved, histogram, from, from + count, count));
    if (document->status != BTY_OK) {
        bty_histogram_destroy(context, *moved);
        *moved = NULL;
    }
    return *moved != NULL;
}
