/* A series is the samples that are counted together: those of one channel, of one file, page or
 * slice if --per takes these apart. */
#ifndef CLI_PIPELINE_SERIES_H
#define CLI_PIPELINE_SERIES_H

#include "input/reader.h"
#include "uhi/uhi.h"

typedef struct series {
    const char *const *keys; /* its file, or the categories of a saved histogram */
    int64_t slice;
    int channel;
    const char *channel_name; /* or NULL */
} series;

/* What tells the series of one result apart. */
typedef struct series_naming {
    int key_count;
    const char *key_names[BTY_MAX_CATEGORY_AXES];
    const char *slice_name; /* "page" or "slice", or NULL */
    bool has_channels;
} series_naming;

static inline series series_of(const reader *from, int64_t slice, int channel) {
    return (series){&from->in->name, slice, channel,
                    from->channel_names ? from->channel_names[channel] : NULL};
}

static inline series_naming naming_for(grouping per, bool has_channels) {
    const char *slice_name = per.kind == PER_PAGE ? "page" : per.kind == PER_DIMS ? "slice" : NULL;
    return (series_naming){per.kind == PER_FILE, {"file"}, slice_name, has_channels};
}

#endif
