/* Histogram matching as a back end sees it. match.c explains the curve. */
#ifndef BTY_IMAGE_MATCH_H
#define BTY_IMAGE_MATCH_H

#include "base/order.h"
#include "image/slices.h"
#include "select/interpolate.h"

BTY_BEGIN_C

/* Beyond this many points along the curve, a binary search is quicker. */
enum { BTY_MAX_CURVE_STEPS = 64 };

typedef struct bty_match_curve {
    bty_type type;
    const void *source; /* the slice of the reference that it was made from */
    char *values;
    uint64_t *ends; /* how many of the reference's samples do not exceed each value */
    int64_t length, capacity;
} bty_match_curve;

BTY_INLINE uint64_t bty_curve_value(const bty_match_curve *self, int64_t index) {
    return bty_load_bits(self->values + index * bty_size_of(self->type), bty_size_of(self->type));
}

BTY_INLINE bool bty_is_nan(bty_type type, uint64_t bits) {
    return bty_is_float(type) && isnan(bty_float_value(type, bits));
}

BTY_INLINE uint64_t bty_nearest_integer(bty_type type, uint64_t a, uint64_t b,
                                        bty_proportion part) {
    if (bty_is_float(type))
        return bty_round_between(type, a, b, part);
    const bty_i128 low = bty_integer_value(type, a);
    const bty_u128 rise = (bty_u128)(bty_integer_value(type, b) - low) * part.numerator;
    const uint64_t floor = (uint64_t)low + (uint64_t)(rise / part.denominator);
    return floor + (2 * (rise % part.denominator) + floor % 2 > part.denominator);
}

/* For narrow floats, an estimate in doubles nearly always shows how the exact value rounds. */
BTY_INLINE uint64_t bty_nearest_float(bty_type type, uint64_t a, uint64_t b, bty_proportion part,
                                      bty_type out_type) {
    const double low = bty_real_value(type, a), high = bty_real_value(type, b);
    const double share = (double)(int64_t)part.numerator / (double)(int64_t)part.denominator;
    const double estimate = low + (high - low) * share, error = 0x1p-48 * (fabs(low) + fabs(high));
    if (out_type != BTY_F64 && isfinite(error) && error > 0 &&
        bty_narrow(estimate - error, out_type) == bty_narrow(estimate + error, out_type))
        return bty_narrow(estimate, out_type);
    return bty_interpolate(type, a, b, &part, out_type);
}

/* The bits of the value at `below` of `total` samples. *point is where the search starts, and is
 * left for a next one that is no lower. */
BTY_INLINE uint64_t bty_follow_curve(const bty_match_curve *self, uint64_t below, uint64_t total,
                                     bty_type type, int64_t *point) {
    const uint64_t position = below * self->ends[self->length - 1];
    if (*point + BTY_MAX_CURVE_STEPS < self->length &&
        self->ends[*point + BTY_MAX_CURVE_STEPS] * total <= position)
        *point = bty_count_up_to(self->ends, self->length, position / total) - 1;
    while (*point + 1 < self->length && self->ends[*point + 1] * total <= position)
        ++*point;
    const uint64_t passed = self->ends[*point] * total, a = bty_curve_value(self, *point);
    const bool lies_between = position > passed && *point + 1 < self->length;
    const uint64_t b = lies_between ? bty_curve_value(self, *point + 1) : a;
    const bty_proportion part = {lies_between ? position - passed : 0,
                                 lies_between ? self->ends[*point + 1] * total - passed : 1,
                                 {0, 0},
                                 0};
    if (!lies_between && type == self->type)
        return a;
    return bty_is_float(type) ? bty_nearest_float(self->type, a, b, part, type)
                              : bty_nearest_integer(self->type, a, b, part);
}

/* The levels of a slice of 8 or 16 bits, and the table that is made from them. */
typedef struct bty_match_table {
    bty_match_curve target;
    bty_type type;
    int64_t levels;
    uint64_t *ends; /* how many of the slice's samples do not exceed each level */
    char *entries;  /* for each bit pattern */
} bty_match_table;

/* Only masked samples can have a level that was not counted, and they become 0. */
BTY_INLINE void bty_match_level(const bty_match_table *table, int64_t level, int64_t *point) {
    const int size = bty_size_of(table->type);
    const uint64_t below = table->ends[level], total = table->ends[table->levels - 1];
    bty_store_bits(table->entries +
                       (level ^ (bty_is_signed(table->type) ? table->levels / 2 : 0)) * size,
                   size,
                   below > (level > 0 ? table->ends[level - 1] : 0)
                       ? bty_follow_curve(&table->target, below, total, table->type, point)
                       : 0);
}

/* These take one slice, in the back end's own memory. */
typedef struct bty_match_backend {
    /* Writes the table's entries, and maps the slice through them. */
    bty_status (*map_by_table)(bty_context *context, const bty_match_table *table,
                               const bty_array *from, const bty_array *to);
    /* NaN and masked samples keep their bits. */
    bty_status (*match_by_sorting)(bty_work *work, const bty_match_curve *target,
                                   const bty_array *from, const bty_array *mask,
                                   const bty_array *to);
} bty_match_backend;

BTY_DECLARE_BACKENDS(match);

BTY_END_C

#endif
