/* The result of `count`. */
#ifndef CLI_PIPELINE_COUNTS_TALLY_H
#define CLI_PIPELINE_COUNTS_TALLY_H

#include "pipeline/values.h"

/* Distinct values, without the missing ones. */
typedef struct tally {
    series which;
    bty_type type;
    void *values;
    int64_t *counts;
    int64_t length;
} tally;

/* A tally for every series. */
typedef struct tally_list {
    tally *items;
    int64_t count;
    int64_t present, missing; /* samples, of all the command's files */
    series_naming naming;
    bool spread;         /* see are_spread() */
    bool follows_others; /* other processes have tallies that come before these */
    /* If not null, the values are u32 indices of these texts, which lie `text_stride` spans apart.
     * The tallies are then stretches of two arrays. */
    const span *texts;
    int64_t text_stride;
    uint32_t *all_indices;
    int64_t *all_counts;
} tally_list;

/* The sets were opened with VALUES_AS_READ. */
tally_list count_distinct(bty_context *context, const value_sets *from);
/* Leaves each tally with its commonest values, the commonest first, and equals in their order. */
void keep_commonest(bty_context *context, const tally_list *list, int64_t top);
void free_tallies(const tally_list *list);

#endif
