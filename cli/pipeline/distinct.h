/* The distinct values of samples that come in batches, with how often each occurs. */
#ifndef CLI_PIPELINE_DISTINCT_H
#define CLI_PIPELINE_DISTINCT_H

#include "bintally.h"

#include <stdbool.h>

/* Start with the type set and all else zero. */
typedef struct distinct_values {
    bty_type type;
    char *values;
    int64_t *counts;
    int64_t length, merged_length;
} distinct_values;

void add_distinct(bty_context *context, distinct_values *self, const bty_array *samples);
/* Leaves each value once, in ascending order. If `shared`, the first rank gets those of all. */
void finish_distinct(bty_context *context, distinct_values *self, bool shared);
void free_distinct(const distinct_values *self);

static inline bty_array values_of(const distinct_values *self) {
    return bty_vector(self->values, self->type, BTY_HOST, self->length);
}

static inline bty_array counts_of(const distinct_values *self) {
    return bty_vector(self->counts, BTY_I64, BTY_HOST, self->length);
}

#endif
