/* Masks, flags and labels hold a few values, whatever their type and range. If a sample shows no
 * others, each of them is counted on vectors, and the output is filled from the counts. That reads
 * and writes the keys once. The first key that is none of them ends the attempt. */
#include "sort/cpu/radix.h"

enum { SAMPLE = 64, SHORT_SAMPLE = 12, KEYS_PER_CHECK = 1 << 12 };

typedef struct census {
    const bty_key_kernels *kernels;
    const char *keys;
    int size, found;
    uint64_t values[BTY_FEW_VALUES]; /* their bits, in the order of the sort */
    uint64_t counts[BTY_FEW_VALUES];
    bool has_others;
} census;

/* Equal keys with different bits, such as the two zeros, would have to keep their order. */
static bool take_sample(census *self, const bty_order *order, int64_t length, int sample) {
    for (int i = 0; i < sample; i++) {
        const int64_t index = bty_sampled_index(i, length);
        const uint64_t bits = bty_load_bits(self->keys + index * self->size, self->size);
        const uint64_t key = bty_key_of(order, bits);
        int place = 0;
        while (place < self->found && bty_key_of(order, self->values[place]) < key)
            place++;
        if (place < self->found && self->values[place] == bits)
            continue;
        if (self->found == BTY_FEW_VALUES ||
            (place < self->found && bty_key_of(order, self->values[place]) == key))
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
    if (size == 1 || job->length < BTY_MIN_SAMPLED_KEYS ||
        !take_sample(&self, &job->order, job->length, SAMPLE))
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

bool bty_sort_few_values(const bty_sorter *sorter, char *keys, int64_t length) {
    census self = {sorter->for_keys, keys, .size = sorter->key_size};
    if (length > BTY_SAMPLES_PER_POLL ||
        !take_sample(&self, &sorter->order, length, length > BTY_LEAF_KEYS ? SAMPLE : SHORT_SAMPLE))
        return false;
    count_share(&self, (bty_share){.end = length});
    for (int i = 0; !self.has_others && i < self.found; i++) {
        const int64_t count = (int64_t)self.counts[i];
        sorter->kernels->expand(
            &(bty_expand_job){&self.counts[i], 1, self.values[i], .length = count, self.size, keys},
            0, count);
        keys += count * self.size;
    }
    return !self.has_others;
}
