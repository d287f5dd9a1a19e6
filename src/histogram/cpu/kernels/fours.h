/* Vectors of four, for the kernels whose rows have that width whatever the instruction set. They
 * are passed by address, as a processor without such registers has no agreed way to pass them. */
#ifndef BTY_HISTOGRAM_CPU_KERNELS_FOURS_H
#define BTY_HISTOGRAM_CPU_KERNELS_FOURS_H

#include "base/base.h"

typedef double four_reals __attribute__((vector_size(32), aligned(8), may_alias));
typedef uint64_t four_words __attribute__((vector_size(32), aligned(8), may_alias));

/* Of the two shuffles that cross the halves of a vector, each serves two results. */
BTY_INLINE void transpose_fours(const four_words *in, four_words *out) {
    const four_words even[] = {__builtin_shufflevector(in[0], in[1], 0, 4, 2, 6),
                               __builtin_shufflevector(in[2], in[3], 0, 4, 2, 6)};
    const four_words odd[] = {__builtin_shufflevector(in[0], in[1], 1, 5, 3, 7),
                              __builtin_shufflevector(in[2], in[3], 1, 5, 3, 7)};
    const four_words middles[] = {__builtin_shufflevector(even[0], even[1], 2, 3, 4, 5),
                                  __builtin_shufflevector(odd[0], odd[1], 2, 3, 4, 5)};
    out[0] = __builtin_shufflevector(even[0], middles[0], 0, 1, 6, 7);
    out[1] = __builtin_shufflevector(odd[0], middles[1], 0, 1, 6, 7);
    out[2] = __builtin_shufflevector(middles[0], even[1], 0, 1, 6, 7);
    out[3] = __builtin_shufflevector(middles[1], odd[1], 0, 1, 6, 7);
}

#endif
