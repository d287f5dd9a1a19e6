/* cpu/key_kernels.h, for elements of BTY_KEY_BYTES bytes. */
#include "cpu/kernels/declare.h"

enum { SIZE = BTY_KEY_BYTES };

#if BTY_KEY_BYTES == 8
typedef uint64_t sort_key;
#define KEY_OF bty_key64
#else
typedef uint32_t sort_key;
#define KEY_OF bty_key32
#endif

BTY_INLINE sort_key bits_at(const void *elements, int64_t index) {
    return (sort_key)bty_load_bits((const char *)elements + index * SIZE, SIZE);
}

/* Orders are passed by value, so that compilers know that stores leave them alone. */
BTY_INLINE sort_key key_at(bool plain, bty_order order, const void *elements, int64_t index) {
    return KEY_OF(plain, &order, bits_at(elements, index));
}

BTY_INLINE bty_survey survey_as(bool plain, bty_order order, const void *elements, int64_t count) {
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
    return (bty_survey){least, most, varying};
}

static bty_survey survey(const bty_order *order, const void *elements, int64_t count) {
    return order->plain ? survey_as(true, *order, elements, count)
                        : survey_as(false, *order, elements, count);
}

BTY_INLINE int64_t count_ordered_as(bool plain, bty_order order, const void *elements,
                                    int64_t count) {
    enum { AT_ONCE = 32 };
    int64_t done = 1;
    for (; done + AT_ONCE <= count; done += AT_ONCE) {
        sort_key falls = 0;
#pragma GCC unroll 1
        for (int64_t i = done; i < done + AT_ONCE; i++)
            falls |= key_at(plain, order, elements, i) < key_at(plain, order, elements, i - 1);
        if (falls)
            break;
    }
    while (done < count &&
           key_at(plain, order, elements, done) >= key_at(plain, order, elements, done - 1))
        done++;
    return bty_min(done, count);
}

static int64_t count_ordered(const bty_order *order, const void *elements, int64_t count) {
    return order->plain ? count_ordered_as(true, *order, elements, count)
                        : count_ordered_as(false, *order, elements, count);
}

BTY_INLINE void pack_as(bool plain, bty_order order, bty_packing packing, const void *elements,
                        int count, uint32_t *restrict words) {
    const uint32_t mask = (1U << packing.index_bits) - 1;
    for (int i = 0; i < count; i++) {
        const sort_key offset = key_at(plain, order, elements, i) - (sort_key)packing.least;
        words[i] = (uint32_t)(offset >> packing.shift) << packing.index_bits | ((uint32_t)i & mask);
    }
}

static void pack(const bty_order *order, bty_packing packing, const void *elements, int count,
                 uint32_t *words) {
    if (order->plain)
        pack_as(true, *order, packing, elements, count, words);
    else
        pack_as(false, *order, packing, elements, count, words);
}

static bool keys_suffice(const bty_order *order, const void *elements, int count) {
    const sort_key sign = (sort_key)order->sign;
    const sort_key nan = (sort_key)order->most;
    if (sign == 0)
        return order->plain;
    sort_key odd = 0;
    for (int i = 0; i < count; i++)
        odd |= (bits_at(elements, i) == sign) | ((bits_at(elements, i) & ~sign) >= nan);
    return !odd;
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

static void number(int64_t first, int64_t count, void *to) {
    for (int64_t i = 0; i < count; i++)
        bty_store_bits((char *)to + i * SIZE, SIZE, (uint64_t)(first + i));
}

/* There are too many streams of stores for the hardware to foresee, so each asks for its next line.
 */
BTY_INLINE void move_element(int size, const char *from, int64_t index, char *to, int64_t place) {
    prefetch((uintptr_t)to + (uintptr_t)(place * size) + 64, 1);
    bty_store_bits(to + place * size, size, bty_load_bits(from + index * size, size));
}

BTY_INLINE void scatter_as(bool with_keys, int value_size, const uint32_t *digits, int count,
                           bty_pairs from, bty_pairs to, int64_t *places) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++) {
        const int64_t place = places[digits[i]]++;
        if (with_keys)
            move_element(SIZE, from.keys, i, to.keys, place);
        if (value_size > 0)
            move_element(value_size, from.values, i, to.values, place);
    }
}

static void scatter(const uint32_t *digits, int count, bty_pairs from, int value_size, bty_pairs to,
                    int64_t *places) {
    switch (to.keys ? value_size : -value_size) {
    case 0: scatter_as(true, 0, digits, count, from, to, places); break;
    case 1: scatter_as(true, 1, digits, count, from, to, places); break;
    case 2: scatter_as(true, 2, digits, count, from, to, places); break;
    case 4: scatter_as(true, 4, digits, count, from, to, places); break;
    case 8: scatter_as(true, 8, digits, count, from, to, places); break;
    case -4: scatter_as(false, 4, digits, count, from, to, places); break;
    default: scatter_as(false, 8, digits, count, from, to, places); break;
    }
}

/* Tries each interval in turn on a whole block of keys. */
static void try_intervals(const bty_step *step, const void *elements, int count,
                          uint32_t *restrict cells) {
    const bty_order order = step->order;
    const uint32_t none = bty_step_cells(step);
    const uint32_t shift = step->shift;
    const sort_key last_digit = ((sort_key)1 << step->digit_bits) - 1;
    sort_key keys[BTY_BATCH];
    for (int i = 0; i < count; i++) {
        keys[i] =
            order.plain ? key_at(true, order, elements, i) : key_at(false, order, elements, i);
        cells[i] = none;
    }
    for (uint32_t interval = 0; interval < step->intervals; interval++) {
        const sort_key start = (sort_key)step->starts[interval];
        const uint32_t first = interval << step->digit_bits;
        for (int i = 0; i < count; i++) {
            const sort_key digit = (keys[i] - start) >> shift;
            const bool inside = (keys[i] >= start) & (digit <= last_digit);
            cells[i] = inside ? first + (uint32_t)digit : cells[i];
        }
    }
}

static void find_cells(const bty_step *step, const void *elements, int count, uint32_t *cells) {
    const bool few = step->intervals <= BTY_MOST_TRIED_INTERVALS;
    for (int done = 0; few && done < count; done += BTY_BATCH) {
        const char *block = (const char *)elements + (int64_t)done * SIZE;
        prefetch_ahead(block, (size_t)BTY_BATCH * SIZE);
        try_intervals(step, block, (int)bty_min(count - done, BTY_BATCH), cells + done);
    }
    for (int i = 0; !few && i < count; i++)
        cells[i] = bty_step_cell(step, key_at(step->order.plain, step->order, elements, i));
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

const bty_key_kernels BTY_JOIN(KERNEL(keys), BTY_KEY_BYTES) = {
    survey,  count_ordered, pack,    keys_suffice, unpack,
    permute, number,        scatter, find_cells,   find_run_ends};
