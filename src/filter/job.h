/* A correlation as the back ends see it. A convolution arrives as one, with its taps reversed.
 *
 * A transform spreads the rounding error of its greatest sample over all of its outputs. The
 * automatic method therefore guards each transform. A sample is loud if its magnitude exceeds
 * `quiet_ratio` times the greatest, and an output whose window holds a loud sample is accurate
 * enough. The other outputs, the quiet ones, are filtered again with every sample that is greater
 * than those in their windows taken as zero, which changes none of them. That repeats until no
 * quiet output is left, and ordinary data has none to begin with. Samples that are not finite enter
 * a transform as zero, and their products are added to the outputs afterwards. */
#ifndef BTY_FILTER_JOB_H
#define BTY_FILTER_JOB_H

#include "array/lines.h"
#include "device/backend.h"

#include <math.h>

BTY_BEGIN_C

/* So few taps travel with a GPU's launch, and no transform would be much quicker. */
enum { BTY_MAX_TAPS_BY_VALUE = 64 };

enum { BTY_BEFORE, BTY_SLICE, BTY_AFTER, BTY_SIGNAL_PARTS };

/* The parts, end to end, with the mode continuing them for ever. */
typedef struct bty_signal {
    bty_type type;
    bty_filter_mode mode;
    double constant;
    int64_t length; /* of all parts */
    bty_line_view parts[BTY_SIGNAL_PARTS];
} bty_signal;

/* An exact filter cuts whole numbers into limbs of this many bits, which keep the number's sign. */
typedef struct bty_limbs {
    int count, bits;
} bty_limbs;

typedef struct bty_filter_job {
    bty_line_grid lines;
    bty_signal signal;
    int64_t first; /* the signal's index at which the first output's window starts */
    bty_line_view out;
    bty_type type; /* of the output and the arithmetic */
    int64_t tap_count;
    const void *taps; /* in that type */
    /* If those are null, a GPU reads the caller's own as it goes. */
    struct {
        const char *data;
        int64_t stride;
        bty_type type;
        bty_space space; /* there are up to BTY_MAX_TAPS_BY_VALUE in host memory */
    } raw_taps;

    /* The rest is for overlap-save. Two stretches of a line are the real and the imaginary part of
     * one transform. The scales are powers of two that keep it from overflowing. */
    int fft_bits; /* the logarithm of its length; 0 for the direct method */
    const void *spectra;
    double sample_scale, out_scale;
    double quiet_ratio; /* 0 if the transforms are not guarded */
    /* What an infinite sample is multiplied by: 1 or -1 if all taps have that sign, 0 if it takes
     * each tap in turn, or NaN for the method that makes no such distinction. */
    double infinity_factor;
    /* If exact, each limb of the samples is filtered with each limb of the taps, and the results
     * are rounded to whole numbers. Otherwise each has one limb. */
    bool exact;
    bty_limbs sample_limbs, tap_limbs;
} bty_filter_job;

/* A guard needs windows of this many samples. Shorter filters are quicker to apply directly. */
enum { BTY_MIN_GUARDED_TAPS = 32 };

/* Scaled for a transform, samples below this magnitude would lose digits as subnormal numbers. They
 * are never loud in a first transform, and a later one that has only such samples amplifies
 * them. */
BTY_INLINE double bty_faint_magnitude(bty_type type) {
    return type == BTY_F32 ? 0x1p-70 : 0x1p-900;
}

BTY_INLINE double bty_gain_for(bty_type type, double peak) {
    return peak > bty_faint_magnitude(type) ? 1 : type == BTY_F32 ? 0x1p60 : 0x1p200;
}

/* The outputs that each half of a transform gives. Whole cache lines of them keep later halves as
 * well aligned as the first. */
BTY_INLINE int64_t bty_fft_hop(const bty_filter_job *job) {
    const int64_t most = (INT64_C(1) << job->fft_bits) - job->tap_count + 1;
    return most < 32 ? most : most & -32;
}

BTY_INLINE int64_t bty_spectrum_bytes(const bty_filter_job *job) {
    return (int64_t)bty_size_of(job->type) << (job->fft_bits + 1);
}

/* What 1 is worth in a limb. */
BTY_INLINE double bty_limb_unit(bty_limbs limbs, int limb) {
    return bty_f64_from_bits((uint64_t)(1023 + limbs.bits * limb) << 52);
}

