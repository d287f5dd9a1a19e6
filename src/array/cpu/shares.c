#include "array/cpu/shares.h"

#include "array/cpu/runs.h"
#include "base/threads.h"

int bty_shares_for(const bty_context *context, int64_t samples) {
    return (int)bty_min(bty_workers_for(context, samples), BTY_MAX_SHARES);
}

typedef struct shared_work {
    bty_sharing sharing;
    void (*work)(void *shared, bty_share share);
    void *shared;
} shared_work;

static void run_share(void *shared, int worker) {
    const shared_work *job = shared;
    const bty_sharing *how = &job->sharing;
    const int64_t each = how->length / how->shares, extra = how->length % how->shares;
    const int64_t begin = worker * each + bty_min(worker, extra);
    const int64_t end = begin + each + (worker < extra);
    const int64_t step = bty_max(BTY_SAMPLES_PER_POLL / bty_max(how->cost, 1), 1);
    int64_t at = begin;
    do
        job->work(job->shared, (bty_share){worker, at, bty_min(at + step, end), at == begin});
    while ((at += step) < end && !bty_is_interrupted(how->context));
}

void bty_run_shares(bty_sharing sharing, void (*work)(void *shared, bty_share share),
                    void *shared) {
    if (sharing.shares == 1 && (bty_i128)sharing.length * sharing.cost <= BTY_SAMPLES_PER_POLL)
        work(shared, (bty_share){0, 0, sharing.length, true});
    else
        bty_run_workers(sharing.context, sharing.shares, run_share,
                        &(shared_work){sharing, work, shared});
}

uint64_t bty_offset_shares(uint64_t *amounts, int shares, uint64_t first) {
    for (int i = 0; i < shares; i++) {
        const uint64_t amount = amounts[i];
        amounts[i] = first;
        first += amount;
    }
    return first;
}
