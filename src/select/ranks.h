/* What each method makes of a fraction, in exact arithmetic, on the CPU and the GPU alike. The
 * methods are the nine of Hyndman and Fan (1996), and NumPy's four roundings of the linear one. */
#ifndef BTY_SELECT_RANKS_H
#define BTY_SELECT_RANKS_H

#include "select/interpolate.h"

/* A quantile lies `part` of the way from the value of `rank`, counted from 0, to the next. */
typedef struct bty_aim {
    bty_proportion part;
    uint64_t rank;
} bty_aim;

BTY_INLINE uint64_t bty_upper_rank(const bty_aim *aim) {
    return aim->rank + (aim->part.numerator > 0);
}

/* The whole denominator, or if that is greater, a number that is over twice any position. */
BTY_INLINE bty_u128 bty_capped_whole(const bty_proportion *part) {
    const bty_u128 cap = (bty_u128)1 << 125;
    bty_u128 whole = part->denominator;
    for (uint32_t i = 0; i < part->scale.twos && whole < cap; i++)
        whole *= 2;
    for (uint32_t i = 0; i < part->scale.fives && whole < cap; i++)
        whole *= 5;
    return whole;
}

/* With n values, a method puts the fraction q at rank (q * (n * steps + extra) - lead) / steps. */
typedef struct bty_plotting_position {
    int steps, extra, lead;
} bty_plotting_position;

BTY_INLINE bty_plotting_position bty_position_for(bty_quantile_method method) {
    const bty_plotting_position linear = {1, -1, 0}, cdf = {1, 0, 1}, hazen = {2, 0, 1},
                                weibull = {1, 1, 1}, median_unbiased = {3, 1, 2},
                                normal_unbiased = {8, 2, 5};
    switch (method) {
    case BTY_QUANTILE_HAZEN: return hazen;
    case BTY_QUANTILE_WEIBULL: return weibull;
    case BTY_QUANTILE_MEDIAN_UNBIASED: return median_unbiased;
    case BTY_QUANTILE_NORMAL_UNBIASED: return normal_unbiased;
    default: return method < BTY_QUANTILE_INVERTED_CDF ? linear : cdf;
    }
}

/* For a line with at least one value. */
BTY_INLINE bty_aim bty_aim_at(bty_quantile_method method, uint64_t values,
                              const bty_proportion *fraction) {
    const bty_plotting_position at = bty_position_for(method);
    const uint32_t steps = (uint32_t)at.steps;
    const bty_u128 whole = bty_capped_whole(fraction);
    const bty_u128 position =
        (bty_u128)(uint64_t)((int64_t)values * at.steps + at.extra) * (uint64_t)fraction->numerator;
    const bool is_narrow = (position | whole) >> 64 == 0;
    const uint64_t passed =
        is_narrow ? (uint64_t)position / (uint64_t)whole : (uint64_t)(position / whole);
    const bty_u128 rest = position - passed * whole;
    bty_aim aim = {{0, 1, {0, 0}, 0}, 0};
    if (passed < (uint64_t)at.lead)
        return aim;
    const uint64_t reached = passed - (uint64_t)at.lead;
    aim.rank = steps == 1 ? reached : reached / steps;
    if (aim.rank >= values - 1) {
        aim.rank = values - 1;
        return aim;
    }
    switch (method) {
    case BTY_QUANTILE_LOWER: break;
    case BTY_QUANTILE_HIGHER:
    case BTY_QUANTILE_INVERTED_CDF: aim.rank += rest > 0; break;
    /* Ties go to an even rank, counted from 0 and from 1. */
    case BTY_QUANTILE_NEAREST:
    case BTY_QUANTILE_CLOSEST_OBSERVATION: aim.rank += 2 * rest + passed % 2 > whole; break;
    case BTY_QUANTILE_MIDPOINT:
        aim.part.numerator = rest > 0;
        aim.part.denominator = 2;
        break;
    case BTY_QUANTILE_AVERAGED_INVERTED_CDF:
        aim.rank += rest > 0;
        aim.part.numerator = rest == 0;
        aim.part.denominator = 2;
        break;
    default:
        aim.part = *fraction;
        aim.part.numerator = (reached - aim.rank * steps) * whole + rest;
        if (fraction->denominator >> 60 == 0)
            aim.part.denominator *= steps;
        else if (steps == 3)
            aim.part.threes = 1;
        else
            aim.part.scale.twos += (uint32_t)bty_bit_length(steps) - 1;
    }
    return aim;
}

#endif
