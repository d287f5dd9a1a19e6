/* sort/cpu/kernels.h, for elements of BTY_KEY_BYTES bytes. */
#include "sort/cpu/kernels/keys.h"

#include "array/cpu/kernels/sized.h"
#include "sort/cpu/kernels.h"

enum { PAIRS_AT_ONCE = 4 };

BTY_INLINE bty_key_stats key_stats_as(bool plain, bty_order order, const void *elements,
                                      int64_t count) {
    const sort_key first = key_at(plain, order, elements, 0);
    sort_key least = first;
    sort_key most = first;
    sort_key varying = 0;
    for (int64_t i = 0; i < count; i++) {
        const sort_key key = key_at(plain, order, elements, i);
        least = key < least ? key : least;
        most = key > most ? key : most;
        varying |= key ^ first;
    }
    return (bty_key_stats){least, most, varying};
}

static bty_key_stats key_stats(const bty_order *order, const void *elements, int64_t count) {
    return order->plain ? key_stats_as(true, *order, elements, count)
                        : key_stats_as(false, *order, elements, count);
}

BTY_INLINE bool is_in_order_as(bool plain, bty_order order, const void *elements, int64_t count) {
    enum { AT_ONCE = 32 };
    int64_t done = 1;
    for (; done + AT_ONCE <= count; done += AT_ONCE) {
        sort_key falls = 0;
#pragma GCC unroll 1
        for (int64_t i = 0; i < AT_ONCE; i++)
            falls |= key_at(plain, order, elements, done + i) <
                     key_at(plain, order, elements, done + i - 1);
        if (falls)
            return false;
    }
    for (; done < count; done++)
        if (key_at(plain, order, elements, done) < key_at(plain, order, elements, done - 1))
            return false;
    return true;
}

static bool is_in_order(const bty_order *order, const void *elements, int64_t count) {
    return order->plain ? is_in_order_as(true, *order, elements, count)
                        : is_in_order_as(false, *order, elements, count);
}

BTY_INLINE void pack_as(bool plain, bool has_gap, bty_order order, bty_packing packing,
                        const void *elements, int count, uint32_t *restrict words) {
    const uint32_t mask = (1U << packing.index_bits) - 1;
    for (int i = 0; i < count; i++) {
        const sort_key key = key_at(plain, order, elements, i);
        const sort_key start = (sort_key)packing.gap_start, end = (sort_key)packing.gap_end;
        const sort_key up_to_end = key < end ? key : end;
        const sort_key skipped = has_gap ? (up_to_end > start ? up_to_end : start) - start : 0;
        const sort_key offset = key - skipped - (sort_key)packing.least;
        const uint32_t top = (uint32_t)(offset >> packing.shift);
        words[i] = (top < packing.max_top ? top : packing.max_top) << packing.index_bits |
                   ((uint32_t)i & mask);
    }
}

static void pack(const bty_order *order, bty_packing packing, const void *elements, int count,
                 uint32_t *words) {
    if (order->plain)
        pack_as(true, false, *order, packing, elements, count, words);
    else if (packing.gap_start == packing.gap_end)
        pack_as(false, false, *order, packing, elements, count, words);
    else
        pack_as(false, true, *order, packing, elements, count, words);
}

static bool keys_suffice(const bty_order *order, const void *elements, int64_t count) {
    const sort_key sign = (sort_key)order->sign;
    const sort_key nan = (sort_key)order->most;
    if (sign == 0)
        return order->plain;
    sort_key odd = 0;
    for (int64_t i = 0; i < count; i++)
        odd |= (sort_key)(bits_at(elements, i) == sign) | ((bits_at(elements, i) & ~sign) >= nan);
    return !odd;
}

static uint64_t least_magnitude(const bty_order *order, const void *elements, int count) {
    const sort_key sign = (sort_key)order->sign;
    sort_key below = (sort_key)order->most - 1;
    for (int i = 0; i < count; i++) {
        const sort_key own = (bits_at(elements, i) & ~sign) - 1;
        below = own < below ? own : below;
    }
    return below + 1;
}

static void unpack(const bty_order *order, bty_packing packing, const uint32_t *restrict words,
                   int count, void *restrict elements) {
    const sort_key sign = (sort_key)order->sign;
    const sort_key flip = (sort_key)order->flip;
    for (int64_t i = 0; i < count; i++) {
        const sort_key key =
            ((sort_key)packing.least + ((sort_key)words[i] << packing.shift)) ^ flip;
        bty_store_bits((char *)elements + i * SIZE, SIZE,
                       key >= sign ? key - sign : sign | (sign - key));
    }
}

static void permute(const uint32_t *words, uint32_t mask, int count, const void *from, void *to) {
#pragma GCC unroll 8
    for (int64_t i = 0; i < count; i++)
        bty_store_bits((char *)to + i * SIZE, SIZE, bits_at(from, words[i] & mask));
}

BTY_INLINE uint32_t has_equal_top(const uint32_t *words, int index_bits, int64_t index) {
    return (words[index] ^ words[index - 1]) >> index_bits == 0;
}

BTY_INLINE sort_key tied_bits(const uint32_t *words, int index_bits, const void *elements,
                              int64_t index) {
    return (bits_at(elements, index) ^ bits_at(elements, index - 1)) &
           (0 - (sort_key)has_equal_top(words, index_bits, index));
}

