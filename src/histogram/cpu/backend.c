/* The CPU's table for histograms, and its work on whole columns. */
#include "histogram/cpu/fill.h"

/* With AVX-512 but without its byte instructions, AVX2's kernels count the integers. */
static bty_histogram_kernels early_avx512;

static void mix_early_avx512(void) {
    const bty_histogram_kernels *narrow = BTY_KERNELS(bty_histogram_kernels, BTY_ISA_AVX2);
    early_avx512 = *BTY_KERNELS(bty_histogram_kernels, BTY_ISA_AVX512);
    early_avx512.classes[BTY_CLASS_I32] = narrow->classes[BTY_CLASS_I32];
    early_avx512.classes[BTY_CLASS_I64] = narrow->classes[BTY_CLASS_I64];
    early_avx512.count_bytes = narrow->count_bytes;
    early_avx512.count_channel = narrow->count_channel;
    early_avx512.count_u16 = narrow->count_u16;
}

const bty_histogram_kernels *bty_histogram_kernels_for(const bty_context *context) {
    static pthread_once_t mixed = PTHREAD_ONCE_INIT;
    const bty_isa isa = bty_cpu_isa(context);
    if (isa == bty_byte_isa(context))
        return BTY_KERNELS(bty_histogram_kernels, isa);
    pthread_once(&mixed, mix_early_avx512);
    return &early_avx512;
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
        if (!reading->sums.words)
            memcpy(reading->out + line * reading->line_length, reading->counts + start,
                   (size_t)reading->line_length * sizeof *reading->out);
        else
            for (int64_t i = 0; i < reading->line_length; i++)
                fits &= bty_read_sum(reading, start + i, line * reading->line_length + i);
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

const bty_histogram_backend bty_cpu_histogram_backend = {bty_cpu_fill, carry, read_cells,
                                                         .accumulate = accumulate};
