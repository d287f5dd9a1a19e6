/* The CPU's kernels for histograms. */
#ifndef BTY_HISTOGRAM_CPU_KERNELS_H
#define BTY_HISTOGRAM_CPU_KERNELS_H

#include "device/cpu/isa.h"
#include "histogram/job.h"

/* A thread's private counters. A cell's count is the sum over the copies, plus its narrow
 * counter. */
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

/* The same for values and their exact squares together, in rows of one cache line. A value's
 * magnitude decides whether it fits. A row has its count, two lanes of the values and four of the
 * squares, and a spare one. */
enum { BTY_MOMENT_LANES = 8, BTY_FIRST_SQUARE_LANE = 3, BTY_END_SQUARE_LANE = 7 };

typedef struct bty_moment_lanes {
    uint64_t (*rows)[BTY_MOMENT_LANES];
    uint32_t copies, copy_stride;
    int32_t grids[BTY_MOMENT_LANES];
    double rounders[BTY_MOMENT_LANES];
    bty_magnitudes range;
} bty_moment_lanes;

/* Variations are taken in groups of this many. They are split as bty_lanes has it, but into parts
 * of 52 bits, so that weights need only two lanes and their squares three. The price is that a lane
 * has room for few samples. A group's table has a row for each cell, with a word for each variation
 * in each lane. */
enum { BTY_GROUPED_VARIATIONS = 4, BTY_WIDE_PART_BITS = 52, BTY_MAX_WIDE_LANES = 3 };
enum { BTY_MAX_WIDE_PARTS = (1 << (64 - BTY_WIDE_PART_BITS)) - 1 };

BTY_INLINE int bty_wide_lanes_for(bool squares) {
    return BTY_MAX_WIDE_LANES - !squares;
}

typedef struct bty_wide_lanes {
    int32_t grids[BTY_MAX_WIDE_LANES];
    double rounders[BTY_MAX_WIDE_LANES];
} bty_wide_lanes;

/* A group's weights for some samples. With a stride of 1, each variation's are contiguous. With any
 * other, a sample's are, from weights[0] on. */
typedef struct bty_variation_group {
    const double *weights[BTY_GROUPED_VARIATIONS];
    int64_t stride;
    uintptr_t upcoming; /* where weights that are as many and contiguous are to be prefetched */
    int count;
    const uint32_t *cells;
    bool has_runs; /* whether so many neighbours share a cell that it pays to look for them */
} bty_variation_group;

/* `samples` is contiguous, and of the widened type that the binner was planned for. */
typedef struct bty_class_kernels {
    void (*map)(const bty_binner *binner, const void *samples, int count, uint32_t *slots);
    void (*count)(const bty_binner *binner, const void *samples, int64_t count,
                  bty_counters counters);
} bty_class_kernels;

typedef struct bty_histogram_kernels {
    const bty_class_kernels *classes[BTY_CLASS_COUNT];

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

    /* Moves each cell to its sample's category. The categories are of a widened type. */
    void (*choose_categories)(uint32_t *cells, bty_type type, const void *categories, int count,
                              uint32_t category_cells, uint32_t category_count);

    /* The rest take up to BTY_BATCH factors. This rounds those of a widened type to f64. */
    void (*round_factors)(bty_type type, const void *factors, int count, double *out);
    bool (*are_ordinary)(bty_magnitudes range, const double *factors, int count);
    /* One piece of each ordinary sample's term. */
    void (*find_pieces)(const bty_term *term, int piece, const double *const *factors, int count,
                        double *out);
    /* Adds any doubles to rows that have room for them. */
    void (*add_doubles)(const double *terms, const uint32_t *rows, int count,
                        const bty_column *column);
    void (*add_extremes)(const double *values, const uint32_t *rows, int count, bool are_minima,
                         bool skips_nan, uint64_t *keys);

    /* Strays are counted but not added. Lists their indices, and returns their number. */
    int (*add_to_lanes)(const bty_lanes *lanes, const double *weights, const uint32_t *rows,
                        int count, int *strays);
    /* The same for a group's weights, or their squares. A stray is a sample, which has had zeros
     * added in place of all its weights. */
    int (*add_variations)(const bty_wide_lanes *lanes, const bty_variation_group *group,
                          bool squares, uint64_t *table, int *strays);
    /* Adds values that are all in the lanes' range. */
    void (*add_moments)(const bty_moment_lanes *lanes, const double *values, const uint32_t *rows,
                        int count);

    /* Rounds the host's rows to f64, without their flags and strays. Returns false, having done
     * nothing, if they are wide or reach beyond the normal doubles. */
    bool (*round_rows)(const bty_column *column, int64_t count, double *out);
} bty_histogram_kernels;

BTY_DECLARE_KERNELS(bty_histogram_kernels, bty_histogram_kernels);

const bty_histogram_kernels *bty_histogram_kernels_for(const bty_context *context);

#ifdef KERNEL
extern const bty_class_kernels KERNEL(i32), KERNEL(i64), KERNEL(f32), KERNEL(f64);
void KERNEL(count_bytes)(const uint8_t *bytes, int64_t count, bty_counters counters);
bool KERNEL(count_channel)(const uint8_t *bytes, int64_t stride, int64_t count,
                           bty_counters counters);
void KERNEL(count_u16)(const uint16_t *patterns, int64_t count, bty_counters counters);
void KERNEL(count_cells)(const uint32_t *cells, int64_t count, bty_counters counters);
void KERNEL(extend_cells)(uint32_t *cells, const uint32_t *slots, int count, uint32_t bins,
                          uint32_t missing);
void KERNEL(place_cells)(uint32_t *cells, const uint8_t *mask, int count, uint32_t cells_per_slice,
                         uint32_t first, uint32_t step);
void KERNEL(choose_categories)(uint32_t *cells, bty_type type, const void *categories, int count,
                               uint32_t category_cells, uint32_t category_count);
void KERNEL(round_factors)(bty_type type, const void *factors, int count, double *out);
bool KERNEL(are_ordinary)(bty_magnitudes range, const double *factors, int count);
void KERNEL(find_pieces)(const bty_term *term, int piece, const double *const *factors, int count,
                         double *out);
void KERNEL(add_doubles)(const double *terms, const uint32_t *rows, int count,
                         const bty_column *column);
void KERNEL(add_extremes)(const double *values, const uint32_t *rows, int count, bool are_minima,
                          bool skips_nan, uint64_t *keys);
void KERNEL(add_moments)(const bty_moment_lanes *lanes, const double *values, const uint32_t *rows,
                         int count);
int KERNEL(add_variations)(const bty_wide_lanes *lanes, const bty_variation_group *group,
                           bool squares, uint64_t *table, int *strays);
bool KERNEL(round_rows)(const bty_column *column, int64_t count, double *out);
int KERNEL(add_to_lanes)(const bty_lanes *lanes, const double *weights, const uint32_t *rows,
                         int count, int *strays);
/* Counts into one table of 256, by positional population count, which needs the byte instructions.
 * Meanwhile it prefetches `size` bytes for each, from the address `upcoming` on. */
void bty_count_bytes_by_bits(const uint8_t *bytes, int64_t count, uint32_t *counts,
                             uintptr_t upcoming, size_t size);

#endif

#endif
