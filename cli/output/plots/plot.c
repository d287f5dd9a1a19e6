/* A histogram in the terminal: labelled bars for a few bins, columns for many. Anything that is not
 * empty gets at least the thinnest mark. */
#include "output/plots/canvas.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MAX_BARS = 24, PANEL_GAP = 2, MAX_PANELS = MAX_WIDTH / MIN_WIDTH };

static const char *const rising[EIGHTHS + 1] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};

/* A terminal has no room below the axis, so negative sums get the thinnest mark. A profile's axis
 * moves down to its least value instead. */
static scale scale_for(const canvas *on, const mark_grid *grid) {
    scale heights = on->shared ? *on->shared : (scale){0};
    fit_scale(&heights, grid);
    if (on->view->style.statistic_count == 0)
        heights.bottom = fmax(heights.bottom, 0);
    return heights;
}

/* A length in eighths of a character, where the scale takes `length` characters. */
static int eighths_of(scale heights, double height, bool occupied, int length) {
    const int eighths = (int)lround(share_of(heights, height) * length * EIGHTHS);
    return eighths > 0 ? eighths : occupied || height > 0;
}

static char *format_mark(mark shown, char text[2 * NUMBER_CHARS]) {
    const size_t used = strlen(format_height(shown.height, text));
    if (shown.error > 0)
        snprintf(text + used, NUMBER_CHARS,
                 shown.error >= 10 && shown.error < 1e9 ? " +-%.0f" : " +-%.2g", shown.error);
    return text;
}

static void draw_bars(const canvas *on, const mark_grid *grid) {
    const bins_view *view = on->view;
    const int bins = grid->counts[0];
    const bool unit =
        view->axes[0].axis->kind == BTY_AXIS_INTEGER && view->axes[0].axis->width == 1;
    char text[2 * NUMBER_CHARS];
    int edge_width = 1;
    int value_width = 1;
    for (int bin = 0; bin <= bins - unit; bin++) {
        edge_width =
            clamp((int)strlen(format_label(view->axes, bin, text)), edge_width, NUMBER_CHARS);
        if (bin < bins)
            value_width = clamp((int)strlen(format_mark(mark_at(grid, bin, 0), text)), value_width,
                                NUMBER_CHARS);
    }
    const int room =
        clamp(on->width - (unit ? edge_width : 2 * edge_width + 3) - value_width - 5, 1, 100);
    const scale heights = scale_for(on, grid);
    for (int bin = 0; bin < bins; bin++) {
        const mark shown = mark_at(grid, bin, 0);
        fprintf(on->stream, "%*s", edge_width, format_label(view->axes, bin, text));
        if (!unit)
            fprintf(on->stream, " – %*s", edge_width, format_label(view->axes, bin + 1, text));
        fprintf(on->stream, "  %*s ", value_width, format_mark(shown, text));
        draw_bar(on, eighths_of(heights, shown.height, shown.occupied, room),
                 eighths_of(heights, shown.height + shown.error, false, room));
    }
}

/* The top row has the greatest height. On a log scale, a row has any power of ten within it. */
static char *label_row(const canvas *on, scale heights, int row, char *text) {
    text[0] = 0;
    if (row == on->height - 1)
        return format_height(heights.top, text);
    if (!heights.logarithmic || heights.top == 0)
        return text;
    const double decades = log10(heights.top) - log10(heights.bottom);
    const double power = floor(decades * (row + 1) / on->height);
    return power > decades * row / on->height ? format_height(heights.bottom * pow(10, power), text)
                                              : text;
}

