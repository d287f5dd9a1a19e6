/* Categories, names and units. */
#include "uhi/uhi.h"

#include <inttypes.h>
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

static int by_label(const void *a, const void *b) {
    return bty_compare_nodes(*(const bty_node *)a, *(const bty_node *)b);
}

bool bty_check_categories(bty_document *document, const bty_labels *labels) {
    for (int axis = 0; axis < labels->category_axes; axis++) {
        const bty_node own = labels->categories[axis].labels;
        const bty_node sorted = bty_new_list(document, own.length);
        if (document->status != BTY_OK)
            return false;
        memcpy(sorted.items, own.items, (size_t)own.length * sizeof own);
        qsort(sorted.items, (size_t)own.length, sizeof own, by_label);
        for (int64_t i = 1; i < own.length; i++)
            if (by_label(&sorted.items[i - 1], &sorted.items[i]) == 0)
                return bty_document_fail(
                    document, BTY_ERROR_ARGUMENT,
                    "%s is given twice, and a saved histogram needs a label for each category",
                    quote(sorted.items[i], (char[QUOTED_CHARS]){0}));
    }
    return true;
}

static bty_node categories_of(const bty_labels *labels, int axis) {
    return axis < labels->category_axes ? labels->categories[axis].labels : (bty_node){0};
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
    for (int axis = 0; axis < total->category_axes || axis < added->category_axes; axis++) {
        const bty_node ours = categories_of(total, axis);
        const bty_node theirs = categories_of(added, axis);
        for (int64_t i = 0; i < ours.length || i < theirs.length; i++)
            if (bty_compare_nodes(bty_item(ours, i), bty_item(theirs, i)) != 0)
                return bty_document_fail(
                    document, BTY_ERROR_MISMATCH,
                    "the Categories differ: %s of %" PRId64 " against %s of %" PRId64,
                    quote(bty_item(ours, i), (char[QUOTED_CHARS]){0}), ours.length,
                    quote(bty_item(theirs, i), (char[QUOTED_CHARS]){0}), theirs.length);
    }
    total->uncounted |= added->uncounted;
    total->wraps |= added->wraps;
    return merge_units(document, &total->units, added->units);
}
