/* The statistics of one group of samples, in whole-number arithmetic. */
#ifndef TESTS_STATISTICS_ORACLE_H
#define TESTS_STATISTICS_ORACLE_H

#include "values.h"

/* The indices of the samples of each group, in order. */
typedef struct members {
    const int64_t *starts; /* one more than there are groups */
    const int64_t *indices;
} members;

/* `groups` has each sample's, or one that is out of range for a sample that is left out. */
members sort_into_groups(fixture *f, const int64_t *groups, int64_t samples, int64_t group_count);

/* Fails unless `got` is that statistic of a group's values, rounded once. The weights may be null.
 * A NaN is the greatest value. */
void check_statistic(bty_statistic statistic, uint32_t ddof, double got, members all, int64_t group,
                     const bty_array *values, const bty_array *weights);

#endif
