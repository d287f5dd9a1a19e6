/* A series is the samples that are counted together: those of one channel, of one file, page or
 * slice if --per takes these apart, and of one group if --by does. */
#ifndef CLI_PIPELINE_SERIES_H
#define CLI_PIPELINE_SERIES_H

#include "app/span.h"
#include "input/reader.h"
#include "uhi/uhi.h"

typedef struct series {
    const char *name; /* of its file or its column */
    const span *keys; /* of its group, or its categories in a saved histogram */
    int64_t slice;
    int channel;
    const char *channel_name; /* or NULL */
} series;

/* What tells the series of one result apart, in the order in which it is written. */
typedef struct series_naming {
    const char *name_heading; /* "file" or "column", or NULL */
    int key_count;
    const char *key_names[BTY_MAX_CATEGORY_AXES];
    const char *slice_name; /* "page" or "slice", or NULL */
    bool has_channels;
} series_naming;

static inline series series_of(const reader *from, int64_t slice, int channel) {
    return (series){from->in->name, NULL, slice, channel,
                    from->channel_names ? from->channel_names[channel] : NULL};
}

static inline series_naming naming_for(grouping per, bool has_channels) {
    const char *slice_name = per.kind == PER_PAGE ? "page" : per.kind == PER_DIMS ? "slice" : NULL;
    return (series_naming){per.kind == PER_FILE ? "file" : NULL, .slice_name = slice_name,
                           has_channels};
}

/* Whether series differ in more than their channels. */
static inline bool has_labels(const series_naming *naming) {
    return naming->name_heading || naming->key_count > 0 || naming->slice_name;
}

#endif
