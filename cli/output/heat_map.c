/* A histogram of two axes in the terminal, the first across and the second up. Any tile that is not
 * empty gets at least the faintest shade. */
#include "output/canvas.h"

#include <inttypes.h>
#include <stdlib.h>

enum { ROWS_PER_LABEL = 4 };

static const char *const shades[] = {"·", "░", "▒", "▓", "█"};
/* Of xterm's 256, from dark blue to yellow with rising lightness. */
static const int colours[] = {17, 54, 60, 25, 31, 37, 36, 72, 78, 113, 149, 226};

typedef struct tiles {
    const canvas *on;
    int64_t bins[2], group[2];
    int counts[2];
    double top;
} tiles;

static double tile_height(const tiles *map, int column, int row, bool *occupied) {
    const bins_view *view = map->on->view;
    double sum = 0;
    double cells = 0;
    *occupied = false;
    const int64_t left = column * map->group[0];
    const int64_t bottom = row * map->group[1];
    for (int64_t x = left; x < left + map->group[0] && x < map->bins[0]; x++) {
        for (int64_t y = bottom; y < bottom + map->group[1] && y < map->bins[1]; y++, cells++) {
            sum += height_at(view, map->on->first + x * map->bins[1] + y);
            *occupied |= view->counts[map->on->first + x * map->bins[1] + y] > 0;
        }
    }
    return view->density ? sum / cells : sum;
}

static int level_count(const canvas *on) {
    return (int)(on->plain[0] ? COUNT_OF(colours) : COUNT_OF(shades));
}

static void put_level(const canvas *on, int level, int width) {
    if (on->plain[0])
        fprintf(on->stream, "\033[48;5;%dm%*s%s", colours[level], width, "", on->plain);
    else
        repeat(on->stream, shades[level], width);
}

/* Levels follow the square root, which shows the tails beside a peak. */
static void draw_row(const tiles *map, int row, int tile_width) {
    const canvas *on = map->on;
    char text[NUMBER_CHARS] = "";
    if ((row + 1) % ROWS_PER_LABEL == 0 || row + 1 == map->counts[1]) {
        const int64_t edge = (row + 1) * map->group[1];
        format_label(&on->view->axes[1], edge < map->bins[1] ? edge : map->bins[1], text);
    }
    if (strlen(text) >= Y_LABEL)
        format_height(strtod(text, NULL), text);
    fprintf(on->stream, "%*s %s", Y_LABEL - 1, text, text[0] ? "┤" : "│");
    for (int column = 0; column < map->counts[0]; column++) {
        bool occupied = false;
        const double height = tile_height(map, column, row, &occupied);
        const double share = height > 0 ? sqrt(fmin(height / map->top, 1)) : 0;
        if (occupied)
            put_level(on, clamp((int)(share * level_count(on)), 0, level_count(on) - 1),
                      tile_width);
        else
            repeat(on->stream, " ", tile_width);
    }
    putc('\n', on->stream);
}

static void write_legend(const tiles *map) {
    const canvas *on = map->on;
    char text[NUMBER_CHARS];
    put_printable(on->view->axis_names[0], on->stream);
    fputs(" across, ", on->stream);
    put_printable(on->view->axis_names[1], on->stream);
    fputs(" up\n0 ", on->stream);
    for (int level = 0; level < level_count(on); level++)
        put_level(on, level, 1);
    fprintf(on->stream, " %s, by square root", format_height(map->top, text));
    if (map->group[0] * map->group[1] > 1)
        fprintf(on->stream, "; %" PRId64 " x %" PRId64 " bins to a tile", map->group[0],
                map->group[1]);
    putc('\n', on->stream);
}

void draw_heat_map(const canvas *on) {
    const int room[] = {on->width - Y_LABEL - 3, on->height - 2};
    tiles map = {.on = on};
    for (int i = 0; i < 2; i++) {
        map.bins[i] = on->view->axes[i].axis->bins;
        map.group[i] = bins_per_mark(map.bins[i], room[i]);
        map.counts[i] = (int)((map.bins[i] + map.group[i] - 1) / map.group[i]);
    }
    for (int tile = 0; tile < map.counts[0] * map.counts[1]; tile++) {
        bool occupied = false;
        const double height =
            tile_height(&map, tile / map.counts[1], tile % map.counts[1], &occupied);
        map.top = isfinite(height) && height > map.top ? height : map.top;
    }
    const int tile_width = clamp(room[0] / map.counts[0], 1, 4);
    for (int row = map.counts[1] - 1; row >= 0; row--)
        draw_row(&map, row, tile_width);
    char corner[NUMBER_CHARS];
    draw_x_axis(on, map.group[0], map.counts[0], tile_width,
                format_label(&on->view->axes[1], 0, corner));
    write_legend(&map);
}
