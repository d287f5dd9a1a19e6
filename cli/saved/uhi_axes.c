/* The axes of a UHI histogram. Those of bins keep their order. Those of categories tell the series
 * apart: one named "channel", one of integers named "page" or "slice", and one of any other name.
 */
#include "saved/uhi_parts.h"

typedef enum role { FILES, SLICES, CHANNELS, BINS } role;

void invalid_uhi(const char *name, const char *cause) {
    fail("%s is not a UHI histogram that can be read: %s", name, cause);
}

static bool has_type(json_t *axis, const char *type) {
    const char *own = json_string_value(json_object_get(axis, "type"));
    return own && strcmp(own, type) == 0;
}

static bool has_flag(json_t *axis, const char *key) {
    return json_is_true(json_object_get(axis, key));
}

static const char *name_of(json_t *axis) {
    const char *name =
        json_string_value(json_object_get(json_object_get(axis, "metadata"), "name"));
    return name && *name ? name : NULL;
}

static bool is_renumbered(json_t *axis) {
    if (!has_type(axis, "category_int"))
        return false;
    json_t *categories = json_object_get(axis, "categories");
    for (size_t i = 0; i < json_array_size(categories); i++) {
        const json_t *category = json_array_get(categories, i);
        if (!json_is_integer(category) || json_integer_value(category) != (json_int_t)i)
            return true;
    }
    return false;
}

static role role_of(json_t *axis) {
    const char *name = name_of(axis) && !has_flag(axis, "flow") ? name_of(axis) : "";
    if (has_type(axis, "regular") || has_type(axis, "variable"))
        return BINS;
    if (has_type(axis, "category_int") && (strcmp(name, "page") == 0 || strcmp(name, "slice") == 0))
        return SLICES;
    return strcmp(name, "channel") == 0 && !is_renumbered(axis) ? CHANNELS : FILES;
}

static int64_t count_categories(const char *name, json_t *axis) {
    if (has_type(axis, "boolean"))
        return 2;
    json_t *categories = json_object_get(axis, "categories");
    const bool integers = has_type(axis, "category_int");
    if (!integers && !has_type(axis, "category_str"))
        invalid_uhi(name, "an axis has an unknown type");
    for (size_t i = 0; i < json_array_size(categories); i++)
        if (json_typeof(json_array_get(categories, i)) != (integers ? JSON_INTEGER : JSON_STRING))
            invalid_uhi(name, "a category is of the wrong type");
    if (json_array_size(categories) == 0)
        invalid_uhi(name, "an axis has no categories");
    return (int64_t)json_array_size(categories) + has_flag(axis, "flow");
}

/* UHI's last bin does not hold its upper edge. */
static bty_axis read_bins_axis(const char *name, json_t *json) {
    bty_axis axis;
    if (has_type(json, "regular")) {
        json_int_t bins = 0;
        double lo = 0;
        double hi = 0;
        if (json_unpack(json, "{s:I, s:F, s:F}", "bins", &bins, "lower", &lo, "upper", &hi) != 0 ||
            bins < 1 || bins > BTY_MAX_BINS)
            invalid_uhi(name, "a regular axis needs its ends, and from 1 to 2^30 bins");
        const double width = (hi - lo) / (double)bins;
        if (lo == floor(lo) && width == floor(width) && width > 0 && fmax(-lo, hi) < 0x1p52 &&
            lo + width * (double)bins == hi)
            return bty_integer_axis(bins, (int64_t)lo, (uint64_t)width);
        axis = bty_even_axis(bins, lo, hi);
    } else {
        json_t *list = json_object_get(json, "edges");
        double *edges = allocate(json_array_size(list), sizeof *edges);
        bool numbers = json_array_size(list) >= 2;
        for (size_t i = 0; numbers && i < json_array_size(list); i++) {
            numbers = json_is_number(json_array_get(list, i));
            edges[i] = json_number_value(json_array_get(list, i));
        }
        if (!numbers)
            invalid_uhi(name, "a variable axis needs a list of two or more numbers");
        axis = bty_edges_axis((int64_t)json_array_size(list) - 1, edges);
    }
    axis.flags = BTY_AXIS_OPEN;
    return axis;
}

