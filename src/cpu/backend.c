#include "cpu/cpu.h"

static bty_status succeed(bty_context *context) {
    (void)context;
    return BTY_OK;
}

static bty_status check_pointer(bty_context *context, const void *data, const char *name) {
    (void)context, (void)data, (void)name;
    return BTY_OK;
}

static bty_status allocate(bty_context *context, const bty_heap *heap, size_t bytes,
                           const char *purpose, void **memory) {
    *memory = bty_allocate(context, &heap->allocator, bytes, purpose);
    return *memory ? BTY_OK : BTY_ERROR_MEMORY;
}

static void release(bty_context *context, const bty_heap *heap, void *memory, size_t bytes) {
    (void)context;
    bty_release(&heap->allocator, memory, bytes);
}

static bty_status zero(bty_context *context, const bty_heap *heap, void *memory, size_t bytes) {
    (void)context, (void)heap;
    memset(memory, 0, bytes);
    return BTY_OK;
}

static bty_status copy_rows(bty_context *context, const bty_heap *heap, bty_copy copy) {
    (void)context, (void)heap;
    for (size_t row = 0; row < copy.rows; row++)
        memcpy((char *)copy.to + row * copy.to_pitch,
               (const char *)copy.from + row * copy.from_pitch, copy.bytes);
    return BTY_OK;
}

static bty_status carry(bty_context *context, bty_sums sums, int64_t rows) {
    (void)context;
    bty_sums_carry(sums, rows);
    return BTY_OK;
}

static bty_status read_cells(bty_context *context, const bty_reading *reading) {
    bool fits = true;
    for (int64_t line = 0; line < reading->lines; line++) {
        const int64_t start = bty_line_start(reading, (uint32_t)line);
        uint64_t *out = reading->out + line * reading->line_length;
        if (!reading->sums.words)
            memcpy(out, reading->counts + start, (size_t)reading->line_length * sizeof *out);
        else
            for (int64_t i = 0; i < reading->line_length; i++)
                fits &= bty_read_sum(reading, start + i, &out[i]);
    }
    return fits ? BTY_OK : BTY_FAIL(context, BTY_ERROR_OVERFLOW, BTY_OVERFLOW_TEXT);
}

const bty_backend bty_cpu_backend = {
    .start = succeed,
    .check_pointer = check_pointer,
    .allocate = allocate,
    .release = release,
    .zero = zero,
    .copy = copy_rows,
    .fill = bty_cpu_fill,
    .carry = carry,
    .read = read_cells,
    .extremes = bty_cpu_extremes,
};
