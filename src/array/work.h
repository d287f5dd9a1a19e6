/* One call's use of a processor: its temporary memory, and getting whole arrays there and back. */
#ifndef BTY_ARRAY_WORK_H
#define BTY_ARRAY_WORK_H

#include "array/checks.h"

enum { BTY_MAX_HELD = 12 };

typedef struct bty_work {
    bty_context *context;
    bty_space space;     /* of the caller's arrays */
    bty_space processor; /* the same, unless host arrays are copied to the GPU */
    const bty_backend *backend;
    bty_histogram *histogram;
    int held_count;
    struct {
        void *memory;
        size_t bytes;
        bty_space space;
    } held[BTY_MAX_HELD];
} bty_work;

/* Where the context's memory in that space comes from. */
bty_heap bty_heap_for(const bty_context *context, bty_space space);

/* For arrays that have been checked. */
bty_work bty_work_for(bty_context *context, bty_space space);
/* Releases all that the work holds, and returns `status`. */
bty_status bty_finish(bty_work *work, bty_status status);
/* Tells any watcher. */
void bty_begin_stage(const bty_work *work, const char *stage);

/* Uninitialised memory of the processor. `memory` points to a pointer of any type. */
bty_status bty_acquire(bty_work *work, int64_t bytes, const char *purpose, void *memory);
bty_status bty_acquire_in(bty_work *work, bty_space space, int64_t bytes, const char *purpose,
                          void *memory);
/* Where the processor should write an output. */
bty_status bty_allocate_output(bty_work *work, const bty_array *out, void *place);
/* An input that is not empty, contiguous in the processor's memory: where it lies if it can be,
 * else copied to `room`, or if that is null, to new memory. */
bty_status bty_upload(bty_work *work, const bty_array *array, void *room, void *data);
/* Replaces a host array that the GPU is to process with a copy there, and leaves any other. */
bty_status bty_upload_array(bty_work *work, bty_array *array);
/* Ends a bty_allocate_output(). For host arrays, first reports what the GPU has found. */
bty_status bty_download(bty_work *work, const void *place, const bty_array *out, int64_t elements);

/* Fills the work's one histogram, which has unit bins from `first` on. */
bty_status bty_count_units(bty_work *work, const bty_array *samples, bty_i128 first, int64_t bins,
                           uint32_t slice_dims);
/* The counts of its first slice's bins, in the memory of `space`. */
bty_status bty_unit_counts(bty_work *work, bty_space space, uint64_t **counts);

#endif
