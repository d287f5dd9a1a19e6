/* Shares out the steps of select/weighted.h among the threads. */
#include "select/weighted.h"

#include "array/cpu/shares.h"
#include "base/float_mode.h"
#include "select/cpu/kernels.h"

static void weigh_chunks(void *job, bty_share share) {
    for (int64_t chunk = share.begin; chunk < share.end; chunk++)
        bty_weigh_chunk(job, chunk);
}

static void weigh_quantiles(void *shared, bty_share share) {
    const bty_weighted_job *job = shared;
    const int64_t count = job->quantiles.count;
    for (int64_t i = share.begin; i < share.end; i++)
        bty_weigh_quantile(job, bty_line_of(&job->quantiles.lines, i / count), i % count);
}

bty_status bty_cpu_weigh_lines(bty_work *work, bty_weighted_job *job) {
    enum { SAMPLES_PER_WEIGHT = 16, SAMPLES_PER_SEARCH = 4096 };
    const int64_t searches = job->quantiles.lines.across.count * job->quantiles.count;
    const bty_float_mode saved = bty_standard_floats();
    bty_fault_word fault = BTY_NO_FAULT;
    job->quantiles.fault = &fault;
    bty_run_shares(bty_share_out(work->context, job->chunks, job->chunk * SAMPLES_PER_WEIGHT),
                   weigh_chunks, job);
    if (!bty_is_interrupted(work->context))
        bty_run_shares(bty_share_out(work->context, searches, SAMPLES_PER_SEARCH), weigh_quantiles,
                       job);
    job->quantiles.fault = NULL;
    bty_restore_floats(saved);
    BTY_TRY(bty_check_interrupt(work->context));
    return bty_report(work->context, fault);
}
