/* A second file that is read in step with the samples: their weights, or their mask. It has a value
 * for every sample, for every pixel, or for every pixel of one page. */
#ifndef CLI_PIPELINE_WEIGHTS_AND_MASK_H
#define CLI_PIPELINE_WEIGHTS_AND_MASK_H

#include "input/reader.h"

typedef struct companion {
    const char *option;
    source in; /* its path is NULL if the option was not given */
    reader from;
    chunk rest;
    int64_t repeats; /* the pages that it has yet to start again for */
} companion;

companion companion_for(const char *name, const char *path);
/* Starts on the companion, for the samples that `samples` is about to read. */
void begin_companion(companion *self, const reader *samples, bool again);
/* How many rows, of at most `wanted`, can be taken at once. */
int64_t companion_rows(companion *self, const reader *samples, int64_t wanted);
/* The next rows, or a null field if there is no companion. */
field take_companion(companion *self, int64_t rows);
/* Fails if the companion has rows left. With `again`, it will be needed for other samples. */
void end_companion(companion *self, const reader *samples, bool again);

#endif
