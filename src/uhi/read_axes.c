/* The axes of a description. Those of categories become the histogram's slices, ahead of those of
 * bins. Each kind keeps its own order. */
#include "uhi/parts.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static bool has_type(bty_node axis, const char *type) {
    return bty_is_text(bty_member(axis, "type"), type);
}

static bool has_flag(bty_node axis, const char *key) {
    return bty_is_true(bty_member(axis, key));
}

/* What boost-histogram has noted of an axis. */
static bty_node in_boost(bty_node axis) {
    return bty_member(bty_member(axis, "writer_info"), "boost-histogram");
}

static bool has_bins(bty_node axis) {
    return has_type(axis, "regular") || has_type(axis, "variable");
}

static bty_node text_in(bty_node axis, const char *key) {
    const bty_node name = bty_member(bty_member(axis, "metadata"), key);
    return name.kind == BTY_NODE_TEXT && name.length > 0 ? name : (bty_node){0};
}

/* The `hist` package makes up "Axis 0" and so on for axes that have no name. */
static bty_node title_of(bty_node axis) {
    const bty_node title = text_in(axis, "label");
    const int64_t start = sizeof "Axis " - 1;
    bool is_made_up = title.length > start && !memcmp(title.text, "Axis ", start);
    for (int64_t i = start; is_made_up && i < title.length; i++)
        is_made_up = isdigit((unsigned char)title.text[i]);
    return is_made_up && text_in(axis, "name").length == 0 ? (bty_node){0} : title;
}

/* A flow bin becomes the category "(other)", and any integers beside it become text. */
static bool read_categories(bty_document *document, bty_node axis, bty_node *labels) {
    const bool boolean = has_type(axis, "boolean");
    const bool integers = has_type(axis, "category_int");
    const bool flow = has_flag(axis, "flow");
    const bty_node listed = bty_member(axis, "categories");
    if (!boolean && !integers && !has_type(axis, "category_str"))
        return BTY_NOT_UHI(document, "an axis has an unknown type");
    if (!boolean && listed.kind != BTY_NODE_LIST && listed.kind != BTY_NODE_ARRAY)
        return BTY_NOT_UHI(document, "an axis lacks its categories");
    *labels = bty_new_list(document, boolean ? 2 : listed.length + flow);
    for (int64_t i = 0; i < labels->length; i++) {
        bty_node label = bty_item(listed, i);
        char text[48];
        if (boolean || i == listed.length)
            label = bty_text_node(!boolean ? "(other)" : i ? "true" : "false");
        else if (label.kind != (integers ? BTY_NODE_INTEGER : BTY_NODE_TEXT))
            return BTY_NOT_UHI(document, "a category is of the wrong type");
        else if (integers && flow)
            label = bty_copy_text(
                document, text, (size_t)snprintf(text, sizeof text, "%.0Lf", bty_number_of(label)));
        labels->items[i] = label;
    }
    return document->status == BTY_OK;
}

/* Unit bins, or wider ones, of whole numbers become an integer axis, which alone can be
 * periodic. */
static bool read_regular(bty_document *document, bty_node axis, bool open, bty_axis *out,
                         bool *descends) {
    const bty_node bins = bty_member(axis, "bins");
    const bty_node ends[] = {bty_member(axis, "lower"), bty_member(axis, "upper")};
    if (bins.kind != BTY_NODE_INTEGER || bins.integer < 1 || bins.integer > BTY_MAX_BINS ||
        !bty_is_number(ends[0]) || !bty_is_number(ends[1]))
        return BTY_NOT_UHI(document, "a regular axis needs its ends, and from 1 to 2^30 bins");
    *descends = bty_number_of(ends[0]) > bty_number_of(ends[1]);
    const double lo = (double)bty_number_of(ends[*descends]);
    const double hi = (double)bty_number_of(ends[!*descends]);
    *out = bty_even_axis((int64_t)bins.integer, lo, hi);
    out->flags = open ? BTY_AXIS_OPEN : 0;
    if (open && lo < hi && lo == floor(lo) && fmax(-lo, hi) < 0x1p52 &&
        fmod(hi - lo, (double)out->bins) == 0) {
        *out = bty_integer_axis(out->bins, (int64_t)lo, (uint64_t)((hi - lo) / (double)out->bins));
        out->flags = has_flag(axis, "circular") && !*descends ? BTY_AXIS_PERIODIC : 0;
    }
    return true;
}