static void draw_columns(const canvas *on, const mark_grid *grid) {
    const int marks = grid->counts[0];
    const int mark_width = clamp((on->width - Y_LABEL - 3) / marks, 1, 4);
    const scale heights = scale_for(on, grid);
    int eighths[MAX_WIDTH];
    int reach[MAX_WIDTH];
    for (int i = 0; i < marks; i++) {
        const mark shown = mark_at(grid, i, 0);
        eighths[i] = eighths_of(heights, shown.height, shown.occupied, on->height);
        reach[i] = eighths_of(heights, shown.height + shown.error, false, on->height);
    }
    char text[NUMBER_CHARS];
    for (int row = on->height - 1; row >= 0; row--) {
        label_row(on, heights, row, text);
        fprintf(on->stream, "%*s %s%s", Y_LABEL - 1, text, text[0] ? "┤" : "│", on->ink);
        for (int i = 0; i < marks; i++) {
            const int filled = clamp(eighths[i] - row * EIGHTHS, 0, EIGHTHS);
            const int whisker = filled ? 0 : reach[i] - row * EIGHTHS;
            for (int at = 0; at < mark_width; at++)
                fputs(whisker <= 0 || at != mark_width / 2 ? rising[filled]
                      : whisker > 6                        ? "│"
                                                           : "╷",
                      on->stream);
        }
        fprintf(on->stream, "%s\n", on->plain);
    }
    draw_x_axis(on, grid->group[0], marks, mark_width, format_height(heights.bottom, text));
}

static mark_grid grid_of_series(const canvas *on, int64_t index) {
    return grid_for(on->view, index * on->view->cells, on->width - Y_LABEL - 3, 1);
}

static void draw_series(canvas *on, int64_t index) {
    const bins_view *view = on->view;
    const mark_grid grid = grid_of_series(on, index);
    on->first = grid.first;
    const bool grouped = view->axis_count == 1 && grid.group[0] > 1;
    begin_series(on, &view->series[index]);
    char *name = name_heights(view);
    put_fitted(on, name, on->width / 2 - 2);
    free(name);
    fputs(view->style.log_counts ? ", log scale" : "", on->stream);
    if (grouped)
        fprintf(on->stream, ",%c%" PRId64 " bins to a column", on->width < 80 ? '\n' : ' ',
                grid.group[0]);
    putc('\n', on->stream);
    if (view->axis_count == 2)
        draw_heat_map(on);
    else
        (view->cells <= MAX_BARS ? draw_bars : draw_columns)(on, &grid);
}

/* Draws each series apart, and then joins their lines. */
static void draw_side_by_side(const canvas *on, int64_t first, int count) {
    char *panels[MAX_PANELS];
    char *next[MAX_PANELS];
    for (int i = 0; i < count; i++) {
        size_t length = 0;
        canvas own = *on;
        own.stream = open_text_stream(&panels[i], &length);
        draw_series(&own, first + i);
        close_text_stream(own.stream);
        next[i] = panels[i];
    }
    while (strchr(next[0], '\n')) {
        for (int i = 0, column = 0; i < count; i++) {
            const char *line = strsep(&next[i], "\n");
            const int start = i * (on->width + PANEL_GAP);
            const int gap = start > column ? start - column : i > 0;
            fprintf(on->stream, "%*s%s", gap, "", line);
            column += gap + text_width(line);
        }
        putc('\n', on->stream);
    }
    for (int i = 0; i < count; i++)
        free(panels[i]);
}

/* Groups are there to be compared, so they stand side by side, on one scale. */
void plot_bins(FILE *stream, const bins_view *view) {
    canvas on = canvas_for(stream);
    on.view = view;
    const bool compares = view->naming.key_count > 0 && view->axis_count == 1;
    const int64_t fitting = within(view->series_count, on.width / MIN_WIDTH);
    const int across = compares && fitting > 1 ? (int)fitting : 1;
    const double down = ceil((double)view->series_count / across);
    on.width = across > 1 ? on.width / across - PANEL_GAP : on.width;
    on.height = clamp((int)((on.height - 3) / down) - 4, 4, view->axis_count == 1 ? 14 : 34);
    scale shared = {0};
    for (int64_t i = 0; compares && i < view->series_count; i++) {
        const mark_grid grid = grid_of_series(&on, i);
        fit_scale(&shared, &grid);
        on.shared = &shared;
    }
    if (view->title) {
        put_printable(view->title, stream);
        putc('\n', stream);
    }
    for (int64_t i = 0; i < view->series_count; i += across) {
        fputs(i > 0 ? "\n" : "", stream);
        draw_side_by_side(&on, i, (int)within(view->series_count - i, across));
    }
}
