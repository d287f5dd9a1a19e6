/* A bitonic sorting network for 32-bit words. A square of LANES vectors is sorted in registers, and
 * sorted squares are then merged through memory. */
#include "device/cpu/kernel.h"
#include "sort/cpu/kernels.h"

#if defined(__AVX512F__)
#define LEVELS 4
#elif defined(__AVX2__)
#define LEVELS 3
#else
#define LEVELS 2
#endif
#if LEVELS > 2
#include <immintrin.h>
#endif

enum { LANES = 1 << LEVELS, SQUARE = LANES * LANES };
_Static_assert(BTY_NETWORK_PADDING % SQUARE == 0, "callers leave room for whole squares");

typedef uint32_t vector __attribute__((vector_size(4 * LANES), may_alias));

BTY_INLINE void exchange(vector *low, vector *high) {
    const vector a = *low;
    const vector b = *high;
#if LEVELS == 4
    *low = (vector)_mm512_min_epu32((__m512i)a, (__m512i)b);
    /* Intel's cores take minima of 512 bits on one port alone, and logic on two. */
    *high = (vector)_mm512_ternarylogic_epi32((__m512i)a, (__m512i)b, (__m512i)*low,
                                              0x96 /* the exclusive or of all three */);
#elif LEVELS == 3
    *low = (vector)_mm256_min_epu32((__m256i)a, (__m256i)b);
    *high = (vector)_mm256_max_epu32((__m256i)a, (__m256i)b);
#else
    const vector swap = (a ^ b) & (vector)(a > b);
    *low = a ^ swap;
    *high = b ^ swap;
#endif
}

/* Lanes of `a`, or from LANES on of `b`. Constant choices compile to shuffles. */
BTY_INLINE vector pick(vector a, vector b, vector choices) {
#if defined(__clang__) && LEVELS == 4
    return (vector)_mm512_permutex2var_epi32((__m512i)a, (__m512i)choices, (__m512i)b);
#elif defined(__clang__)
    vector picked;
    UNROLLED for (int i = 0; i < LANES; i++) picked[i] =
        choices[i] < LANES ? a[choices[i] % LANES] : b[choices[i] % LANES];
    return picked;
#else
    return __builtin_shuffle(a, b, choices);
#endif
}

BTY_INLINE vector lane_numbers(void) {
    static const uint32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    vector lanes;
    memcpy(&lanes, numbers, sizeof lanes);
    return lanes;
}

BTY_INLINE vector reversed(vector words) {
    return pick(words, words, LANES - 1 - lane_numbers());
}

/* Interleaves two vectors. That rotates the bits of each word's position by one, so the lanes' top
 * bit comes to choose the vector, where exchange() can work on it. */
BTY_INLINE void zip(vector a, vector b, vector *first, vector *second) {
    const vector choices = (lane_numbers() >> 1) + (lane_numbers() & 1) * LANES;
    *first = pick(a, b, choices);
    *second = pick(a, b, choices + LANES / 2);
}

/* Exchanges vectors at distances from 2^(levels - 1) down to 1. */
BTY_INLINE void halve_across(vector square[LANES], int levels) {
    UNROLLED for (int level = levels - 1; level >= 0; level--)
        UNROLLED for (int i = 0; i < LANES; i++) if (!(i >> level & 1))
            exchange(&square[i], &square[i | 1 << level]);
}

/* Likewise the lanes of each vector. */
BTY_INLINE void halve_within(vector square[LANES]) {
    UNROLLED for (int level = 0; level <= LEVELS; level++) {
        UNROLLED for (int i = 0; i < LANES; i += 2) {
            zip(square[i], square[i + 1], &square[i], &square[i + 1]);
            if (level < LEVELS)
                exchange(&square[i], &square[i + 1]);
        }
    }
}

/* Merges neighbouring runs of 2^level vectors: each lane apart, or with `whole` as one sequence.
 * The upper vectors stay reversed, which their halving does not mind. */
BTY_INLINE void merge_runs(vector square[LANES], int level, bool whole) {
    UNROLLED for (int i = 0; i < LANES; i++) {
        if (i >> level & 1)
            continue;
        vector *mirror = &square[i ^ ((2 << level) - 1)];
        *mirror = whole ? reversed(*mirror) : *mirror;
        exchange(&square[i], mirror);
    }
    halve_across(square, level);
    if (whole)
        halve_within(square);
}

BTY_INLINE void transpose(vector square[LANES]) {
    UNROLLED for (int level = 0; level < LEVELS; level++) {
        vector zipped[LANES];
        UNROLLED for (int i = 0; i < LANES; i += 2)
            zip(square[i / 2], square[(i + LANES) / 2], &zipped[i], &zipped[i + 1]);
        UNROLLED for (int i = 0; i < LANES; i++) square[i] = zipped[i];
    }
}

BTY_INLINE void copy_square(vector *to, const vector *from) {
    UNROLLED for (int i = 0; i < LANES; i++) to[i] = from[i];
}

static void sort_square(vector *words) {
    vector square[LANES];
    copy_square(square, words);
    UNROLLED for (int level = 0; level < LEVELS; level++) merge_runs(square, level, false);
    transpose(square);
    UNROLLED for (int level = 0; level < LEVELS; level++) merge_runs(square, level, true);
    copy_square(words, square);
}

static void halve_square(vector *words) {
    vector square[LANES];
    copy_square(square, words);
    halve_across(square, LEVELS);
    halve_within(square);
    copy_square(words, square);
}

/* Merges a run of `run` vectors with a shorter or equal one. The missing vectors count as greater
 * than all others, so their exchanges would change nothing. */
static void merge_squares(vector *words, int run, int count) {
    for (int i = run; i < count; i++) {
        words[i] = reversed(words[i]);
        exchange(&words[2 * run - 1 - i], &words[i]);
    }
    for (int distance = run / 2; distance >= LANES; distance /= 2)
        for (int start = distance; start < count; start += 2 * distance)
            for (int i = start; i < bty_min(start + distance, count); i++)
                exchange(&words[i - distance], &words[i]);
    for (int i = 0; i < count; i += LANES)
        halve_square(words + i);
}

static void sort_by_insertion(uint32_t *words, int count) {
    for (int i = 1; i < count; i++) {
        const uint32_t word = words[i];
        int place = i;
        for (; place > 0 && words[place - 1] > word; place--)
            words[place] = words[place - 1];
        words[place] = word;
    }
}

void KERNEL(sort_words)(uint32_t *words, int count) {
    if (count <= BTY_MAX_INSERTED_WORDS) {
        sort_by_insertion(words, count);
        return;
    }
    const int vectors = (int)bty_round_up(count, SQUARE) / LANES;
    memset(words + count, 0xff, (size_t)(vectors * LANES - count) * sizeof *words);
    for (int i = 0; i < vectors; i += LANES)
        sort_square((vector *)words + i);
    for (int run = LANES; run < vectors; run *= 2)
        for (int start = 0; start + run < vectors; start += 2 * run)
            merge_squares((vector *)words + start, run, (int)bty_min(2 * run, vectors - start));
}
