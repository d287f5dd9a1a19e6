/* The ranks that bintally-mpi runs on, for the pipeline and cli/mpi alone. Plain bintally is one
 * rank, which calls none of the hooks. */
#ifndef CLI_PIPELINE_RANKS_H
#define CLI_PIPELINE_RANKS_H

#include "input/source.h"

#include "bintally.h"

/* Every rank calls the same hooks in the same order, on its main thread. */
typedef struct rank_group {
    int rank, count;
    void (*sum)(int64_t *numbers, int64_t count);
    /* Every rank's bytes, in rank order. The caller frees them. */
    void *(*gather)(const void *own, size_t bytes);
    /* Gives every rank the host vector of one. */
    void (*broadcast)(const bty_array *vector, int root);
    /* Replaces a histogram with the ranks' sum, or with NULL where that is not wanted. */
    void (*sum_histograms)(bty_histogram **histogram, bool everywhere);
    /* Likewise, for the first rank: vectors from allocate(), of distinct values and i64 counts. */
    void (*merge_distinct)(bty_array *values, bty_array *counts);
    /* Passes all ranks' host vectors, in order and a part at a time, to the first rank's `take`. */
    void (*relay)(const bty_array *own, void (*take)(void *taker, const bty_array *part),
                  void *taker);
} rank_group;

extern rank_group ranks;

static inline bool is_first_rank(void) {
    return ranks.rank == 0;
}

/* Does nothing on one rank. */
void sum_over_ranks(int64_t *numbers, int64_t count);
/* Lays the files end to end, and gives each rank an equal stretch of their bytes. */
void share_inputs(source *inputs, int count);

#endif
