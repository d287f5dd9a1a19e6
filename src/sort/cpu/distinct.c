/* Lists runs of equal keys. Threads first count the runs in their shares, and then write them. */
#include "array/cpu/shares.h"
#include "sort/cpu/kernels.h"

typedef struct listing {
    const bty_key_kernels *kernels;
    const bty_runs_job *job;
    uint64_t runs[BTY_MAX_SHARES];   /* in each share, and then before it */
    uint64_t next[BTY_MAX_SHARES];   /* the run that each share writes next */
    uint64_t totals[BTY_MAX_SHARES]; /* up to the end of each share's last run, or 0 */
} listing;

static void count_share(void *shared, bty_share share) {
    listing *self = shared;
    uint32_t items[BTY_BATCH];
    uint64_t runs = 0;
    for (int64_t at = share.begin; at < share.end; at += BTY_BATCH)
        runs += (uint64_t)self->kernels->find_run_ends(
            self->job, at, (int)bty_min(share.end - at, BTY_BATCH), items);
    self->runs[share.index] = runs + (share.is_first ? 0 : self->runs[share.index]);
}

/* A share's first count still includes all earlier runs. */
static void write_share(void *shared, bty_share share) {
    listing *self = shared;
    const bty_runs_job job = *self->job;
    const int size = bty_size_of(job.order.type);
    uint32_t items[BTY_BATCH];
    int64_t run = (int64_t)(share.is_first ? self->runs : self->next)[share.index];
    uint64_t before = share.is_first ? 0 : self->totals[share.index];
    for (int64_t at = share.begin; at < share.end; at += BTY_BATCH) {
        const int found =
            self->kernels->find_run_ends(&job, at, (int)bty_min(share.end - at, BTY_BATCH), items);
        for (int i = 0; i < found; i++, run++) {
            const uint64_t total = bty_store_run(&job, size, at + items[i], run);
            job.counts[run] = total - before;
            before = total;
        }
    }
    self->next[share.index] = (uint64_t)run;
    self->totals[share.index] = before;
}

bty_status bty_cpu_list_runs(bty_context *context, const bty_runs_job *job, int64_t *found) {
    listing self;
    self.kernels = BTY_SORT_KERNELS(context)->keys[bty_size_of(job->order.type)];
    self.job = job;
    const bty_sharing sharing = bty_share_out(context, job->length, 1);
    bty_run_shares(sharing, count_share, &self);
    BTY_TRY(bty_check_interrupt(context));
    *found = (int64_t)bty_offset_shares(self.runs, sharing.shares, 0);
    if (*found > job->room)
        return BTY_OK;
    bty_run_shares(sharing, write_share, &self);
    BTY_TRY(bty_check_interrupt(context));
    for (int i = 1; i < sharing.shares && self.runs[i] < (uint64_t)*found; i++)
        job->counts[self.runs[i]] -= self.totals[i - 1];
    return BTY_OK;
}
