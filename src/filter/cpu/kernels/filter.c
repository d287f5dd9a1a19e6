/* The direct filter, and the conversion of samples for it. */
#include "filter/cpu/kernels/real.h"

/* A block has two rows of this many sums, which with two taps and a sample fill 16 registers. */
enum { SUMS = 6, ROW = SUMS * LANES, BLOCK = 2 * ROW };

BTY_INLINE real real_of(bty_type type, const char *element) {
    return REAL_VALUE(type, bty_load_bits(element, bty_size_of(type)));
}

/* The processor's own prefetcher does not follow short rows that lie far apart. */
BTY_INLINE void prefetch_row(bty_block block, int64_t size, int64_t row, int64_t rows,
                             int64_t columns) {
    if (block.column_stride == size && block.row_stride != columns * size &&
        row + BTY_PREFETCH_ROWS < rows)
        prefetch_far((uintptr_t)(block.data + (row + BTY_PREFETCH_ROWS) * block.row_stride),
                     (size_t)(columns * size + 63));
}

BTY_INLINE void convert_type(bty_type type, bty_block from, bty_block to, int64_t rows,
                             int64_t columns) {
    const int64_t size = bty_size_of(type);
    const bool contiguous = from.column_stride == size && to.column_stride == sizeof(real);
    for (int64_t row = 0; row < rows; row++) {
        const char *restrict source = from.data + row * from.row_stride;
        char *restrict target = to.data + row * to.row_stride;
        prefetch_row(from, size, row, rows, columns);
        prefetch_row(to, sizeof(real), row, rows, columns);
        if (contiguous)
            for (int64_t i = 0; i < columns; i++)
                ((real *)target)[i] = real_of(type, source + i * size);
        else
            _Pragma("GCC unroll 4") for (int64_t i = 0; i < columns; i++) *
                (real *)(target + i * to.column_stride) =
                real_of(type, source + i * from.column_stride);
    }
}

static bty_block transposed(bty_block block) {
    return (bty_block){block.data, block.column_stride, block.row_stride};
}

static void convert(bty_type type, bty_block from, bty_block to, int64_t rows, int64_t columns) {
    if (from.row_stride == columns * from.column_stride &&
        to.row_stride == columns * to.column_stride) {
        columns *= rows;
        rows = 1;
    } else if (columns < 4 && rows > columns) {
        convert(type, transposed(from), transposed(to), columns, rows);
        return;
    }
    switch (type) {
    case BTY_BOOL: convert_type(BTY_BOOL, from, to, rows, columns); break;
    case BTY_U8: convert_type(BTY_U8, from, to, rows, columns); break;
    case BTY_I8: convert_type(BTY_I8, from, to, rows, columns); break;
    case BTY_U16: convert_type(BTY_U16, from, to, rows, columns); break;
    case BTY_I16: convert_type(BTY_I16, from, to, rows, columns); break;
    case BTY_U32: convert_type(BTY_U32, from, to, rows, columns); break;
    case BTY_I32: convert_type(BTY_I32, from, to, rows, columns); break;
    case BTY_U64: convert_type(BTY_U64, from, to, rows, columns); break;
    case BTY_I64: convert_type(BTY_I64, from, to, rows, columns); break;
    case BTY_F16: convert_type(BTY_F16, from, to, rows, columns); break;
    case BTY_BF16: convert_type(BTY_BF16, from, to, rows, columns); break;
    case BTY_F32: convert_type(BTY_F32, from, to, rows, columns); break;
    case BTY_F64: convert_type(BTY_F64, from, to, rows, columns); break;
    }
}

/* Keeps the compiler from loading a vector once for each use. */
BTY_INLINE vector in_register(vector values) {
#ifdef __FMA__
    __asm__("" : "+v"(values));
#endif
    return values;
}

/* The sums of a row are `spacing` apart, and the second row is `offset` after the first. What the
 * first needs for a tap, the second needs for the tap `lag` earlier, so one load serves both while
 * each still takes its taps in order. A lag of all the taps shares nothing. */
