/* A histogram in the terminal: labelled bars for a few bins, columns for many. Anything that is not
 * empty gets at least the thinnest mark. */
#include "output/canvas.h"

#include <inttypes.h>

enum { MOST_BARS = 24 };

static const char *const rising[EIGHTHS + 1] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};

/* Adjacent bins, drawn as one. */
typedef struct mark {
    double height;
    bool occupied;
} mark;

static mark mark_of(const canvas *on, int64_t bin, int64_t bins) {
    const bins_view *view = on->view;
    bins = bin + bins < view->cells ? bins : view->cells - bin;
    mark result = {0, false};
    for (int64_t i = on->first + bin; i < on->first + bin + bins; i++) {
        const double height = height_at(view, i);
        result.height =
            view->cumulative ? height : result.height + height / (view->density ? (double)bins : 1);
        result.occupied |= view->counts[i] > 0;
    }
    return result;
}

/* The mark's length in eighths of a character, where `top` takes `length` characters. */
static int eighths_of(mark shown, double top, int length) {
    const double share = shown.height > 0 ? fmin(shown.height / top, 1) : 0;
    const int eighths = (int)lround(share * length * EIGHTHS);
    return eighths > 0 ? eighths : shown.occupied || shown.height > 0;
}

static double tallest(const canvas *on, int64_t group) {
    double top = 0;
    for (int64_t bin = 0; bin < on->view->cells; bin += group) {
        const double height = mark_of(on, bin, group).height;
        top = isfinite(height) && height > top ? height : top;
    }
    return top;
}

static void draw_bars(const canvas *on) {
    const bins_view *view = on->view;
    const int64_t bins = view->cells;
    const bool unit =
        view->axes[0].axis->kind == BTY_AXIS_INTEGER && view->axes[0].axis->width == 1;
    char text[NUMBER_CHARS];
    int edge_width = 1;
    int value_width = 1;
    for (int64_t bin = 0; bin <= bins - unit; bin++) {
        edge_width =
            clamp((int)strlen(format_label(view->axes, bin, text)), edge_width, NUMBER_CHARS);
        if (bin < bins)
            value_width = clamp((int)strlen(format_height(mark_of(on, bin, 1).height, text)),
                                value_width, NUMBER_CHARS);
    }
    const int room =
        clamp(on->width - (unit ? edge_width : 2 * edge_width + 3) - value_width - 5, 1, 100);
    const double top = tallest(on, 1);
    for (int64_t bin = 0; bin < bins; bin++) {
        const mark shown = mark_of(on, bin, 1);
        const int eighths = eighths_of(shown, top, room);
        fprintf(on->stream, "%*s", edge_width, format_label(view->axes, bin, text));
        if (!unit)
            fprintf(on->stream, " – %*s", edge_width, format_label(view->axes, bin + 1, text));
        fprintf(on->stream, "  %*s ", value_width, format_height(shown.height, text));
        draw_bar(on, eighths);
    }
}

static int64_t bins_per_column(const canvas *on) {
    return bins_per_mark(on->view->cells, on->width - Y_LABEL - 3);
}

static void draw_columns(const canvas *on) {
    const int64_t group = bins_per_column(on);
    const int marks = (int)((on->view->cells + group - 1) / group);
    const int mark_width = clamp((on->width - Y_LABEL - 3) / marks, 1, 4);
    const double top = tallest(on, group);
    int eighths[MOST_WIDTH];
    for (int i = 0; i < marks; i++)
        eighths[i] = eighths_of(mark_of(on, i * group, group), top, on->height);
    for (int row = on->height - 1; row >= 0; row--) {
        char text[NUMBER_CHARS] = "";
        if (row == on->height - 1)
            format_height(top, text);
        fprintf(on->stream, "%*s %s%s", Y_LABEL - 1, text, text[0] ? "┤" : "│", on->ink);
        for (int i = 0; i < marks; i++)
            repeat(on->stream, rising[clamp(eighths[i] - row * EIGHTHS, 0, EIGHTHS)], mark_width);
        fprintf(on->stream, "%s\n", on->plain);
    }
    draw_x_axis(on, group, marks, mark_width, "0");
}

static void write_title(canvas *on, const series *which) {
    const bins_view *view = on->view;
    begin_series(on, which);
    fputs(height_name(view), on->stream);
    if (view->axis_count == 1 && view->cells > MOST_BARS && bins_per_column(on) > 1)
        fprintf(on->stream, ", %" PRId64 " bins to a column", bins_per_column(on));
    putc('\n', on->stream);
}

void plot_bins(FILE *stream, const bins_view *view) {
    canvas on = canvas_for(stream);
    on.view = view;
    on.height =
        clamp((int)((on.height - 3) / view->series_count) - 4, 4, view->axis_count == 1 ? 14 : 34);
    for (int64_t i = 0; i < view->series_count; i++) {
        on.first = i * view->cells;
        fputs(i > 0 ? "\n" : "", stream);
        write_title(&on, &view->series[i]);
        if (view->axis_count == 2)
            draw_heat_map(&on);
        else if (view->cells <= MOST_BARS)
            draw_bars(&on);
        else
            draw_columns(&on);
    }
}
