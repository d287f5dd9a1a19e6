/* The counts, the tables and the blends of CLAHE. */
#include "device/cpu/kernel.h"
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

/* To the nearest multiple of 2^bits, with ties to even. */
static uint64_t round_off(uint64_t value, int bits) {
    return bits <= 0
               ? value
               : (value + (UINT64_C(1) << (bits - 1)) - 1 + (value >> bits & 1)) >> bits << bits;
}

static uint64_t round_to_24_bits(uint64_t value) {
    return round_off(value, bty_bit_length(value) - 24);
}

/* sum * top / area, with every step rounded as OpenCV's floats round it. That differs from the
 * exact quotient only next to a tie. There, two tables that were each a level off could put a blend
 * two levels from OpenCV's. */
static uint64_t level_near_tie(uint64_t sum, uint64_t top, uint32_t area) {
    const uint64_t divisor = round_to_24_bits(area);
    const int bits = 28 + bty_bit_length(divisor) - bty_bit_length(top);
    BTY_ASSUME(divisor > 0 && bits > 0);
    const uint64_t scale =
        round_to_24_bits((top << bits) / divisor | ((top << bits) % divisor != 0));
    return round_off(round_to_24_bits(round_to_24_bits(sum) * scale), bits) >> bits;
}

/* A tile that is all masked leaves each level as it is. */
BTY_INLINE void make_table_as(int size, double clip, uint32_t *counts, char *table) {
    enum { SCALE_BITS = 47 }; /* with those of a level, they fit 64 */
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
    const double most = clip * area / levels;
    const uint64_t each =
        clip > 0 && most < area ? clip_counts(levels, most < 1 ? 1 : (uint32_t)most, counts) : 0;
    const uint64_t scale = (((uint64_t)(levels - 1) << SCALE_BITS) + area - 1) / area;
    /* Three roundings to 24 bits move a level by less than this. */
    const uint64_t doubt = (uint64_t)levels << (SCALE_BITS - 22), unit = UINT64_C(1) << SCALE_BITS;
    uint64_t sum = 0;
#pragma GCC unroll 4
    for (int64_t level = 0; level < levels; level++) {
        sum += counts[level] + each;
        const uint64_t scaled = sum * scale + unit / 2 + doubt;
        bty_store_bits(table + level * size, size,
                       BTY_UNLIKELY(scaled % unit < 2 * doubt)
                           ? level_near_tie(sum, levels - 1, area)
                           : scaled / unit);
    }
}

static void make_table(int size, double clip, uint32_t *counts, void *table) {
    if (size == 1)
        make_table_as(1, clip, counts, table);
    else
        make_table_as(2, clip, counts, table);
}

/* `four` has a level's entry in each of the four tables. */
BTY_INLINE uint32_t blend_bytes(uint32_t four, uint32_t down, uint32_t right) {
    enum { BITS = BTY_CLAHE_WEIGHT_BITS(1) };
    const uint32_t upper_left = four & 0xff, lower_left = four >> 16 & 0xff;
    const uint32_t upper = (upper_left << BITS) + ((four >> 8 & 0xff) - upper_left) * right;
    const uint32_t lower = (lower_left << BITS) + ((four >> 24) - lower_left) * right;
    return ((upper << BITS) + (lower - upper) * down + (1U << (2 * BITS - 1))) >> 2 * BITS;
}

/* a + (b - a) * weight, with 16 bits more than a level has. No product needs more than 32 bits. */
BTY_INLINE uint32_t blend_levels(uint32_t a, uint32_t b, uint32_t weight) {
    const int32_t rise = (int32_t)(b - a);
    return (a << 16) + (uint32_t)rise * (weight >> 8) +
           (uint32_t)(rise * (int32_t)(weight & 0xff) >> 8);
}

/* The whole parts of the two rows' blends are blended, and so are their fractions. */
BTY_INLINE uint32_t blend_words(uint32_t uppers, uint32_t lowers, uint32_t down, uint32_t right) {
    _Static_assert(BTY_CLAHE_WEIGHT_BITS(2) == 16 + 8, "blend_levels() splits a weight so");
    const uint32_t upper = blend_levels(uppers & 0xffff, uppers >> 16, right);
    const uint32_t lower = blend_levels(lowers & 0xffff, lowers >> 16, right);
    const uint32_t fractions =
        (upper & 0xffff) * (0x10000 - (down >> 8)) + (lower & 0xffff) * (down >> 8);
    return (blend_levels(upper >> 16, lower >> 16, down) + (fractions >> 16) + 0x8000) >> 16;
}

BTY_INLINE void blend_row(int size, const bty_pixel_block *block, const bty_bits32 *restrict fours,
                          const char *restrict from, int64_t from_stride, char *restrict to,
                          int64_t to_stride, uint32_t down, const uint32_t *restrict rights) {
    const uint32_t flip = block->flip;
    const int64_t columns = block->columns;
    for (int64_t i = 0; i < columns; i++) {
        const int32_t word = (int32_t)(bty_load_bits(from + i * from_stride, size) ^ flip) * size;
        const uint32_t blended = size == 1
                                     ? blend_bytes(fours[word], down, rights[i])
                                     : blend_words(fours[word], fours[word + 1], down, rights[i]);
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
