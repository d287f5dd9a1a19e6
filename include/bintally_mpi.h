/* bintally across MPI ranks. Link with libbintally_mpi, and start MPI yourself.
 *
 * A distributed array is the ranks' slices, one after another in rank order. A slice is an ordinary
 * bty_array of any length, empty too, in host or GPU memory: MPI itself is only given host memory.
 * Inputs are taken in C order, and outputs are contiguous.
 *
 * Results have the bits that one process would get from the whole array. Filters keep their own
 * promise: the same bits by the direct method, and the error bound by FFT.
 *
 * Calls are collective unless they say otherwise: every rank makes the same ones in the same order,
 * with the same types and options. Ranks that differ get BTY_ERROR_MISMATCH. Every call waits for
 * the GPU, and uses MPI on the caller's thread alone.
 *
 * An error on any rank is returned by all, with the same status and text, and the team goes on
 * working. Outputs then hold nothing of use. There are two exceptions: a null team, and
 * BTY_ERROR_MPI, after which the job should end. */
#ifndef BINTALLY_MPI_H
#define BINTALLY_MPI_H

#include "bintally.h"

#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Teams ----------------------------------------------------------------------------------- */

/* The ranks of a communicator, each with the context that does its work and allocates for it. */
typedef struct bty_mpi_team bty_mpi_team;

typedef struct bty_mpi_options {
    size_t size;
    int64_t most_message_bytes; /* longer messages are cut up; at most 2^30, the default */
} bty_mpi_options;

/* Works on a duplicate of the communicator, so the caller's messages are never disturbed. The
 * context must outlive the team. On failure *team is NULL. */
BTY_API bty_status bty_mpi_create(bty_context *context, MPI_Comm communicator,
                                  const bty_mpi_options *options, bty_mpi_team **team);
/* Comes before MPI_Finalize. NULL is allowed. */
BTY_API void bty_mpi_destroy(bty_mpi_team *team);
/* Why the latest failed call failed. It starts with "rank N: " unless every rank failed. Not
 * collective. */
BTY_API const char *bty_mpi_error(const bty_mpi_team *team);

/* Shares the outcome of work that each rank did alone, such as a fill: returns the status of the
 * first rank that failed, whose `text` becomes the team's error. A null `text` stands for the
 * context's error. A rank that has failed may call this in place of whatever the others call next,
 * and that call fails too. */
BTY_API bty_status bty_mpi_agree(bty_mpi_team *team, bty_status status, const char *text);

/* Sets the context's device, and gives it this rank's share of its node: the cores that it may run
 * on, divided among the ranks that may run on them too, and the node's GPUs dealt out in turn. The
 * context never gets more threads than it had. BTY_DEVICE_CUDA fails if any node has no GPU. */
BTY_API bty_status bty_mpi_share_node(bty_mpi_team *team, bty_device device);

typedef struct bty_mpi_info {
    size_t size;
    int32_t rank, ranks;
    int32_t gpu; /* that bty_mpi_share_node() chose, or -1 */
    /* Since the team was created: what this rank has sent to single ranks, and the collective
     * operations that it has joined, with the bytes of their buffers. */
    uint64_t messages, message_bytes, collectives, collective_bytes;
} bty_mpi_info;

/* Not collective. */
BTY_API bty_status bty_mpi_describe(bty_mpi_team *team, bty_mpi_info *info);

/* ---- Distributed arrays ---------------------------------------------------------------------- */

/* Makes *slice an uninitialised vector: this rank's part of `total` elements. The first
 * total % ranks ranks get one more than the rest. On failure it is empty. */
BTY_API bty_status bty_mpi_allocate(bty_mpi_team *team, bty_type type, bty_space space,
                                    int64_t total, bty_array *slice);
/* Frees a vector that the team allocated, and leaves it empty. Not collective. */
BTY_API void bty_mpi_release(bty_mpi_team *team, bty_array *vector);

/* For a slice of this length, finds the index of its first element and the whole array's length. */
BTY_API bty_status bty_mpi_locate(bty_mpi_team *team, int64_t length, int64_t *first,
                                  int64_t *total);

