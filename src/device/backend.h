/* What the API layer asks of the CPU and of the GPU. Arguments arrive validated. */
#ifndef BTY_DEVICE_BACKEND_H
#define BTY_DEVICE_BACKEND_H

#include "array/layout.h"
#include "base/context.h"
#include "filter/job.h"
#include "histogram/axes/binner.h"
#include "histogram/job.h"
#include "image/job.h"
#include "reduce/job.h"
#include "sort/job.h"

BTY_BEGIN_C

/* One fill. The layout's operands are the samples of each axis, then any weights, then any mask.
 * The binners' lookups and the storage are in the back end's memory, and the storage's windows hold
 * the weights. */
typedef struct bty_fill_job {
    const bty_layout *layout;
    bty_space space; /* of the operands */
    const bty_binner *binners[BTY_MAX_AXES];
    int axis_count;
    int sum_count; /* 0 without weights, 1, or 2 with their squares */
    bool masked;
    uint32_t cells;      /* per slice */
    int64_t total_cells; /* over all slices */
    const bty_storage *storage;
} bty_fill_job;

/* Prefix sums of contiguous integers. */
typedef struct bty_scan_job {
    const void *values;
    bty_type type;
    int64_t length;
    bool exclusive;
    uint64_t carry;
    uint64_t bias; /* the top bit for i64 sums: it makes them overflow where unsigned ones do */
    uint64_t *out;
} bty_scan_job;

/* Whether adding a value of a type that is signed or not took a biased sum out of range. */
BTY_INLINE bool bty_scan_wrapped(uint64_t before, uint64_t value, bool is_signed) {
    return (before + value < before) != (is_signed && (int64_t)value < 0);
}

/* An array whose order matters, with its dimensions merged where they can be. There is at least
 * one. bty_plane_offset() finds an element. */
typedef struct bty_sequence {
    const char *data;
    int size, ndim;
    int64_t length, shape[BTY_MAX_DIMS], strides[BTY_MAX_DIMS];
} bty_sequence;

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
    bty_space to_space, from_space;
} bty_copy;

typedef struct bty_backend {
    /* Readies the context's device. Everything but `describe`, `release` and `stop` needs it. */
    bty_status (*start)(bty_context *context);
    void (*stop)(bty_context *context);
    bty_status (*wait)(bty_context *context);
    bty_status (*describe)(bty_context *context, int gpu, bty_gpu_info *info);
    /* Fails unless the back end can read `data`. `name` is for the error text. */
    bty_status (*check_pointer)(bty_context *context, const void *data, const char *name);

    /* The GPU alone has these. The first tells whether the stream's work goes into a graph. */
    bool (*is_capturing)(const bty_context *context);
    bty_status (*record_event)(bty_context *context, bty_event **event);
    bty_status (*await_event)(bty_context *context, bty_event *event);
    void (*destroy_event)(bty_context *context, bty_event *event);

    bty_status (*allocate)(bty_context *context, const bty_heap *heap, size_t bytes,
                           const char *purpose, void **memory);
    void (*release)(bty_context *context, const bty_heap *heap, void *memory, size_t bytes);
    bty_status (*zero)(bty_context *context, const bty_heap *heap, void *memory, size_t bytes);
    /* Host memory at either end is done with when this returns. */
    bty_status (*copy)(bty_context *context, const bty_heap *heap, bty_copy copy);

    /* Either fails before it changes the storage, or completes. */
    bty_status (*fill)(bty_context *context, const bty_fill_job *job);
    bty_status (*carry)(bty_context *context, bty_sums sums, int64_t rows);
    bty_status (*read)(bty_context *context, const bty_reading *reading);
    /* Writes two elements to `out`, which is in `out_space`: the back end's own, or the host. */
    bty_status (*extremes)(bty_context *context, const bty_layout *layout,
                           const bty_key_filter *filter, void *out, bty_space out_space);
    /* Makes each of the reading's rows in `words` include those before it on its line. Rows of more
     * than one word are carried sums. */
    bty_status (*accumulate)(bty_context *context, const bty_reading *reading, uint64_t *words,
                             int64_t row_words);

    /* These take memory of the back end's own space, and nothing that is empty. */
    bty_status (*gather)(bty_context *context, const bty_sequence *sequence, void *out);
    bty_status (*scan)(bty_context *context, const bty_scan_job *job);
    /* Waits. The keys are wider than a byte. */
    bty_status (*key_stats)(bty_context *context, const bty_order *order, const void *keys,
                            int64_t length, bty_key_stats *found);
    bty_status (*expand)(bty_context *context, const bty_expand_job *job);
    bty_status (*radix_sort)(bty_context *context, const bty_sort_job *job);
    /* Writes nothing if there are more runs than the job has room for. Waits. */
    bty_status (*list_runs)(bty_context *context, const bty_runs_job *job, int64_t *found);
    /* Adds to `counts`, which like the step's starts are in host memory. */
    bty_status (*count_pass)(bty_context *context, const bty_layout *layout,
                             const bty_selection_pass *step, uint64_t *counts);
    bty_status (*map_levels)(bty_context *context, const bty_levels_job *job);

    /* A guess at a job's nanoseconds, from its shape and method alone; infinite if the back end has
     * no transform of that length. */
    double (*filter_cost)(const bty_context *context, const bty_filter_job *job);
    /* Writes the spectra that the job needs, from each limb of its scaled taps in turn. The CPU has
     * room for one spectrum more, and keeps its roots of unity there. */
    bty_status (*transform_taps)(bty_context *context, const bty_filter_job *job, const void *taps,
                                 void *spectra);
    bty_status (*filter)(bty_context *context, const bty_filter_job *job);

    /* The widest range of keys that is quicker to count than to sort by radix passes. */
    int64_t max_counted_keys;
} bty_backend;

extern const bty_backend bty_cpu_backend;
/* Without CUDA, this has only `start`, `stop` and `describe`, which say so. */
extern const bty_backend bty_cuda_backend;

static inline const bty_backend *bty_backend_of(bty_space space) {
    return space == BTY_CUDA ? &bty_cuda_backend : &bty_cpu_backend;
}

static inline bty_copy bty_flat_copy(void *to, bty_space to_space, const void *from,
                                     bty_space from_space, size_t bytes) {
    const bty_copy copy = {to, from, bytes, 1, bytes, bytes, to_space, from_space};
    return copy;
}

BTY_END_C

#endif
