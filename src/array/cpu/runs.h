/* Walks a patch as runs: lines of samples with a constant stride in every operand. */
#ifndef BTY_ARRAY_CPU_RUNS_H
#define BTY_ARRAY_CPU_RUNS_H

#include "array/cpu/kernels.h"
#include "array/tiling.h"
#include "base/context.h"

typedef struct bty_run {
    const char *data[BTY_MAX_OPERANDS];
    int64_t strides[BTY_MAX_OPERANDS];
    int64_t length;
    int64_t row, column; /* of the first sample, within the patch */
    bool down;           /* along a column, not a row */
} bty_run;

/* Whether the runs of a tiling's patches go down the columns. */
bool bty_runs_go_down(const bty_tiling *tiling);

/* Returns false, perhaps early, if the call has been interrupted. */
bool bty_for_each_run(const bty_context *context, const bty_layout *layout,
                      const bty_tiling *tiling, const bty_patch *patch,
                      void (*visit)(void *visitor, const bty_run *run), void *visitor);

/* Hands the elements of a layout's one operand to several threads, in any order. */
typedef struct bty_sweep {
    const bty_context *context;
    const bty_load_kernels *kernels;
    const bty_layout *layout;
    bty_tiling tiling;
    int64_t next_patch;
} bty_sweep;

void bty_sweep_init(bty_sweep *sweep, const bty_context *context, const bty_layout *layout,
                    int workers);
/* Each worker calls this, and is given contiguous elements until none are left. */
void bty_join_sweep(bty_sweep *sweep,
                    void (*take)(void *taker, const void *elements, int64_t count), void *taker);

/* A tiling for threads that take patches as they become free. */
bty_tiling_goal bty_thread_goal(int workers, int64_t max_slices);
/* The threads worth using on this many samples. */
int bty_workers_for(const bty_context *context, int64_t samples);

#endif
