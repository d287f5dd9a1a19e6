/* What all pictures share: bins grouped into marks, the scale of their heights, and labels. */
#ifndef CLI_OUTPUT_PLOTS_MARKS_H
#define CLI_OUTPUT_PLOTS_MARKS_H

#include "output/bins.h"

/* A series of one or two axes, with adjacent bins drawn as one. A missing axis has one bin. */
typedef struct mark_grid {
    const bins_view *view;
    int64_t first; /* of the series, among all cells */
    int64_t bins[2], group[2];
    int counts[2];
} mark_grid;

typedef struct mark {
    double height;
    double error; /* one standard deviation, or 0 if error bars were not asked for */
    bool occupied;
} mark;

/* With at most this many marks across and up. */
mark_grid grid_for(const bins_view *view, int64_t first, int across, int up);
mark mark_at(const mark_grid *grid, int column, int row);
/* The edge at which a mark starts, or for the count of marks, the last edge. */
int64_t edge_of_mark(const mark_grid *grid, int axis, int index);

typedef struct scale {
    double bottom, top;
    bool logarithmic; /* for one axis, from a power of ten below every height */
} scale;

/* Widens a scale, which may be all zeros, to hold a series with its error bars. */
void fit_scale(scale *heights, const mark_grid *grid);
/* From 0 at the bottom to 1 at the top. */
double share_of(scale heights, double height);

/* The name of the heights, such as "count" or "mean of y". The caller frees it. */
char *name_heights(const bins_view *view);

/* These take NUMBER_CHARS of text, and return it. A label has the fewest digits that tell an edge
 * from its neighbour. */
char *format_height(double height, char *text);
char *format_label(const shown_axis *shown, int64_t edge, char *text);

#endif
