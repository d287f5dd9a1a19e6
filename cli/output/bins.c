#include "output/bins.h"

#include <stdlib.h>

static void *read_quantity(bty_context *context, bty_histogram *histogram, bty_quantity quantity,
                           int64_t length) {
    const bty_array out = bty_vector(allocate((size_t)length, 8),
                                     quantity == BTY_COUNTS ? BTY_U64 : BTY_F64, BTY_HOST, length);
    check(context, bty_histogram_read(context, histogram, quantity, 0, &out));
    return out.data;
}

static double amount_at(const bins_view *view, int64_t index) {
    return view->sums ? view->sums[index] : (double)view->counts[index];
}

static void derive_heights(const bins_view *view, int64_t first) {
    const int64_t bins = view->axis->bins;
    double *heights = view->heights + first;
    double total = 0;
    for (int64_t i = 0; i < bins; i++) {
        total += amount_at(view, first + i);
        const double width = view->axis->kind == BTY_AXIS_INTEGER
                                 ? (double)view->axis->width
                                 : view->edges[i + 1] - view->edges[i];
        heights[i] = view->cumulative ? total : amount_at(view, first + i) / width;
    }
    for (int64_t i = 0; view->density && i < bins; i++)
        heights[i] /= total;
}

void read_bins(bty_context *context, bty_histogram *histogram, bins_view *view) {
    bty_histogram_info info = BTY_INIT(info);
    check(context, bty_histogram_describe(context, histogram, &info));
    view->axis = info.axes;
    view->edges = allocate((size_t)view->axis->bins + 1, sizeof *view->edges);
    check(context, bty_axis_edges(context, view->axis, view->edges));
    const int64_t length = info.slices * view->axis->bins;
    view->counts = read_quantity(context, histogram, BTY_COUNTS, length);
    if (info.weighting != BTY_UNWEIGHTED) {
        view->sums = read_quantity(context, histogram, BTY_SUMS, length);
        view->errors = read_quantity(context, histogram, BTY_SQUARES, length);
        for (int64_t i = 0; i < length; i++)
            view->errors[i] = sqrt(view->errors[i]);
    }
    if (view->cumulative || view->density)
        view->heights = allocate((size_t)length, sizeof *view->heights);
    for (int64_t first = 0; view->heights && first < length; first += view->axis->bins)
        derive_heights(view, first);
}

void release_bins(bins_view *view) {
    free(view->edges);
    free(view->counts);
    free(view->sums);
    free(view->errors);
    free(view->heights);
}

double height_at(const bins_view *view, int64_t index) {
    return view->heights ? view->heights[index] : amount_at(view, index);
}

const char *height_name(const bins_view *view) {
    if (view->cumulative)
        return view->density ? "cdf" : "cumulative";
    return view->density ? "density" : view->sums ? "sumw" : "count";
}

char *format_edge(const bins_view *view, int64_t index, char text[NUMBER_CHARS]) {
    const bty_axis *axis = view->axis;
    if (axis->kind == BTY_AXIS_EDGES)
        return format_element(axis->edge_type, axis->edges, index, text);
    if (axis->kind != BTY_AXIS_INTEGER)
        return format_real(view->edges[index], text);
    const i128 first = axis->flags & BTY_AXIS_UNSIGNED ? (i128)(uint64_t)axis->first : axis->first;
    return format_integer(first + (i128)axis->width * index, text);
}
