/* The kernels of the instruction set being compiled, whose name BTY_ISA_NAME ends each of theirs.
 * cpu/kernels.h has their contracts. */
#ifndef BTY_CPU_KERNELS_DECLARE_H
#define BTY_CPU_KERNELS_DECLARE_H

#include "cpu/kernels.h"

#define KERNEL(name) BTY_JOIN(bty_##name, BTY_ISA_NAME)

extern const bty_class_kernels KERNEL(i32), KERNEL(i64), KERNEL(f32), KERNEL(f64);

void KERNEL(gather)(int size, const char *data, int64_t stride, int count, void *out);
void KERNEL(widen)(bty_type type, const char *data, int64_t stride, int count, void *out);
void KERNEL(count_bytes)(const uint8_t *bytes, int64_t count, bty_counters counters);
void KERNEL(count_halves)(const uint16_t *halves, int64_t count, bty_counters counters);
void KERNEL(count_cells)(const uint32_t *cells, int64_t count, bty_counters counters);
void KERNEL(extend_cells)(uint32_t *cells, const uint32_t *slots, int count, uint32_t bins,
                          uint32_t missing);
void KERNEL(place_cells)(uint32_t *cells, const uint8_t *mask, int count, uint32_t cells_per_slice,
                         uint32_t first, uint32_t step);
void KERNEL(add_weights)(bty_type type, const void *weights, bool squares, const uint32_t *rows,
                         int count, bty_sums sums);
void KERNEL(narrow_gaps)(const bty_key_filter *filter, const void *data, int64_t count,
                         bty_gaps *gaps);

/* AVX-512 only: counts into one table of 256, by positional population count. */
void bty_count_bytes_by_bits(const uint8_t *bytes, int64_t count, uint32_t *counts);

/* Asks for the `bytes` that lie BTY_PREFETCH_BYTES on from `data`, which may be past its end. */
BTY_INLINE void prefetch_ahead(const void *data, size_t bytes) {
    for (size_t offset = 0; offset < bytes; offset += 64)
        // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not go past the end
        __builtin_prefetch((const void *)((uintptr_t)data + BTY_PREFETCH_BYTES + offset));
}

#endif
