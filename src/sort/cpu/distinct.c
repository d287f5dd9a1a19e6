/* Lists runs of equal keys. Threads first count the runs in their shares, and then write them. */
#include "array/cpu/shares.h"
#include "sort/cpu/kernels.h"

typedef struct listing {
    const bty_key_kernels *kernels;
    const bty_runs_job *job;
    uint64_t runs[BTY_MAX_SHARES];
    uint64_t totals[BTY_MAX_SHARES]; /* up to the end of each share's last run, or 0 */
} listing;

static void count_share(void *shared, bty_share share) {
    listing *self = shared;
    uint32_t items[BTY_BATCH];
    uint64_t runs = 0;
    for (int64_t at = share.begin; at < share.end; at += BTY_BATCH)
        runs += (uint64_t)self->kernels->find_run_ends(
            self->job, at, (int)bty_min(share.end - at, BTY_BATCH), items);
    self->runs[share.index] = runs;
}

/* A share's first count still includes all earlier runs. */
static void write_share(void *shared, bty_share share) {
    listing *self = shared;
    const bty_runs_job job = *self->job;
    const int size = bty_size_of(job.order.type);
    uint32_t items[BTY_BATCH];
    int64_t run = (int64_t)self->runs[share.index];
    uint64_t before = 0;
    for (int64_t at = share.begin; at < share.end; at += BTY_BATCH) {
        const int found =
            self->kernels->find_run_ends(&job, at, (int)bty_min(share.end - at, BTY_BATCH), items);
        for (int i = 0; i < found; i++, run++) {
            const uint64_t total = bty_store_run(&job, size, at + items[i], run);
            job.counts[run] = total - before;
            before = total;
        }
    }
    self->totals[share.index] = before;
}

bty_status bty_cpu_list_runs(bty_context *context, const bty_runs_job *job, int64_t *found) {
    listing self = {.kernels = BTY_SORT_KERNELS(context)->keys[bty_size_of(job->order.type)],
                    .job = job};
    const int shares = bty_shares_for(context, job->length);
    bty_run_shares(shares, job->length, count_share, &self);
    *found = (int64_t)bty_offset_shares(self.runs, shares, 0);
    if (*found > job->room)
        return BTY_OK;
    bty_run_shares(shares, job->length, write_share, &self);
    for (int i = 1; i < shares && self.runs[i] < (uint64_t)*found; i++)
        job->counts[self.runs[i]] -= self.totals[i - 1];
    return BTY_OK;
}
