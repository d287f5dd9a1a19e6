/* The inner loops that increment counters. `keys` are unsigned integers of a constant `size`. */
#ifndef BTY_HISTOGRAM_CPU_KERNELS_INCREMENT_H
#define BTY_HISTOGRAM_CPU_KERNELS_INCREMENT_H

#include "device/cpu/kernel.h"
#include "histogram/cpu/kernels.h"

typedef enum increment_style {
    INCREMENT_SPREAD, /* over the copies: for few counters, or keys that repeat */
    INCREMENT_SINGLE, /* one copy, to spare the cache */
    INCREMENT_NARROW  /* 8-bit counters, to spare it further */
} increment_style;

/* Keys that are held in registers at once. The copies' addresses take most of those. */
enum { KEYS_AT_ONCE = 8, SPREAD_AT_ONCE = 4 };

BTY_INLINE size_t key_at(const void *keys, int size, int64_t index) {
    return bty_load_bits((const char *)keys + index * size, size);
}

/* Loads a group of keys that lie `step` apart, before any is counted. A processor that does not let
 * loads pass stores of unknown address then waits once for the group, and not once for each key.
 * None does under the mitigation of Speculative Store Bypass, nor for a load that it has found to
 * clash with a store. */
BTY_INLINE void load_group(const void *keys, int size, int step, int first, int count,
                           size_t *group) {
    UNROLLED for (int i = 0; i < count; i++) {
        group[i] = key_at(keys, size, (int64_t)(first + i) * step);
        __asm__ volatile("" : : "r"(group[i]));
    }
}

/* Whether `count` elements are all the same. Most data is ruled out by a few probes. */
BTY_INLINE bool all_equal(const void *elements, int size, int count) {
    const size_t first = key_at(elements, size, 0);
    size_t probes = 0;
    for (int quarter = 1; quarter <= 4; quarter++)
        probes |= first ^ key_at(elements, size, count * quarter / 4 - 1);
    if (!BTY_UNLIKELY(probes == 0))
        return false;
    const uint64_t word = first * (UINT64_MAX / (UINT64_MAX >> (64 - 8 * size)));
    uint64_t differences = 0;
    for (int offset = 0; offset < count * size; offset += 8) {
        uint64_t other;
        memcpy(&other, (const char *)elements + offset, sizeof other);
        differences |= word ^ other;
    }
    return differences == 0;
}

/* Whether a block's keys equal their neighbours so often that increments would queue up. Large
 * copies push each other out of the cache, so they need more reason. */
BTY_INLINE bool keys_repeat(const void *keys, int size, size_t copy_bytes) {
    int repeats = 0;
    for (int i = 0; i < BTY_BLOCK / 2; i++) {
        const bool next = key_at(keys, size, i) == key_at(keys, size, i + 1);
        const bool next_but_one = key_at(keys, size, i) == key_at(keys, size, i + 2);
        repeats += next | next_but_one;
    }
    return repeats >= (copy_bytes > BTY_L2_BYTES / BTY_COPIES ? 12 : 3);
}

/* Whether many of a block's keys lie close to their neighbours, as they do where a few are busy. */
BTY_INLINE bool keys_cluster(const void *keys, int size) {
    int close = 0;
    for (int i = 0; i < BTY_BLOCK / 2; i++)
        close += (key_at(keys, size, i) ^ key_at(keys, size, i + 1)) < BTY_CLUSTER_KEYS;
    return close >= BTY_BLOCK / 5;
}

/* Chooses how to count the stretch that starts with this block. */
BTY_INLINE increment_style choose_style(const void *keys, int size, bty_counters counters) {
    if (counters.copies * counters.copy_stride * sizeof(uint32_t) <= BTY_L1_BYTES)
        return INCREMENT_SPREAD;
    uint32_t varying = 0;
    for (int i = 0; i < BTY_BLOCK; i++)
        varying |= (uint32_t)(key_at(keys, size, i) ^ key_at(keys, size, 0));
    const size_t bytes_in_use = varying * sizeof(uint32_t);
    if (keys_repeat(keys, size, bytes_in_use))
        return INCREMENT_SPREAD;
    /* A busy narrow counter carries often, and each carry is a mispredicted branch. */
    if (!counters.narrow || (!counters.scrambled && keys_cluster(keys, size)))
        return INCREMENT_SINGLE;
    return bytes_in_use > BTY_L1_BYTES ? INCREMENT_NARROW : INCREMENT_SINGLE;
}

/* Counts a block of keys that lie `step` keys apart. */
BTY_INLINE void spread_block(const void *keys, int size, int step, bty_counters counters) {
    uint32_t *copies[BTY_COPIES];
    /* Kept from one block to the next, the addresses would leave no registers for keys. */
    __asm__ volatile("" : "+r"(counters.wide));
    for (uint32_t copy = 0; copy < BTY_COPIES; copy++) {
        copies[copy] =
            counters.wide + (size_t)(copy & (counters.copies - 1)) * counters.copy_stride;
        __asm__("" : "+r"(copies[copy]));
    }
    UNROLLED for (int done = 0; done < BTY_BLOCK; done += SPREAD_AT_ONCE) {
        size_t group[SPREAD_AT_ONCE];
        load_group(keys, size, step, done, SPREAD_AT_ONCE, group);
        UNROLLED for (int i = 0; i < SPREAD_AT_ONCE; i++)
            copies[(done + i) % BTY_COPIES][group[i]]++;
    }
}

/* The empty asm statements keep compilers from "vectorising" the keys' loads into lane extracts. */
BTY_INLINE void increment_block(const void *keys, int size, bty_counters counters,
                                increment_style style) {
    size_t group[KEYS_AT_ONCE];
    __asm__ volatile("" : "+r"(keys) : : "memory");
    if (style == INCREMENT_SPREAD) {
        spread_block(keys, size, 1, counters);
    } else if (style == INCREMENT_SINGLE) {
        UNROLLED for (int done = 0; done < BTY_BLOCK; done += KEYS_AT_ONCE) {
            load_group(keys, size, 1, done, KEYS_AT_ONCE, group);
            UNROLLED for (int i = 0; i < KEYS_AT_ONCE; i++) counters.wide[group[i]]++;
        }
    } else {
#pragma GCC unroll 2
        for (int done = 0; done < BTY_BLOCK; done += KEYS_AT_ONCE) {
            load_group(keys, size, 1, done, KEYS_AT_ONCE, group);
            UNROLLED for (int i = 0; i < KEYS_AT_ONCE;
                          i++) if (BTY_UNLIKELY(++counters.narrow[group[i]] == 0))
                counters.wide[group[i]] += UINT8_MAX + 1;
        }
    }
}

#endif
