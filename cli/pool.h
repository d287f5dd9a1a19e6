/* The samples of some inputs in one type, for commands that take them as values and not as bins. */
#ifndef CLI_POOL_H
#define CLI_POOL_H

#include "formats/reader.h"

enum {
    /* Missing values stay among the samples, as NaN, even if all others are integers. */
    POOL_KEEP_MISSING = 1,
    /* There will be several passes. Samples that are few enough are held for them. */
    POOL_REREAD = 2
};

typedef struct pool {
    const options *given;
    source *inputs;
    int input_count;
    unsigned flags;
    bty_type type;
    reader first; /* closed: it only describes the first input, whose channels all share */

    int passes;
    int64_t dropped; /* in a pass: missing values that an integer type cannot hold */
    char *held;
    size_t held_bytes, held_capacity, most_held;
    bool holds_all;
} pool;

/* One pool, or with --per file, one for each file. Sets *count. */
pool *open_pools(bty_context *context, options *given, unsigned flags, int *count);
void close_pools(pool *pools, int count);

enum { POOL_BATCH_ROWS = 1 << 22 };

/* One pass, in order. `visit` is given up to POOL_BATCH_ROWS samples of one channel at a time. */
void visit_pool(pool *self, void (*visit)(void *visitor, int channel, const bty_array *samples),
                void *visitor);
/* After the last pass. */
void release_held_samples(pool *self);
/* All the samples of one input, in its shape, with any channels last. The pool owns them. */
bty_array load_pool(pool *self);

#endif
