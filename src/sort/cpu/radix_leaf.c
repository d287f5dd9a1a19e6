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

/* Sorts again each run of equal top bits that is not yet in order. */
static void settle_ties(const bty_sorter *sorter, const bty_part *part, const uint32_t *words,
                        int index_bits) {
    for (int64_t end = 0; end < part->length;) {
        end += sorter->for_keys->count_ordered(
            &sorter->order, part->to.keys + end * sorter->key_size, part->length - end);
        if (end == part->length)
            return;
        const uint32_t top = words[end] >> index_bits;
        int64_t begin = end;
        while (begin > 0 && words[begin - 1] >> index_bits == top)
            begin--;
        while (end < part->length && words[end] >> index_bits == top)
            end++;
        const bty_pairs run = bty_pairs_at(sorter, part->to, begin);
        if (end - begin > BTY_MAX_RANKED_KEYS)
            bty_sort_part(sorter, &(bty_part){run, run, part->spare, end - begin}, false);
        else
            sort_few(sorter, run, end - begin);
    }
}

void bty_sort_leaf(const bty_sorter *sorter, const bty_part *part, bty_key_stats keys) {
    _Static_assert(BTY_LEAF_KEYS % BTY_NETWORK_PADDING == 0, "the network pads the words");
    _Alignas(64) uint32_t words[BTY_LEAF_KEYS];
    const bty_key_kernels *kernels = sorter->for_keys;
    const int count = (int)part->length;
    const int low = bty_low_bit(keys);
    const int high = bty_high_bit(keys);
    const bool whole = sorter->value_size == 0 && high - low <= 32 &&
                       kernels->keys_suffice(&sorter->order, part->from.keys, count);
    const int index_bits = whole ? 0 : bty_bit_length((uint64_t)count - 1);
    const bty_packing packing = {keys.least, (int)bty_max(low, high + index_bits - 32), index_bits,
                                 UINT32_MAX};
    kernels->pack(&sorter->order, packing, part->from.keys, count, words);
    sorter->kernels->sort_words(words, count);
    if (whole) {
        kernels->unpack(&sorter->order, packing, words, count, part->to.keys);
        return;
    }
    const uint32_t mask = (1U << index_bits) - 1;
    if (sorter->keys_wanted || packing.shift > low)
        permute(kernels, sorter->key_size, words, mask, count, part->from.keys, part->to.keys,
                part->spare.keys);
    if (sorter->value_size > 0)
        permute(sorter->for_values, sorter->value_size, words, mask, count, part->from.values,
                part->to.values, part->spare.values);
    if (packing.shift > low)
        settle_ties(sorter, part, words, index_bits);
}
