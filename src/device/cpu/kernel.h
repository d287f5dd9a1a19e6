/* The kernels of the instruction set being compiled, whose name BTY_ISA_NAME ends each of theirs.
 * device/cpu/kernels.h has their contracts. */
#ifndef BTY_DEVICE_CPU_KERNEL_H
#define BTY_DEVICE_CPU_KERNEL_H

#include "device/cpu/kernels.h"

#define KERNEL(name) BTY_JOIN(bty_##name, BTY_ISA_NAME)

/* For loops of a constant length up to 16. Clang takes a number as the factor to unroll by. */
#ifdef __clang__
#define UNROLLED _Pragma("unroll")
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

extern const bty_class_kernels KERNEL(i32), KERNEL(i64), KERNEL(f32), KERNEL(f64);
extern const bty_key_kernels BTY_JOIN(KERNEL(keys), 1), BTY_JOIN(KERNEL(keys), 2),
    BTY_JOIN(KERNEL(keys), 4), BTY_JOIN(KERNEL(keys), 8);
extern const bty_filter_kernels BTY_JOIN(KERNEL(filters), 4), BTY_JOIN(KERNEL(filters), 8);

void KERNEL(gather)(int size, const char *data, int64_t stride, int count, void *out);
void KERNEL(widen)(bty_type type, const char *data, int64_t stride, int count, void *out);
void KERNEL(count_bytes)(const uint8_t *bytes, int64_t count, bty_counters counters);
bool KERNEL(count_channel)(const uint8_t *bytes, int64_t stride, int64_t count,
                           bty_counters counters);
void KERNEL(count_u16)(const uint16_t *patterns, int64_t count, bty_counters counters);
void KERNEL(count_cells)(const uint32_t *cells, int64_t count, bty_counters counters);
void KERNEL(extend_cells)(uint32_t *cells, const uint32_t *slots, int count, uint32_t bins,
                          uint32_t missing);
void KERNEL(place_cells)(uint32_t *cells, const uint8_t *mask, int count, uint32_t cells_per_slice,
                         uint32_t first, uint32_t step);
void KERNEL(add_weights)(bty_type type, const void *weights, bool squares, const uint32_t *rows,
                         int count, bty_sums sums);
void KERNEL(weights_to_f64)(bty_type type, const void *weights, bool squares, int count,
                            double *out);
int KERNEL(add_to_lanes)(const bty_lanes *lanes, const double *weights, const uint32_t *rows,
                         int count, int *strays);
void KERNEL(find_margins)(const bty_key_filter *filter, const void *data, int64_t count,
                          bty_margins *margins);
void KERNEL(sort_words)(uint32_t *words, int count);
int64_t KERNEL(partition)(const bty_order *order, uint64_t pivot, const void *from, int64_t count,
                          void *low, void *high);
void KERNEL(expand)(const bty_expand_job *job, int64_t begin, int64_t end);
uint64_t KERNEL(add_up)(const bty_scan_job *job, int64_t begin, int64_t end);
bool KERNEL(scan)(const bty_scan_job *job, int64_t begin, int64_t end, uint64_t carry);
void KERNEL(look_up)(int size, int64_t channels, const void *tables, const void *from, void *to,
                     int64_t pixels);

/* These two need bty_has_byte_instructions(). */

/* Looks up the first of some pixels of bytes, and returns how many. */
int64_t bty_look_up_by_permutes(int64_t channels, const uint8_t *tables, const uint8_t *from,
                                uint8_t *to, int64_t pixels);
/* Counts into one table of 256, by positional population count. Meanwhile it
 * prefetches `size` bytes for each, from the address `upcoming` on. */
void bty_count_bytes_by_bits(const uint8_t *bytes, int64_t count, uint32_t *counts,
                             uintptr_t upcoming, size_t size);

/* Takes an integer, as the address may be past the end of an array. */
BTY_INLINE void prefetch(uintptr_t address, size_t bytes) {
    for (size_t offset = 0; offset < bytes; offset += 64)
        __builtin_prefetch((const void *)(address + offset)); // NOLINT(performance-no-int-to-ptr)
}

/* The same, no nearer than the L2 cache. */
BTY_INLINE void prefetch_far(uintptr_t address, size_t bytes) {
    for (size_t at = 0; at < bytes; at += 64)
        __builtin_prefetch((const void *)(address + at), 0, 2); // NOLINT(performance-no-int-to-ptr)
}

BTY_INLINE void prefetch_ahead(const void *data, size_t bytes) {
    prefetch((uintptr_t)data + BTY_PREFETCH_BYTES, bytes);
}

/* Orders stores that bypassed the cache before any that follow. */
BTY_INLINE void finish_streaming(void) {
#ifdef __SSE2__
    __builtin_ia32_sfence();
#endif
}

#endif
