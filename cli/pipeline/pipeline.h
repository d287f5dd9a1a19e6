/* The one loop that reads samples. It opens each input, decodes it a chunk at a time, and hands the
 * chunks to a consumer. Several inputs are decoded at once, on threads that take turns at the
 * consumer, so that one context and one histogram serve them all. Under bintally-mpi each rank has
 * a share of the inputs and a consumer of its own, and these are merged at the end.
 *
 * A lone input has all the threads instead: its reader decodes a long chunk on them, and the
 * library then counts it on them. */
#ifndef CLI_PIPELINE_PIPELINE_H
#define CLI_PIPELINE_PIPELINE_H

#include "pipeline/region.h"

typedef struct input_list {
    const read_settings *given;
    source *sources;
    int count;
} input_list;

/* One for each file, or for standard input if there are none. The caller frees `sources`. */
input_list list_inputs(const read_settings *given);

/* An input that is being read. The last two fields are for its consumer to set and use. */
typedef struct feed {
    int index;
    reader from;
    region wanted;
    int64_t first_series;
} feed;

/* Inputs start in order, but their chunks may be interleaved. */
typedef struct consumer {
    /* Returns whether it wants the input's chunks. May be NULL. */
    bool (*start)(void *state, feed *input);
    void (*add)(void *state, feed *input, chunk *rows);
    /* After an input's last chunk. May be NULL. */
    void (*finish)(void *state, feed *input);
    /* After all inputs, if they were shared: combines the ranks' states. May be NULL. */
    void (*merge)(void *state);

    unsigned reader_flags;
    enum { THEN_CLOSE, THEN_REWIND, THEN_LEAVE_OPEN } afterwards;
    bool one_at_a_time; /* an input finishes before the next starts */
    bool starts_all;    /* even inputs of which other ranks have all the samples */
} consumer;

void run_pipeline(const input_list *inputs, const consumer *taker, void *state);
/* For work that runs a pipeline of its own on each input. Calls start in order, and take turns just
 * as a consumer's do. */
void for_each_input(const input_list *inputs, void (*work)(void *state, int index), void *state);

#endif
