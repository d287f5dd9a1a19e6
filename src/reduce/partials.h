/* What is known of part of a line, and how that becomes its result, on the CPU and the GPU alike.
 *
 * A sum is first tried as two doubles: the rounded sum, and the sum of what the rounding left out.
 * Every addition shows its own error, so the pair is known to be exact, in whatever order it was
 * made. It nearly always is, as it spans over 100 bits. Where it is not, or a value is infinite,
 * the values are added up again in a row of base/sums.h. Either way the result is the exact sum
 * rounded once, so no choice of threads or device can show in it. */
#ifndef BTY_REDUCE_PARTIALS_H
#define BTY_REDUCE_PARTIALS_H

#include "base/sums.h"
#include "reduce/job.h"

#include <math.h>

/* high + low is the sum if `lost` is 0. */
typedef struct bty_pair {
    double high, low, lost;
} bty_pair;

/* Integers of up to 32 bits can be added up in one double, for this many of them. */
enum { BTY_MAX_PLAINLY_ADDED = 1 << 20 };

typedef struct bty_partial {
    bty_pair sum;
    bty_margins margins;
    int64_t masked, nans; /* the second for sums alone */
} bty_partial;

BTY_INLINE bool bty_is_summed(bty_statistic statistic) {
    return statistic >= BTY_SUM;
}

BTY_INLINE bty_partial bty_empty_partial(void) {
    const bty_partial nothing = {{0, 0, 0}, {UINT64_MAX, UINT64_MAX}, 0, 0};
    return nothing;
}

/* Knuth's two-sum: returns what the rounded *sum lacks. */
BTY_INLINE double bty_add_with_error(double *sum, double term) {
    const double before = *sum;
    *sum = before + term;
    const double taken = *sum - before;
    return (before - (*sum - taken)) + (term - taken);
}

BTY_INLINE void bty_add_to_pair(bty_pair *pair, double term) {
    pair->lost += fabs(bty_add_with_error(&pair->low, bty_add_with_error(&pair->high, term)));
}

/* Returns whether the element is a NaN, which is left out. */
BTY_INLINE bool bty_add_element(bty_pair *pair, bty_type type, uint64_t bits) {
    if (bty_class_of(type) == BTY_CLASS_I64) {
        bty_add_to_pair(pair, 0x1p32 * (type == BTY_I64 ? (double)(int32_t)(bits >> 32)
                                                        : (double)(uint32_t)(bits >> 32)));
        bty_add_to_pair(pair, (double)(uint32_t)bits);
        return false;
    }
    const double value = bty_real_value(type, bits);
    if (bty_is_float(type))
        bty_add_to_pair(pair, value == value ? value : 0);
    else
        pair->high += value;
    return value != value;
}

BTY_INLINE void bty_join_partials(bty_partial *to, const bty_partial *from, bool summed) {
    to->masked += from->masked;
    if (!summed) {
        to->margins = bty_min_margins(to->margins, from->margins);
        return;
    }
    bty_add_to_pair(&to->sum, from->sum.high);
    bty_add_to_pair(&to->sum, from->sum.low);
    to->sum.lost += from->sum.lost;
    to->nans += from->nans;
}

/* Adds the places from `begin` up to `end` of a line to a row: through their pair if that is exact,
 * and otherwise one by one. */
BTY_INLINE void bty_add_part(const bty_line_set *set, bty_line line, int64_t begin, int64_t end,
                             bty_pair pair, bty_full_row *row) {
    if (pair.lost == 0) {
        bty_add_to_full_row(row, bty_split_f64(pair.high));
        bty_add_to_full_row(row, bty_split_f64(pair.low));
        return;
    }
    const bty_line_array *values = &set->arrays[BTY_VALUES];
    const char *start = bty_line_start(set, BTY_VALUES, line);
    for (int64_t i = begin; i < end; i++) {
        const uint64_t bits = bty_load_bits(start + bty_grid_offset(&set->along, values->along, i),
                                            bty_size_of(values->type));
        const bty_addend addend = bty_split_element(values->type, bits);
        if (addend.non_finite != BTY_SUM_NAN && !bty_is_masked(set, line, i))
            bty_add_to_full_row(row, addend);
        if ((i - begin) % BTY_ADDS_PER_CARRY == BTY_ADDS_PER_CARRY - 1)
            bty_carry_digits(row->words + 1, BTY_DIGITS);
    }
    bty_carry_digits(row->words + 1, BTY_DIGITS);
}

BTY_INLINE void bty_put_result(const bty_reduce_job *job, int64_t index, uint64_t bits) {
    bty_store_bits(job->out + index * bty_size_of(job->out_type), bty_size_of(job->out_type), bits);
}

