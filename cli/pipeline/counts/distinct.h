/* The distinct values of samples that come in batches, with how often each occurs. */
#ifndef CLI_PIPELINE_COUNTS_DISTINCT_H
#define CLI_PIPELINE_COUNTS_DISTINCT_H

#include "bintally.h"

/* Start with the type set and all else zero. */
typedef struct distinct_values {
    bty_type type;
    char *values;
    int64_t *counts;
    int64_t length, merged_length;
    char *pending; /* samples that are not yet among the values */
    int64_t pending_length, pending_capacity, patience;
} distinct_values;

void add_distinct(bty_context *context, distinct_values *self, const bty_array *samples);
/* Adds the values of another list, which may be of another type, and frees that. Returns how many
 * samples were NaN, if this one's type has none. `name` is the input's. */
int64_t absorb_distinct(bty_context *context, distinct_values *self, distinct_values *other,
                        const char *name);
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

#endif
