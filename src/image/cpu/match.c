/* Takes the samples of a slice to the reference's curve, on the CPU. */
#include "image/match.h"

#include "array/cpu/shares.h"
#include "image/cpu/look_up.h"

/* Interpolating a sample takes about as long as counting this many. */
enum { SAMPLES_PER_POINT = 32 };

static bty_status map_by_table(bty_context *context, const bty_match_table *table,
                               const bty_array *from, const bty_array *to) {
    for (int64_t level = 0, point = 0; level < table->levels; level++)
        bty_match_level(table, level, &point);
    return bty_look_up_slice(context, from, table->entries, to);
}

/* The samples that count, in ascending order, with their places in the slice. */
typedef struct sorted_samples {
    const bty_match_curve *target;
    bty_order order;
    char *keys;
    int64_t *places, count;
    bty_sequence to;
} sorted_samples;

static uint64_t key_at(const sorted_samples *self, int64_t index) {
    return bty_key_of(&self->order,
                      bty_load_bits(self->keys + index * self->to.size, self->to.size));
}

/* A share takes the runs of equal samples that start in it. */
static void match_runs(void *shared, bty_share share) {
    const sorted_samples *self = shared;
    const bty_match_curve *target = self->target;
    const uint64_t total = (uint64_t)self->count;
    int64_t begin = share.begin;
    while (begin > 0 && begin < share.end && key_at(self, begin) == key_at(self, begin - 1))
        begin++;
    int64_t point = 0;
    while (begin < share.end) {
        int64_t end = begin + 1;
        while (end < self->count && key_at(self, end) == key_at(self, begin))
            end++;
        const uint64_t bits =
            bty_follow_curve(target, (uint64_t)end, total, self->order.type, &point);
        for (; begin < end; begin++)
            bty_store_bits(bty_address_in(&self->to, self->places[begin]), self->to.size, bits);
    }
}

static bty_status match_by_sorting(bty_work *work, const bty_match_curve *target,
                                   const bty_array *from, const bty_array *mask,
                                   const bty_array *to) {
    const bty_sequence samples = bty_sequence_of(from);
    const bty_sequence taken = bty_sequence_of(mask);
    const int size = samples.size;
    sorted_samples self = {target, bty_order_for(from->type, false), .to = bty_sequence_of(to)};
    BTY_TRY(bty_acquire(work, samples.length * (8 + size), "the sorted samples", &self.places));
    self.keys = (char *)(self.places + samples.length);
    for (int64_t i = 0; i < samples.length; i++) {
        const uint64_t bits = bty_sequence_bits(&samples, i);
        if (bty_is_nan(from->type, bits) || !bty_mask_takes(&taken, i)) {
            bty_store_bits(bty_address_in(&self.to, i), size, bits);
        } else {
            bty_store_bits(self.keys + self.count * size, size, bits);
            self.places[self.count++] = i;
        }
    }
    const bty_array keys = bty_vector(self.keys, from->type, BTY_HOST, self.count);
    const bty_array places = bty_vector(self.places, BTY_I64, BTY_HOST, self.count);
    const bty_sort_options options = {sizeof options, .values = &places, .sorted_values = &places};
    BTY_TRY(bty_sort(work->context, &keys, &options, &keys));
    if (self.count > 0)
        bty_run_shares(bty_share_out(work->context, self.count, SAMPLES_PER_POINT), match_runs,
                       &self);
    bty_drop(work, self.places);
    return bty_check_interrupt(work->context);
}

const bty_match_backend bty_cpu_match_backend = {map_by_table, match_by_sorting};
