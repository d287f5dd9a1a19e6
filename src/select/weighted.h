/* Weighted quantiles of sorted lines, on the CPU and the GPU alike.
 *
 * The answer is the first value at which the running sum of the weights reaches a fraction of their
 * total. That sum is exact, and so slow to compare. A line is therefore bisected: each step adds up
 * the lower half of what is left, and compares once. To keep the steps on long lines short, all
 * lines, laid end to end, are first cut into chunks whose totals are found in parallel. */
#ifndef BTY_SELECT_WEIGHTED_H
#define BTY_SELECT_WEIGHTED_H

#include "select/job.h"
#include "sort/job.h"

/* The flags in the first word of these rows. */
enum { BTY_SAW_VALUE = 1, BTY_SAW_NAN = 2, BTY_SAW_BAD_WEIGHT = 4, BTY_SAW_NEGATIVE = 8 };

BTY_OUTLINE void bty_add_ranks(const bty_line_set *set, bty_line line, int64_t begin, int64_t end,
                               bty_full_row *row) {
    for (int64_t rank = begin; rank < end; rank++) {
        const int64_t index = bty_sorted_index(set, line, rank);
        if (bty_is_masked(set, line, index))
            continue;
        const bty_addend weight = bty_split_element(
            set->arrays[BTY_CARRIED].type, bty_line_element(set, BTY_CARRIED, line, index));
        if (isnan(bty_real_value(set->arrays[BTY_VALUES].type,
                                 bty_line_element(set, BTY_VALUES, line, index)))) {
            row->words[0] |= BTY_SAW_NAN;
        } else if (weight.non_finite ||
                   (weight.negative && (weight.parts[0] | weight.parts[1] | weight.parts[2]))) {
            row->words[0] |= BTY_SAW_BAD_WEIGHT | (weight.non_finite ? 0 : BTY_SAW_NEGATIVE);
        } else {
            row->words[0] |= BTY_SAW_VALUE;
            bty_add_to_full_row(row, weight);
        }
    }
}

/* Finds the total of a chunk, if it lies within one line. Other chunks are never asked for. */
BTY_INLINE void bty_weigh_chunk(const bty_weighted_job *job, int64_t chunk) {
    const bty_line_set *set = &job->quantiles.lines;
    const int64_t place = chunk * job->chunk;
    int64_t passed = set->offsets ? 0 : place / set->along.count + 1;
    for (int64_t left = set->offsets ? set->across.count : 0; left > 0; left /= 2)
        passed += bty_line_of(set, passed + left / 2).begin <= place ? left - left / 2 : 0;
    const bty_line line = bty_line_of(set, bty_max(passed - 1, 0));
    const int64_t begin = place - bty_packed_start(set, line);
    bty_full_row row = {{0}};
    if (begin >= 0 && begin + job->chunk <= line.length)
        bty_add_ranks(set, line, begin, begin + job->chunk, &row);
    bty_carry_digits(row.words + 1, BTY_DIGITS);
    job->totals[chunk] = row;
}

/* Adds the weights of the ranks from `begin` up to `end`, and carries. */
BTY_OUTLINE void bty_weigh_ranks(const bty_weighted_job *job, bty_line line, int64_t begin,
                                 int64_t end, bty_full_row *row) {
    const bty_line_set *set = &job->quantiles.lines;
    const int64_t place = bty_packed_start(set, line);
    const int64_t first =
        end - begin < job->chunk ? end : bty_round_up(place + begin, job->chunk) - place;
    bty_add_ranks(set, line, begin, first, row);
    for (begin = first; begin + job->chunk <= end; begin += job->chunk)
        bty_add_full_rows(row, &job->totals[(place + begin) / job->chunk]);
    bty_add_ranks(set, line, begin, end, row);
    bty_carry_digits(row->words + 1, BTY_DIGITS);
}

/* Of carried digits that are not negative. */
BTY_INLINE bool bty_digits_reach(const int64_t *digits, const int64_t *target) {
    int digit = BTY_DIGITS - 1;
    while (digit > 0 && digits[digit] == target[digit])
        digit--;
    return digits[digit] >= target[digit];
}

/* The fraction of a total, rounded up to the least digit, and at least that. */
BTY_INLINE void bty_find_target(const bty_full_row *total, const bty_proportion *fraction,
                                int64_t target[BTY_PRODUCT_DIGITS]) {
    for (int i = 0; i < BTY_PRODUCT_DIGITS; i++)
        target[i] = 0;
    for (int i = 0; i < BTY_DIGITS - 1; i++) {
        const bty_addend digit = {{(uint32_t)total->words[1 + i], 0, 0}, i, 0, 0};
        if (digit.parts[0])
            bty_add_multiple(target, digit, fraction->numerator, 1);
    }
    bty_carry_digits(target, BTY_PRODUCT_DIGITS);
    const bool inexact = bty_divide_by_whole(target, fraction);
    target[0] += inexact || fraction->numerator == 0;
    bty_carry_digits(target, BTY_PRODUCT_DIGITS);
}

BTY_INLINE void bty_weigh_quantile(const bty_weighted_job *weighted, bty_line line, int64_t index) {
    const bty_quantile_job *job = &weighted->quantiles;
    const int64_t number = bty_line_number(&job->lines, line);
    bty_full_row total = {{0}};
    bty_weigh_ranks(weighted, line, 0, line.length, &total);
    int64_t any = 0;
    for (int i = 1; i <= BTY_DIGITS; i++)
        any |= total.words[i];
    const int64_t seen = total.words[0];
    if (!(seen & BTY_SAW_BAD_WEIGHT) &&
        (!(seen & BTY_SAW_VALUE) || (job->keep_nan && seen & BTY_SAW_NAN))) {
        bty_write_no_quantile(job, number, index);
        return;
    }
    if (seen & BTY_SAW_BAD_WEIGHT || !any) {
        bty_note_fault(job->fault,
                       seen & BTY_SAW_NEGATIVE ? BTY_FAULT_NEGATIVE_WEIGHT : BTY_FAULT_WEIGHTS,
                       number);
        return;
    }
    int64_t target[BTY_PRODUCT_DIGITS];
    bty_find_target(&total, bty_fraction_at(job, index), target);
    bty_full_row before = {{0}};
    int64_t rank = 0;
    for (int64_t end = line.length; end - rank > 1;) {
        const int64_t middle = rank + (end - rank) / 2;
        bty_full_row trial = before;
        bty_weigh_ranks(weighted, line, rank, middle, &trial);
        if (bty_digits_reach(trial.words + 1, target)) {
            end = middle;
        } else {
            rank = middle;
            before = trial;
        }
    }
    const uint64_t key =
        bty_filtered_key(&job->filter, bty_line_element(&job->lines, BTY_VALUES, line,
                                                        bty_sorted_index(&job->lines, line, rank)));
    const bty_aim aim = {{0, 1, {0, 0}, 0}, 0};
    bty_write_quantile(job, job->filter.type, number, index, &aim, key, key);
}

#endif
