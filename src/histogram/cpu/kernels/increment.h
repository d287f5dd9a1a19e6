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

BTY_INLINE size_t key_at(const void *keys, int size, int64_t index) {
    return bty_load_bits((const char *)keys + index * size, size);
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
    if (counters.copies * counters.copy_stride * sizeof(uint32_t) <= BTY_L1_BYTES ||
        keys_repeat(keys, size, counters.copy_stride * sizeof(uint32_t)))
        return INCREMENT_SPREAD;
    /* A busy narrow counter carries often, and each carry is a mispredicted branch. */
    if (!counters.narrow || (!counters.scrambled && keys_cluster(keys, size)))
        return INCREMENT_SINGLE;
    uint32_t varying = 0;
    for (int i = 0; i < BTY_BLOCK; i++)
        varying |= (uint32_t)(key_at(keys, size, i) ^ key_at(keys, size, 0));
    return varying * sizeof(uint32_t) > BTY_L1_BYTES ? INCREMENT_NARROW : INCREMENT_SINGLE;
}

/* Counts a block of keys that lie `step` keys apart. */
BTY_INLINE void spread_block(const void *keys, int size, int step, bty_counters counters) {
    uint32_t *copies[BTY_COPIES];
    for (uint32_t copy = 0; copy < BTY_COPIES; copy++) {
        copies[copy] =
            counters.wide + (size_t)(copy & (counters.copies - 1)) * counters.copy_stride;
        __asm__("" : "+r"(copies[copy]));
    }
#pragma GCC unroll 64
    for (int i = 0; i < BTY_BLOCK; i++)
        copies[i % BTY_COPIES][key_at(keys, size, (int64_t)i * step)]++;
}

/* The empty asm statements keep compilers from "vectorising" the keys' loads into lane extracts. */
BTY_INLINE void increment_block(const void *keys, int size, bty_counters counters,
                                increment_style style) {
    __asm__ volatile("" : "+r"(keys) : : "memory");
    if (style == INCREMENT_SPREAD) {
        spread_block(keys, size, 1, counters);
    } else if (style == INCREMENT_SINGLE) {
#pragma GCC unroll 64
        for (int i = 0; i < BTY_BLOCK; i++)
            counters.wide[key_at(keys, size, i)]++;
    } else {
#pragma GCC unroll 16
        for (int i = 0; i < BTY_BLOCK; i++) {
            const size_t key = key_at(keys, size, i);
            if (BTY_UNLIKELY(++counters.narrow[key] == 0))
                counters.wide[key] += UINT8_MAX + 1;
        }
    }
}

#endif
