/* The distinct values of samples that come in batches, with how often each occurs. */
#ifndef CLI_PIPELINE_DISTINCT_H
#define CLI_PIPELINE_DISTINCT_H

#include "pipeline/values.h"

/* Start with the type set and all else zero. */
typedef struct distinct_values {
    bty_type type;
    char *values;
    int64_t *counts;
    int64_t length, merged_length;
} distinct_values;

void add_distinct(bty_context *context, distinct_values *self, const bty_array *samples);
/* Gives the first rank the values of all ranks, and the others none. */
void merge_distinct(bty_context *context, distinct_values *self);
/* Leaves each value once, in ascending order. */
void finish_distinct(bty_context *context, distinct_values *self);
void free_distinct(const distinct_values *self);

static inline bty_array values_of(const distinct_values *self) {
    return bty_vector(self->values, self->type, BTY_HOST, self->length);
}

static inline bty_array counts_of(const distinct_values *self) {
    return bty_vector(self->counts, BTY_I64, BTY_HOST, self->length);
}

typedef struct tally {
    series which;
    distinct_values found; /* without NaN */
} tally;

/* The distinct values of every series of some sets. */
typedef struct tally_list {
    tally *items;
    int count;
    int64_t present, missing; /* samples, of all the command's files */
} tally_list;

tally_list count_distinct(bty_context *context, const value_sets *from);
void free_tallies(const tally_list *list);

#endif
