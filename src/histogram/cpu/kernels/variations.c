/* Adds a sample's weights exactly, a vector of variations at a time. */
#include "device/cpu/kernel.h"
#include "histogram/cpu/kernels.h"
#include "histogram/cpu/kernels/fours.h"

enum { GROUP = BTY_GROUPED_VARIATIONS };

/* Bits that tell of strays, gathered over any number of samples. A number is too great if it
 * changes the first rounder's exponent, and too fine if its last part is not all that was left of
 * it. */
typedef struct misfits {
    four_words great, fine;
} misfits;

BTY_INLINE bool are_any(const misfits *found) {
    const four_words strays = found->great >> 52 | found->fine << 1;
    return (strays[0] | strays[2]) | (strays[1] | strays[3]);
}

BTY_INLINE void split(const bty_wide_lanes *lanes, const four_words *weights, bool squares,
                      four_words *parts, misfits *found) {
    four_reals rest = (four_reals)*weights;
    if (squares)
        rest *= rest;
    UNROLLED
    for (int lane = 0; lane < bty_wide_lanes_for(squares); lane++) {
        const four_reals rounded = rest + lanes->rounders[lane];
        const four_reals part = rounded - lanes->rounders[lane];
        parts[lane] = (four_words)rounded;
        if (lane + 1 == bty_wide_lanes_for(squares))
            found->fine |= (four_words)rest ^ (four_words)part;
        rest -= part;
    }
    found->great |= parts[0] ^ bty_f64_bits(lanes->rounders[0]);
}

BTY_INLINE four_words *row_of(uint64_t *table, bool squares, uint32_t cell) {
    return (four_words *)table + (size_t)cell * (size_t)bty_wide_lanes_for(squares);
}

/* Adds `count` samples of one cell, which are summed in registers first. */
BTY_INLINE void add_samples(const bty_wide_lanes *lanes, const four_words *samples, int count,
                            bool squares, four_words *row, misfits *found) {
    four_words sums[BTY_MAX_WIDE_LANES] = {{0}}, parts[BTY_MAX_WIDE_LANES];
    UNROLLED
    for (int k = 0; k < count; k++) {
        split(lanes, &samples[k], squares, parts, found);
        UNROLLED
        for (int lane = 0; lane < bty_wide_lanes_for(squares); lane++)
            sums[lane] += parts[lane];
    }
    UNROLLED
    for (int lane = 0; lane < bty_wide_lanes_for(squares); lane++)
        row[lane] += sums[lane];
}

/* Loads the weights of four samples, each sample's in a vector. */
BTY_INLINE void load_samples(const bty_variation_group *group, int first, bool prefetches,
                             four_words *samples) {
    if (group->stride != 1) {
        if (prefetches)
            prefetch(group->upcoming + (size_t)first * sizeof *samples, GROUP * sizeof *samples);
        UNROLLED
        for (int k = 0; k < GROUP; k++)
            samples[k] = *(const four_words *)(group->weights[0] + (first + k) * group->stride);
        return;
    }
    four_words variations[GROUP];
    UNROLLED
    for (int k = 0; k < GROUP; k++) {
        variations[k] = *(const four_words *)(group->weights[k] + first);
        if (prefetches)
            prefetch((uintptr_t)(group->weights[k] + first) + BTY_PREFETCH_BYTES / GROUP, 1);
    }
    transpose_fours(variations, samples);
}

BTY_INLINE void gather_sample(const bty_variation_group *group, int index, four_words *weights) {
    for (int k = 0; k < GROUP; k++)
        (*weights)[k] = bty_f64_bits(group->weights[k][index * group->stride]);
}

/* Strays are rare, so all samples are added first, and only then are any taken back. */
BTY_INLINE bool add_all(bty_wide_lanes lanes, bty_variation_group group, bool squares,
                        uint64_t *table) {
    misfits found = {{0}, {0}};
    int done = 0;
    for (; done + GROUP <= group.count; done += GROUP) {
        four_words samples[GROUP], *rows[GROUP];
        load_samples(&group, done, !squares, samples);
        UNROLLED
        for (int k = 0; k < GROUP; k++)
            rows[k] = row_of(table, squares, group.cells[done + k]);
        if (group.has_runs && rows[0] == rows[1] && rows[0] == rows[2] && rows[0] == rows[3]) {
            add_samples(&lanes, samples, GROUP, squares, rows[0], &found);
            continue;
        }
        UNROLLED
        for (int k = 0; k < GROUP; k++)
            add_samples(&lanes, &samples[k], 1, squares, rows[k], &found);
    }
    for (four_words weights = {0}; done < group.count; done++) {
        gather_sample(&group, done, &weights);
        add_samples(&lanes, &weights, 1, squares, row_of(table, squares, group.cells[done]),
                    &found);
    }
    return are_any(&found);
}

int KERNEL(add_variations)(const bty_wide_lanes *lanes, const bty_variation_group *group,
                           bool squares, uint64_t *table, int *strays) {
    if (!(squares ? add_all(*lanes, *group, true, table) : add_all(*lanes, *group, false, table)))
        return 0;
    int count = 0;
    for (int index = 0; index < group->count; index++) {
        four_words weights = {0}, parts[BTY_MAX_WIDE_LANES];
        misfits found = {{0}, {0}};
        gather_sample(group, index, &weights);
        split(lanes, &weights, squares, parts, &found);
        if (!are_any(&found))
            continue;
        strays[count++] = index;
        for (int lane = 0; lane < bty_wide_lanes_for(squares); lane++)
            row_of(table, squares, group->cells[index])[lane] +=
                bty_f64_bits(lanes->rounders[lane]) - parts[lane];
    }
    return count;
}
