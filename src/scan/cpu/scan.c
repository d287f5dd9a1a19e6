/* Prefix sums. Threads first add up their shares, and then scan them. */
#include "array/cpu/shares.h"
#include "scan/cpu/kernels.h"

typedef struct scanning {
    const bty_scan_kernels *kernels;
    const bty_scan_job *job;
    uint64_t carries[BTY_MAX_SHARES];
    bool overflowed;
} scanning;

static void add_share(void *shared, bty_share share) {
    scanning *self = shared;
    self->carries[share.index] = (share.is_first ? 0 : self->carries[share.index]) +
                                 self->kernels->add_up(self->job, share.begin, share.end);
}

static void scan_share(void *shared, bty_share share) {
    scanning *self = shared;
    if (!self->kernels->scan(self->job, share.begin, share.end, &self->carries[share.index]))
        __atomic_store_n(&self->overflowed, true, __ATOMIC_RELAXED);
}

static bty_status scan(bty_context *context, const bty_scan_job *job) {
    scanning self;
    self.kernels = BTY_KERNELS(bty_scan_kernels, bty_cpu_isa(context));
    self.job = job;
    self.carries[0] = 0;
    self.overflowed = false;
    const bty_sharing sharing = bty_share_out(context, job->length, 1);
    if (sharing.shares > 1)
        bty_run_shares(sharing, add_share, &self);
    bty_offset_shares(self.carries, sharing.shares, job->carry);
    bty_run_shares(sharing, scan_share, &self);
    BTY_TRY(bty_check_interrupt(context));
    return bty_report(context, self.overflowed ? BTY_FAULT_SCAN : BTY_NO_FAULT);
}

const bty_scan_backend bty_cpu_scan_backend = {scan, bty_cpu_scan_lines};
