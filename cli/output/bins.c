#include "output/bins.h"

#include <stdlib.h>

const char *const statistic_names[BTY_COUNT] = {
    [BTY_MIN] = "min",   [BTY_MAX] = "max",      [BTY_SUM] = "sum",
    [BTY_MEAN] = "mean", [BTY_VARIANCE] = "var", [BTY_DEVIATION] = "std"};

int64_t cells_read(const bty_histogram_info *info, uint32_t flags) {
    int64_t length = info->slices;
    for (int i = 0; i < info->axis_count; i++)
        length *= info->axes[i].bins + (flags & BTY_READ_FLOW ? 2 : 0);
    return length;
}

bty_histogram_info describe_histogram(bty_context *context, const bty_histogram *histogram) {
    bty_histogram_info info = BTY_INIT(info);
    check(context, bty_histogram_describe(context, histogram, &info));
    return info;
}

void *read_quantity(bty_context *context, bty_histogram *histogram, bty_quantity quantity,
                    uint32_t flags, bty_type type) {
    const bty_histogram_info info = describe_histogram(context, histogram);
    const int64_t length = cells_read(&info, flags);
    const bty_array out = bty_vector(allocate((size_t)length, 8), type, BTY_HOST, length);
    const bty_status status = bty_histogram_read(context, histogram, quantity, flags, &out);
    if (status == BTY_ERROR_OVERFLOW)
        fail("a bin's sum of integer weights does not fit in 64 bits; save the weights as floats");
    check(context, status);
    return out.data;
}

double amount_at(const bins_view *view, int64_t index) {
    return view->sums ? element_at(view->sum_type, view->sums, index).real
                      : (double)view->counts[index];
}

void locate_cell(const bins_view *view, int64_t cell, int64_t *bins) {
    for (int i = view->axis_count - 1; i >= 0; i--) {
        bins[i] = cell % view->axes[i].axis->bins;
        cell /= view->axes[i].axis->bins;
    }
}

static double cell_volume(const bins_view *view, int64_t cell) {
    int64_t bins[BTY_MAX_AXES];
    locate_cell(view, cell, bins);
    double volume = 1;
    for (int i = 0; i < view->axis_count; i++) {
        const shown_axis *shown = &view->axes[i];
        volume *= shown->axis->kind == BTY_AXIS_INTEGER
                      ? (double)shown->axis->width
                      : shown->edges[bins[i] + 1] - shown->edges[bins[i]];
    }
    return volume;
}

/* Cumulative sums of weights are already in place: the library rounds each only once. */
static void derive_heights(const bins_view *view, int64_t first) {
    double *heights = view->heights + first;
    double total = 0;
    for (int64_t i = 0; i < view->cells; i++) {
        total =
            view->style.cumulative && view->sums ? heights[i] : total + amount_at(view, first + i);
        heights[i] =
            view->style.cumulative ? total : amount_at(view, first + i) / cell_volume(view, i);
    }
    for (int64_t i = 0; view->style.density && i < view->cells; i++)
        heights[i] /= total;
}

static double *read_statistic(bty_context *context, bty_histogram *histogram, int64_t length,
                              bty_statistic statistic, int64_t ddof) {
    const bty_array out =
        bty_vector(allocate((size_t)length, sizeof(double)), BTY_F64, BTY_HOST, length);
    const bty_statistic_options how = {sizeof how, .ddof = (uint32_t)ddof};
    check(context, bty_histogram_statistic(context, histogram, statistic, &how, &out));
    return out.data;
}

/* The error of a mean is the deviation over the root of the effective number of samples. */
static void read_profile(bty_context *context, bty_histogram *histogram, int64_t length,
                         bins_view *view) {
    const bins_style *style = &view->style;
    for (int i = 0; i < style->statistic_count; i++)
        view->figures[i] =
            read_statistic(context, histogram, length, style->statistics[i], style->ddof);
    if (style->statistic_count == 0 || !style->error_bars)
        return;
    view->mean_errors = read_statistic(context, histogram, length, BTY_DEVIATION, 1);
    for (int64_t i = 0; i < length; i++)
        view->mean_errors[i] *= view->errors ? view->errors[i] / fabs(amount_at(view, i))
                                             : 1 / sqrt((double)view->counts[i]);
}

void read_bins(bty_context *context, bty_histogram *histogram, bins_view *view) {
    const bty_histogram_info info = describe_histogram(context, histogram);
    view->axis_count = info.axis_count;
    view->cells = 1;
    for (int i = 0; i < info.axis_count; i++) {
        const bty_axis *axis = &info.axes[i];
        view->axes[i] = (shown_axis){axis, allocate((size_t)axis->bins + 1, sizeof(double))};
        check(context, bty_axis_edges(context, axis, view->axes[i].edges));
        view->cells *= axis->bins;
    }
    const int64_t length = info.slices * view->cells;
    view->counts = read_quantity(context, histogram, BTY_COUNTS, 0, BTY_U64);
    if (info.weighting != BTY_UNWEIGHTED) {
        view->sum_type = info.weighting == BTY_INTEGER_WEIGHTS ? BTY_I64 : BTY_F64;
        view->sums = read_quantity(context, histogram, BTY_SUMS, 0, view->sum_type);
    }
    if (info.squares) {
        view->errors = read_quantity(context, histogram, BTY_SQUARES, 0, BTY_F64);
        for (int64_t i = 0; i < length; i++)
            view->errors[i] = sqrt(view->errors[i]);
    }
    if (view->style.cumulative && view->sums)
        view->heights = read_quantity(context, histogram, BTY_SUMS, BTY_READ_CUMULATIVE, BTY_F64);
    else if (view->style.cumulative || view->style.density)
        view->heights = allocate((size_t)length, sizeof *view->heights);
    for (int64_t first = 0; view->heights && first < length; first += view->cells)
        derive_heights(view, first);
    read_profile(context, histogram, length, view);
}

void release_bins(bins_view *view) {
    for (int i = 0; i < view->axis_count; i++)
        free(view->axes[i].edges);
    free(view->counts);
    free(view->sums);
    free(view->errors);
    free(view->heights);
    for (int i = 0; i < view->style.statistic_count; i++)
        free(view->figures[i]);
    free(view->mean_errors);
}

double height_at(const bins_view *view, int64_t index) {
    if (view->figures[0])
        return view->figures[0][index];
    return view->heights ? view->heights[index] : amount_at(view, index);
}

const char *height_name(const bins_view *view) {
    if (view->style.statistic_count > 0)
        return statistic_names[view->style.statistics[0]];
    if (view->style.cumulative)
        return view->style.density ? "cdf" : "cumulative";
    return view->style.density ? "density" : view->sums ? "sumw" : "count";
}

const char *axis_name(const bins_view *view, int axis, char text[NUMBER_CHARS]) {
    if (view->axis_names[axis] && view->axis_names[axis][0])
        return view->axis_names[axis];
    snprintf(text, NUMBER_CHARS, axis < 3 ? "%c" : "x%d", axis < 3 ? 'x' + axis : axis + 1);
    return text;
}

char *format_edge(const shown_axis *shown, int64_t index, char text[NUMBER_CHARS]) {
    const bty_axis *axis = shown->axis;
    if (axis->kind == BTY_AXIS_EDGES)
        return format_element(axis->edge_type, axis->edges, index, text);
    if (axis->kind != BTY_AXIS_INTEGER)
        return format_real(shown->edges[index], text);
    return format_integer(integer_edge(axis, index), text);
}
