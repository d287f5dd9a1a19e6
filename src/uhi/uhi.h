/* Histograms in scikit-hep's UHI form, with their categories and names, for the tool and for
 * Python. docs/files.md describes the format. This module stands on the public API alone.
 *
 * Its functions return false after an error, which they leave in the document. What they make lies
 * in the document's memory, and may point into the nodes that they were given. */
#ifndef BTY_UHI_UHI_H
#define BTY_UHI_UHI_H

#include "uhi/document.h"

enum { BTY_MAX_CATEGORY_AXES = BTY_MAX_NODE_DIMS - BTY_MAX_AXES };
/* The most labels that an axis can grow to. */
enum { BTY_MAX_CATEGORIES = 1 << 20 };

typedef struct bty_category_axis {
    bty_node name;   /* text, or null */
    bty_node labels; /* a list of different texts, or of different integers */
    bty_node title;  /* for plots: text, or null */
    /* An axis that grows starts with the labels that it was declared with. Later ones follow in
     * order, so that the axis does not depend on when they came. */
    bool grows;
    int64_t declared;
} bty_category_axis;

/* What a saved histogram has besides what a bty_histogram holds. Its slices are the combinations of
 * the categories, in C order. If there are no combinations, it has one slice, which stays empty. */
typedef struct bty_labels {
    int category_axes;
    bty_category_axis categories[BTY_MAX_CATEGORY_AXES];
    bty_node names[BTY_MAX_AXES]; /* of the axes of bins: text, or null */
    bty_node titles[BTY_MAX_AXES];
    bty_node units;    /* null, or a list for those axes, the weights and any values */
    bool uncounted;    /* another program kept only the sums */
    bool wraps;        /* an axis was circular in a way that ours cannot be */
    bool no_variances; /* the squares of later weights are not to be summed */
    bool binless;      /* it has only categories, and its one axis of one bin is not shown */
} bty_labels;

int64_t bty_count_combinations(const bty_labels *labels);
/* Fails if a label is there twice. */
bool bty_check_categories(bty_document *document, const bty_labels *labels);
/* Gives `total` the labels of a sum. Fails if the units differ, or if the categories do in more
 * than their order, unless they grow. */
bool bty_merge_labels(bty_document *document, bty_labels *total, const bty_labels *added);
/* Sets *moved to a new histogram, in which each slice is where `wanted` has its labels, or to NULL
 * if all are there already. `wanted` has been merged with the histogram's own labels. */
bool bty_move_categories(bty_context *context, bty_document *document, bty_histogram *histogram,
                         const bty_labels *own, const bty_labels *wanted, bty_histogram **moved);

/* Describes the histogram, with its exact state. With `finite`, sums that are not finite are shown
 * as 0, as JSON has no word for them. */
bool bty_uhi_describe(bty_context *context, bty_document *document, bty_histogram *histogram,
                      const bty_labels *labels, bool finite, bty_node *description);

/* Finds a description in a file's tree, which is one or else a map of them. `name` chooses among
 * several, and may be NULL. */
bool bty_uhi_find(bty_document *document, bty_node tree, const char *name, bty_node *description);

typedef enum bty_uhi_origin {
    BTY_UHI_EXACT,  /* from our own exact state */
    BTY_UHI_EDITED, /* that state no longer agreed with the rest, and was left aside */
    BTY_UHI_FOREIGN
} bty_uhi_origin;

typedef struct bty_saved_histogram {
    bty_histogram *histogram; /* the caller's to destroy; NULL after an error */
    bty_labels labels;
    bty_uhi_origin origin;
} bty_saved_histogram;

bool bty_uhi_read(bty_context *context, bty_document *document, bty_node description,
                  bty_saved_histogram *out);

/* The edges that other programs are given: finite and rising. Returns NULL after an error. */
const double *bty_portable_edges(bty_context *context, bty_document *document,
                                 const bty_axis *axis);

#endif
