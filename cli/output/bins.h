/* A filled histogram of one axis, ready to be shown. */
#ifndef CLI_OUTPUT_BINS_H
#define CLI_OUTPUT_BINS_H

#include "options.h"

/* What a slice of the histogram counts. */
typedef struct series {
    const char *file; /* NULL if the files are pooled */
    int channel;
    const char *channel_name; /* or NULL */
} series;

typedef struct bins_view {
    const bty_axis *axis;
    double *edges;
    const series *series;
    int64_t series_count;
    bool has_files, has_channels;

    /* Each has a row of bins per series. */
    uint64_t *counts;
    double *sums, *errors; /* NULL without weights */
    double *heights;       /* NULL unless cumulative or density */
    bool cumulative, density;
} bins_view;

/* Reads the histogram. The caller has set the series and the two flags. */
void read_bins(bty_context *context, bty_histogram *histogram, bins_view *view);
void release_bins(bins_view *view);

/* What a plot shows, and its name: the heights, else the sums, else the counts. */
double height_at(const bins_view *view, int64_t index);
const char *height_name(const bins_view *view);
char *format_edge(const bins_view *view, int64_t index, char text[NUMBER_CHARS]);

void write_bins_table(FILE *stream, const bins_view *view, char separator);
void write_bins_npy(FILE *stream, const bins_view *view);
void plot_bins(FILE *stream, const bins_view *view);

#endif
