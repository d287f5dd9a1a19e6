#include "device/cpu/cpu.h"
#include "device/cpu/tuning.h"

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
        const int64_t start = bty_first_cell_of(reading, (uint32_t)line);
        uint64_t *out = reading->out + line * reading->line_length;
        if (!reading->sums.words)
            memcpy(out, reading->counts + start, (size_t)reading->line_length * sizeof *out);
        else
            for (int64_t i = 0; i < reading->line_length; i++)
                fits &= bty_read_sum(reading, start + i, &out[i]);
    }
    return bty_report(context, fits ? BTY_NO_FAULT : BTY_FAULT_SUM);
}

static bty_status accumulate(bty_context *context, const bty_reading *reading, uint64_t *words,
                             int64_t row_words) {
    (void)context;
    for (int64_t line = 0; line < reading->lines; line++) {
        uint64_t *row = words + bty_first_cell_of(reading, (uint32_t)line) * row_words;
        for (int64_t i = 1; i < reading->line_length; i++, row += row_words)
            for (int64_t word = 0; word < row_words; word++)
                row[row_words + word] =
                    bty_join_words(row[word], row[row_words + word], word == 0 && row_words > 1);
    }
    return BTY_OK;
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
    .accumulate = accumulate,
    .gather = bty_cpu_gather,
    .scan = bty_cpu_scan,
    .survey = bty_cpu_key_stats,
    .expand = bty_cpu_expand,
    .radix_sort = bty_cpu_radix_sort,
    .list_runs = bty_cpu_list_runs,
    .count_pass = bty_cpu_count_pass,
    .map_levels = bty_cpu_map_levels,
    .filter_cost = bty_cpu_filter_cost,
    .transform_taps = bty_cpu_transform_taps,
    .filter = bty_cpu_filter,
    .max_counted_keys = BTY_MAX_COUNTED_KEYS,
};