BTY_INLINE void filter_block(const bty_direct_task *task, int64_t at, int64_t spacing,
                             int64_t offset, int64_t lag, bool streamed) {
    const real *taps = task->taps;
    const real *start = (const real *)task->samples + at;
    const real *samples = start;
    const int64_t count = task->tap_count;
    const int64_t step = task->step;
    vector first[SUMS] = {0};
    vector second[SUMS] = {0};
    for (int64_t tap = 0; tap < lag; tap++, samples += step)
        UNROLLED for (int i = 0; i < SUMS; i++) first[i] =
            add_product(load(samples + i * spacing), repeated(taps[tap]), first[i]);
    for (int64_t tap = lag; tap < count; tap++, samples += step) {
        UNROLLED for (int i = 0; i < SUMS; i++) {
            const vector shared = in_register(load(samples + i * spacing));
            first[i] = add_product(shared, repeated(taps[tap]), first[i]);
            second[i] = add_product(shared, repeated(taps[tap - lag]), second[i]);
        }
    }
    samples = start + offset + (count - lag) * step;
    for (int64_t tap = count - lag; tap < count; tap++, samples += step)
        UNROLLED for (int i = 0; i < SUMS; i++) second[i] =
            add_product(load(samples + i * spacing), repeated(taps[tap]), second[i]);
    real *out = (real *)task->out + at;
    UNROLLED for (int i = 0; i < 2 * SUMS; i++) {
        const bool in_second = spacing == LANES ? i >= SUMS : i % 2;
        const int index = spacing == LANES ? i % SUMS : i / 2;
        store(out + i * LANES, in_second ? second[index] : first[index], streamed);
    }
}

static void filter_blocks(const bty_direct_task *given, int64_t at, int64_t end, bool streamed) {
    const bty_direct_task task = *given;
    const int64_t offset = LANES % task.step == 0 ? LANES : ROW;
    const int64_t lag =
        bty_min(offset % task.step ? INT64_MAX : offset / task.step, task.tap_count);
    const real *ahead = (const real *)task.samples + (task.tap_count - 1) * task.step;
    for (; at < end; at += BLOCK) {
        if (task.upcoming)
            prefetch_far(task.upcoming + (size_t)at * sizeof(real), BLOCK * sizeof(real));
        else
            prefetch_ahead(ahead + at, BLOCK * sizeof(real));
        if (offset == LANES)
            filter_block(&task, at, 2 * LANES, LANES, lag, streamed);
        else
            filter_block(&task, at, LANES, ROW, lag, streamed);
    }
}

/* For fewer outputs than a block. The last vector overlaps the one before. */
static void filter_few(const bty_direct_task *task) {
    const real *samples = task->samples;
    const real *taps = task->taps;
    for (int64_t at = 0; task->count >= LANES && at < task->count; at += 2 * LANES) {
        const int64_t places[2] = {bty_min(at, task->count - LANES),
                                   bty_min(at + LANES, task->count - LANES)};
        vector sums[2] = {0};
        for (int64_t tap = 0; tap < task->tap_count; tap++)
            UNROLLED for (int i = 0; i < 2; i++) sums[i] = add_product(
                load(samples + places[i] + tap * task->step), repeated(taps[tap]), sums[i]);
        UNROLLED for (int i = 0; i < 2; i++) store((real *)task->out + places[i], sums[i], false);
    }
    for (int64_t at = 0; task->count < LANES && at < task->count; at++) {
        real sum = 0;
        for (int64_t tap = 0; tap < task->tap_count; tap++)
            sum = real_add_product(samples[at + tap * task->step], taps[tap], sum);
        ((real *)task->out)[at] = sum;
    }
}

/* Aligned blocks do the middle. Blocks that overlap them, with equal results, do the two ends. */
static void direct(const bty_direct_task *task) {
    if (task->count < BLOCK) {
        filter_few(task);
        return;
    }
    const bool long_enough = task->count >= 8 * BLOCK;
    const int64_t begin = long_enough ? reals_to_alignment(task->out) : 0;
    const int64_t end = task->count - (task->count - begin) % BLOCK;
    if (begin > 0)
        filter_blocks(task, 0, BLOCK, false);
    filter_blocks(task, begin, end, task->streamed && long_enough);
    if (end < task->count)
        filter_blocks(task, task->count - BLOCK, task->count, false);
    if (task->streamed)
        finish_streaming();
}

const bty_filter_kernels REAL_KERNEL(filters) = {
    .lanes = LANES,
    .best_columns = ROW,
    .tap_cost = (VECTOR_BYTES == 64   ? 0.25
                 : VECTOR_BYTES == 32 ? 0.2
                                      : 0.38) /
                LANES,
    .level_cost = (VECTOR_BYTES == 32 ? 1.6 : 2.2) / LANES,
    .convert = convert,
    .direct = direct,
    .transform_taps = REAL_KERNEL(transform_taps),
    .overlap_save = REAL_KERNEL(overlap_save),
    .store_outputs = REAL_KERNEL(store_outputs),
    .find_quiet_run = REAL_KERNEL(find_quiet_run),
    .apply_non_finite = REAL_KERNEL(apply_non_finite),
};
