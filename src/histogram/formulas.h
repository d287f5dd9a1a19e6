/* From a cell's exact sums to its statistics, for the CPU and the GPU.
 *
 * With W the sum of the weights, V that of the weighted values, and W2 and V2 those of their
 * squares, the mean is V / W and the variance is (W V2 - V V) / (W W - ddof W2). Without weights, W
 * and W2 are the count. Nothing is rounded before the last division, so nothing cancels. */
#ifndef BTY_HISTOGRAM_FORMULAS_H
#define BTY_HISTOGRAM_FORMULAS_H

#include "histogram/job.h"

/* The sums, products and differences that a variance has at once. */
enum { BTY_VARIANCE_NUMBERS = 8 };

/* Each number of a formula has `room` digits of the workspace. */
BTY_INLINE int bty_numbers_in(bty_formula formula) {
    return formula == BTY_AS_SUM ? 1 : formula == BTY_AS_MEAN ? 3 : BTY_VARIANCE_NUMBERS;
}

BTY_OUTLINE uint64_t bty_round_variance(const bty_reading *reading, int64_t cell,
                                        uint32_t *workspace, int room) {
    uint32_t *at[BTY_VARIANCE_NUMBERS];
    for (int i = 0; i < BTY_VARIANCE_NUMBERS; i++)
        at[i] = workspace + (int64_t)i * room;
    const bty_column *columns = reading->columns;
    const bty_big w = bty_load_sum(&columns[BTY_READ_OVER], cell, at[0]);
    if (w.count == 0)
        return bty_nan_bits(reading->out_type);
    const bty_big v = bty_load_sum(&columns[BTY_READ_OF], cell, at[1]);
    const bty_big v2 = bty_load_sum(&columns[BTY_READ_OF_SQUARED], cell, at[2]);
    if (v.non_finite || v2.non_finite)
        return bty_nan_bits(reading->out_type);
    const bty_big spread = bty_big_add(bty_big_multiply(w, v2, at[3]),
                                       bty_big_negated(bty_big_multiply(v, v, at[4])), at[5]);
    bty_big divisor = bty_big_multiply(w, w, at[6]);
    if (reading->ddof > 0) {
        uint32_t ddof = reading->ddof;
        const bty_big w2 = bty_load_sum(&columns[BTY_READ_OVER_SQUARED], cell, at[1]);
        const bty_big lost =
            bty_big_multiply(w2, bty_big_of(&ddof, BTY_UNIT_DIGIT, 1, true), at[2]);
        divisor = bty_big_add(divisor, lost, at[7]);
    }
    return divisor.negative ? bty_nan_bits(reading->out_type)
                            : bty_round_ratio(spread, divisor, reading->formula == BTY_AS_DEVIATION,
                                              reading->out_type, at[0]);
}

/* Writes one element of a read whose formula is of sums. Returns false if it is an integer that
 * does not fit. */
BTY_INLINE bool bty_read_sums(const bty_reading *reading, int64_t cell, int64_t index,
                              uint32_t *workspace, int room) {
    const bty_type type = reading->out_type;
    uint64_t bits = 0;
    bool fits = true;
    if (reading->formula > BTY_AS_MEAN) {
        bits = bty_round_variance(reading, cell, workspace, room);
    } else {
        const bty_big sum = bty_load_sum(&reading->columns[BTY_READ_OF], cell, workspace);
        if (reading->formula == BTY_AS_MEAN)
            bits = bty_round_ratio(
                sum, bty_load_sum(&reading->columns[BTY_READ_OVER], cell, workspace + room), false,
                type, workspace + (int64_t)2 * room);
        else if (bty_is_float(type))
            bits = bty_round_big(sum, type);
        else
            fits = bty_big_to_integer(sum, type, &bits);
    }
    bty_store_bits((char *)reading->out + index * bty_size_of(type), bty_size_of(type), bits);
    return fits;
}

/* The same for a count or an extreme. */
BTY_INLINE void bty_read_word(const bty_reading *reading, int64_t cell, int64_t index) {
    const bty_type type = reading->out_type;
    uint64_t bits = (uint64_t)reading->columns[BTY_READ_OF].words[cell];
    if (reading->formula != BTY_AS_COUNT) {
        const double extreme = bty_extreme_of(reading->formula == BTY_AS_MINIMUM, bits);
        const uint64_t sign = bty_f64_bits(extreme) >> 63 ? bty_sign_bit(type) : 0;
        bits = extreme != extreme       ? bty_nan_bits(type)
               : bty_is_finite(extreme) ? bty_narrow(extreme, type) | sign
                                        : bty_infinity_bits(type) | sign;
    }
    bty_store_bits((char *)reading->out + index * bty_size_of(type), bty_size_of(type), bits);
}

BTY_INLINE bool bty_is_of_sums(bty_formula formula) {
    return formula >= BTY_AS_SUM && formula <= BTY_AS_DEVIATION;
}

#endif
