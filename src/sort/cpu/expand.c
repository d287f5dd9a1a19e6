/* A counting sort's fill. Threads share out the output, not the bins, so skew costs nothing. */
#include "array/cpu/shares.h"
#include "sort/cpu/kernels.h"

typedef struct expansion {
    const bty_sort_kernels *kernels;
    const bty_expand_job *job;
} expansion;

static void expand_share(void *shared, bty_share share) {
    const expansion *self = shared;
    self->kernels->expand(self->job, share.begin, share.end);
}

bty_status bty_cpu_expand(bty_context *context, const bty_expand_job *job) {
    if (bty_falls_short(job))
        return bty_report(context, job->if_short);
    const int shares = bty_shares_for(context, job->length * job->size / 8);
    bty_run_shares((bty_sharing){context, job->length, 1, shares}, expand_share,
                   &(expansion){BTY_SORT_KERNELS(context), job});
    return bty_check_interrupt(context);
}
