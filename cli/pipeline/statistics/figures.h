/* What `stats` gives for some series, and how it is found for series that lie in memory. */
#ifndef CLI_PIPELINE_STATISTICS_FIGURES_H
#define CLI_PIPELINE_STATISTICS_FIGURES_H

#include "app/options.h"

typedef struct statistics_settings {
    percentile_list percentiles;
    int method; /* a bty_quantile_method */
    bool otsu, sum, deviation;
    int64_t classes, ddof; /* the first is 0 unless it was given */
} statistics_settings;

/* How many of Otsu's thresholds there are. */
static inline int thresholds_of(const statistics_settings *asked) {
    return asked->classes ? (int)asked->classes - 1 : asked->otsu;
}

/* Each array has an element for every series, and those of the percentiles and the thresholds have
 * that for each. What was not asked for is null. */
typedef struct figures {
    bty_type type;
    int64_t series;
    void *extremes; /* all the least values, and then all the greatest */
    double *means, *percentiles, *deviations;
    /* The values that each percentile lies between. They are null if doubles print as they do. */
    void *lower, *upper;
    void *otsu; /* integers in their own type, and otherwise doubles */
    double *real_sums;
    i128 *integer_sums;
} figures;

/* Series as the library's lines. Those of integers are not empty. */
typedef struct line_set {
    bty_array samples;
    int64_t count;
    uint32_t slice_dims;
    const bty_array *offsets; /* of i64, or NULL */
} line_set;

figures find_figures(bty_context *context, const statistics_settings *asked, const line_set *lines);
/* Adds each line's integers to its sum. */
void add_integer_sums(bty_context *context, const line_set *lines, i128 *sums);
void free_figures(const figures *self);

#endif
