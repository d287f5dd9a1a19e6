/* The samples of some inputs in one type, for commands that take them as values and not as bins. */
#ifndef CLI_PIPELINE_VALUES_H
#define CLI_PIPELINE_VALUES_H

#include "input/reader.h"

enum {
    /* Missing values stay among the samples, as NaN, even if all others are integers. */
    VALUES_KEEP_MISSING = 1,
    /* There will be several passes. Samples that are few enough are held for them. */
    VALUES_REREAD = 2,
    /* load_values() may return a view of a file, which need not fit in memory. */
    VALUES_READ_ONLY = 4,
    /* load_values() also finds where the rows of a table end, and leaves its source open. */
    VALUES_ROWS = 8,
    /* The input is not the command's samples, so -c does not apply. */
    VALUES_COMPANION = 16,
    /* `first` has the metadata. */
    VALUES_METADATA = 32,
    /* Missing samples keep their stored values, and load_values() also loads the file's mask. */
    VALUES_UNMARKED = 64
};

/* Samples in order, in memory or else in a file. */
typedef struct holding {
    char *data;
    size_t bytes, capacity;
    enum { HELD_IN_MEMORY, HELD_IN_COPY, HELD_IN_SOURCE } place;
    int copy;
} holding;

typedef struct value_set {
    const options *given;
    source *inputs;
    int input_count;
    unsigned flags;
    bty_type type;
    reader first; /* closed: it only describes the first input, whose channels all share */
    int series;   /* the channels, of each page in turn with --per page */

    int passes;
    int64_t *dropped; /* in a pass, by series: missing values that an integer type cannot hold */
    holding held;
    size_t max_held;
    bool holds_all;
    size_t *row_ends; /* as in a chunk */
    uint8_t *valid;   /* likewise */
    int64_t row_count;
} value_set;

value_set open_values(bty_context *context, const options *given, source *inputs, int count,
                      unsigned flags);
/* Closes its inputs too. */
void close_values(value_set *self);
/* Of the command's files: one pool, or with --per file, one for each that this rank owns.
 * Sets *count. */
value_set *open_value_sets(bty_context *context, options *given, unsigned flags, int *count);
void close_value_sets(value_set *sets, int count);

enum { VALUES_BATCH_ROWS = 1 << 22 };

/* One pass, in any order. `visit` is given up to VALUES_BATCH_ROWS samples of one series at a time.
 */
void visit_values(value_set *self,
                  void (*visit)(void *visitor, int series, const bty_array *samples),
                  void *visitor);
/* After the last pass. */
void release_held_samples(value_set *self);
/* All the samples of one input, in its shape, with any channels last. The pool owns them. Of a
 * divided array, they are this rank's planes, or else a vector. */
bty_array load_values(value_set *self);

#endif
