/* Work whose order matters: each thread takes one stretch of a sequence. */
#ifndef BTY_ARRAY_CPU_SHARES_H
#define BTY_ARRAY_CPU_SHARES_H

#include "array/cpu/kernels.h"

enum { BTY_MAX_SHARES = 256 };

/* A stretch of a share. A long share comes in several, in order and on one thread. */
typedef struct bty_share {
    int index;
    int64_t begin, end;
    bool is_first;
} bty_share;

/* How to share out `length` items, each of which takes as long as counting `cost` samples. */
typedef struct bty_sharing {
    const bty_context *context;
    int64_t length, cost;
    int shares;
} bty_sharing;

/* How many shares repay work that takes as long as counting this many samples. */
int bty_shares_for(const bty_context *context, int64_t samples);

static inline bty_sharing bty_share_out(const bty_context *context, int64_t length, int64_t cost) {
    const int64_t samples = length < INT64_MAX / bty_max(cost, 1) ? length * cost : INT64_MAX;
    return (bty_sharing){context, length, cost, bty_shares_for(context, samples)};
}

/* The same numbers always give the same shares. None is empty if length >= shares. An interrupt
 * ends them between two stretches. */
void bty_run_shares(bty_sharing sharing, void (*work)(void *shared, bty_share share), void *shared);
/* Replaces each share's amount with the sum of `first` and those before it. Returns the total. */
uint64_t bty_offset_shares(uint64_t *amounts, int shares, uint64_t first);

#endif
