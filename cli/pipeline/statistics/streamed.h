/* The figures of `stats` for series of any length, in bounded memory. */
#ifndef CLI_PIPELINE_STATISTICS_STREAMED_H
#define CLI_PIPELINE_STATISTICS_STREAMED_H

#include "pipeline/statistics/figures.h"
#include "pipeline/values.h"

/* Values that can be gone through any number of times. */
typedef struct value_stream {
    const char *name;
    bty_type type;
    int series;
    void (*visit)(void *source, const value_consumer *taker, void *state);
    void *source;
} value_stream;

typedef struct series_figures {
    uint64_t present, missing;
    figures found; /* if any are present */
} series_figures;

/* Returns one for each series. The caller frees each one's figures, and the list. */
series_figures *stream_figures(bty_context *context, const statistics_settings *asked,
                               const value_stream *from);

#endif
