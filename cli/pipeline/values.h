/* The samples of some inputs in one type, for commands that take them as values and not as bins. */
#ifndef CLI_PIPELINE_VALUES_H
#define CLI_PIPELINE_VALUES_H

#include "pipeline/convert.h"
#include "pipeline/pipeline.h"
#include "pipeline/series.h"

enum {
    /* Missing values stay among the samples, as NaN, even if all others are integers. */
    VALUES_KEEP_MISSING = 1,
    /* There will be several passes. Samples that are few enough are held for them. The set has no
     * type until settle_type(), and integers from text may get a narrow one. */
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
    VALUES_UNMARKED = 64,
    /* The inputs are arrays of one shape, and are read in order for load_stack(). */
    VALUES_STACKED = 128 | VALUES_READ_ONLY,
    /* There is one pass, which gives the samples in the types that they come in. If the inputs do
     * not state one type, the set has none until that pass has read them all. */
    VALUES_AS_READ = 256
};

/* Samples in order, in memory or else in a file. */
typedef struct holding {
    char *data;
    size_t bytes, capacity;
    enum { HELD_IN_MEMORY, HELD_IN_COPY, HELD_IN_SOURCE } place;
    int copy;
} holding;

typedef struct value_set {
    input_list inputs;
    const char *name; /* of the first */
    unsigned flags;
    bty_type type;
    reader first; /* closed: it only describes the first input, whose channels all share */
    int series;   /* the channels, of each page in turn with --per page */

    int passes;
    type_census types; /* with VALUES_AS_READ */
    int64_t *dropped;  /* by series: missing values that an integer type cannot hold */
    holding held;
    size_t max_held;
    bool holds_all;
    uint64_t *row_ends; /* as in a chunk */
    uint8_t *valid;     /* likewise */
    int64_t row_count;
} value_set;

value_set open_values(bty_context *context, input_list inputs, unsigned flags);
void settle_type(bty_context *context, value_set *self);
/* Closes its inputs too. */
void close_values(value_set *self);

static inline series series_in(const value_set *self, int index) {
    return series_of(&self->first, index / self->first.channels, index % self->first.channels);
}

/* A command's files: one set of all, or with --per file, a set for each that is ours to read. */
typedef struct value_sets {
    input_list inputs; /* the first input of each set */
    value_set *sets;
    series_naming naming;
    int first_file; /* the position among the command's files of our first set's */
} value_sets;

value_sets open_value_sets(bty_context *context, input_list inputs, unsigned flags);
void close_value_sets(const value_sets *all);
/* Whether each process has the results of other sets. */
bool are_spread(const value_sets *all);
/* The rows of a result go to the stream that the first returns. The second leaves in `output` the
 * rows of every set in order, whichever process read it. */
FILE *begin_rows(bool spread, FILE *output);
void end_rows(FILE *rows, FILE *output);

/* A consumer of one series' values at a time. */
typedef struct value_consumer {
    /* The samples come in any order, and are a vector of up to VALUES_BATCH_ROWS. */
    void (*add)(void *state, int series, const bty_array *samples);
    /* If the inputs were shared, combines the ranks' states. */
    void (*merge)(void *state, int series);
    void (*finish)(void *state, int series);
} value_consumer;

enum { VALUES_BATCH_ROWS = 1 << 22 };

/* One pass over all the samples. */
void visit_values(value_set *self, const value_consumer *taker, void *state);
/* Merges and finishes each series, as every pass does. */
void end_pass(const input_list *inputs, int series_count, const value_consumer *taker, void *state);
/* After the last pass. */
void release_held_samples(value_set *self);
/* All the samples of one input, in its shape, with any channels last. The set owns them. Of a
 * divided array, they are this process's planes, or else a vector. */
bty_array load_values(value_set *self);
/* The same for any number of inputs. If there are several, they are its first dimension. */
bty_array load_stack(value_set *self);
/* Lets the system take back the memory of what has been read of them, if they lie in a file. */
void evict_values(const value_set *self);

#endif
