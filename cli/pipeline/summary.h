/* A first look at the inputs, for commands that must know something before they count. */
#ifndef CLI_PIPELINE_SUMMARY_H
#define CLI_PIPELINE_SUMMARY_H

#include "input/reader.h"

typedef enum survey_depth {
    SURVEY_NOTHING,
    SURVEY_TYPES,   /* headers alone */
    SURVEY_TEXT,    /* and as many samples of text as show whether they are integers */
    SURVEY_EXTREMES /* and all samples */
} survey_depth;

/* What is known of one field. */
typedef struct finding {
    bty_type type;    /* in every input, or 0 if they differ or are text */
    bool real;        /* some samples are floats */
    bool float_typed; /* the same, or some integers are missing */
    bool any;         /* `least` and `most` are set; their doubles are rounded outwards */
    number least, most;
    int64_t samples;
} finding;

typedef struct survey {
    bty_context *context;
    const options *given;
    source *inputs;
    int input_count;
    unsigned reader_flags;
    uint32_t flags[MOST_FIELDS]; /* for bty_minmax */
    survey_depth depth;
    bool skipped_some; /* of the samples, in the latest look */
    finding fields[MOST_FIELDS];
} survey;

/* Reads and rewinds the inputs, unless the survey has already gone that deep. */
const finding *look(survey *self, int index, survey_depth depth);
/* Takes in all that is left of one reader. */
void survey_reader(survey *self, reader *from);

#endif
