/* Keys of very few values are counted, and the output is filled from the counts. That reads and
 * writes them once. The first key that a sample has missed ends the attempt. */
#include "array/cpu/few_values.h"

#include "sort/cpu/radix.h"

enum { SAMPLE_OF_LEAF = 12 };

/* Puts the values in the order of the sort. Returns false if two have equal keys, such as the two
 * zeros, as those would have to keep their own order. */
static bool order_values(const bty_order *order, bty_few_values *few) {
    for (int i = 1; i < few->found; i++) {
        const uint64_t bits = few->values[i], key = bty_key_of(order, bits);
        int place = i;
        for (; place > 0 && bty_key_of(order, few->values[place - 1]) > key; place--)
            few->values[place] = few->values[place - 1];
        few->values[place] = bits;
        if (place > 0 && bty_key_of(order, few->values[place - 1]) == key)
            return false;
    }
    return true;
}

static bty_expand_job run_of(const bty_few_values *few, int index, char *keys) {
    for (int i = 0; i < index; i++)
        keys += few->counts[i] * (uint64_t)few->size;
    return (bty_expand_job){&few->counts[index], 1,
                            few->values[index],  .length = (int64_t)few->counts[index],
                            few->size,           keys};
}

typedef struct census {
    const bty_context *context;
    const char *keys;
    bty_few_values uncounted, counted;
    bool has_others;
} census;

static void count_share(void *shared, bty_share share) {
    census *self = shared;
    bty_few_values own = self->uncounted;
    const int64_t length = share.end - share.begin;
    if (__atomic_load_n(&self->has_others, __ATOMIC_RELAXED))
        return;
    if (bty_count_few_values(self->context, self->keys + share.begin * own.size, length, &own) <
        length)
        __atomic_store_n(&self->has_others, true, __ATOMIC_RELAXED);
    for (int i = 0; i < own.found; i++)
        __atomic_fetch_add(&self->counted.counts[i], own.counts[i], __ATOMIC_RELAXED);
}

bty_status bty_cpu_sort_few_values(bty_context *context, const bty_sort_job *job, bool *sorted) {
    const int size = bty_size_of(job->order.type);
    bty_few_values few;
    *sorted = false;
    if (size == 1 || job->length < BTY_MIN_SAMPLED_KEYS ||
        !bty_sample_few_values(job->from.keys, size, job->length, BTY_FEW_VALUES_SAMPLE, &few) ||
        !order_values(&job->order, &few))
        return BTY_OK;
    census self = {context, job->from.keys, few, few, false};
    bty_run_shares(bty_share_out(context, job->length, 1), count_share, &self);
    BTY_TRY(bty_check_interrupt(context));
    *sorted = !self.has_others;
    if (!*sorted || (few.found == 1 && job->from.keys == job->to.keys))
        return BTY_OK;
    for (int i = 0; i < few.found; i++) {
        const bty_expand_job run = run_of(&self.counted, i, job->to.keys);
        BTY_TRY(run.length > 0 ? bty_cpu_expand(context, &run) : BTY_OK);
    }
    return BTY_OK;
}

bool bty_sort_few_values(const bty_sorter *sorter, char *keys, int64_t length) {
    const int sample = length > BTY_LEAF_KEYS ? BTY_FEW_VALUES_SAMPLE : SAMPLE_OF_LEAF;
    bty_few_values few;
    if (length > BTY_SAMPLES_PER_POLL ||
        !bty_sample_few_values(keys, sorter->key_size, length, sample, &few) ||
        !order_values(&sorter->order, &few) ||
        bty_count_few_values(sorter->context, keys, length, &few) < length)
        return false;
    for (int i = 0; i < few.found; i++) {
        const bty_expand_job run = run_of(&few, i, keys);
        sorter->kernels->expand(&run, 0, run.length);
    }
    return true;
}
