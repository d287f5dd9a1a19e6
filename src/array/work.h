/* One call's use of a processor: its temporary memory, and getting whole arrays there and back. */
#ifndef BTY_ARRAY_WORK_H
#define BTY_ARRAY_WORK_H

#include "array/checks.h"
#include "array/job.h"
#include "base/arena.h"

BTY_BEGIN_C

typedef struct bty_work {
    bty_context *context;
    bty_space space;     /* of the caller's arrays */
    bty_space processor; /* the same, unless host arrays are copied to the GPU */
    bty_arena arena;
    /* An object of a higher module, such as a histogram, that is to go with the work. */
    void *owned;
    void (*release_owned)(bty_context *context, void *owned);
    bty_interrupt suspended; /* the context's, while the work is in place */
} bty_work;

/* For arrays that have been checked. */
bty_work bty_work_for(bty_context *context, bty_space space);
/* If `out` is the input itself, makes the work deaf to interrupts, which would lose that input. */
void bty_guard_input(bty_work *work, const bty_array *input, const bty_array *out);
/* Releases all that the work holds, and returns `status`. */
bty_status bty_finish(bty_work *work, bty_status status);
/* For work that the CPU does, wherever the arrays are. */
bty_work bty_host_work(bty_context *context);
/* Unless *array is null or in the processor's memory, points it to a dense copy there. */
bty_status bty_bring_input(bty_work *work, const bty_array **array, bty_array *copy);
/* Tells any watcher. */
void bty_begin_stage(const bty_work *work, const char *stage);

/* Uninitialised memory of the processor. `memory` points to a pointer of any type. */
bty_status bty_acquire(bty_work *work, int64_t bytes, const char *purpose, void *memory);
bty_status bty_acquire_in(bty_work *work, bty_space space, int64_t bytes, const char *purpose,
                          void *memory);
/* Releases such memory before the work ends. */
void bty_drop(bty_work *work, const void *memory);
/* Where the processor should write an output, which may be in either space. */
bty_status bty_allocate_output(bty_work *work, const bty_array *out, void *place);
/* An input that is not empty, contiguous in the processor's memory: where it lies if it can be,
 * else copied to `room`, or if that is null, to new memory. */
bty_status bty_upload(bty_work *work, const bty_array *array, void *room, void *data);
/* Replaces a host array that the GPU is to process with a copy there, and leaves any other. */
bty_status bty_upload_array(bty_work *work, bty_array *array);
/* Ends a bty_allocate_output(). For host arrays, first reports what the GPU has found. */
bty_status bty_download(bty_work *work, const void *place, const bty_array *out, int64_t elements);

BTY_END_C

#endif
