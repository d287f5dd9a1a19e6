/* Settings for people who test, study or tune the kernels. None changes a result, except
 * within the error bound of a filter.
 *
 * A name that one version accepts is accepted by all later ones, though it may come to be ignored.
 *
 *   isa            The newest instruction set to use: auto, portable, avx2 or avx512.
 *   shared-memory  The most GPU shared memory per block, in bytes (at least 49152).
 *   piece-samples  The most samples handled in one round of a long fill.
 *   staging-bytes  The size of each buffer that host data passes through (at least 4096).
 *   strategy       The GPU kernel for unweighted, unmasked histograms of one axis:
 *                    auto        the tuned kernels
 *                    naive       one atomic on global memory per sample
 *                    privatized  a copy of the bins per block, in shared memory
 *                    aggregated  privatized, with runs of one bin merged before the atomic
 *                    coarsened   privatized, with several consecutive samples per thread
 *                    per-thread  a copy of the bins per thread, then a merge kernel
 *                  A fill whose bins the strategy cannot hold fails with BTY_ERROR_LIMIT.
 *   grid, block    Blocks, and threads per block (at most 1024), for the named strategies.
 *   coarsen        Consecutive samples per thread, for aggregated and coarsened.
 *   range-block, count-block, scan-block, fill-block
 *                  Threads per block in each stage of a counting sort on the GPU, and wherever else
 *                  those kernels run: a multiple of 32, up to 1024.
 *   fft-length     The least length of a filter's transforms, in place of the quickest.
 *
 * For the numeric settings, 0 restores the default.
 */
#ifndef BINTALLY_TUNING_H
#define BINTALLY_TUNING_H

#include "bintally.h"

#ifdef __cplusplus
extern "C" {
#endif

BTY_API bty_status bty_context_tune(bty_context *context, const char *name, const char *value);

/* Has sorts and filters call `on_stage` as each stage is about to start or be queued. A sort's are
 * "upload", "range", "count", "scan", "fill", "radix" and "download"; a filter's are "range",
 * "prepare", "direct" and "fft". Later versions may add names. It may wait for the stream, but not
 * use the context otherwise. NULL stops the calls. */
BTY_API bty_status bty_context_watch(bty_context *context,
                                     void (*on_stage)(void *user, const char *stage), void *user);

#ifdef __cplusplus
}
#endif

#endif
