#include "core/threads.h"
#include "cpu/cpu.h"
#include "cpu/kernels.h"
#include "cpu/runs.h"

#include <pthread.h>

typedef struct search {
    const bty_kernels *kernels;
    const bty_layout *layout;
    const bty_key_filter *filter;
    bty_tiling tiling;
    int64_t next_patch;
    pthread_mutex_t lock;
    bty_gaps gaps;
} search;

typedef struct searcher {
    const search *job;
    bty_gaps gaps;
} searcher;

static void search_run(void *visitor, const bty_run *run) {
    searcher *self = visitor;
    const bty_kernels *kernels = self->job->kernels;
    const bty_key_filter *filter = self->job->filter;
    const int size = bty_size_of(filter->type);
    if (run->strides[0] == size) {
        kernels->narrow_gaps(filter, run->data[0], run->length, &self->gaps);
        return;
    }
    _Alignas(64) char buffer[BTY_GATHER_BYTES];
    for (int64_t done = 0; done < run->length; done += BTY_GATHER_BYTES / size) {
        const int count = (int)bty_min(run->length - done, BTY_GATHER_BYTES / size);
        kernels->gather(size, run->data[0] + done * run->strides[0], run->strides[0], count,
                        buffer);
        kernels->narrow_gaps(filter, buffer, count, &self->gaps);
    }
}

static void search_patches(void *shared, int worker) {
    (void)worker;
    search *job = shared;
    searcher self = {job, {UINT64_MAX, UINT64_MAX}};
    for (int64_t index; (index = bty_take_next(&job->next_patch)) < job->tiling.patches;) {
        const bty_patch patch = bty_patch_at(&job->tiling, index);
        bty_for_each_run(job->layout, &job->tiling, &patch, search_run, &self);
    }
    pthread_mutex_lock(&job->lock);
    job->gaps = bty_least_gaps(job->gaps, self.gaps);
    pthread_mutex_unlock(&job->lock);
}

bty_status bty_cpu_extremes(bty_context *context, const bty_layout *layout,
                            const bty_key_filter *filter, void *out, bty_space out_space) {
    (void)out_space;
    search job = {.kernels = bty_cpu_kernels(context),
                  .layout = layout,
                  .filter = filter,
                  .lock = PTHREAD_MUTEX_INITIALIZER,
                  .gaps = {UINT64_MAX, UINT64_MAX}};
    /* Searching 8 bytes takes about as long as counting one sample. */
    const int workers =
        bty_workers_for(context, bty_layout_samples(layout) * bty_size_of(filter->type) / 8);
    bty_tiling_init(&job.tiling, layout, bty_thread_goal(workers, INT64_MAX));
    bty_run_workers(workers, search_patches, &job);
    bty_store_extremes(filter, job.gaps, out);
    return BTY_OK;
}
