/* The CPU kernels. Each instruction set has one table of them, built from the same sources.
 * Kernels never allocate, fail or start threads. */
#ifndef BTY_DEVICE_CPU_KERNELS_H
#define BTY_DEVICE_CPU_KERNELS_H

#include "device/backend.h"
#include "device/cpu/tuning.h"
#include "filter/cpu/kernels.h"
#include "sort/cpu/kernels.h"

/* A thread's private counters. A cell's count is the sum over the copies, plus its narrow counter.
 */
typedef struct bty_counters {
    uint32_t *wide;
    uint8_t *narrow;      /* null, or one copy that carries into the first wide one */
    uint32_t copies;      /* a power of two, up to BTY_COPIES */
    uint32_t copy_stride; /* in counters */
    bool scrambled;       /* only the class kernels' count() supports this */
} bty_counters;

/* In a large table, keys that are multiples of a power of two would share one set of the cache.
 * This moves runs of 16 counters about within each 4,096, and is its own inverse. */
enum { BTY_SCRAMBLED_RUN = 16, BTY_SCRAMBLED_SPAN = 4096 };

BTY_INLINE uint32_t bty_place_of(uint32_t row, bool scrambled) {
    return row ^ (row >> 8 & (scrambled ? BTY_SCRAMBLED_SPAN - BTY_SCRAMBLED_RUN : 0));
}

enum { BTY_LANES = 4 };

/* A thread's quick sums. A weight is split into multiples of three ever finer powers of two, the
 * grids, which together span 128 bits. A row has a lane for its count and one for each grid, where
 * the bits of (part + rounder) add up as integers. A weight that does not fit is a stray. */
typedef struct bty_lanes {
    uint64_t (*rows)[BTY_LANES];
    uint32_t copies, copy_stride;
    int32_t finest_grid;        /* its exponent */
    double rounders[BTY_LANES]; /* 1.5 * 2^52 times each lane's grid */
    double most;                /* the greatest magnitude that fits */
} bty_lanes;

/* `samples` is contiguous, and of the widened type that the binner was planned for. */
typedef struct bty_class_kernels {
    void (*map)(const bty_binner *binner, const void *samples, int count, uint32_t *slots);
    void (*count)(const bty_binner *binner, const void *samples, int64_t count,
                  bty_counters counters);
} bty_class_kernels;

/* The sorting network may write past its words, up to a multiple of this many. */
enum { BTY_NETWORK_PADDING = 256 };

typedef struct bty_kernels {
    const char *name;
    const bty_class_kernels *classes[BTY_CLASS_COUNT];
    const bty_key_kernels *keys[9];       /* by the size of an element */
    const bty_filter_kernels *filters[2]; /* for f32 and f64 */

    /* Copy strided elements to a contiguous buffer, unchanged or as their widened type. */
    void (*gather)(int size, const char *data, int64_t stride, int count, void *out);
    void (*widen)(bty_type type, const char *data, int64_t stride, int count, void *out);

    /* Count bit patterns or cells. */
    void (*count_bytes)(const uint8_t *bytes, int64_t count, bty_counters counters);
    void (*count_u16)(const uint16_t *patterns, int64_t count, bty_counters counters);
    void (*count_cells)(const uint32_t *cells, int64_t count, bty_counters counters);
    /* Counts one of three or four interleaved channels where it lies. Returns false, having counted
     * nothing, for other strides and for bytes that seem to come in long runs, which are counted
     * sooner once gathered. Null where vectors count bytes. */
    bool (*count_channel)(const uint8_t *bytes, int64_t stride, int64_t count,
                          bty_counters counters);

    /* cells[i] = bty_extend_cell(cells[i], missing, slots[i], bins) */
    void (*extend_cells)(uint32_t *cells, const uint32_t *slots, int count, uint32_t bins,
                         uint32_t missing);
    /* Sends masked samples to their cell, then adds first + i * step. `mask` may be null. */
    void (*place_cells)(uint32_t *cells, const uint8_t *mask, int count, uint32_t cells_per_slice,
                        uint32_t first, uint32_t step);

    /* Adds up to BTY_BATCH weights of a widened type, or their squares, to the given rows. */
    void (*add_weights)(bty_type type, const void *weights, bool squares, const uint32_t *rows,
                        int count, bty_sums sums);

    /* Rounds such weights, or their squares, to f64. */
    void (*weights_to_f64)(bty_type type, const void *weights, bool squares, int count,
                           double *out);
    /* Strays are counted but not added. Lists their indices, and returns their number. */
    int (*add_to_lanes)(const bty_lanes *lanes, const double *weights, const uint32_t *rows,
                        int count, int *strays);

    /* Lowers the margins to take in contiguous elements. */
    void (*find_margins)(const bty_key_filter *filter, const void *data, int64_t count,
                         bty_margins *margins);

    /* `words` is aligned to 64 bytes. */
    void (*sort_words)(uint32_t *words, int count);

    /* Null without vectors. Elements whose keys are at most `pivot`, which is not the greatest key
     * of the type, go to `low` and the others to `high`. Both have room for all, and either may be
     * `from`. Returns how many went low. */
    int64_t (*partition)(const bty_order *order, uint64_t pivot, const void *from, int64_t count,
                         void *low, void *high);

    /* These do the elements of a job from `begin` up to `end`. A scan starts from `carry`, and
     * returns whether all its sums fit. */
    void (*expand)(const bty_expand_job *job, int64_t begin, int64_t end);
    uint64_t (*add_up)(const bty_scan_job *job, int64_t begin, int64_t end);
    bool (*scan)(const bty_scan_job *job, int64_t begin, int64_t end, uint64_t carry);

    /* Each interleaved channel has a table, with an entry for every bit pattern. */
    void (*look_up)(int size, int64_t channels, const void *tables, const void *from, void *to,
                    int64_t pixels);
} bty_kernels;

#ifdef __x86_64__
/* The additions to AVX-512 of Ice Lake and Zen 4. */
BTY_INLINE bool bty_has_byte_instructions(void) {
    return __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vbmi2") &&
           __builtin_cpu_supports("avx512bitalg") && __builtin_cpu_supports("gfni");
}
#endif

/* The best table that the processor runs and the context allows. */
const bty_kernels *bty_cpu_kernels(const bty_context *context);

#endif
