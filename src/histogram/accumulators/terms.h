/* What a sample adds to a sum: its weight, its value, or a product of up to three of those.
 *
 * A product of doubles is the sum of two doubles, the rounded product and its error, which a fused
 * multiply-add gives. So a term is 1, 2 or 4 pieces, and the kernels that add doubles exactly serve
 * all terms. That holds for ordinary samples, whose factors are doubles in a given range. The few
 * others are multiplied digit by digit. */
#ifndef BTY_HISTOGRAM_ACCUMULATORS_TERMS_H
#define BTY_HISTOGRAM_ACCUMULATORS_TERMS_H

#include "base/big.h"

typedef enum bty_factor { BTY_WEIGHT, BTY_VALUE, BTY_FACTORS } bty_factor;

enum { BTY_MAX_DEGREE = 3, BTY_TERM_ROOM = BTY_MAX_DEGREE * BTY_PARTS };

typedef struct bty_term {
    int degree; /* 0 for an accumulator that is not a sum */
    bty_factor factors[BTY_MAX_DEGREE];
    bool rounded; /* to a double, as the squares of BTY_SQUARES are */
    int pieces;
    /* The bit of a piece's number that asks for the error of the product with each factor. It is 0
     * where that product is exact. */
    int error_bits[BTY_MAX_DEGREE];
} bty_term;

/* The magnitudes of a factor that are ordinary, besides zero. */
typedef struct bty_magnitudes {
    double least, most;
} bty_magnitudes;

BTY_INLINE bool bty_is_ordinary(bty_magnitudes range, double factor) {
    return (fabs(factor) <= range.most) & ((fabs(factor) >= range.least) | (factor == 0));
}

BTY_INLINE double bty_product_or_error(double a, double b, bool error) {
    const double product = a * b;
    return error ? fma(a, b, -product) : product;
}

BTY_INLINE double bty_piece_of(const bty_term *term, int piece, double weight, double value) {
    double product = term->factors[0] == BTY_WEIGHT ? weight : value;
    for (int i = 1; i < BTY_MAX_DEGREE; i++)
        if (i < term->degree)
            product = bty_product_or_error(product, term->factors[i] == BTY_WEIGHT ? weight : value,
                                           piece & term->error_bits[i]);
    return product;
}

/* The whole term of any sample, whose factors are elements of 32 or 64 bits. */
BTY_OUTLINE bty_big bty_exact_term(const bty_term *term, const bty_type *types,
                                   const uint64_t *bits, uint32_t room[BTY_TERM_ROOM]) {
    uint32_t one = 1, earlier[BTY_TERM_ROOM];
    bty_big product = bty_big_of(&one, BTY_UNIT_DIGIT, 1, false);
    const int count = term->rounded ? 1 : term->degree;
    BTY_ROLLED
    for (int i = 0; i < count; i++) {
        const bty_factor which = term->factors[i];
        bty_addend factor = term->rounded
                                ? bty_split_f64(bty_square_weight(types[which], bits[which]))
                                : bty_split_weight(types[which], bits[which]);
        product =
            bty_big_multiply(product, bty_big_of_addend(&factor), (count - i) % 2 ? room : earlier);
    }
    return product;
}

#endif
