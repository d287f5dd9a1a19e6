/* One transform's outputs on the CPU: its limbs, and the guard that filter/job.h describes. */
#include "device/cpu/tuning.h"
#include "filter/cpu/kernels.h"

/* The levels of a transform that do not fit the L2 cache cost this many times as much. */
#define SPILLED_LEVEL_COST 3.0
/* Filling and emptying a transform, and its product, cost as much as this many levels. */
#define COPYING_LEVELS 6
/* A run that is filtered directly costs as much as one with this many more vectors of outputs. */
#define RUN_VECTORS 12

double bty_transform_cost(const bty_filter_kernels *kernels, const bty_filter_job *job) {
    const int spilled = bty_bit_length((uint64_t)(2 * bty_spectrum_bytes(job) / BTY_L2_BYTES));
    const double levels = COPYING_LEVELS + job->fft_bits + (SPILLED_LEVEL_COST - 1) * spilled;
    return ldexp(levels * kernels->level_cost, job->fft_bits);
}

#define FOR_EACH_QUIET_RUN(run, kernels, task, limit)                                              \
    for (bty_quiet_run run = (kernels)->find_quiet_run(task, limit, 0); (run).begin < (run).end;   \
         (run) = (kernels)->find_quiet_run(task, limit, (run).end))

/* Filters again the outputs whose windows hold nothing above `limit`. Returns the greatest
 * magnitude in the transform that this took, or 0 if it took none and the outputs are final. */
static double refilter(const bty_filter_kernels *kernels, bty_fft_task task, double limit) {
    const bty_filter_job *job = task.job;
    const int64_t size = bty_size_of(job->type);
    int64_t outputs = 0;
    FOR_EACH_QUIET_RUN(run, kernels, &task, limit) {
        if (run.peak == 0)
            memset((char *)task.out + run.begin * size, 0, (size_t)((run.end - run.begin) * size));
        else
            outputs += run.end - run.begin + (int64_t)RUN_VECTORS * kernels->lanes;
        task.ceiling = fmax(task.ceiling, run.peak);
    }
    if (outputs == 0)
        return 0;
    const bool directly = (double)outputs * (double)job->tap_count * kernels->tap_cost <
                          bty_transform_cost(kernels, job);
    if (!directly)
        (void)kernels->overlap_save(&task);
    FOR_EACH_QUIET_RUN(run, kernels, &task, limit) {
        if (run.peak > 0 && directly)
            kernels->direct(&(bty_direct_task){(const char *)task.samples + run.begin * size,
                                               job->taps, (char *)task.out + run.begin * size,
                                               run.end - run.begin, 1, job->tap_count, false, 0});
        else if (run.peak > 0)
            kernels->store_outputs(&task, run.begin, run.end);
    }
    return directly ? 0 : task.ceiling;
}

void bty_filter_by_transform(const bty_filter_kernels *kernels, bty_fft_task task) {
    const bty_filter_job *job = task.job;
    bty_sample_summary samples = {0};
    for (int limb = 0; limb < job->sample_limbs.count * job->tap_limbs.count; limb++) {
        task.sample_limb = limb / job->tap_limbs.count;
        task.tap_limb = limb % job->tap_limbs.count;
        samples = kernels->overlap_save(&task);
        kernels->store_outputs(&task, 0, task.count);
    }
    if (job->quiet_ratio > 0) {
        double peak = refilter(
            kernels, task, fmax(samples.peak * job->quiet_ratio, bty_faint_magnitude(job->type)));
        while (peak > 0)
            peak = refilter(kernels, task, peak * job->quiet_ratio);
    }
    if (!samples.all_finite)
        kernels->apply_non_finite(&task);
}
