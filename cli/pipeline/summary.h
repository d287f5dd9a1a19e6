/* A first look at the inputs, for commands that must know something before they count. */
#ifndef CLI_PIPELINE_SUMMARY_H
#define CLI_PIPELINE_SUMMARY_H

#include "pipeline/pipeline.h"

typedef enum summary_depth {
    SUMMARY_NOTHING,
    SUMMARY_TYPES,   /* headers alone */
    SUMMARY_TEXT,    /* and all samples, if only they can show whether text is integers */
    SUMMARY_EXTREMES /* and all samples */
} summary_depth;

/* What is known of one field. */
typedef struct field_summary {
    bty_type type;    /* in every input, or 0 if they differ or are text */
    bool untyped;     /* in some input, only the samples can tell it */
    bool real;        /* some samples are floats */
    bool float_typed; /* the same, or some integers are missing */
    bool any;         /* `least` and `most` are set; their doubles are rounded outwards */
    number least, most;
    int64_t samples;
} field_summary;

typedef struct input_summary {
    bty_context *context;
    input_list inputs;
    unsigned reader_flags;
    uint32_t flags[MAX_FIELDS]; /* for bty_minmax */
    bool is_only_pass;          /* nothing will read the inputs afterwards */
    summary_depth depth;
    field_summary fields[MAX_FIELDS];
    reader last; /* closed: it describes the latest input whose samples were read */
} input_summary;

/* Reads and rewinds the inputs, unless the summary has already gone that deep. Those that are
 * costly to decode are recorded for the next pass. */
const field_summary *summarise_field(input_summary *self, int index, summary_depth depth);

#endif
