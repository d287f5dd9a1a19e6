/* Runs a fill's plan: each thread takes patches, and flushes its counters where their slices
 * change. */
#include "histogram/cpu/fill.h"

#include "base/threads.h"

static void flush(bty_fill_worker *worker) {
    const bty_fill_method method = worker->team->plan.method;
    bty_flush_lanes(worker);
    if (worker->unflushed > 0 && method == BTY_FILL_PRIVATE)
        bty_flush_private(worker);
    else if (worker->unflushed > 0 && method == BTY_FILL_PATTERNS)
        bty_flush_patterns(worker);
    else if (method == BTY_FILL_CACHED)
        bty_flush_cache(worker);
    worker->unflushed = 0;
}

static void count_patches(void *shared, int index) {
    bty_fill_team *team = shared;
    const bty_fill_plan *plan = &team->plan;
    bty_fill_worker worker = {.team = team, .index = index};
    if (plan->worker_bytes > 0) {
        char *scratch = team->scratch + (size_t)index * plan->worker_bytes;
        memset(scratch, 0, bty_lay_out_worker(plan, scratch, &worker));
    }
    for (int64_t next; (next = bty_take_next(&team->next_patch)) < plan->tiling.patches;) {
        const bty_patch patch = bty_patch_at(&plan->tiling, next);
        const int64_t samples = (int64_t)patch.rows * patch.columns;
        const bool other_slices = patch.first_slice != worker.patch.first_slice;
        if (plan->method != BTY_FILL_CACHED &&
            (other_slices || worker.unflushed + samples > UINT32_MAX))
            flush(&worker);
        worker.patch = patch;
        if (plan->method != BTY_FILL_CACHED)
            worker.unflushed += samples;
        if (!bty_for_each_run(team->context, plan->job->layout, &plan->tiling, &patch,
                              bty_count_run, &worker))
            break;
    }
    flush(&worker);
    bty_flush_buckets(&worker);
}

bty_status bty_cpu_fill(bty_context *context, const bty_fill_job *job) {
    if (bty_fill_variations(context, job))
        return BTY_OK;
    bty_fill_team team;
    team.context = context;
    team.next_patch = 0;
    team.scratch = NULL;
    bty_plan_fill(context, job, false, &team.plan);
    if (team.plan.worker_bytes > 0) {
        team.scratch = bty_scratch(context, team.plan.worker_bytes * (size_t)team.plan.workers);
        /* Slower is better than failing, perhaps half way through a fill of several pieces. */
        if (!team.scratch)
            bty_plan_fill(context, job, true, &team.plan);
    }
    for (int i = 0; team.plan.workers > 1 && i < BTY_FILL_LOCKS; i++)
        team.locks[i] = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    bty_run_workers(context, team.plan.workers, count_patches, &team);
    return BTY_OK;
}
