/* Adds weights exactly. A vector pass splits them into digits, and a scalar pass adds those. Every
 * weight costs the same, however large or small. */
#include "device/cpu/kernel.h"
#include "histogram/cpu/kernels.h"

BTY_INLINE bty_addend addend_at(bty_type type, const void *weights, bool squares, int64_t index) {
    const int size = bty_size_of(type);
    const uint64_t bits = bty_load_bits((const char *)weights + index * size, size);
    return squares ? bty_split_f64(bty_square_weight(type, bits)) : bty_split_weight(type, bits);
}

BTY_INLINE void add_typed(bty_type type, const void *restrict weights, bool squares,
                          const uint32_t *restrict rows, int count, bty_sums sums) {
    const int part_count = squares || type == BTY_F64 ? BTY_PARTS : BTY_PARTS - 1;
    const uint32_t row_words = (uint32_t)bty_row_words(sums.window);
    const int32_t last = sums.window.count - BTY_PARTS;
    _Alignas(64) int64_t parts[BTY_PARTS][BTY_BATCH];
    _Alignas(64) uint64_t offsets[BTY_BATCH];
    _Alignas(64) uint32_t non_finite[BTY_BATCH];
    for (int i = 0; i < count; i++) {
        const bty_addend addend = addend_at(type, weights, squares, i);
        /* Zeros and non-finite weights may lie outside the window, but add nothing. */
        int32_t digit = addend.digit - sums.window.first;
        digit = digit < 0 ? 0 : digit;
        digit = digit > last ? last : digit;
        offsets[i] = (uint64_t)rows[i] * row_words + (uint32_t)(1 + digit);
        for (int part = 0; part < part_count; part++)
            parts[part][i] = bty_signed_part(&addend, part);
        non_finite[i] = addend.non_finite;
    }
#pragma GCC unroll 4
    for (int i = 0; i < count; i++) {
        /* Volatile keeps these as single words: a wider access that half overlaps the last weight's
         * would stall. */
        volatile int64_t *digits = sums.words + offsets[i];
        for (int part = 0; part < part_count; part++)
            digits[part] += parts[part][i];
    }
    uint32_t any = 0;
    for (int i = 0; i < count; i++)
        any |= non_finite[i];
    for (int i = 0; BTY_UNLIKELY(any) && i < count; i++)
        sums.words[(uint64_t)rows[i] * row_words] |= non_finite[i];
}

BTY_INLINE void add_any(bty_type type, const void *weights, bool squares, const uint32_t *rows,
                        int count, bty_sums sums) {
    switch (type) {
    case BTY_U32: add_typed(BTY_U32, weights, squares, rows, count, sums); break;
    case BTY_I32: add_typed(BTY_I32, weights, squares, rows, count, sums); break;
    case BTY_U64: add_typed(BTY_U64, weights, squares, rows, count, sums); break;
    case BTY_I64: add_typed(BTY_I64, weights, squares, rows, count, sums); break;
    case BTY_F32: add_typed(BTY_F32, weights, squares, rows, count, sums); break;
    default: add_typed(BTY_F64, weights, squares, rows, count, sums); break;
    }
}

void KERNEL(add_weights)(bty_type type, const void *weights, bool squares, const uint32_t *rows,
                         int count, bty_sums sums) {
    if (squares) {
        add_any(type, weights, true, rows, count, sums);
    } else {
        prefetch_ahead(weights, (size_t)count * (size_t)bty_size_of(type));
        add_any(type, weights, false, rows, count, sums);
    }
}