/* Copies a distributed array to another of the same type and total length, however each is cut. */
BTY_API bty_status bty_mpi_redistribute(bty_mpi_team *team, const bty_array *slice,
                                        const bty_array *out);
/* The same from and to an array that `root` holds whole. Other ranks' `whole` is ignored. */
BTY_API bty_status bty_mpi_scatter(bty_mpi_team *team, const bty_array *whole, int root,
                                   const bty_array *slice);
BTY_API bty_status bty_mpi_gather(bty_mpi_team *team, const bty_array *slice, int root,
                                  const bty_array *whole);
/* Overwrites every other rank's array, which has the same type and length, with the root's. */
BTY_API bty_status bty_mpi_broadcast(bty_mpi_team *team, const bty_array *array, int root);

/* ---- Reductions ------------------------------------------------------------------------------ */

/* In place of a root: every rank gets the result. */
#define BTY_ALL_RANKS (-1)

/* Creates the exact sum of the ranks' histograms, which are left as they are. *sum is NULL on the
 * ranks that do not get it. Histograms that differ, in their weighting too, are
 * BTY_ERROR_MISMATCH. */
BTY_API bty_status bty_mpi_histogram_sum(bty_mpi_team *team, bty_histogram *histogram, int root,
                                         bty_histogram **sum);

/* As bty_distinct(), except that `values` and the u64 `counts` are set to new vectors in host
 * memory, for bty_mpi_release(). They are empty on the ranks that do not get the result. */
BTY_API bty_status bty_mpi_distinct(bty_mpi_team *team, const bty_array *keys,
                                    const bty_distinct_options *options, int root,
                                    bty_array *values, bty_array *counts);

/* As their namesakes in bintally.h, and every rank gets the result. */
BTY_API bty_status bty_mpi_minmax(bty_mpi_team *team, const bty_array *values, uint32_t flags,
                                  const bty_array *out);
BTY_API bty_status bty_mpi_axis_fit(bty_mpi_team *team, const bty_array *values,
                                    const bty_fit_options *options, bty_axis *axis);
BTY_API bty_status bty_mpi_quantiles(bty_mpi_team *team, const bty_array *values,
                                     const bty_fraction *fractions, int64_t count,
                                     const bty_quantile_options *options, const bty_array *out);

/* As bty_group_statistics(), without `slice_dims` and `keep_nan`. Every rank gets the results, in
 * host memory. Only exact sums travel, except for quantiles: for those, each group's values are
 * sent to one rank, which must have room for them. */
BTY_API bty_status bty_mpi_group_statistics(bty_mpi_team *team, const bty_array *keys,
                                            const bty_array *values, int64_t groups,
                                            const bty_statistic *statistics, int count,
                                            const bty_group_options *options,
                                            const bty_array *outs);

/* ---- Distributed results --------------------------------------------------------------------- */

/* As bty_scan(). Each slice of `out` is as long as that of `values`. */
BTY_API bty_status bty_mpi_scan(bty_mpi_team *team, const bty_array *values,
                                const bty_scan_options *options, const bty_array *out);

/* As bty_sort() and bty_argsort(), whose indices count through the whole array. The slices of `out`
 * may have any lengths that add up to the keys', and `sorted_values` has the length of `out`. So
 * the result is as balanced as the caller makes it, even if all keys are equal. */
BTY_API bty_status bty_mpi_sort(bty_mpi_team *team, const bty_array *keys,
                                const bty_sort_options *options, const bty_array *out);
BTY_API bty_status bty_mpi_argsort(bty_mpi_team *team, const bty_array *keys,
                                   const bty_sort_options *options, const bty_array *out);

/* As bty_correlate() and bty_convolve(), for a signal that is cut along options->dim: the slices
 * have the same shape in the other dimensions. `before` and `after` are null. Every rank has a
 * filter of the same taps, which may span any number of slices. */
BTY_API bty_status bty_mpi_correlate(bty_mpi_team *team, const bty_array *signal,
                                     bty_filter *filter, const bty_filter_options *options,
                                     const bty_array *out);
BTY_API bty_status bty_mpi_convolve(bty_mpi_team *team, const bty_array *signal, bty_filter *filter,
                                    const bty_filter_options *options, const bty_array *out);

#ifdef __cplusplus
}
#endif

#endif
