/* Sorts a short part as 32-bit words. Where a word cannot be the whole key, it is the key's top
 * bits and then its index, which makes the network stable. */
#include "sort/cpu/radix.h"

static void permute(const bty_key_kernels *kernels, int size, const uint32_t *words, uint32_t mask,
                    int count, const char *from, char *to, char *spare) {
    if (!from)
        kernels->number(0, count, spare);
    else if (from == to)
        memcpy(spare, from, (size_t)count * (size_t)size);
    kernels->permute(words, mask, count, from && from != to ? from : spare, to);
}

/* Moves element i to place ranks[i]. Null elements are absent values. */
static void rank_few(char *elements, int size, const int *ranks, int64_t count) {
    uint64_t bits[BTY_MAX_RANKED_KEYS];
    for (int64_t i = 0; elements && i < count; i++)
        bits[i] = bty_load_bits(elements + i * size, size);
    for (int64_t i = 0; elements && i < count; i++)
        bty_store_bits(elements + (ptrdiff_t)ranks[i] * size, size, bits[i]);
}

/* Compares every pair of keys, which takes no branch on them. */
static void sort_few(const bty_sorter *sorter, bty_pairs run, int64_t count) {
    const int size = sorter->key_size;
    uint64_t keys[BTY_MAX_RANKED_KEYS];
    int ranks[BTY_MAX_RANKED_KEYS];
    BTY_ASSUME(run.keys);
    for (int64_t i = 0; i < count; i++) {
        keys[i] = bty_key_of(&sorter->order, bty_load_bits(run.keys + i * size, size));
        ranks[i] = 0;
        for (int64_t before = 0; before < i; before++) {
            ranks[i] += keys[before] <= keys[i];
            ranks[before] += keys[before] > keys[i];
        }
    }
    rank_few(run.keys, size, ranks, count);
    rank_few(run.values, sorter->value_size, ranks, count);
}

/* Sorts again each run of equal top bits whose elements differ. */
static void settle_ties(const bty_sorter *sorter, const bty_part *part, const uint32_t *words,
                        int index_bits) {
    const int count = (int)part->length;
    for (int end = 1; (end = sorter->for_keys->find_tie(words, index_bits, part->to.keys, end,
                                                        count)) < count;) {
        const uint32_t top = words[end] >> index_bits;
        int begin = end;
        while (begin > 0 && words[begin - 1] >> index_bits == top)
            begin--;
        while (end < count && words[end] >> index_bits == top)
            end++;
        const bty_pairs run = bty_pairs_at(sorter, part->to, begin);
        if (end - begin > BTY_MAX_RANKED_KEYS)
            bty_sort_part(sorter, &(bty_part){run, run, part->spare, end - begin}, false);
        else
            sort_few(sorter, run, end - begin);
    }
}

/* Most of the keys between a negative float and a positive one are those of tiny magnitudes, which
 * data seldom has. Closing that gap leaves more of a word's bits for the mantissas. */
static void close_gap(const bty_sorter *sorter, const bty_part *part, bty_key_stats keys,
                      bty_packing *packing) {
    const uint64_t zero = bty_key_of(&sorter->order, 0);
    if (!sorter->order.sign || keys.least > zero || keys.most < zero)
        return;
    const uint64_t unused =
        sorter->for_keys->least_magnitude(&sorter->order, part->from.keys, (int)part->length) - 1;
    packing->gap_start = keys.least < zero ? zero - unused : zero;
    packing->gap_end = keys.most > zero ? zero + unused : zero;
    const uint64_t span = keys.most - keys.least - (packing->gap_end - packing->gap_start);
    packing->shift = (int)bty_max(bty_bit_length(span) + packing->index_bits - 32, 0);
}

void bty_sort_leaf(const bty_sorter *sorter, const bty_part *part, const bty_key_stats *known) {
    _Static_assert(BTY_LEAF_KEYS % BTY_NETWORK_PADDING == 0, "the network pads the words");
    _Alignas(64) uint32_t words[BTY_LEAF_KEYS];
    const bty_key_kernels *kernels = sorter->for_keys;
    const int count = (int)part->length;
    const bool keys_suffice =
        sorter->value_size == 0 && kernels->keys_suffice(&sorter->order, part->from.keys, count);
    const bty_key_stats keys = known ? *known
                               : keys_suffice && sorter->key_size <= 4
                                   ? (bty_key_stats){0, UINT32_MAX, 1}
                                   : kernels->key_stats(&sorter->order, part->from.keys, count);
    const int low = bty_low_bit(keys);
    const int high = bty_high_bit(keys);
    const bool whole = keys_suffice && high - low <= 32;
    const int index_bits = whole ? 0 : bty_bit_length((uint64_t)count - 1);
    bty_packing packing = {keys.least, (int)bty_max(low, high + index_bits - 32), index_bits,
                           .max_top = UINT32_MAX};
    const bool may_tie = packing.shift > low;
    if (may_tie)
        close_gap(sorter, part, keys, &packing);
    kernels->pack(&sorter->order, packing, part->from.keys, count, words);
    sorter->kernels->sort_words(words, count);
    if (whole) {
        kernels->unpack(&sorter->order, packing, words, count, part->to.keys);
        return;
    }
    const uint32_t mask = (uint32_t)((UINT64_C(1) << index_bits) - 1);
    if (sorter->keys_wanted || may_tie)
        permute(kernels, sorter->key_size, words, mask, count, part->from.keys, part->to.keys,
                part->spare.keys);
    if (sorter->value_size > 0)
        permute(sorter->for_values, sorter->value_size, words, mask, count, part->from.values,
                part->to.values, part->spare.values);
    if (may_tie)
        settle_ties(sorter, part, words, index_bits);
}
