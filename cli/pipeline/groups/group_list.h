/* The distinct keys of all inputs and ranks, in the order of a result. */
#ifndef CLI_PIPELINE_GROUPS_GROUP_LIST_H
#define CLI_PIPELINE_GROUPS_GROUP_LIST_H

#include "pipeline/choice.h"

/* Keys are ordered by their first cells, and then by the next. A column of --by is in numerical
 * order if all its cells are numbers, and all else is in byte order. */
typedef struct group_list {
    int64_t count;
    int cells;
    span *keys;         /* the cells of each group, which lie in the dictionary */
    uint32_t *group_of; /* by code */
    int64_t code_limit;
} group_list;

/* Once all keys have been read. If the inputs were shared, every rank gets the same list. */
group_list list_groups(bty_context *context, const column_choice *from);
void free_groups(const group_list *self);

/* Replaces codes with their entries in a table. `to` may be `codes`. */
void translate_codes(const uint32_t *table, const uint32_t *codes, int64_t count, uint32_t *to,
                     int threads);

/* How many rows have each code. Start with all zero. */
typedef struct code_counts {
    bty_histogram *histogram;
    int64_t bins;
    int64_t *earlier; /* from histograms that have been outgrown */
} code_counts;

void count_codes(bty_context *context, code_counts *self, const key_set *keys, const chunk *rows);
/* Those of each group, on all ranks together. Ends the counting; the caller frees them. */
int64_t *count_groups(bty_context *context, code_counts *self, const group_list *groups,
                      int threads);

#endif
