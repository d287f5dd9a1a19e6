#include "output/plots/marks.h"

#include <float.h>
#include <stdlib.h>

/* If it can, it divides the bins evenly. */
static int64_t bins_per_mark(int64_t bins, int room) {
    const int64_t least = (bins + room - 1) / room;
    for (int64_t group = least; group < 2 * least && group < least + 1000; group++)
        if (bins % group == 0)
            return group;
    return least;
}

mark_grid grid_for(const bins_view *view, int64_t first, int across, int up) {
    mark_grid grid = {.view = view, .first = first};
    for (int i = 0; i < 2; i++) {
        grid.bins[i] = i < view->axis_count ? view->axes[i].axis->bins : 1;
        grid.group[i] = bins_per_mark(grid.bins[i], i ? up : across);
        grid.counts[i] = (int)((grid.bins[i] + grid.group[i] - 1) / grid.group[i]);
    }
    return grid;
}

int64_t edge_of_mark(const mark_grid *grid, int axis, int index) {
    return index < grid->counts[axis] ? index * grid->group[axis] : grid->bins[axis];
}

/* Of a cell's height, which a density has scaled. */
static double error_at(const bins_view *view, int64_t index) {
    const double amount = amount_at(view, index);
    const double error = view->errors ? view->errors[index] : view->sums ? 0 : sqrt(amount);
    return view->style.density && amount != 0 ? error * fabs(height_at(view, index) / amount)
                                              : error;
}

/* Adds a bin of a profile to a mark whose bins have `weight` so far. Sums and extremes are those of
 * all its samples, and the other statistics are the bins' weighted mean. */
static void add_to_profile_mark(const bins_view *view, int64_t index, mark *sum, double *weight) {
    const bty_statistic statistic = view->style.statistics[0];
    const double height = height_at(view, index);
    const double amount = amount_at(view, index);
    if (isnan(height) || (view->counts[index] == 0 && amount == 0))
        return;
    const double share = amount / (*weight += amount);
    const double error = view->mean_errors ? fmax(view->mean_errors[index], 0) : 0;
    sum->height = !sum->occupied         ? height
                  : statistic == BTY_MIN ? fmin(sum->height, height)
                  : statistic == BTY_MAX ? fmax(sum->height, height)
                  : statistic == BTY_SUM ? sum->height + height
                                         : sum->height * (1 - share) + height * share;
    sum->error = hypot(sum->error * (1 - share), error * share);
    sum->occupied = true;
}

static mark profile_mark_at(const mark_grid *grid, int column, int row) {
    mark sum = {.height = grid->view->style.statistics[0] == BTY_SUM ? 0 : NAN};
    double weight = 0;
    for (int64_t x = edge_of_mark(grid, 0, column); x < edge_of_mark(grid, 0, column + 1); x++)
        for (int64_t y = edge_of_mark(grid, 1, row); y < edge_of_mark(grid, 1, row + 1); y++)
            add_to_profile_mark(grid->view, grid->first + x * grid->bins[1] + y, &sum, &weight);
    return sum;
}

mark mark_at(const mark_grid *grid, int column, int row) {
    const bins_view *view = grid->view;
    if (view->style.statistic_count > 0)
        return profile_mark_at(grid, column, row);
    mark sum = {0};
    double cells = 0;
    for (int64_t x = edge_of_mark(grid, 0, column); x < edge_of_mark(grid, 0, column + 1); x++) {
        for (int64_t y = edge_of_mark(grid, 1, row); y < edge_of_mark(grid, 1, row + 1);
             y++, cells++) {
            const int64_t index = grid->first + x * grid->bins[1] + y;
            sum.height = (view->style.cumulative ? 0 : sum.height) + height_at(view, index);
            sum.error = view->style.error_bars ? hypot(sum.error, error_at(view, index)) : 0;
            sum.occupied |= view->counts[index] > 0 || amount_at(view, index) != 0;
        }
    }
    const double share = view->style.density && !view->style.cumulative ? 1 / cells : 1;
    return (mark){sum.height * share, sum.error * share, sum.occupied};
}

void fit_scale(scale *heights, const mark_grid *grid) {
    heights->logarithmic = grid->view->style.log_counts;
    for (int i = 0; i < grid->counts[0] * grid->counts[1]; i++) {
        const mark shown = mark_at(grid, i / grid->counts[1], i % grid->counts[1]);
        const double error = isfinite(shown.error) ? shown.error : 0;
        if (!isfinite(shown.height))
            continue;
        heights->top = fmax(heights->top, fmin(shown.height + error, DBL_MAX));
        if (!heights->logarithmic)
            heights->bottom =
                fmin(heights->bottom, shown.height < 0 ? fmax(shown.height - error, -DBL_MAX) : 0);
        else if (shown.height > 0 && (heights->bottom == 0 || shown.height <= heights->bottom))
            heights->bottom = grid->view->axis_count == 2
                                  ? shown.height
                                  : fmax(pow(10, ceil(log10(shown.height)) - 1), DBL_TRUE_MIN);
    }
}

double share_of(scale heights, double height) {
    const double share =
        heights.logarithmic
            ? (log(height) - log(heights.bottom)) / (log(heights.top) - log(heights.bottom))
            : (height / 2 - heights.bottom / 2) / (heights.top / 2 - heights.bottom / 2);
    return share > 0 ? fmin(share, 1) : 0;
}

char *name_heights(const bins_view *view) {
    const char *of = view->profiled ? view->profiled : "";
    const size_t size = NUMBER_CHARS + strlen(of);
    char *name = allocate(size, 1);
    snprintf(name, size, "%s%s%s", height_name(view), *of ? " of " : "", of);
    return name;
}

char *format_height(double height, char *text) {
    snprintf(text, NUMBER_CHARS, height == floor(height) && fabs(height) < 1e9 ? "%.0f" : "%.4g",
             height);
    return text;
}

char *format_label(const shown_axis *shown, int64_t edge, char *text) {
    if (strlen(format_edge(shown, edge, text)) <= 7 || shown->axis->kind == BTY_AXIS_INTEGER)
        return text;
    const double value = shown->edges[edge];
    const double gap = fabs(value - shown->edges[edge > 0 ? edge - 1 : 1]);
    for (int digits = 4; digits <= 17; digits++) {
        snprintf(text, NUMBER_CHARS, "%.*g", digits, value);
        if (fabs(strtod(text, NULL) - value) <= gap / 10)
            break;
    }
    return text;
}
