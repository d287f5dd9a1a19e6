/* A first look at the inputs, for commands that must know something before they count. */
#ifndef CLI_SURVEY_H
#define CLI_SURVEY_H

#include "formats/reader.h"

typedef struct survey {
    bty_type type; /* of every input, or 0 if they differ or are text */
    bool real;     /* some samples are floats */
    bool any;      /* `least` and `most` are set; their doubles are rounded outwards */
    number least, most;
    int64_t samples;
} survey;

/* Takes in one chunk. `flags` is for bty_minmax. */
void survey_chunk(bty_context *context, const reader *from, const chunk *samples, uint32_t flags,
                  survey *found);

typedef enum survey_depth {
    SURVEY_TYPES,   /* headers alone */
    SURVEY_TEXT,    /* and the samples of text, which alone show whether they are integers */
    SURVEY_EXTREMES /* and all samples */
} survey_depth;

/* Reads the inputs, and rewinds them. */
survey survey_inputs(bty_context *context, source *inputs, int count, const options *given,
                     survey_depth depth, uint32_t flags);

#endif
