/* What the API layer asks of the CPU and of the GPU. Arguments arrive validated. */
#ifndef BTY_CORE_BACKEND_H
#define BTY_CORE_BACKEND_H

#include "core/context.h"
#include "core/extremes.h"
#include "core/layout.h"
#include "core/rule.h"
#include "core/tally.h"

BTY_BEGIN_C

/* One fill. The layout's operands are the samples of each axis, then any weights, then any mask.
 * The rules' lookups and the tally are in the back end's memory, and the tally's windows hold the
 * weights. */
typedef struct bty_fill_job {
    const bty_layout *layout;
    bty_space space; /* of the operands */
    const bty_rule *rules[BTY_MAX_AXES];
    int axis_count;
    int sum_count; /* 0 without weights, 1, or 2 with their squares */
    bool masked;
    uint32_t cells;      /* per slice */
    int64_t total_cells; /* over all slices */
    const bty_tally *tally;
} bty_fill_job;

/* Memory that a histogram keeps, and where it came from. */
typedef struct bty_heap {
    bty_allocator allocator;
    int gpu;
} bty_heap;

/* `rows` runs of `bytes` bytes. Either end may be in host memory or in the back end's. */
typedef struct bty_copy {
    void *to;
    const void *from;
    size_t bytes, rows, to_pitch, from_pitch;
} bty_copy;

typedef struct bty_backend {
    /* Readies the context's device. Everything but `describe`, `release` and `stop` needs it. */
    bty_status (*start)(bty_context *context);
    void (*stop)(bty_context *context);
    bty_status (*wait)(bty_context *context);
    bty_status (*describe)(bty_context *context, int gpu, bty_gpu_info *info);
    /* Fails unless the back end can read `data`. `name` is for the error text. */
    bty_status (*check_pointer)(bty_context *context, const void *data, const char *name);

    bty_status (*allocate)(bty_context *context, const bty_heap *heap, size_t bytes,
                           const char *purpose, void **memory);
    void (*release)(bty_context *context, const bty_heap *heap, void *memory, size_t bytes);
    bty_status (*zero)(bty_context *context, const bty_heap *heap, void *memory, size_t bytes);
    /* Host memory at either end is done with when this returns. */
    bty_status (*copy)(bty_context *context, const bty_heap *heap, bty_copy copy);

    /* Either fails before it changes the tally, or completes. */
    bty_status (*fill)(bty_context *context, const bty_fill_job *job);
    bty_status (*carry)(bty_context *context, bty_sums sums, int64_t rows);
    bty_status (*read)(bty_context *context, const bty_reading *reading);
    /* Writes two elements to `out`, which is in `out_space`: the back end's own, or the host. */
    bty_status (*extremes)(bty_context *context, const bty_layout *layout,
                           const bty_key_filter *filter, void *out, bty_space out_space);
} bty_backend;

extern const bty_backend bty_cpu_backend;
/* Without CUDA, this has only `start`, `stop` and `describe`, which say so. */
extern const bty_backend bty_cuda_backend;

static inline const bty_backend *bty_backend_of(bty_space space) {
    return space == BTY_CUDA ? &bty_cuda_backend : &bty_cpu_backend;
}

static inline bty_copy bty_flat_copy(void *to, const void *from, size_t bytes) {
    const bty_copy copy = {to, from, bytes, 1, bytes, bytes};
    return copy;
}

BTY_END_C

#endif
