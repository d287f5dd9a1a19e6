/* The one type that holds the values of chunks of several types, and their way into it. */
#ifndef CLI_PIPELINE_CONVERT_H
#define CLI_PIPELINE_CONVERT_H

#include "store/field.h"

/* Start with all zero. These are counts of chunks, so that those of the ranks can be added. */
typedef struct type_census {
    int64_t of_type[BTY_F64 + 1];
    int64_t real, beyond_i64;
} type_census;

void add_to_census(type_census *self, field values, int64_t rows);
void sum_census_over_ranks(type_census *self);
/* f64 if there are floats, and otherwise i64 or u64. */
bty_type wide_type_of(const type_census *self);
/* The same, or a narrower one if that is known to do. */
bty_type narrow_type_of(const type_census *self);

/* Writes the rows to `to`, which has such a type or their own. Missing values become 0 if it has no
 * NaN. Fails if a value would change. `name` is the input's. */
void convert_rows(const char *name, field from, int64_t rows, field to, int threads);
int64_t count_missing(field values, int64_t rows, int threads);
bool is_missing_at(field values, int64_t row);
/* Closes up the rows of `kept`, leaving out those that are missing in `values`. */
void drop_missing(field values, int64_t rows, field kept);

#endif
