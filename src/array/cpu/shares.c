#include "array/cpu/shares.h"

#include "array/cpu/runs.h"
#include "base/threads.h"

int bty_shares_for(const bty_context *context, int64_t samples) {
    return (int)bty_min(bty_workers_for(context, samples), BTY_MAX_SHARES);
}

typedef struct sharing {
    int64_t each, extra;
    void (*work)(void *shared, bty_share share);
    void *shared;
} sharing;

static void run_share(void *shared, int worker) {
    const sharing *job = shared;
    const int64_t begin = worker * job->each + bty_min(worker, job->extra);
    job->work(job->shared, (bty_share){worker, begin, begin + job->each + (worker < job->extra)});
}

void bty_run_shares(int shares, int64_t length, void (*work)(void *shared, bty_share share),
                    void *shared) {
    if (shares == 1)
        work(shared, (bty_share){0, 0, length});
    else
        bty_run_workers(shares, run_share,
                        &(sharing){length / shares, length % shares, work, shared});
}

uint64_t bty_offset_shares(uint64_t *amounts, int shares, uint64_t first) {
    for (int i = 0; i < shares; i++) {
        const uint64_t amount = amounts[i];
        amounts[i] = first;
        first += amount;
    }
    return first;
}