/* Gives the axes of one role their strides, from the last back. */
static void place_axes(uhi_layout *layout, json_t *axes, role wanted) {
    int axis = layout->axis_count;
    int found = 0;
    for (int i = layout->ndim; i-- > 0;) {
        if (role_of(json_array_get(axes, (size_t)i)) != wanted)
            continue;
        if (wanted != BINS && found++ > 0)
            invalid_uhi(layout->name, "it has more than one axis of categories");
        const int64_t length =
            wanted == BINS ? layout->axes[--axis].bins + 2 : layout->dimensions[i].length;
        if (length > BTY_MAX_CELLS / layout->cells)
            invalid_uhi(layout->name, "it claims more than 2^31 cells");
        layout->dimensions[i].stride = layout->cells;
        layout->cells *= length;
        layout->slices *= wanted == BINS ? 1 : length;
    }
}

uhi_layout read_uhi_axes(const char *name, json_t *axes) {
    uhi_layout layout = {.name = name, .slices = 1, .cells = 1};
    for (; (size_t)layout.ndim < json_array_size(axes); layout.ndim++) {
        json_t *axis = json_array_get(axes, (size_t)layout.ndim);
        if (layout.ndim == MOST_UHI_AXES ||
            (role_of(axis) == BINS && layout.axis_count == BTY_MAX_AXES))
            invalid_uhi(name, "it has more than 16 axes");
        uhi_dimension *dimension = &layout.dimensions[layout.ndim];
        if (role_of(axis) != BINS) {
            dimension->length = count_categories(name, axis);
            continue;
        }
        layout.axes[layout.axis_count] = read_bins_axis(name, axis);
        dimension->length = layout.axes[layout.axis_count++].bins + has_flag(axis, "underflow") +
                            has_flag(axis, "overflow");
        dimension->offset = !has_flag(axis, "underflow");
        layout.wraps |= has_flag(axis, "circular");
    }
    if (layout.axis_count == 0)
        invalid_uhi(name, "it has no axis of bins");
    for (int each = BINS; each >= FILES; each--)
        place_axes(&layout, axes, (role)each);
    return layout;
}

/* An integer is replaced by its text, which the document then owns. */
static const char *category_text(json_t *axis, size_t index) {
    json_t *categories = json_object_get(axis, "categories");
    char text[NUMBER_CHARS];
    if (has_type(axis, "boolean"))
        return index ? "true" : "false";
    if (json_is_integer(json_array_get(categories, index)))
        json_array_set_new(categories, index,
                           json_string(format_integer(
                               json_integer_value(json_array_get(categories, index)), text)));
    return index < json_array_size(categories)
               ? json_string_value(json_array_get(categories, index))
               : "(other)";
}

static void label_series(json_t *axis, role own, size_t index, series *which) {
    json_t *category = json_array_get(json_object_get(axis, "categories"), index);
    if (own == FILES) {
        which->file = category_text(axis, index);
    } else if (own == SLICES) {
        which->slice = json_integer_value(category);
    } else {
        which->channel = (int)index;
        which->channel_name = json_is_integer(category) ? NULL : category_text(axis, index);
    }
}

void read_uhi_labels(const uhi_layout *layout, json_t *axes, bins_view *labels) {
    series *all = allocate((size_t)layout->slices, sizeof *all);
    *labels = (bins_view){.series = all, .series_count = layout->slices};
    for (int i = 0, named = 0; i < layout->ndim; i++) {
        json_t *axis = json_array_get(axes, (size_t)i);
        const role own = role_of(axis);
        const uhi_dimension *dimension = &layout->dimensions[i];
        if (own == BINS) {
            labels->axis_names[named++] = name_of(axis);
        } else if (own == FILES) {
            labels->file_key = name_of(axis) ? name_of(axis) : "category";
            labels->file_key_is_ours = !name_of(axis);
            labels->files_are_numbers = has_type(axis, "category_int") && !has_flag(axis, "flow");
        } else if (own == SLICES) {
            labels->slice_name = name_of(axis);
        }
        labels->has_channels |= own == CHANNELS;
        for (int64_t slice = 0; own != BINS && slice < layout->slices; slice++)
            label_series(axis, own,
                         (size_t)(slice * (layout->cells / layout->slices) / dimension->stride %
                                  dimension->length),
                         &all[slice]);
    }
}
