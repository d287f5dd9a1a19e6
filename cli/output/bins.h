/* A filled histogram ready to be shown. */
#ifndef CLI_OUTPUT_BINS_H
#define CLI_OUTPUT_BINS_H

#include "app/options.h"
#include "uhi/uhi.h"

/* What a slice of the histogram counts. */
typedef struct series {
    const char *const *keys; /* its file, or its categories: one for each of the view's */
    int64_t slice;
    int channel;
    const char *channel_name; /* or NULL */
} series;

typedef struct shown_axis {
    const bty_axis *axis;
    double *edges;
} shown_axis;

typedef struct bins_view {
    int axis_count;
    shown_axis axes[BTY_MAX_AXES];
    const char *axis_names[BTY_MAX_AXES]; /* each may be NULL */
    int64_t cells;                        /* per series */
    const series *series;
    int64_t series_count;
    bool has_channels;
    int key_count;
    const char *key_names[BTY_MAX_CATEGORY_AXES];
    const char *slice_name;   /* "page" or "slice", if they are apart */
    const bty_labels *labels; /* if it was read from a file */

    /* Each has the cells of every series, in C order. */
    uint64_t *counts;
    void *sums; /* NULL without weights */
    bty_type sum_type;
    double *errors;  /* NULL without their squares */
    double *heights; /* NULL unless cumulative or density */
    bool cumulative, density, log_counts, error_bars;
    bool uncounted; /* it came from another program, which kept only the sums */
} bins_view;

/* Reads the histogram. The caller has set the names, the series and the flags. */
void read_bins(bty_context *context, bty_histogram *histogram, bins_view *view);
void release_bins(bins_view *view);
bty_histogram_info describe_histogram(bty_context *context, const bty_histogram *histogram);
/* How many numbers a read with these flags gives. */
int64_t cells_read(const bty_histogram_info *info, uint32_t flags);
/* One quantity of every cell, in 64 bits. The caller frees it. */
void *read_quantity(bty_context *context, bty_histogram *histogram, bty_quantity quantity,
                    uint32_t flags, bty_type type);

/* The sum of weights, or else the count. */
double amount_at(const bins_view *view, int64_t index);
/* What a plot shows, and its name: the heights, else the sums, else the counts. */
double height_at(const bins_view *view, int64_t index);
const char *height_name(const bins_view *view);
/* Its name, or else x, y, z, x4 ... Returns the name or `text`. */
const char *axis_name(const bins_view *view, int axis, char text[NUMBER_CHARS]);
/* What tells a series from the others, which may be nothing. The caller frees it. */
char *series_label(const bins_view *view, const series *which);
/* Sets the bin on each axis of a cell. */
void locate_cell(const bins_view *view, int64_t cell, int64_t *bins);
char *format_edge(const shown_axis *shown, int64_t index, char text[NUMBER_CHARS]);

/* The first cells of a table's header and of its rows, which tell the series apart. */
void put_series_header(FILE *stream, const bins_view *view, char separator);
void put_series_keys(FILE *stream, const bins_view *view, const series *which, char separator);

void write_bins_table(FILE *stream, const bins_view *view, char separator);
/* Of one axis, for the percentiles that `percentages` lists. */
void write_estimates(bty_context *context, FILE *stream, bty_histogram *histogram,
                     const bins_view *view, const char *percentages, char separator);
void write_bins_npy(FILE *stream, const bins_view *view);
void plot_bins(FILE *stream, const bins_view *view);
void draw_svg(FILE *stream, const bins_view *view);

#endif