static bool read_variable(bty_document *document, bty_node axis, bool open, bty_axis *out,
                          bool *descends) {
    const bty_node list = bty_member(axis, "edges");
    const int64_t count = bty_item_count(list);
    bool numbers = count >= 2;
    for (int64_t i = 0; i < count; i++)
        numbers = numbers && bty_is_number(bty_item(list, i));
    if (!numbers)
        return BTY_NOT_UHI(document, "a variable axis needs a list of two or more numbers");
    double *edges = bty_document_allocate(document, count, sizeof *edges);
    *descends = bty_number_of(bty_item(list, 0)) > bty_number_of(bty_item(list, count - 1));
    for (int64_t i = 0; edges && i < count; i++)
        edges[*descends ? count - 1 - i : i] = (double)bty_number_of(bty_item(list, i));
    *out = bty_edges_axis(count - 1, edges);
    out->flags = open ? BTY_AXIS_OPEN : 0;
    return edges != NULL;
}

/* UHI's last bin does not hold its upper edge, but Boost's does if no bin lies above it. An axis
 * that descends is turned round, with its cells. */
static bool read_bins(bty_document *document, bty_node axis, bty_axis *out,
                      bty_uhi_dimension *dimension) {
    const bool below = has_flag(axis, "underflow");
    const bool above = has_flag(axis, "overflow");
    const bool open = above || has_flag(axis, "circular") ||
                      bty_is_text(bty_member(in_boost(axis), "orig_type"), "Integer");
    bool descends = false;
    if (!(has_type(axis, "regular") ? read_regular : read_variable)(document, axis, open, out,
                                                                    &descends))
        return false;
    *dimension = (bty_uhi_dimension){out->bins + below + above,
                                     descends ? out->bins + below : !below, descends ? -1 : 1, 0};
    return true;
}

/* From the last axis back, first those of bins and then those of categories. */
static bool set_strides(bty_document *document, bty_node axes, bty_uhi_layout *layout) {
    int axis = layout->axis_count;
    for (int categories = 0; categories < 2; categories++) {
        for (int i = layout->ndim; i-- > 0;) {
            if (has_bins(bty_item(axes, i)) == categories)
                continue;
            const int64_t listed = layout->dimensions[i].length;
            const int64_t length = !categories  ? layout->axes[--axis].bins + 2
                                   : listed > 0 ? listed
                                                : 1;
            if (length > BTY_MAX_CELLS / layout->cells)
                return BTY_NOT_UHI(document, "it claims more than 2^31 cells");
            layout->dimensions[i].stride = layout->cells;
            layout->cells *= length;
            layout->slices *= categories ? length : 1;
        }
    }
    return true;
}

bool bty_uhi_read_axes(bty_document *document, bty_node axes, bty_uhi_layout *layout,
                       bty_labels *labels) {
    *layout = (bty_uhi_layout){.slices = 1, .cells = 1};
    for (; layout->ndim < bty_item_count(axes); layout->ndim++) {
        const bty_node axis = bty_item(axes, layout->ndim);
        if (has_bins(axis) ? layout->axis_count == BTY_MAX_AXES
                           : labels->category_axes == BTY_MAX_CATEGORY_AXES)
            return BTY_NOT_UHI(document, "it has more than 16 axes of bins, or of categories");
        bty_uhi_dimension *dimension = &layout->dimensions[layout->ndim];
        if (has_bins(axis)) {
            bty_axis *own = &layout->axes[layout->axis_count];
            labels->titles[layout->axis_count] = title_of(axis);
            labels->names[layout->axis_count++] = text_in(axis, "name");
            if (!read_bins(document, axis, own, dimension))
                return false;
            labels->wraps |= has_flag(axis, "circular") && !(own->flags & BTY_AXIS_PERIODIC);
        } else {
            bty_category_axis *own = &labels->categories[labels->category_axes++];
            own->name = text_in(axis, "name");
            own->title = title_of(axis);
            own->grows = has_flag(in_boost(axis), "growth");
            if (!read_categories(document, axis, &own->labels))
                return false;
            own->declared = own->grows ? own->labels.length : 0;
            *dimension = (bty_uhi_dimension){own->labels.length, 0, 1, 0};
        }
    }
    if (layout->ndim == 0)
        return BTY_NOT_UHI(document, "it lacks an axis");
    labels->binless = layout->axis_count == 0;
    if (labels->binless) {
        layout->axes[layout->axis_count++] = bty_integer_axis(1, 0, 1);
        layout->first = 1;
        layout->cells = 3;
    }
    if (!set_strides(document, axes, layout))
        return false;
    if (bty_count_combinations(labels) == 0) {
        layout->cells /= layout->slices;
        layout->slices = 1;
    }
    return bty_check_categories(document, labels);
}
