/* The extremes, mean, percentiles and Otsu threshold of each series, in bounded memory. */
#ifndef CLI_PIPELINE_STATISTICS_H
#define CLI_PIPELINE_STATISTICS_H

#include "pipeline/distinct.h"

/* As in scikit-image. */
enum { FLOAT_OTSU_BINS = 256 };

typedef struct statistics_settings {
    percentile_list percentiles;
    int method; /* a bty_quantile_method */
    bool otsu;
} statistics_settings;

typedef struct statistics {
    bty_histogram *sum; /* one bin, with the samples as their own weights */
    bty_totals totals;
    bool any;             /* some samples are not missing, and so the rest is set */
    uint64_t extremes[2]; /* holds two elements */
    bty_selection *selection;
    int done;
    /* Otsu's threshold comes from a histogram of floats, or from the distinct integers. */
    bty_axis levels;
    bty_histogram *otsu;
    distinct_values integers;
} statistics;

/* Returns one for each series of the set. */
statistics *find_statistics(bty_context *context, const statistics_settings *asked,
                            value_set *from);
void free_statistics(bty_context *context, statistics *all, int count);

#endif
