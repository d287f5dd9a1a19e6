/* The counts, the tables and the blends of CLAHE. */
#include "device/cpu/kernel.h"
#include "image/clahe_arithmetic.h"
#include "image/cpu/kernels.h"

/* A tile's rows lie far apart, so the processor does not fetch them ahead by itself. */
enum { ROWS_AHEAD = 4, MAX_PREFETCHED_BYTES = 1024 };

BTY_INLINE void prefetch_row(bty_pixels pixels, int64_t row, int64_t columns) {
    if (pixels.column_stride > 0)
        prefetch((uintptr_t)pixels.data + (uintptr_t)((row + ROWS_AHEAD) * pixels.row_stride),
                 (size_t)bty_min(columns * pixels.column_stride, MAX_PREFETCHED_BYTES));
}

BTY_INLINE void count_as(int size, bty_pixel_block block, uint32_t *counts) {
    const int64_t copy_step = size == 1 ? 256 : 0, stride = block.from.column_stride;
    for (int64_t row = 0; row < block.rows; row++) {
        const char *pixels = block.from.data + row * block.from.row_stride;
        prefetch_row(block.from, row, block.columns);
        int64_t column = 0;
        for (; !block.mask.data && column + BTY_CLAHE_COPIES <= block.columns;
             column += BTY_CLAHE_COPIES)
            UNROLLED for (int64_t i = 0; i < BTY_CLAHE_COPIES; i++)(
                counts +
                i * copy_step)[bty_load_bits(pixels + (column + i) * stride, size) ^ block.flip]++;
        for (; column < block.columns; column++)
            counts[bty_load_bits(pixels + column * stride, size) ^ block.flip] +=
                !block.mask.data ||
                block.mask.data[row * block.mask.row_stride + column * block.mask.column_stride];
    }
}

static void count(const bty_pixel_block *block, uint32_t *counts) {
    if (block->size == 1)
        count_as(1, *block, counts);
    else
        count_as(2, *block, counts);
}

/* What is clipped is spread over all levels, and the remainder goes to evenly spaced ones. Returns
 * what each level gets, for the caller to add. */
BTY_INLINE uint32_t clip_counts(uint32_t levels, uint32_t limit, uint32_t *counts) {
    uint32_t clipped = 0;
    for (uint32_t level = 0; level < levels; level++) {
        const uint32_t kept = counts[level] < limit ? counts[level] : limit;
        clipped += counts[level] - kept;
        counts[level] = kept;
    }
    BTY_ASSUME(levels > 0);
    const size_t remainder = clipped % levels, step = remainder ? levels / remainder : 0;
    for (size_t i = 0; i < remainder; i++)
        counts[i * step]++;
    return clipped / levels;
}

/* A tile that is all masked leaves each level as it is. */
BTY_INLINE void make_table_as(int size, double clip, uint32_t *counts, char *table) {
    const uint32_t levels = size == 1 ? 256 : 65536;
    uint32_t area = 0;
    for (uint32_t level = 0; level < levels; level++) {
        for (uint32_t copy = 1; size == 1 && copy < BTY_CLAHE_COPIES; copy++)
            counts[level] += counts[copy * levels + level];
        area += counts[level];
    }
    if (area == 0) {
        for (int64_t level = 0; level < levels; level++)
            bty_store_bits(table + level * size, size, (uint64_t)level);
        return;
    }
    const uint32_t limit = bty_clip_limit(clip, area, levels);
    const uint64_t each = limit < area ? clip_counts(levels, limit, counts) : 0;
    const bty_tile_curve curve = bty_tile_curve_for(area, levels);
    uint64_t sum = 0;
#pragma GCC unroll 4
    for (int64_t level = 0; level < levels; level++) {
        sum += counts[level] + each;
        bty_store_bits(table + level * size, size, bty_tile_level(curve, sum));
    }
}

static void make_table(int size, double clip, uint32_t *counts, void *table) {
    if (size == 1)
        make_table_as(1, clip, counts, table);
    else
        make_table_as(2, clip, counts, table);
}

BTY_INLINE void blend_row(int size, const bty_pixel_block *block, const bty_bits32 *restrict fours,
                          const char *restrict from, int64_t from_stride, char *restrict to,
                          int64_t to_stride, uint32_t down, const uint32_t *restrict rights) {
    const uint32_t flip = block->flip;
    const int64_t columns = block->columns;
    for (int64_t i = 0; i < columns; i++) {
        const int32_t word = (int32_t)(bty_load_bits(from + i * from_stride, size) ^ flip) * size;
        const uint32_t blended =
            size == 1 ? bty_blend_bytes(fours[word], down, rights[i])
                      : bty_blend_words(fours[word], fours[word + 1], down, rights[i]);
        bty_store_bits(to + i * to_stride, size, blended ^ flip);
    }
}

/* The four tables are first interleaved, so that a pixel takes one look-up. */
BTY_INLINE void blend_as(int size, const bty_pixel_block *block, const void *const *tables,
                         const uint32_t *row_weights, const uint32_t *column_weights,
                         bty_bits32 *restrict fours) {
    const char *const corners[] = {tables[0], tables[1], tables[2], tables[3]};
    for (int64_t level = 0; level < 1 << 8 * size; level++) {
        uint32_t words[2] = {0};
        UNROLLED for (int i = 0; i < 4; i++) words[i * size / 4] |=
            (uint32_t)bty_load_bits(corners[i] + level * size, size) << 8 * (i * size % 4);
        UNROLLED for (int i = 0; i < size; i++) fours[level * size + i] = words[i];
    }
    const bty_pixels from = block->from, to = block->to;
    for (int64_t row = 0; row < block->rows; row++) {
        const char *pixels = from.data + row * from.row_stride;
        char *results = to.data + row * to.row_stride;
        prefetch_row(from, row, block->columns);
        prefetch_row(to, row, block->columns);
        if (from.column_stride == size && to.column_stride == size)
            blend_row(size, block, fours, pixels, size, results, size, row_weights[row],
                      column_weights);
        else
            blend_row(size, block, fours, pixels, from.column_stride, results, to.column_stride,
                      row_weights[row], column_weights);
    }
}

static void blend(const bty_pixel_block *block, const void *const *tables,
                  const uint32_t *row_weights, const uint32_t *column_weights, void *scratch) {
    if (block->size == 1)
        blend_as(1, block, tables, row_weights, column_weights, scratch);
    else
        blend_as(2, block, tables, row_weights, column_weights, scratch);
}

const bty_clahe_kernels KERNEL(clahe_kernels) = {count, make_table, blend};
