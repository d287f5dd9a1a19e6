/* Equalising and stretching: from a slice's cumulative counts to its table of new values. A level
 * is a value minus the type's least. */
#ifndef BTY_IMAGE_JOB_H
#define BTY_IMAGE_JOB_H

#include "array/layout.h"
#include "device/backend.h"

BTY_BEGIN_C

/* The image is planes of interleaved channels. Each plane is contiguous, and `out` is laid out
 * alike. */
typedef struct bty_levels_job {
    bty_type type;
    bool stretch;
    bty_fraction low, high;
    int64_t slices;
    uint32_t levels;
    bool counted_here;    /* the counts are the image's own, so an empty level needs no new value */
    const uint64_t *cdfs; /* per slice and level */
    int64_t cdf_stride;   /* from a slice to the next */
    void *tables;         /* scratch: per slice, the new element for each bit pattern */

    const void *image;
    void *out;
    int outer_dims;
    int64_t shape[BTY_MAX_DIMS], slice_steps[BTY_MAX_DIMS];
    int64_t strides[BTY_MAX_DIMS]; /* in elements */
    int64_t planes, plane_length, channels;
} bty_levels_job;

/* The slice of a plane's first channel. Those of the others follow it. */
BTY_INLINE int64_t bty_first_slice_of(const bty_levels_job *job, int64_t plane) {
    return bty_plane_offset(job->shape, job->outer_dims, job->slice_steps, plane);
}

BTY_INLINE int64_t bty_first_element_of(const bty_levels_job *job, int64_t plane) {
    return bty_plane_offset(job->shape, job->outer_dims, job->strides, plane);
}

/* The new level is (x - low) * top / (high - low), clipped. When stretching, x is the level times
 * `scale`; otherwise it is the cumulative count. */
typedef struct bty_curve {
    bty_u128 low, high, scale;
} bty_curve;

/* The level of a linear quantile, times the fraction's denominator. */
BTY_INLINE bty_u128 bty_scaled_quantile(const uint64_t *cdf, uint32_t levels, bty_fraction at) {
    const bty_u128 position = (bty_u128)(cdf[levels - 1] - 1) * at.numerator;
    const uint64_t rank = (uint64_t)(position / at.denominator);
    const uint64_t part = (uint64_t)position - rank * at.denominator;
    const uint64_t below = (uint64_t)bty_count_up_to(cdf, levels, rank);
    const uint64_t above = (uint64_t)bty_count_up_to(cdf, levels, rank + 1);
    return below * at.denominator + (above - below) * part;
}

BTY_INLINE bty_curve bty_curve_for(const bty_levels_job *job, const uint64_t *cdf) {
    bty_curve curve = {0, cdf[job->levels - 1], 0};
    if (curve.high > 0 && job->stretch) {
        curve.low = bty_scaled_quantile(cdf, job->levels, job->low) * job->high.denominator;
        curve.high = bty_scaled_quantile(cdf, job->levels, job->high) * job->low.denominator;
        curve.scale = (bty_u128)job->low.denominator * job->high.denominator;
        /* Where one level fills both quantiles, the extremes still show the rest. */
        if (curve.low == curve.high) {
            const uint64_t last = cdf[job->levels - 1] - 1;
            curve.low = (uint64_t)bty_count_up_to(cdf, job->levels, 0);
            curve.high = (uint64_t)bty_count_up_to(cdf, job->levels, last);
            curve.scale = 1;
        }
    } else if (curve.high > 0) {
        curve.low = cdf[bty_count_up_to(cdf, job->levels, 0)];
    }
    return curve;
}

BTY_INLINE uint32_t bty_divide_to_even(bty_u128 dividend, bty_u128 divisor) {
    const bool narrow = (dividend | divisor) >> 64 == 0;
    const uint32_t quotient =
        (uint32_t)(narrow ? (uint64_t)dividend / (uint64_t)divisor : dividend / divisor);
    return quotient + (2 * (dividend - quotient * divisor) + quotient % 2 > divisor);
}

/* The bits that replace `pattern`. */
BTY_INLINE uint32_t bty_new_pattern(const bty_levels_job *job, const bty_curve *curve,
                                    const uint64_t *cdf, uint32_t pattern) {
    const uint32_t flip = bty_is_signed(job->type) ? job->levels / 2 : 0;
    const uint32_t level = pattern ^ flip;
    if (curve->low >= curve->high ||
        (job->counted_here && level > 0 && cdf[level] == cdf[level - 1]))
        return pattern;
    bty_u128 x = job->stretch ? level * curve->scale : cdf[level];
    x = x < curve->low ? curve->low : x > curve->high ? curve->high : x;
    return bty_divide_to_even((x - curve->low) * (job->levels - 1), curve->high - curve->low) ^
           flip;
}

typedef struct bty_image_backend {
    /* The job's memory is the back end's own, and it is not empty. */
    bty_status (*map_levels)(bty_context *context, const bty_levels_job *job);
} bty_image_backend;

BTY_DECLARE_BACKENDS(image);

BTY_END_C

#endif
