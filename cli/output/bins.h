/* A filled histogram ready to be shown. */
#ifndef CLI_OUTPUT_BINS_H
#define CLI_OUTPUT_BINS_H

#include "output/cells.h"

typedef struct bins_style {
    bool cumulative, density, log_counts, error_bars;
    /* Of a profile. A plot shows the first. */
    int statistic_count;
    bty_statistic statistics[BTY_COUNT];
    int64_t ddof;
} bins_style;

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
    series_naming naming;
    /* For plots, and each may be NULL. An axis with no title has its name. */
    const char *title, *axis_titles[BTY_MAX_AXES], *profiled;
    int threads;              /* that may write it; 0 is 1 */
    const bty_labels *labels; /* if it was read from a file */

    /* Each has the cells of every series, in C order. */
    uint64_t *counts;
    void *sums; /* NULL without weights */
    bty_type sum_type;
    double *errors;             /* NULL without their squares */
    double *heights;            /* NULL unless cumulative or density */
    double *figures[BTY_COUNT]; /* for each of the style's statistics */
    double *mean_errors;        /* NULL unless error bars are drawn on means */
    bins_style style;
    bool uncounted; /* it came from another program, which kept only the sums */
} bins_view;

/* As --stat spells them, for every statistic before BTY_COUNT that has a name. */
extern const char *const statistic_names[BTY_COUNT];

/* Reads the histogram. The caller has set the names, the series and the style. */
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
/* What a plot shows, and its name: a statistic, else the heights, else the sums, else the counts.
 */
double height_at(const bins_view *view, int64_t index);
const char *height_name(const bins_view *view);
/* Its name, or else x, y, z, x4 ... Returns the name or `text`. */
const char *axis_name(const bins_view *view, int axis, char text[NUMBER_CHARS]);
/* Sets the bin on each axis of a cell. */
void locate_cell(const bins_view *view, int64_t cell, int64_t *bins);
char *format_edge(const shown_axis *shown, int64_t index, char text[NUMBER_CHARS]);

void write_bins_table(FILE *stream, const bins_view *view, char separator);
/* Of one axis. */
void write_estimates(bty_context *context, FILE *stream, bty_histogram *histogram,
                     const bins_view *view, const percentile_list *asked, char separator);
void write_bins_npy(FILE *stream, const bins_view *view);
void plot_bins(FILE *stream, const bins_view *view);
void draw_svg(FILE *stream, const bins_view *view);

#endif
