/* What the terminal's pictures share: their space, their labels and the axis along the bottom. */
#ifndef CLI_OUTPUT_PLOTS_CANVAS_H
#define CLI_OUTPUT_PLOTS_CANVAS_H

#include "output/plots/marks.h"

enum { MIN_WIDTH = 40, MAX_WIDTH = 300, Y_LABEL = 10 }; /* in characters */
enum { EIGHTHS = 8 };

typedef struct canvas {
    FILE *stream;
    const bins_view *view;
    int width, height;
    const char *ink, *plain; /* escape codes, or empty */
    const scale *shared;     /* of the heights of all series, or NULL if each has its own */
    int64_t first;           /* of the series being drawn, among all cells */
} canvas;

static inline int clamp(int value, int least, int most) {
    return value < least ? least : value > most ? most : value;
}

/* As large as the stream's terminal, if it has one, or as wide as COLUMNS says. */
canvas canvas_for(FILE *stream);
/* Takes the series' ink, and starts its title with what tells it from the others. */
void begin_series(canvas *on, const series *which);

/* A name in at most `room` columns: its end, if it is longer. Returns how many it takes. */
int put_fitted(const canvas *on, const char *name, int room);

/* Ends a line with a bar of this many eighths of a character, and a whisker out to `reach`. */
void draw_bar(const canvas *on, int eighths, int reach);
void repeat(FILE *stream, const char *text, int times);

/* The first axis, under marks of `group` bins each. `corner` labels the foot of the other axis. */
void draw_x_axis(const canvas *on, int64_t group, int marks, int mark_width, const char *corner);

void draw_heat_map(const canvas *on);

#endif
