#include "array/cpu/runs.h"
#include "base/threads.h"
#include "reduce/cpu/kernels.h"
#include "reduce/partials.h"

#include <pthread.h>

typedef struct search {
    bty_sweep sweep;
    const bty_reduce_kernels *kernels;
    const bty_key_filter *filter;
    pthread_mutex_t lock;
    bty_margins margins;
} search;

typedef struct searcher {
    const search *job;
    bty_margins margins;
} searcher;

static void search_elements(void *taker, const void *elements, int64_t count) {
    searcher *self = taker;
    self->job->kernels->find_margins(self->job->filter, elements, count, &self->margins);
}

static void search_patches(void *shared, int worker) {
    (void)worker;
    search *job = shared;
    searcher self = {job, {UINT64_MAX, UINT64_MAX}};
    bty_join_sweep(&job->sweep, search_elements, &self);
    pthread_mutex_lock(&job->lock);
    job->margins = bty_min_margins(job->margins, self.margins);
    pthread_mutex_unlock(&job->lock);
}

static bty_status sweep(bty_context *context, const bty_layout *layout, bty_reduce_job *result) {
    const bty_key_filter *filter = &result->filter;
    search job = {
        .filter = filter, .lock = PTHREAD_MUTEX_INITIALIZER, .margins = {UINT64_MAX, UINT64_MAX}};
    /* Searching 8 bytes takes about as long as counting one sample. */
    const int workers =
        bty_workers_for(context, bty_layout_samples(layout) * bty_size_of(filter->type) / 8);
    job.kernels = BTY_KERNELS(bty_reduce_kernels, bty_cpu_isa(context));
    bty_sweep_init(&job.sweep, context, layout, workers);
    bty_run_workers(context, workers, search_patches, &job);
    BTY_TRY(bty_check_interrupt(context));
    bty_fault_word fault = BTY_NO_FAULT;
    result->fault = &fault;
    bty_write_swept_extremes(result, job.margins);
    result->fault = NULL;
    return bty_report(context, fault);
}

static bty_status extremes(bty_context *context, const bty_layout *layout,
                           const bty_key_filter *filter, void *out, bty_space out_space) {
    (void)out_space;
    bty_reduce_job job = bty_minmax_job(filter, out);
    return sweep(context, layout, &job);
}

static bty_status reduce_lines(bty_work *work, bty_reduce_job *job) {
    bty_layout layout;
    return bty_is_swept(job, BTY_HOST, &layout) ? sweep(work->context, &layout, job)
                                                : bty_cpu_reduce_lines(work, job);
}

const bty_reduce_backend bty_cpu_reduce_backend = {extremes, reduce_lines};
