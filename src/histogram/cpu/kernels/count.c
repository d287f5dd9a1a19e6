/* Counts keys that need no binner: bit patterns, and cells. */
#include "histogram/cpu/kernels/increment.h"

BTY_INLINE void count_keys(const void *keys, int size, int64_t count, bty_counters counters) {
    increment_style style = INCREMENT_SPREAD;
    int64_t done = 0;
    for (; done + BTY_BLOCK <= count; done += BTY_BLOCK) {
        const char *block = (const char *)keys + done * size;
        prefetch_ahead(block, (size_t)BTY_BLOCK * (size_t)size);
        if (size > 1 && done % BTY_STRETCH == 0)
            style = choose_style(block, size, counters);
        if (style == INCREMENT_SPREAD && all_equal(block, size, BTY_BLOCK))
            counters.wide[key_at(block, size, 0)] += BTY_BLOCK;
        else
            increment_block(block, size, counters, style);
    }
    for (; done < count; done++)
        counters.wide[key_at(keys, size, done)]++;
}

void KERNEL(count_bytes)(const uint8_t *bytes, int64_t count, bty_counters counters) {
#ifdef __AVX512F__
    enum { MIN_FOR_BITS = 768 }; /* below this, summing up the bit planes costs too much */
    if (count >= MIN_FOR_BITS) {
        bty_count_bytes_by_bits(bytes, count, counters.wide, (uintptr_t)bytes + BTY_PREFETCH_BYTES,
                                1);
        return;
    }
#endif
    count_keys(bytes, 1, count, counters);
}

BTY_INLINE void count_strided(const uint8_t *bytes, int stride, int64_t count,
                              bty_counters counters) {
    int64_t done = 0;
    for (; done + BTY_BLOCK <= count; done += BTY_BLOCK) {
        prefetch_ahead(bytes + done * stride, (size_t)BTY_BLOCK * (size_t)stride);
        spread_block(bytes + done * stride, 1, stride, counters);
    }
    for (; done < count; done++)
        counters.wide[bytes[done * stride]]++;
}

bool KERNEL(count_channel)(const uint8_t *bytes, int64_t stride, int64_t count,
                           bty_counters counters) {
    if (stride != 3 && stride != 4)
        return false;
    int repeats = 0;
    for (int64_t quarter = 0; quarter < 4; quarter++) {
        const int64_t first = count * quarter / 4;
        repeats += bytes[first * stride] == bytes[bty_min(first + BTY_BLOCK, count - 1) * stride];
    }
    if (repeats > 2)
        return false;
    if (stride == 3)
        count_strided(bytes, 3, count, counters);
    else
        count_strided(bytes, 4, count, counters);
    return true;
}

void KERNEL(count_u16)(const uint16_t *patterns, int64_t count, bty_counters counters) {
    count_keys(patterns, 2, count, counters);
}

void KERNEL(count_cells)(const uint32_t *cells, int64_t count, bty_counters counters) {
    count_keys(cells, 4, count, counters);
}
