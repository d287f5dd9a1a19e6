/* Values that are keys: their counts, and their order. */
#ifndef CLI_PIPELINE_GROUPS_TEXTS_H
#define CLI_PIPELINE_GROUPS_TEXTS_H

#include "pipeline/counts/tally.h"
#include "pipeline/groups/group_list.h"

/* Each distinct key, with how many rows have it. The caller frees both. */
typedef struct counted_keys {
    group_list groups;
    int64_t *counts;
} counted_keys;

counted_keys count_keys(bty_context *context, const column_choice *from);
/* A tally for each run of keys that differ only in their values. It takes over the counts. */
tally_list tally_keys(const column_choice *from, counted_keys *counted);

/* The place of each row's key among the distinct ones. The caller frees the two arrays. */
typedef struct ranked_rows {
    int64_t count;
    uint32_t *ranks;
    uint64_t *row_ends; /* as in a chunk */
    size_t first_row;
} ranked_rows;

/* With `keeps_text`, the one input stays open, and `row_ends` are found. */
ranked_rows rank_rows(bty_context *context, const column_choice *from, bool keeps_text);

#endif
