/* Distinct values with their counts, ready to be shown. */
#ifndef CLI_OUTPUT_TALLIES_H
#define CLI_OUTPUT_TALLIES_H

#include "output/cells.h"
#include "pipeline/distinct.h"

/* Of one series of a pool, in the pool's type. */
typedef struct tally {
    const value_set *from;
    int series;
    distinct_values found;
} tally;

void write_tallies_table(const series_table *table, const tally *tallies, int count);
/* As records. The tallies are of one pool. */
void write_tallies_npy(const series_table *table, const tally *tallies, int count);
void plot_tallies(const series_table *table, const tally *tallies, int count);

#endif
