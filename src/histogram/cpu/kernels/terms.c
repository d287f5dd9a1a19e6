/* From weights and values to the pieces of their terms, and from those to the rows of a column. */
#include "device/cpu/kernel.h"
#include "histogram/cpu/kernels.h"

BTY_INLINE void round_typed(bty_type type, const char *restrict factors, int count,
                            double *restrict out) {
    const int size = bty_size_of(type);
    for (int i = 0; i < count; i++)
        out[i] = bty_real_value(type, bty_load_bits(factors + i * size, size));
}

void KERNEL(round_factors)(bty_type type, const void *factors, int count, double *out) {
    prefetch_ahead(factors, (size_t)count * (size_t)bty_size_of(type));
    switch (type) {
    case BTY_U32: round_typed(BTY_U32, factors, count, out); break;
    case BTY_I32: round_typed(BTY_I32, factors, count, out); break;
    case BTY_U64: round_typed(BTY_U64, factors, count, out); break;
    case BTY_I64: round_typed(BTY_I64, factors, count, out); break;
    case BTY_F32: round_typed(BTY_F32, factors, count, out); break;
    default: round_typed(BTY_F64, factors, count, out); break;
    }
}

/* Magnitudes order as their bits do. One less than those of zero is greater than all others. */
bool KERNEL(are_ordinary)(bty_magnitudes range, const double *factors, int count) {
    prefetch_ahead(factors, (size_t)count * sizeof *factors);
    const uint64_t least = bty_f64_bits(range.least) - (range.least > 0);
    const uint64_t most = bty_f64_bits(range.most);
    uint64_t signs = 0;
    for (int i = 0; i < count; i++) {
        const uint64_t magnitude = bty_f64_bits(factors[i]) & INT64_MAX;
        signs |= (most - magnitude) | (((magnitude - 1) & INT64_MAX) - least);
    }
    return signs >> 63 == 0;
}

BTY_INLINE void multiply(const double *a, const double *restrict b, bool error, int count,
                         double *out) {
    for (int i = 0; error && i < count; i++)
        out[i] = bty_product_or_error(a[i], b[i], true);
    for (int i = 0; !error && i < count; i++)
        out[i] = bty_product_or_error(a[i], b[i], false);
}

void KERNEL(find_pieces)(const bty_term *term, int piece, const double *const *factors, int count,
                         double *out) {
    for (int i = 1; i < term->degree; i++)
        multiply(i == 1 ? factors[term->factors[0]] : out, factors[term->factors[i]],
                 piece & term->error_bits[i], count, out);
}

enum { MAX_SPAN = 3 };

/* The lowest 64 bits of number * 2^shift, rounded down. Masks keep it free of branches. */
BTY_INLINE uint64_t shifted(int64_t number, int64_t shift) {
    const uint64_t sign = (uint64_t)(number >> 63);
    const int64_t down = bty_min(bty_max(-shift, 0), 63), up = bty_max(shift, 0);
    const uint64_t lowered = (((uint64_t)number ^ sign) >> down) ^ sign;
    return (lowered << (up & 63)) & (0 - (uint64_t)(up < 64));
}

/* A vector pass turns each double into `span` limbs, and a scalar pass adds those. A carry goes on
 * beyond them only where a wide sum changes its sign. */
