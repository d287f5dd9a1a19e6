/* Adds all the weights of a sample exactly, a vector of variations at a time. */
#include "device/cpu/kernel.h"
#include "histogram/cpu/kernels.h"

enum { GROUP = BTY_GROUPED_VARIATIONS };

typedef double reals __attribute__((vector_size(8 * GROUP), aligned(8), may_alias));
typedef uint64_t words __attribute__((vector_size(8 * GROUP), may_alias));

/* Splits the weights on the grids, as kernels/lanes.c does. Adds the parts, or with `undoes`, puts
 * those of zeros in their place. Returns whether there is a stray. */
BTY_INLINE bool add_sample(const bty_lanes *lanes, const double *weights, int groups, bool squares,
                           bool undoes, words *row) {
    words rests = {0}, rooms = {0};
    for (int group = 0; group < groups; group++, row += BTY_LANES - 1) {
        reals rest = *(const reals *)(weights + GROUP * group);
        if (squares)
            rest *= rest;
        rooms |= bty_f64_bits(lanes->most) - ((words)rest & INT64_MAX);
        UNROLLED
        for (int lane = 1; lane < BTY_LANES; lane++) {
            const reals rounded = rest + lanes->rounders[lane];
            if (undoes)
                row[lane - 1] += bty_f64_bits(lanes->rounders[lane]) - (words)rounded;
            else
                row[lane - 1] += (words)rounded;
            rest -= rounded - lanes->rounders[lane];
        }
        rests |= (words)rest;
    }
    const words strays = rests << 1 | rooms >> 63;
    return (strays[0] | strays[2]) | (strays[1] | strays[3]);
}

BTY_INLINE uint64_t add_block(bty_lanes lanes, bty_variation_block block, bool squares,
                              uint64_t *table) {
    uint64_t strays = 0;
    for (int i = 0; i < block.count; i++) {
        const double *weights = block.weights + i * block.stride;
        words *row = (words *)(table + (int64_t)block.cells[i] * block.groups * BTY_GROUP_WORDS);
        if (!squares)
            prefetch_ahead(weights, (size_t)block.groups * sizeof(reals));
        if (BTY_UNLIKELY(add_sample(&lanes, weights, block.groups, squares, false, row))) {
            add_sample(&lanes, weights, block.groups, squares, true, row);
            strays |= UINT64_C(1) << i;
        }
    }
    return strays;
}

uint64_t KERNEL(add_variations)(const bty_lanes *lanes, const bty_variation_block *block,
                                bool squares, uint64_t *table) {
    return squares ? add_block(*lanes, *block, true, table)
                   : add_block(*lanes, *block, false, table);
}

void KERNEL(interleave_variations)(const double *const *variations, int count, int64_t stride,
                                   double *out) {
    const double *a = variations[0], *b = variations[1], *c = variations[2], *d = variations[3];
    for (int k = 0; k < GROUP; k++)
        prefetch((uintptr_t)(variations[k] + 2 * count), (size_t)count * sizeof *a);
    int i = 0;
    for (; i + GROUP <= count; i += GROUP, out += GROUP * stride) {
        const reals in[] = {*(const reals *)(a + i), *(const reals *)(b + i),
                            *(const reals *)(c + i), *(const reals *)(d + i)};
        const reals even[] = {__builtin_shufflevector(in[0], in[1], 0, 4, 2, 6),
                              __builtin_shufflevector(in[2], in[3], 0, 4, 2, 6)};
        const reals odd[] = {__builtin_shufflevector(in[0], in[1], 1, 5, 3, 7),
                             __builtin_shufflevector(in[2], in[3], 1, 5, 3, 7)};
        *(reals *)out = __builtin_shufflevector(even[0], even[1], 0, 1, 4, 5);
        *(reals *)(out + stride) = __builtin_shufflevector(odd[0], odd[1], 0, 1, 4, 5);
        *(reals *)(out + 2 * stride) = __builtin_shufflevector(even[0], even[1], 2, 3, 6, 7);
        *(reals *)(out + 3 * stride) = __builtin_shufflevector(odd[0], odd[1], 2, 3, 6, 7);
    }
    for (; i < count; i++, out += stride)
        *(reals *)out = (reals){a[i], b[i], c[i], d[i]};
}