/* An infinity gives NaN. */
BTY_INLINE double bty_limb_of(double whole, bty_limbs limbs, int limb) {
    const double unit = bty_limb_unit(limbs, 1);
    const double from_limb_up = trunc(whole * bty_limb_unit(limbs, -limb));
    return from_limb_up - trunc(from_limb_up * bty_limb_unit(limbs, -1)) * unit;
}

/* Whether neighbouring lines lie closer together than a line's neighbouring samples. */
BTY_INLINE bool bty_lines_interleave(const bty_filter_job *job) {
    const bty_line_view *slice = &job->signal.parts[BTY_SLICE];
    return job->lines.shape[job->lines.ndim - 1] > 1 &&
           slice->line_strides[job->lines.ndim - 1] < bty_max(slice->stride, -slice->stride);
}

/* Samples of the endless signal that lie evenly in one part. */
typedef struct bty_signal_run {
    int part;      /* BTY_SIGNAL_PARTS where they are the constant */
    int direction; /* 1, -1, or 0 where one sample repeats */
    int64_t position, length;
} bty_signal_run;

/* After how many samples the endless signal repeats, or 0 if it does not. */
BTY_INLINE int64_t bty_period_of(const bty_signal *signal) {
    if (signal->mode == BTY_MODE_CONSTANT || signal->mode == BTY_MODE_NEAREST ||
        signal->length == 1)
        return 0;
    return signal->mode == BTY_MODE_WRAP ? signal->length
                                         : 2 * (signal->length - (signal->mode == BTY_MODE_MIRROR));
}

/* The modes' patterns, as if the signal had one part. */
BTY_INLINE bty_signal_run bty_run_outside(const bty_signal *signal, int64_t index) {
    const int64_t length = signal->length;
    const bty_filter_mode mode = signal->mode;
    bty_signal_run run = {mode == BTY_MODE_CONSTANT ? BTY_SIGNAL_PARTS : BTY_BEFORE, 0,
                          index < 0 ? 0 : length - 1, index < 0 ? -index : INT64_MAX};
    const int64_t period = bty_period_of(signal);
    if (period == 0)
        return run;
    int64_t phase = index < 0 ? index + period : index < period ? index : index - period;
    if (phase < 0 || phase >= period)
        phase = (index % period + period) % period;
    run.direction = phase < length ? 1 : -1;
    run.position = phase < length ? phase : period - phase - (mode == BTY_MODE_REFLECT);
    return run;
}

BTY_OUTLINE int64_t bty_index_outside(bty_filter_mode mode, int64_t length, int64_t index) {
    bty_signal signal;
    signal.mode = mode;
    signal.length = length;
    const bty_signal_run run = bty_run_outside(&signal, index);
    return run.part == BTY_SIGNAL_PARTS ? -1 : run.position;
}

/* The sample of a signal that stands at any index, or -1 for the constant. */
BTY_INLINE int64_t bty_index_within(bty_filter_mode mode, int64_t length, int64_t index) {
    return (uint64_t)index < (uint64_t)length ? index : bty_index_outside(mode, length, index);
}

/* The run that starts at any index. It is never empty. */
BTY_INLINE bty_signal_run bty_run_at(const bty_signal *signal, int64_t index) {
    bty_signal_run run = {BTY_BEFORE, 1, index, INT64_MAX};
    if (index < 0 || index >= signal->length)
        run = bty_run_outside(signal, index);
    if (run.part == BTY_SIGNAL_PARTS)
        return run;
    while (run.position >= signal->parts[run.part].length)
        run.position -= signal->parts[run.part++].length;
    if (run.direction != 0)
        run.length =
            run.direction > 0 ? signal->parts[run.part].length - run.position : run.position + 1;
    return run;
}

typedef struct bty_filter_backend {
    /* A guess at a job's nanoseconds, from its shape and method alone; infinite if the back end has
     * no transform of that length. */
    double (*filter_cost)(const bty_context *context, const bty_filter_job *job);
    /* Writes the spectra that the job needs, from each limb of its scaled taps in turn. The CPU has
     * room for one spectrum more, and keeps its roots of unity there. */
    bty_status (*transform_taps)(bty_context *context, const bty_filter_job *job, const void *taps,
                                 void *spectra);
    bty_status (*filter)(bty_context *context, const bty_filter_job *job);
} bty_filter_backend;

BTY_DECLARE_BACKENDS(filter);

BTY_END_C

#endif
