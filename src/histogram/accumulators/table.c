#include "histogram/accumulators/accumulator.h"

enum {
    SPREADS = 1U << BTY_VARIANCE | 1U << BTY_DEVIATION,
    MOMENTS = 1U << BTY_SUM | 1U << BTY_MEAN | SPREADS
};

const bty_accumulator_entry bty_accumulator_table[BTY_ACCUMULATORS] = {
    [BTY_OF_COUNTS] = {"the counts", &bty_counts_kind, {0, 0}, 0},
    [BTY_OF_WEIGHTS] = {"the sums of weights", &bty_sums_kind, {1, 0}, 0},
    [BTY_OF_SQUARED_WEIGHTS] = {"the sums of squared weights", &bty_sums_kind, {2, 0}, 0},
    [BTY_OF_VALUES] = {"the sums of values", &bty_sums_kind, {1, 1}, MOMENTS},
    [BTY_OF_SQUARED_VALUES] = {"the sums of squared values", &bty_sums_kind, {1, 2}, SPREADS},
    [BTY_OF_MINIMA] = {"the minima", &bty_extremes_kind, {0, 0}, 1U << BTY_MIN},
    [BTY_OF_MAXIMA] = {"the maxima", &bty_extremes_kind, {0, 0}, 1U << BTY_MAX}};

bty_accumulators bty_accumulators_for(const bty_histogram_options *options) {
    const uint64_t both = options->statistics >> BTY_EXTREMES & 1;
    const uint64_t statistics = options->statistics | both << BTY_MIN | both << BTY_MAX;
    bty_accumulators set = 1U << BTY_OF_COUNTS | (options->weighting ? 1U << BTY_OF_WEIGHTS : 0) |
                           (options->squares ? 1U << BTY_OF_SQUARED_WEIGHTS : 0);
    for (int i = 0; i < BTY_ACCUMULATORS; i++)
        set |= bty_accumulator_table[i].statistics & statistics ? 1U << i : 0;
    return set;
}

uint64_t bty_statistics_of(bty_accumulators set) {
    uint64_t given = 0;
    uint64_t lacking = 0;
    for (int i = 0; i < BTY_ACCUMULATORS; i++)
        *(bty_has(set, i) ? &given : &lacking) |= bty_accumulator_table[i].statistics;
    return given & ~lacking;
}

/* The most significant bits that an element of a type has. */
static int precision_of(bty_type type) {
    return bty_is_float(type) ? bty_fraction_bits(type) + 1 : 8 * bty_size_of(type);
}

bty_term bty_term_for(int accumulator, bty_accumulators set, const bty_type types[BTY_FACTORS]) {
    /* A weighted variance needs the exact squares of the weights, to tell when it is undefined. */
    bty_term term = {.rounded =
                         accumulator == BTY_OF_SQUARED_WEIGHTS && !bty_has(set, BTY_OF_VALUES),
                     .pieces = 1};
    int precision = 0;
    for (bty_factor factor = 0; factor < BTY_FACTORS; factor++) {
        for (int i = 0; types[factor] && i < bty_accumulator_table[accumulator].powers[factor];
             i++) {
            precision += precision_of(types[factor]);
            if (term.degree > 0 && !term.rounded && precision > precision_of(BTY_F64)) {
                term.error_bits[term.degree] = term.pieces;
                term.pieces *= 2;
            }
            term.factors[term.degree++] = factor;
        }
    }
    return term;
}
