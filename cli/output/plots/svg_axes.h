/* The axes of an SVG picture: where values lie along them, and their ticks and titles. */
#ifndef CLI_OUTPUT_PLOTS_SVG_AXES_H
#define CLI_OUTPUT_PLOTS_SVG_AXES_H

#include "output/plots/marks.h"

typedef enum side { BELOW, LEFT, RIGHT } side;

typedef struct ruler {
    side where;
    double start, end; /* in pixels along it */
    double across;     /* the pixel at which it lies */
    scale values;
    const shown_axis *bins; /* null for heights */
    /* The values count bins, as the edges are infinite or too close for doubles. */
    bool by_bin;
    bool whole; /* ticks fall on whole numbers */
} ruler;

ruler ruler_for_bins(const shown_axis *bins, side where, double start, double end, double across);
double pixel_of(const ruler *along, double value);
double pixel_of_edge(const ruler *along, int64_t edge);

/* Ticks, their labels and a title. Grid lines reach this many pixels into the picture. */
void draw_ruler(FILE *stream, const ruler *along, const char *title, double grid);
/* At most `most` characters, from the end, as XML text. */
void put_svg_text(FILE *stream, const char *text, size_t most);

#endif