/* What a line's sum is divided by. Zero gives NaN. */
BTY_INLINE uint64_t bty_divisor_for(const bty_reduce_job *job, int64_t length,
                                    const bty_partial *found) {
    if (job->keep_nan && found->nans > 0)
        return 0;
    return job->statistic == BTY_MEAN ? (uint64_t)(length - found->masked - found->nans) : 1;
}

BTY_OUTLINE void bty_write_row(const bty_reduce_job *job, int64_t number, const int64_t *row,
                               uint64_t divisor) {
    uint64_t bits = 0;
    if (bty_is_float(job->out_type))
        bits = bty_round_row(row, bty_all_digits(), divisor, job->out_type);
    else if (!bty_row_to_integer(row, bty_all_digits(), job->out_type, &bits))
        bty_note_fault(job->fault, BTY_FAULT_LINE_SUM, number);
    bty_put_result(job, number, bits);
}

/* Any sum that is more than one conversion or one division. */
BTY_OUTLINE void bty_write_pair(const bty_reduce_job *job, bty_line line, int64_t number,
                                bty_pair sum, uint64_t divisor) {
    uint64_t bits = 0;
    if (bty_is_float(job->out_type) &&
        (divisor == 0 ||
         (sum.lost == 0 && bty_round_blend(bty_dyadic_of(sum.high), 1, bty_dyadic_of(sum.low), 1,
                                           divisor, job->out_type, &bits)))) {
        bty_put_result(job, number, divisor ? bits : bty_nan_bits(job->out_type));
        return;
    }
    if (!bty_is_float(job->out_type) && sum.lost == 0 && fabs(sum.high) + fabs(sum.low) < 0x1p62) {
        const int64_t total = (int64_t)sum.high + (int64_t)sum.low;
        if (total < 0 && job->out_type == BTY_U64)
            bty_note_fault(job->fault, BTY_FAULT_LINE_SUM, number);
        bty_put_result(job, number, (uint64_t)total);
        return;
    }
    bty_full_row row = {{0}};
    bty_add_part(&job->lines, line, 0, line.length, sum, &row);
    bty_write_row(job, number, row.words, divisor);
}

BTY_INLINE void bty_write_sum(const bty_reduce_job *job, bty_line line, int64_t number,
                              const bty_partial *found) {
    const bty_pair sum = found->sum;
    const uint64_t divisor = bty_divisor_for(job, line.length, found);
    const double quotient = (sum.high + sum.low) / (double)(int64_t)divisor;
    const bool rounded_once = divisor == 1 || (sum.low == 0 && divisor - 1 < UINT64_C(1) << 53);
    if (sum.lost == 0 && rounded_once && job->out_type == BTY_F64)
        bty_put_result(job, number, bty_f64_bits(quotient));
    else
        bty_write_pair(job, line, number, sum, divisor);
}

BTY_INLINE void bty_write_extremes(const bty_reduce_job *job, bty_line line, int64_t number,
                                   const bty_partial *found) {
    const bty_key_filter *filter = &job->filter;
    uint64_t least = bty_key_to_bits(filter, filter->least + found->margins.above_least);
    uint64_t most = bty_key_to_bits(filter, filter->most - found->margins.below_most);
    const bool empty =
        found->masked == line.length || found->margins.above_least > filter->most - filter->least;
    if (job->if_empty == BTY_EMPTY_IS_INVERTED) {
        least = empty ? filter->empty[0] : least;
        most = empty ? filter->empty[1] : most;
    } else if (bty_is_float(filter->type)) {
        const uint64_t infinity = bty_infinity_bits(filter->type);
        if (empty || (least & filter->negate) > infinity || (most & filter->negate) > infinity)
            least = most = bty_nan_bits(filter->type);
    }
    if (empty && job->if_empty == BTY_EMPTY_IS_FAULT)
        bty_note_fault(job->fault, BTY_FAULT_NO_NUMBERS, 0);
    if (empty && job->if_empty == BTY_EMPTY_IS_NAN && !bty_is_float(filter->type))
        bty_note_fault(job->fault, BTY_FAULT_EMPTY_LINE, number);
    bty_put_result(job, number, job->statistic == BTY_MAX ? most : least);
    if (job->statistic == BTY_EXTREMES)
        bty_store_bits(job->maxima + number * bty_size_of(filter->type), bty_size_of(filter->type),
                       most);
}

/* The same for the one line of a sweep. */
BTY_INLINE void bty_write_swept_extremes(const bty_reduce_job *job, bty_margins margins) {
    const bty_partial found = {{0, 0, 0}, margins, 0, 0};
    const bty_line line = {0, 0, 1};
    bty_write_extremes(job, line, 0, &found);
}

#endif
