/* Work whose order matters: each thread takes one stretch of a sequence. */
#ifndef BTY_ARRAY_CPU_SHARES_H
#define BTY_ARRAY_CPU_SHARES_H

#include "array/cpu/kernels.h"

enum { BTY_MAX_SHARES = 256 };

typedef struct bty_share {
    int index;
    int64_t begin, end;
} bty_share;

/* How many shares repay work that takes as long as counting this many samples. */
int bty_shares_for(const bty_context *context, int64_t samples);
/* The same numbers always give the same shares. None is empty if length >= shares. */
void bty_run_shares(int shares, int64_t length, void (*work)(void *shared, bty_share share),
                    void *shared);
/* Replaces each share's amount with the sum of `first` and those before it. Returns the total. */
uint64_t bty_offset_shares(uint64_t *amounts, int shares, uint64_t first);

#endif
