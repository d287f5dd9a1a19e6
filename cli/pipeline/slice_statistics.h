/* The figures of `stats` for each index of one dimension, and each channel. */
#ifndef CLI_PIPELINE_SLICE_STATISTICS_H
#define CLI_PIPELINE_SLICE_STATISTICS_H

#include "pipeline/statistics.h"

/* Each array has an element for every series, and those of the percentiles have that for each. */
typedef struct slice_statistics {
    int64_t series, length;
    uint64_t *counts;
    double *means, *percentiles;
    void *extremes;      /* all the least values, and then all the greatest */
    void *lower, *upper; /* the values that each percentile lies between */
    void *otsu;          /* integers in their own type, and otherwise doubles */
} slice_statistics;

/* The set was opened with VALUES_STACKED. */
slice_statistics find_slice_statistics(bty_context *context, const statistics_settings *asked,
                                       value_set *from);
void free_slice_statistics(const slice_statistics *self);

#endif
