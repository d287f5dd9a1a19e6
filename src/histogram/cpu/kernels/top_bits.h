/* Turns a block of flags into a mask, which compilers do poorly by themselves. */
#ifndef BTY_HISTOGRAM_CPU_KERNELS_TOP_BITS_H
#define BTY_HISTOGRAM_CPU_KERNELS_TOP_BITS_H

#include "device/cpu/kernel.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

/* Bit i is the top bit of words[i], for up to 64 words. */
BTY_INLINE uint64_t top_bits(const uint32_t *words, int count) {
    uint64_t bits = 0;
    int done = 0;
#ifdef __AVX2__
    for (; done + 8 <= count; done += 8)
        bits |= (uint64_t)_mm256_movemask_ps(_mm256_loadu_ps((const float *)(words + done)))
                << done;
#endif
    for (; done < count; done++)
        bits |= (uint64_t)(words[done] >> 31) << (uint64_t)done;
    return bits;
}

#endif
