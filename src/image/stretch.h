/* The stretch of any type into one that a screen can show. */
#ifndef BTY_IMAGE_STRETCH_H
#define BTY_IMAGE_STRETCH_H

#include "image/slices.h"

#include <math.h>

BTY_BEGIN_C

/* A sample x is first replaced by (x - origin) * scale. The origin keeps the last digits of large
 * integers, and the scale keeps the differences of huge floats finite. */
typedef struct bty_ramp {
    bty_i128 origin;
    double scale, low, high;
} bty_ramp;

BTY_INLINE double bty_ramp_sample(bty_type type, bty_i128 origin, uint64_t bits) {
    return origin != 0 ? (double)(bty_integer_value(type, bits) - origin)
                       : bty_real_value(type, bits);
}

/* Where a ramp takes a sample, for bty_level_bits() to finish. `type` is u8, u16 or f32. */
BTY_INLINE double bty_ramp_level(bty_type type, bty_ramp line, double sample) {
    const double top = type == BTY_F32 ? 1 : type == BTY_U8 ? UINT8_MAX : UINT16_MAX;
    const double span = line.high > line.low ? line.high - line.low : 1;
    const double x = sample * line.scale;
    const double level = x > line.high ? top : x > line.low ? (x - line.low) * top / span : 0;
    /* The sum has no room for a fraction, so it rounds to the nearest whole number. */
    return type != BTY_F32 ? level + 0x1p52 : isnan(x) ? x : level;
}

/* Only the low bits, those of an element, count. */
BTY_INLINE uint64_t bty_level_bits(bty_type type, double level) {
    if (type != BTY_F32)
        return bty_f64_bits(level);
    return isnan((float)level) ? (uint32_t)bty_nan_bits(BTY_F32) : bty_f32_bits((float)level);
}

/* Narrows a mask of floats to those that are finite. */
typedef struct bty_finite_job {
    bty_type type;
    bty_sequence samples, mask;
    uint8_t *taken;
} bty_finite_job;

BTY_INLINE void bty_mark_if_finite(const bty_finite_job *job, int64_t index) {
    job->taken[index] =
        isfinite(bty_float_value(job->type, bty_sequence_bits(&job->samples, index))) &&
        bty_mask_takes(&job->mask, index);
}

/* These take one slice, in the back end's own memory. */
typedef struct bty_stretch_backend {
    bty_status (*follow_ramp)(bty_work *work, bty_ramp line, const bty_array *from,
                              const bty_array *to);
    bty_status (*mark_finite)(bty_context *context, const bty_finite_job *job);
} bty_stretch_backend;

BTY_DECLARE_BACKENDS(stretch);

/* The arguments are those of bty_stretch(), checked except for their types. */
bty_status bty_stretch_to_type(bty_context *context, const bty_array *image, bty_fraction low,
                               bty_fraction high, const bty_levels_options *options,
                               const bty_array *out);

BTY_END_C

#endif
