/* A histogram of two axes in the terminal, the first across and the second up. Any tile that is not
 * empty gets at least the faintest shade. */
#include "output/plots/canvas.h"

#include <inttypes.h>
#include <stdlib.h>

enum { ROWS_PER_LABEL = 4 };

static const char *const shades[] = {"·", "░", "▒", "▓", "█"};
/* Of xterm's 256, from dark blue to yellow with rising lightness. */
static const int colours[] = {17, 54, 60, 25, 31, 37, 36, 72, 78, 113, 149, 226};

static int level_count(const canvas *on) {
    return (int)(on->plain[0] ? COUNT_OF(colours) : COUNT_OF(shades));
}

static void put_level(const canvas *on, int level, int width) {
    if (on->plain[0])
        fprintf(on->stream, "\033[48;5;%dm%*s%s", colours[level], width, "", on->plain);
    else
        repeat(on->stream, shades[level], width);
}

static void draw_row(const canvas *on, const mark_grid *grid, scale heights, int row,
                     int tile_width) {
    char text[NUMBER_CHARS] = "";
    if ((row + 1) % ROWS_PER_LABEL == 0 || row + 1 == grid->counts[1])
        format_label(&on->view->axes[1], edge_of_mark(grid, 1, row + 1), text);
    if (strlen(text) >= Y_LABEL)
        format_height(strtod(text, NULL), text);
    fprintf(on->stream, "%*s %s", Y_LABEL - 1, text, text[0] ? "┤" : "│");
    for (int column = 0; column < grid->counts[0]; column++) {
        const mark tile = mark_at(grid, column, row);
        /* With so few levels, the square root is needed to show the tails beside a peak. */
        const double share = pow(share_of(heights, tile.height), heights.logarithmic ? 1 : 0.5);
        if (tile.occupied)
            put_level(on, clamp((int)(share * level_count(on)), 0, level_count(on) - 1),
                      tile_width);
        else
            repeat(on->stream, " ", tile_width);
    }
    putc('\n', on->stream);
}

static void write_legend(const canvas *on, const mark_grid *grid, scale heights) {
    char text[NUMBER_CHARS];
    for (int i = 0; i < 2; i++) {
        put_fitted(on, axis_name(on->view, i, text), on->width / 2 - 6);
        fputs(i ? " up\n" : " across, ", on->stream);
    }
    fprintf(on->stream, "%s ", format_height(heights.bottom, text));
    for (int level = 0; level < level_count(on); level++)
        put_level(on, level, 1);
    fprintf(on->stream, " %s%s\n", format_height(heights.top, text),
            heights.logarithmic ? "" : ", by square root");
    if (grid->group[0] * grid->group[1] > 1)
        fprintf(on->stream, "%" PRId64 " x %" PRId64 " bins to a tile\n", grid->group[0],
                grid->group[1]);
}

void draw_heat_map(const canvas *on) {
    const int room = on->width - Y_LABEL - 3;
    const mark_grid grid = grid_for(on->view, on->first, room, on->height - 2);
    scale heights = {0};
    fit_scale(&heights, &grid);
    const int tile_width = clamp(room / grid.counts[0], 1, 4);
    for (int row = grid.counts[1] - 1; row >= 0; row--)
        draw_row(on, &grid, heights, row, tile_width);
    char corner[NUMBER_CHARS];
    draw_x_axis(on, grid.group[0], grid.counts[0], tile_width,
                format_label(&on->view->axes[1], 0, corner));
    write_legend(on, &grid, heights);
}
