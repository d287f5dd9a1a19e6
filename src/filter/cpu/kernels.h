/* The CPU's kernels for filters. Each instruction set has a table for f32 and one for f64, and
 * "real" below means that type. */
#ifndef BTY_FILTER_CPU_KERNELS_H
#define BTY_FILTER_CPU_KERNELS_H

#include "device/cpu/isa.h"
#include "filter/job.h"

/* The shortest transform: 16 of the longest vectors. */
enum { BTY_MIN_FFT_BITS = 8 };

/* Rows and columns of elements, with strides in bytes. */
typedef struct bty_block {
    char *data;
    int64_t row_stride, column_stride;
} bty_block;

/* out[i] = sum over p of samples[i + p * step] * taps[p], for i below `count`. */
typedef struct bty_direct_task {
    const void *samples, *taps;
    void *out;
    int64_t count, step, tap_count;
    bool streamed; /* the outputs bypass the cache */
    uintptr_t
        upcoming; /* 0, or where `count` reals are to be prefetched, as the samples are cached */
} bty_direct_task;

/* One transform, for up to two hops of outputs. Samples and outputs are contiguous reals. */
typedef struct bty_fft_task {
    const bty_filter_job *job;
    const void *samples;
    void *out;
    int64_t count;
    int sample_limb, tap_limb; /* any but the first pair add to `out` */
    double ceiling;            /* if not 0, samples of a greater magnitude are taken as zero */
    void *room;                /* for one spectrum */
    uintptr_t upcoming;        /* the address of the next task's samples, to prefetch */
} bty_fft_task;

typedef struct bty_sample_summary {
    double peak; /* the greatest finite magnitude */
    bool all_finite;
} bty_sample_summary;

/* Consecutive outputs, and the greatest magnitude in their windows. */
typedef struct bty_quiet_run {
    int64_t begin, end;
    double peak;
} bty_quiet_run;

typedef struct bty_filter_kernels {
    int lanes;
    /* Columns that let the direct kernel use each load twice. */
    int best_columns;
    /* Nanoseconds per output for each tap, and per point for each level of a transform. */
    double tap_cost, level_cost;

    /* Rounds elements of any type to reals. */
    void (*convert)(bty_type type, bty_block from, bty_block to, int64_t rows, int64_t columns);
    void (*direct)(const bty_direct_task *task);
    void (*transform_taps)(const bty_filter_job *job, const void *taps, const void *roots,
                           void *spectrum);
    /* Leaves the filtered samples in the task's room. Those that are not finite count as zero. */
    bty_sample_summary (*overlap_save)(const bty_fft_task *task);
    /* Moves the outputs from `begin` up to `end` from the room to their places. */
    void (*store_outputs)(const bty_fft_task *task, int64_t begin, int64_t end);
    /* The first run of outputs, from `from` on, whose windows hold no NaN and no magnitude above
     * `limit`. It is as long as it can be, and empty if there is none. */
    bty_quiet_run (*find_quiet_run)(const bty_fft_task *task, double limit, int64_t from);
    /* Replaces each output whose window holds samples that are not finite by their products'
     * sum. */
    void (*apply_non_finite)(const bty_fft_task *task);
} bty_filter_kernels;

/* Writes all of a task's outputs, with the guard that its job asks for. */
void bty_filter_by_transform(const bty_filter_kernels *kernels, bty_fft_task task);
/* The nanoseconds of one transform, without moving its samples to or from memory. */
double bty_transform_cost(const bty_filter_kernels *kernels, const bty_filter_job *job);

/* A transform splits polynomials in two, again and again: one taken modulo z^2n - c^2 into those
 * modulo z^n - c and z^n + c. If the parts at each level are numbered in that order, then at every
 * level part b splits with c = root(b) = exp(-i pi 0.b0 b1 b2 ...), where b0 is b's lowest bit.
 *
 * A group of four vectors is split in four, and then its lanes are, two levels to a step. The table
 * starts with a complex vector for each step of each group: in each lane, root(2b) for the part b
 * that the lane then holds. From the middle of the table on come root(0), root(1) ... as pairs. */
void bty_write_roots(const bty_filter_job *job, int lanes, void *roots);

BTY_DECLARE_KERNELS(bty_filter_kernels, bty_filters_4);
BTY_DECLARE_KERNELS(bty_filter_kernels, bty_filters_8);

#endif
