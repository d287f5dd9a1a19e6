/* A histogram as SVG. Series of one axis share a panel, as many as there are colours for; those of
 * two axes are heat maps, with a panel each. */
#include "output/plots/svg_axes.h"

#include <inttypes.h>
#include <stdlib.h>

enum { WIDTH = 800, HEIGHT = 480, MARGIN_LEFT = 92, MARGIN_TOP = 40, MARGIN_BOTTOM = 60 };
enum { TITLE_HEIGHT = 24, TITLE_SIZE = 16, TITLE_CHARS = 84 };
enum { MAX_STEPS = 1024, MAX_TILES = 128, COLOUR_STEPS = 48, LEGEND_CHARS = 22 };

/* Okabe and Ito's, which colour-blind readers can tell apart. */
static const char *const inks[] = {"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                                   "#56b4e9", "#d55e00", "#000000"};

static const char *ink_of(const bins_view *view, int64_t index) {
    static const char *const named[][2] = {
        {"red", "#d62f2f"}, {"green", "#2a9d3c"}, {"blue", "#2563c9"}, {"alpha", "#777777"}};
    const char *name = has_labels(&view->naming) ? NULL : view->series[index].channel_name;
    for (size_t i = 0; name && i < COUNT_OF(named); i++)
        if (strcmp(name, named[i][0]) == 0)
            return named[i][1];
    return inks[(size_t)index % COUNT_OF(inks)];
}

static void draw_caption(FILE *stream, const mark_grid *grid, const series *which) {
    fprintf(stream, "<text x=\"%d\" y=\"%d\">", MARGIN_LEFT, MARGIN_TOP - 14);
    char *label = which ? series_label(&grid->view->naming, *which) : NULL;
    put_svg_text(stream, label ? label : "", 60);
    if (grid->group[0] * grid->group[1] > 1)
        fprintf(stream, " (%" PRId64 " bins drawn as one)", grid->group[0] * grid->group[1]);
    fputs("</text>\n", stream);
    free(label);
}

static const char *axis_title(const bins_view *view, int axis, char text[NUMBER_CHARS]) {
    if (view->axis_titles[axis])
        return view->axis_titles[axis];
    return view->axis_names[axis] || view->axis_count > 1 ? axis_name(view, axis, text) : "value";
}

static void draw_heights_ruler(FILE *stream, const bins_view *view, const ruler *along,
                               double grid) {
    char *name = name_heights(view);
    draw_ruler(stream, along, name, grid);
    free(name);
}

static bool has_whole_heights(const bins_view *view) {
    return !view->sums && !view->style.density && view->style.statistic_count == 0;
}

/* A profile has no area, and an empty bin has no level. */
static void draw_levels(FILE *stream, const mark_grid *grid, const ruler *across, const ruler *up,
                        const char *ink) {
    fprintf(stream, "<path fill=\"none\" stroke=\"%s\" stroke-width=\"2\" d=\"M0 0", ink);
    for (int i = 0; i < grid->counts[0]; i++) {
        const mark shown = mark_at(grid, i, 0);
        if (shown.occupied)
            fprintf(stream, "M%.1f %.1fH%.1f", pixel_of_edge(across, edge_of_mark(grid, 0, i)),
                    pixel_of(up, shown.height),
                    pixel_of_edge(across, edge_of_mark(grid, 0, i + 1)));
    }
    fputs("\"/>\n", stream);
}

static void draw_steps(FILE *stream, const mark_grid *grid, const ruler *across, const ruler *up,
                       const char *ink) {
    const double ground = pixel_of(up, 0);
    fprintf(stream,
            "<path fill=\"%s\" fill-opacity=\"%s\" stroke=\"%s\" stroke-width=\"1.2\" "
            "stroke-linejoin=\"round\" d=\"M%.1f %.1f",
            ink, grid->view->series_count > 1 ? "0.12" : "0.35", ink, across->start, ground);
    for (int i = 0; i < grid->counts[0]; i++) {
        const double height = mark_at(grid, i, 0).height;
        fprintf(stream, "V%.1fH%.1f", isnan(height) ? ground : pixel_of(up, height),
                pixel_of_edge(across, edge_of_mark(grid, 0, i + 1)));
    }
    fprintf(stream, "V%.1f\"/>\n", ground);
}

static void draw_error_bars(FILE *stream, const mark_grid *grid, const ruler *across,
                            const ruler *up, const char *ink) {
    for (int i = 0; i < grid->counts[0]; i++) {
        const mark shown = mark_at(grid, i, 0);
        const double middle = (pixel_of_edge(across, edge_of_mark(grid, 0, i)) +
                               pixel_of_edge(across, edge_of_mark(grid, 0, i + 1))) /
                              2;
        if (shown.error > 0 && isfinite(shown.height))
            fprintf(stream, "<path d=\"M%.1f %.1fV%.1f\" stroke=\"%s\"/>\n", middle,
                    pixel_of(up, shown.height - shown.error),
                    pixel_of(up, shown.height + shown.error),
                    grid->view->series_count > 1 ? ink : "#222");
    }
}

static void draw_legend_entry(FILE *stream, const bins_view *view, int64_t index, double x) {
    const int y = MARGIN_TOP + 20 * (int)((size_t)index % COUNT_OF(inks));
    char *label = series_label(&view->naming, view->series[index]);
    fprintf(stream,
            "<rect x=\"%.0f\" y=\"%d\" width=\"12\" height=\"12\" fill=\"%s\"/><text x=\"%.0f\" "
            "y=\"%d\">",
            x, y, ink_of(view, index), x + 18, y + 10);
    put_svg_text(stream, label, LEGEND_CHARS);
    fputs("</text>\n", stream);
    free(label);
}

/* Of the series from `begin` up to `end`, on a scale that holds `shared`. */
static void draw_panel(FILE *stream, const bins_view *view, int64_t begin, int64_t end,
                       scale shared) {
    const bool several = view->series_count > 1;
    const double right = WIDTH - (has_labels(&view->naming) ? 190 : several ? 110 : 36);
    const ruler across =
        ruler_for_bins(view->axes, BELOW, MARGIN_LEFT, right, HEIGHT - MARGIN_BOTTOM);
    ruler up = {LEFT, across.across, MARGIN_TOP, across.start, .whole = has_whole_heights(view)};
    mark_grid grid = grid_for(view, 0, MAX_STEPS, 1);
    up.values = shared;
    for (grid.first = begin * view->cells; grid.first < end * view->cells;
         grid.first += view->cells)
        fit_scale(&up.values, &grid);
    draw_caption(stream, &grid, several ? NULL : view->series);
    draw_heights_ruler(stream, view, &up, across.end - across.start);
    for (int64_t i = begin; i < end; i++) {
        grid.first = i * view->cells;
        (view->style.statistic_count > 0 ? draw_levels : draw_steps)(stream, &grid, &across, &up,
                                                                     ink_of(view, i));
        draw_error_bars(stream, &grid, &across, &up, ink_of(view, i));
        if (several)
            draw_legend_entry(stream, view, i, right + 16);
    }
    draw_ruler(stream, &across, axis_title(view, 0, (char[NUMBER_CHARS]){0}), 0);
}

/* From dark violet through teal to yellow, with rising lightness. */
static void draw_tile(FILE *stream, double left, double right, double bottom, double top,
                      double share) {
    static const double stops[][3] = {
        {60, 12, 92}, {56, 84, 146}, {32, 146, 142}, {100, 200, 96}, {250, 228, 40}};
    const size_t stop = (size_t)fmin(share * 4, 3);
    const double onwards = share * 4 - (double)stop;
    fprintf(stream, "<path d=\"M%.1f %.1fH%.1fV%.1fH%.1fz\" fill=\"#", left, bottom, right, top,
            left);
    for (int i = 0; i < 3; i++)
        fprintf(stream, "%02x",
                (unsigned)lround(stops[stop][i] + onwards * (stops[stop + 1][i] - stops[stop][i])));
    fputs("\"/>\n", stream);
}

static void draw_heat_panel(FILE *stream, const bins_view *view, int64_t index) {
    const ruler across =
        ruler_for_bins(view->axes, BELOW, MARGIN_LEFT, WIDTH - 140, HEIGHT - MARGIN_BOTTOM);
    const ruler up = ruler_for_bins(view->axes + 1, LEFT, across.across, MARGIN_TOP, across.start);
    ruler bar = {RIGHT, up.start, up.end, across.end + 40, .whole = has_whole_heights(view)};
    const mark_grid grid = grid_for(view, index * view->cells, MAX_TILES, MAX_TILES);
    fit_scale(&bar.values, &grid);
    draw_caption(stream, &grid, &view->series[index]);
    fputs("<g shape-rendering=\"crispEdges\">\n", stream);
    for (int x = 0; x < grid.counts[0]; x++) {
        for (int y = 0; y < grid.counts[1]; y++) {
            const mark tile = mark_at(&grid, x, y);
            if (tile.occupied)
                draw_tile(stream, pixel_of_edge(&across, edge_of_mark(&grid, 0, x)),
                          pixel_of_edge(&across, edge_of_mark(&grid, 0, x + 1)),
                          pixel_of_edge(&up, edge_of_mark(&grid, 1, y)),
                          pixel_of_edge(&up, edge_of_mark(&grid, 1, y + 1)),
                          share_of(bar.values, tile.height));
        }
    }
    const double step = (bar.end - bar.start) / COLOUR_STEPS;
    for (int i = 0; i < COLOUR_STEPS; i++)
        draw_tile(stream, bar.across - 18, bar.across, bar.start + i * step,
                  bar.start + (i + 1) * step, (i + 0.5) / COLOUR_STEPS);
    fputs("</g>\n", stream);
    char text[NUMBER_CHARS];
    draw_ruler(stream, &across, axis_title(view, 0, text), 0);
    draw_ruler(stream, &up, axis_title(view, 1, text), 0);
    draw_heights_ruler(stream, view, &bar, 0);
}

/* A long title is set smaller, and is never cut. */
static void draw_title(FILE *stream, const char *title) {
    const int width = text_width(title);
    fputs("<title>", stream);
    put_svg_text(stream, title, SIZE_MAX);
    fprintf(stream, "</title><text x=\"%d\" y=\"%d\" text-anchor=\"middle\" font-size=\"%.3g\">",
            WIDTH / 2, TITLE_HEIGHT + 4,
            TITLE_SIZE * (width > TITLE_CHARS ? (double)TITLE_CHARS / width : 1));
    put_svg_text(stream, title, SIZE_MAX);
    fputs("</text>\n", stream);
}

/* Groups are there to be compared, so all their panels have one scale. */
static scale scale_of_groups(const bins_view *view) {
    scale shared = {0};
    for (int64_t i = 0;
         view->naming.key_count > 0 && view->axis_count == 1 && i < view->series_count; i++) {
        const mark_grid grid = grid_for(view, i * view->cells, MAX_STEPS, 1);
        fit_scale(&shared, &grid);
    }
    return shared;
}

void draw_svg(FILE *stream, const bins_view *view) {
    const int64_t each = view->axis_count == 2 ? 1 : (int64_t)COUNT_OF(inks);
    const bool titled = view->title && *view->title;
    const int64_t top = titled ? TITLE_HEIGHT : 0;
    const int64_t height = top + (view->series_count + each - 1) / each * HEIGHT;
    const scale shared = scale_of_groups(view);
    fprintf(stream,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%" PRId64
            "\" viewBox=\"0 0 %d %" PRId64
            "\" font-family=\"sans-serif\" font-size=\"12\" fill=\"#222\">\n<rect width=\"100%%\" "
            "height=\"100%%\" fill=\"#fff\"/>\n",
            WIDTH, height, WIDTH, height);
    if (titled)
        draw_title(stream, view->title);
    for (int64_t first = 0; first < view->series_count; first += each) {
        fprintf(stream, "<g transform=\"translate(0 %" PRId64 ")\">\n",
                top + first / each * HEIGHT);
        if (view->axis_count == 2)
            draw_heat_panel(stream, view, first);
        else
            draw_panel(stream, view, first, within(first + each, view->series_count), shared);
        fputs("</g>\n", stream);
    }
    fputs("</svg>\n", stream);
}
