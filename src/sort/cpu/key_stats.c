/* The range of some keys, and the bits in which they differ. */
#include "array/cpu/shares.h"
#include "sort/cpu/kernels.h"

typedef struct measuring {
    const bty_sort_kernels *kernels;
    const bty_order *order;
    const char *keys;
    bty_key_stats *found;
} measuring;

static void measure_share(void *shared, bty_share share) {
    const measuring *self = shared;
    const int size = bty_size_of(self->order->type);
    const bty_key_stats own = self->kernels->keys[size]->key_stats(
        self->order, self->keys + share.begin * size, share.end - share.begin);
    bty_key_stats *found = &self->found[share.index];
    *found = share.is_first ? own : bty_join_key_stats(*found, own);
}

bty_status bty_cpu_key_stats(bty_context *context, const bty_order *order, const void *keys,
                             int64_t length, bty_key_stats *found) {
    bty_key_stats each[BTY_MAX_SHARES];
    const int shares = bty_shares_for(context, length * bty_size_of(order->type) / 8);
    bty_run_shares((bty_sharing){context, length, 1, shares}, measure_share,
                   &(measuring){BTY_SORT_KERNELS(context), order, keys, each});
    *found = each[0];
    for (int i = 1; i < shares; i++)
        *found = bty_join_key_stats(*found, each[i]);
    return bty_check_interrupt(context);
}
