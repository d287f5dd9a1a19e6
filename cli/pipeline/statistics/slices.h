/* The figures of `stats` for each index of one dimension, and each channel. */
#ifndef CLI_PIPELINE_STATISTICS_SLICES_H
#define CLI_PIPELINE_STATISTICS_SLICES_H

#include "pipeline/statistics/figures.h"
#include "pipeline/values.h"

/* The caller frees the counts and the figures. */
typedef struct slice_statistics {
    int64_t series, length;
    uint64_t *counts; /* of the values that are not missing */
    figures found;
} slice_statistics;

/* The set was opened with VALUES_STACKED. */
slice_statistics find_slice_statistics(bty_context *context, const statistics_settings *asked,
                                       value_set *from);

#endif