BTY_INLINE void add_spanning(int span, bool is_wide, const double *restrict terms,
                             const uint32_t *restrict rows, int count, const bty_column *column) {
    const bty_row_shape shape = column->shape;
    const int64_t last_start = shape.limbs - span;
    const int64_t offset = BTY_UNIT_BIT - 1075 - 32 * (int64_t)shape.origin;
    int64_t *const words = column->words;
    _Alignas(64) uint64_t places[BTY_BATCH + BTY_PREFETCH_CELLS];
    for (int i = 0; i < count; i++)
        places[i] = (uint64_t)rows[i] * (uint32_t)shape.words;
    memset(places + count, 0, BTY_PREFETCH_CELLS * sizeof *places);
    for (int i = 0; i < BTY_PREFETCH_CELLS; i++)
        __builtin_prefetch(words + places[i], 1);
    _Alignas(64) uint64_t limbs[MAX_SPAN][BTY_BATCH], starts[BTY_BATCH], signs[BTY_BATCH];
    for (int i = 0; i < count; i++) {
        const uint64_t bits = bty_f64_bits(terms[i]);
        const int64_t field = (int64_t)(bits >> 52 & 0x7ff);
        const uint64_t fraction = (bits << 12 >> 12) | (field != 0 ? UINT64_C(1) << 52 : 0);
        const uint64_t magnitude = field == 0x7ff ? 0 : fraction;
        const int64_t position = field + (field == 0) + offset;
        const int64_t start =
            is_wide ? bty_min((int64_t)((uint64_t)bty_max(position, 0) / 64), last_start) : 0;
        const uint64_t sign = 0 - (bits >> 63);
        const int64_t number = (int64_t)((magnitude ^ sign) - sign);
        UNROLLED
        for (int k = 0; k < span; k++)
            limbs[k][i] = shifted(number, position - 64 * (start + k));
        if (is_wide)
            starts[i] = (uint64_t)start, signs[i] = (uint64_t)(number >> 63);
    }
#pragma GCC unroll 2
    for (int i = 0; i < count; i++) {
        __builtin_prefetch(words + places[i + BTY_PREFETCH_CELLS], 1);
        int64_t *row = words + places[i];
        uint64_t *own = (uint64_t *)row + (is_wide ? starts[i] : 0);
        if (span == 1) {
            own[0] += limbs[0][i];
            continue;
        }
        const bty_u128 added = (bty_u128)limbs[1][i] << 64 | limbs[0][i];
        const bty_u128 sum = ((bty_u128)own[1] << 64 | own[0]) + added;
        own[0] = (uint64_t)sum;
        own[1] = (uint64_t)(sum >> 64);
        if (span == 2)
            continue;
        const bty_u128 upper = (bty_u128)own[2] + limbs[2][i] + (sum < added);
        own[2] = (uint64_t)upper;
        const int64_t carry = is_wide ? (int64_t)((uint64_t)(upper >> 64) + signs[i]) : 0;
        if (carry != 0)
            bty_add_shifted(row, shape.limbs, carry, 64 * ((int)starts[i] + span));
    }
}

void KERNEL(add_doubles)(const double *terms, const uint32_t *rows, int count,
                         const bty_column *column) {
    const bty_row_shape shape = column->shape;
    prefetch_ahead(terms, (size_t)count * sizeof *terms);
    switch (column->in_use ? shape.limbs : 0) {
    case 0: break;
    case 1: add_spanning(1, false, terms, rows, count, column); break;
    case 2: add_spanning(2, false, terms, rows, count, column); break;
    case 3: add_spanning(3, false, terms, rows, count, column); break;
    default: add_spanning(MAX_SPAN, true, terms, rows, count, column); break;
    }
    for (int i = 0; bty_has_flags(shape) && i < count; i++)
        if (BTY_UNLIKELY(!bty_is_finite(terms[i])))
            bty_row_at(column, rows[i])[shape.limbs] |= bty_split_f64(terms[i]).non_finite;
}

void KERNEL(add_extremes)(const double *restrict values, const uint32_t *restrict rows, int count,
                          bool are_minima, bool skips_nan, uint64_t *restrict keys) {
    prefetch_ahead(values, (size_t)count * sizeof *values);
    _Alignas(64) uint64_t own[BTY_BATCH];
    for (int i = 0; i < count; i++)
        own[i] =
            (skips_nan & (values[i] != values[i])) ? 0 : bty_extreme_key(are_minima, values[i]);
#pragma GCC unroll 4
    for (int i = 0; i < count; i++) {
        /* A key that loses is stored aside, so that a run in one row does not wait for stores. */
        uint64_t *known = &keys[rows[i]];
        *(own[i] > *known ? known : &own[i]) = own[i];
    }
}
