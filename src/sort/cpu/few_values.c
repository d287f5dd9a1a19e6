/* Masks, flags and labels hold a few values, whatever their type and range. If a sample shows no
 * others, each of them is counted on vectors, and the output is filled from the counts. That reads
 * and writes the keys once. The first key that is none of them ends the attempt. */
#include "sort/cpu/radix.h"

enum { SAMPLE = 64, KEYS_PER_CHECK = 1 << 12 };

typedef struct census {
    const bty_key_kernels *kernels;
    const char *keys;
    int size, found;
    uint64_t values[BTY_FEW_VALUES]; /* their bits, in the order of the sort */
    uint64_t counts[BTY_FEW_VALUES];
    bool has_others;
} census;

/* Equal keys with different bits, such as the two zeros, would have to keep their order. */
static bool take_sample(census *self, const bty_sort_job *job) {
    for (int64_t i = 0; i < SAMPLE; i++) {
        /* The uneven steps keep the sample from following a period of the data. */
        const int64_t index = i * (job->length / SAMPLE) + i * i % 13;
        const uint64_t bits = bty_load_bits(self->keys + index * self->size, self->size);
        const uint64_t key = bty_key_of(&job->order, bits);
        int place = 0;
        while (place < self->found && bty_key_of(&job->order, self->values[place]) < key)
            place++;
        if (place < self->found && self->values[place] == bits)
            continue;
        if (self->found == BTY_FEW_VALUES ||
            (place < self->found && bty_key_of(&job->order, self->values[place]) == key))
            return false;
        for (int later = self->found++; later > place; later--)
            self->values[later] = self->values[later - 1];
        self->values[place] = bits;
    }
    return true;
}

static void count_share(void *shared, bty_share share) {
    census *self = shared;
    uint64_t counts[BTY_FEW_VALUES] = {0};
    for (int64_t done = share.begin; done < share.end; done += KEYS_PER_CHECK) {
        const int count = (int)bty_min(share.end - done, KEYS_PER_CHECK);
        if (__atomic_load_n(&self->has_others, __ATOMIC_RELAXED))
            return;
        if (self->kernels->count_equals(self->keys + done * self->size, count, self->values,
                                        self->found, counts) != count)
            __atomic_store_n(&self->has_others, true, __ATOMIC_RELAXED);
    }
    for (int i = 0; i < self->found; i++)
        __atomic_fetch_add(&self->counts[i], counts[i], __ATOMIC_RELAXED);
}

bty_status bty_cpu_sort_few_values(bty_context *context, const bty_sort_job *job, bool *sorted) {
    const int size = bty_size_of(job->order.type);
    census self = {BTY_SORT_KERNELS(context)->keys[size], job->from.keys, .size = size};
    *sorted = false;
    if (size == 1 || job->length < BTY_MIN_SAMPLED_KEYS || !take_sample(&self, job))
        return BTY_OK;
    bty_run_shares(bty_share_out(context, job->length, 1), count_share, &self);
    BTY_TRY(bty_check_interrupt(context));
    *sorted = !self.has_others;
    if (!*sorted || (self.found == 1 && job->from.keys == job->to.keys))
        return BTY_OK;
    char *out = job->to.keys;
    for (int i = 0; i < self.found; out += self.counts[i++] * (uint64_t)size)
        if (self.counts[i] > 0)
            BTY_TRY(bty_cpu_expand(context, &(bty_expand_job){&self.counts[i], 1, self.values[i],
                                                              .length = (int64_t)self.counts[i],
                                                              size, out}));
    return BTY_OK;
}
