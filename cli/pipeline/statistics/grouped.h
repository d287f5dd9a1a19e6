/* The figures of `stats` for each group of a table. */
#ifndef CLI_PIPELINE_STATISTICS_GROUPED_H
#define CLI_PIPELINE_STATISTICS_GROUPED_H

#include "pipeline/groups/partition.h"
#include "pipeline/statistics/figures.h"

/* Gets the figures of one part, which has a series for each of its groups that has values.
 * `missing` is for every group of the table. Parts come in any order, and on any thread. */
typedef void part_taker(void *state, int64_t part, const int64_t *missing, const figures *found);

/* Uses up the column. Only the first rank is sure to be given every part. */
void find_group_figures(bty_context *context, const statistics_settings *asked,
                        grouped_table *table, int column, part_taker *take, void *state);

#endif