/* Blocks are ruled out on vectors, most of them by their words alone. */
static int find_tie(const uint32_t *words, int index_bits, const void *elements, int first,
                    int count) {
    enum { AT_ONCE = 32 };
    int64_t done = first;
    for (; done + AT_ONCE <= count; done += AT_ONCE) {
        uint32_t equal_tops = 0;
        sort_key ties = 0;
#pragma GCC unroll 1
        for (int64_t i = 0; i < AT_ONCE; i++)
            equal_tops |= has_equal_top(words, index_bits, done + i);
        if (!equal_tops)
            continue;
#pragma GCC unroll 1
        for (int64_t i = 0; i < AT_ONCE; i++)
            ties |= tied_bits(words, index_bits, elements, done + i);
        if (ties)
            break;
    }
    while (done < count && !tied_bits(words, index_bits, elements, done))
        done++;
    return (int)done;
}

static void number(int64_t first, int64_t count, void *to) {
    for (int64_t i = 0; i < count; i++)
        bty_store_bits((char *)to + i * SIZE, SIZE, (uint64_t)(first + i));
}

/* The hardware cannot foresee so many streams of stores, so each asks for its next line. */
BTY_INLINE void put_element(int size, char *to, int64_t place, uint64_t bits) {
    prefetch((uintptr_t)to + (uintptr_t)(place * size) + 64, 1);
    bty_store_bits(to + place * size, size, bits);
}

/* Loads come before the stores, whose addresses they might otherwise wait for. */
BTY_INLINE void move_pairs(bool with_keys, int value_size, int pairs, const uint32_t *digits,
                           int64_t first, bty_pairs from, bty_pairs to, int64_t *places,
                           int64_t last) {
    uint64_t keys[PAIRS_AT_ONCE] = {0};
    uint64_t values[PAIRS_AT_ONCE] = {0};
    int64_t targets[PAIRS_AT_ONCE];
    for (int i = 0; i < pairs; i++) {
        targets[i] = digits[first + i];
        if (with_keys)
            keys[i] = bits_at(from.keys, first + i);
        if (value_size > 0)
            values[i] = bty_load_bits(from.values + (first + i) * value_size, value_size);
    }
    for (int i = 0; i < pairs; i++)
        targets[i] = bty_min(places[targets[i]]++, last);
    for (int i = 0; i < pairs; i++) {
        if (with_keys)
            put_element(SIZE, to.keys, targets[i], keys[i]);
        if (value_size > 0)
            put_element(value_size, to.values, targets[i], values[i]);
    }
}

BTY_INLINE void scatter_as(bool with_keys, int value_size, const uint32_t *digits, int count,
                           bty_pairs from, bty_pairs to, int64_t *places, int64_t last) {
    int64_t done = 0;
    for (; done + PAIRS_AT_ONCE <= count; done += PAIRS_AT_ONCE)
        move_pairs(with_keys, value_size, PAIRS_AT_ONCE, digits, done, from, to, places, last);
    for (; done < count; done++)
        move_pairs(with_keys, value_size, 1, digits, done, from, to, places, last);
}

static void scatter(const uint32_t *digits, int count, bty_pairs from, int value_size, bty_pairs to,
                    int64_t *places, int64_t last) {
    switch (to.keys ? value_size : -value_size) {
    case 0: scatter_as(true, 0, digits, count, from, to, places, last); break;
    case 1: scatter_as(true, 1, digits, count, from, to, places, last); break;
    case 2: scatter_as(true, 2, digits, count, from, to, places, last); break;
    case 4: scatter_as(true, 4, digits, count, from, to, places, last); break;
    case 8: scatter_as(true, 8, digits, count, from, to, places, last); break;
    case -4: scatter_as(false, 4, digits, count, from, to, places, last); break;
    default: scatter_as(false, 8, digits, count, from, to, places, last); break;
    }
}

static int find_run_ends(const bty_runs_job *given, int64_t first, int count, uint32_t *items) {
    const bty_runs_job job = *given;
    int found = 0;
    for (int i = 0; i < count; i++) {
        items[found] = (uint32_t)i;
        found += bty_ends_run(&job, SIZE, first + i);
    }
    return found;
}

/* Blocks without the key are passed over on vectors. */
static int64_t copy_equals(const bty_order *given, uint64_t key, const void *elements,
                           int64_t count, void *to, int64_t room) {
    enum { AT_ONCE = 32 };
    const bty_order order = *given;
    int64_t found = 0;
    for (int64_t done = 0; done < count; done += AT_ONCE) {
        const int64_t block = bty_min(count - done, AT_ONCE);
        sort_key matches[AT_ONCE], any = 0;
        for (int64_t i = 0; i < block; i++)
            any |= matches[i] = key_at(false, order, elements, done + i) == (sort_key)key;
        for (int64_t i = 0; any && i < block && found < room; i++) {
            bty_store_bits((char *)to + found * SIZE, SIZE, bits_at(elements, done + i));
            found += (int64_t)matches[i];
        }
    }
    return found;
}

const bty_key_kernels KERNEL(BTY_JOIN(keys, BTY_KEY_BYTES)) = {
    key_stats, is_in_order, pack,   keys_suffice, least_magnitude, unpack,
    permute,   find_tie,    number, scatter,      find_run_ends,   copy_equals};
