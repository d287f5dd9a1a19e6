/* A table's columns, stored, and then dealt out by group into parts that fit the cache. */
#ifndef CLI_PIPELINE_GROUPS_PARTITION_H
#define CLI_PIPELINE_GROUPS_PARTITION_H

#include "pipeline/convert.h"
#include "pipeline/groups/group_list.h"
#include "store/column.h"

/* Without keys, all the rows are one group. */
typedef struct grouped_table {
    const column_choice *from;
    int columns;
    stored_column *values, codes;
    type_census *types; /* of each column */
    group_list groups;
    int64_t *sizes; /* of each group, on all ranks together */
    /* A part is a run of groups with few rows in all, or else one group. */
    int64_t part_count;
    int64_t *first_groups; /* of each part, and then the number of groups */
    int64_t *part_sizes;
    uint32_t *place_of; /* by code: its part, and its group's number within that */
} grouped_table;

/* The number of groups in a part. */
static inline int64_t members_of(const grouped_table *table, int64_t index) {
    return table->first_groups[index + 1] - table->first_groups[index];
}

grouped_table load_groups(bty_context *context, const column_choice *from);
void free_grouped_table(const grouped_table *self);

/* This rank's values in one part, none of them missing. */
typedef struct part {
    stored_column values;
    stored_column members; /* u16: each value's group among the part's, if that has several */
} part;

typedef struct partition {
    bty_type type;
    part *parts;
    int64_t *missing; /* for each group, on all ranks together */
} partition;

/* Uses up the column, and with the last one the codes. The caller frees the two arrays, and clears
 * each part. */
partition partition_column(grouped_table *self, int column);

#endif
