/* The CPU kernels. Each instruction set has one table of them, built from the same sources.
 * Kernels never allocate, fail or start threads. */
#ifndef BTY_CPU_KERNELS_H
#define BTY_CPU_KERNELS_H

#include "core/backend.h"
#include "cpu/tuning.h"

/* A thread's private counters. A cell's count is the sum over the copies, plus its narrow counter.
 */
typedef struct bty_counters {
    uint32_t *wide;
    uint8_t *narrow;      /* null, or one copy that carries into the first wide one */
    uint32_t copies;      /* a power of two, up to BTY_COPIES */
    uint32_t copy_stride; /* in counters */
} bty_counters;

/* `samples` is contiguous, and of the widened type that the rule was planned for. */
typedef struct bty_class_kernels {
    void (*map)(const bty_rule *rule, const void *samples, int count, uint32_t *slots);
    void (*count)(const bty_rule *rule, const void *samples, int64_t count, bty_counters counters);
} bty_class_kernels;

typedef struct bty_kernels {
    const char *name;
    const bty_class_kernels *classes[BTY_CLASS_COUNT];

    /* Copy strided elements to a contiguous buffer, unchanged or as their widened type. */
    void (*gather)(int size, const char *data, int64_t stride, int count, void *out);
    void (*widen)(bty_type type, const char *data, int64_t stride, int count, void *out);

    /* Count bit patterns or cells. */
    void (*count_bytes)(const uint8_t *bytes, int64_t count, bty_counters counters);
    void (*count_halves)(const uint16_t *halves, int64_t count, bty_counters counters);
    void (*count_cells)(const uint32_t *cells, int64_t count, bty_counters counters);

    /* cells[i] = bty_extend_cell(cells[i], missing, slots[i], bins) */
    void (*extend_cells)(uint32_t *cells, const uint32_t *slots, int count, uint32_t bins,
                         uint32_t missing);
    /* Sends masked samples to their cell, then adds first + i * step. `mask` may be
     * null. */
    void (*place_cells)(uint32_t *cells, const uint8_t *mask, int count, uint32_t cells_per_slice,
                        uint32_t first, uint32_t step);

    /* Adds up to BTY_BATCH weights of a widened type, or their squares, to the given rows. */
    void (*add_weights)(bty_type type, const void *weights, bool squares, const uint32_t *rows,
                        int count, bty_sums sums);

    /* Lowers the gaps to take in contiguous elements. */
    void (*narrow_gaps)(const bty_key_filter *filter, const void *data, int64_t count,
                        bty_gaps *gaps);
} bty_kernels;

/* The best table that the processor runs and the context allows. */
const bty_kernels *bty_cpu_kernels(const bty_context *context);

#endif
