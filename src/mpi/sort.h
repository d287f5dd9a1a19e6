/* The two ways of sorting across ranks. Both follow bty_team_locate(), and end in an agreement. */
#ifndef BTY_MPI_SORT_H
#define BTY_MPI_SORT_H

#include "mpi/range.h"

typedef struct bty_sorting {
    const bty_array *keys, *values;
    bool descending, indices, has_range;
    uint64_t range[2];
    int64_t length;
    /* Vectors. The first is unused by an argsort, and the second has no type without values. */
    bty_array out_keys, out_values;
} bty_sorting;

/* Integers in job->range: the ranks add up their counts, and each fills its own slice. */
bty_status bty_team_sort_by_counts(bty_mpi_team *team, const bty_sorting *job);
/* Any keys: each rank sorts its own, sends each key to its final rank, and sorts what it gets. */
bty_status bty_team_sort_by_exchange(bty_mpi_team *team, const bty_sorting *job);

/* Cuts this rank's sorted host keys where the ranks' outputs start: rank r gets those from cuts[r]
 * up to cuts[r + 1]. Equal keys go in rank order. `scratch` has BTY_SPLIT_WORDS for each rank. */
enum { BTY_SPLIT_WORDS = 17 };
bty_status bty_team_split(bty_mpi_team *team, const bty_array *sorted, bool descending,
                          int64_t *scratch, int64_t *cuts);

#endif
