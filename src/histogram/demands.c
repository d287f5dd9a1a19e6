/* Finds the limbs that a fill's terms need, from the magnitudes of its weights and values.
 *
 * Few cells can afford every limb that the types could touch. Otherwise one pass finds the least
 * and the greatest magnitude. If those are so far apart that the rows would be wide, a histogram of
 * the exponents tells whether a few outliers are the cause. Those are then not ordinary, and their
 * digits become strays. */
#include "histogram/fill.h"
#include "reduce/job.h"

#include <float.h>

/* Up to this many cells, a GPU's rows have every limb, which saves a wait. */
#define MAX_CELLS_WITH_ALL_LIMBS (INT64_C(1) << 16)
/* On the CPU, reading the factors twice costs less than wide rows do, below this many samples a
 * cell. */
enum { SAMPLES_PER_CELL_FOR_ALL_LIMBS = 256 };
/* Outliers that are this near the rest are ordinary too. */
enum { NEAR_BINADES = 16 };

typedef struct factor_range {
    bty_magnitudes finite; /* of those that are not zero; there are none if least > most */
    bool non_finite;
    int64_t outliers; /* at most so many lie outside `finite` */
} factor_range;

static factor_range range_of_type(bty_type type) {
    if (!bty_is_float(type))
        return (factor_range){{1, ldexp(1 - DBL_EPSILON, 8 * bty_size_of(type))}, false, 0};
    return (factor_range){
        {bty_float_value(type, 1), bty_float_value(type, bty_infinity_bits(type) - 1)}, true, 0};
}

static bty_status find_magnitudes(const bty_fill *fill, const bty_layout *factor, uint32_t flags,
                                  bty_magnitudes *found) {
    const bty_type type = factor->operands[0].type;
    const int size = bty_size_of(type);
    const bty_key_filter filter =
        bty_key_filter_for(type, flags | BTY_ONLY_POSITIVE | BTY_IGNORE_SIGN);
    uint64_t ends[2];
    BTY_TRY(
        BTY_BACKEND(reduce, fill->space)->extremes(fill->context, factor, &filter, ends, BTY_HOST));
    *found = (bty_magnitudes){bty_float_value(type, bty_load_bits(ends, size)),
                              bty_float_value(type, bty_load_bits((char *)ends + size, size))};
    return BTY_OK;
}

static bty_status measure(const bty_fill *fill, const bty_layout *layout, int operand,
                          factor_range *range) {
    bty_layout factor;
    bty_layout_select(layout, operand, &factor);
    BTY_TRY(find_magnitudes(fill, &factor, BTY_KEEP_NAN, &range->finite));
    range->non_finite = !(range->finite.most <= DBL_MAX);
    return range->non_finite ? find_magnitudes(fill, &factor, BTY_ONLY_FINITE, &range->finite)
                             : BTY_OK;
}

/* counts[e] is the number of floats whose exponent field is e. It is counted in their leading 16
 * bits. */
static bty_status count_exponents(bty_work *work, const bty_array *floats, uint64_t **counts) {
    const int size = bty_size_of(floats->type);
    const int dropped = bty_fraction_bits(floats->type) - 8 * (size - 2);
    const int64_t exponents = 1 << (15 - dropped);
    bty_array leading = *floats;
    leading.type = BTY_U16;
    leading.data = (char *)floats->data + (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 0 : size - 2);
    bty_axis axis = bty_integer_axis(exponents, 0, UINT64_C(1) << dropped);
    axis.flags = BTY_AXIS_PERIODIC; /* which takes both signs together */
    BTY_TRY(bty_acquire(work, 8 * exponents, "the counts of exponents", counts));
    const bty_array out = bty_vector(*counts, BTY_U64, BTY_HOST, exponents);
    return bty_count(work->context, &axis, 1, &leading, NULL, 0, &out);
}

/* Narrows the range to the fewest binades that hold all but `allowed` of the floats. */
static void leave_outliers(bty_type type, uint64_t *counts, int64_t allowed, factor_range *range) {
    const int fraction_bits = bty_fraction_bits(type);
    const int end = (int)(bty_infinity_bits(type) >> fraction_bits);
    if (range->finite.least >= bty_float_value(type, UINT64_C(1) << fraction_bits))
        counts[0] = 0; /* as they are all zeros */
    int64_t total = 0;
    for (int i = 0; i < end; i++)
        total += (int64_t)counts[i];
    if (total <= allowed) {
        *range = (factor_range){{INFINITY, 0}, range->non_finite, total};
        return;
    }
    int first = 0;
    int last = end - 1;
    int64_t inside = 0;
    for (int from = 0, to = 0; to < end; to++) {
        inside += (int64_t)counts[to];
        for (; total - inside <= allowed; inside -= (int64_t)counts[from++])
            if (to - from < last - first)
                first = from, last = to;
    }
    first = (int)bty_max(first - NEAR_BINADES, 0);
    last = (int)bty_min(last + NEAR_BINADES, end - 1);
    while (counts[first] == 0)
        first++;
    while (counts[last] == 0)
        last--;
    range->outliers = total;
    for (int i = first; i <= last; i++)
        range->outliers -= (int64_t)counts[i];
    range->finite.least =
        fmax(range->finite.least, bty_float_value(type, (uint64_t)first << fraction_bits));
    range->finite.most = fmin(range->finite.most,
                              bty_float_value(type, ((uint64_t)(last + 1) << fraction_bits) - 1));
}

static bty_status trim(const bty_fill *fill, const bty_array *floats, factor_range *range) {
    bty_work work = {fill->context, BTY_HOST, BTY_HOST, .owned = NULL};
    uint64_t *counts = NULL;
    const bty_status status = count_exponents(&work, floats, &counts);
    if (status == BTY_OK)
        leave_outliers(floats->type, counts, bty_total_cells(fill->histogram) / BTY_ROWS_PER_STRAY,
                       range);
    return bty_finish(&work, status);
}

/* The exponent of the last bit that a number of this type and magnitude, or a greater, can have. */
static int last_bit_of(bty_type type, double least) {
    if (!bty_is_float(type))
        return 0;
    return (int)bty_max(ilogb(least) - bty_fraction_bits(type), ilogb(bty_float_value(type, 1)));
}

static bty_demand demand_for(const bty_term *term, const bty_type *types,
                             const factor_range *ranges, double samples) {
    bty_demand demand = {.has_digits = true, .terms = samples};
    int bottom = 0;
    int top = 0;
    for (int i = 0; i < term->degree; i++) {
        const factor_range *range = &ranges[term->factors[i]];
        demand.non_finite |= range->non_finite;
        if (i == 0 || term->factors[i] != term->factors[i - 1])
            demand.strays += range->outliers * BTY_PARTS * (term->rounded ? 1 : term->degree);
        demand.has_digits &= range->finite.least <= range->finite.most;
        if (!demand.has_digits)
            continue;
        bottom += last_bit_of(types[term->factors[i]], range->finite.least);
        top += ilogb(range->finite.most) + 1;
    }
    if (term->rounded && demand.has_digits) {
        const int least = 2 * ilogb(ranges[BTY_WEIGHT].finite.least);
        top = (int)bty_max(bty_min(top + 1, DBL_MAX_EXP), -1073);
        bottom = (int)bty_min(bty_max(bty_max(bottom, least - 52), -1074), top - 1);
    }
    demand.origin = (bottom + BTY_UNIT_BIT) >> 5;
    demand.top = top + BTY_UNIT_BIT;
    return demand;
}

/* Returns whether any rows would be wide. */
static bool set_demands(bty_fill *fill, const bty_type *types, const factor_range *ranges,
                        double samples) {
    bool is_wide = false;
    BTY_FOR_EACH (i, fill->histogram->accumulators & BTY_SUM_ACCUMULATORS) {
        const bool overflowed = fill->demands[i].non_finite;
        const double most = ranges[BTY_WEIGHT].finite.most;
        fill->demands[i] = demand_for(&fill->terms.of[i], types, ranges, samples);
        fill->demands[i].non_finite |=
            overflowed || (fill->terms.of[i].rounded && most > 0 && isinf(most * most));
        is_wide |= bty_would_be_wide(fill->histogram, fill->space, i, fill->demands[i]);
    }
    return is_wide;
}

/* A factor is ordinary only if it is a double, and if the errors of its products are doubles. */
static void set_ordinary(bty_fill_terms *terms, const factor_range *ranges) {
    int degree = 1;
    for (int i = 0; i < BTY_ACCUMULATORS; i++)
        degree = terms->of[i].rounded ? degree : (int)bty_max(degree, terms->of[i].degree);
    const double limit = degree == 1 ? DBL_MAX : degree == 2 ? 0x1p450 : 0x1p280;
    for (int i = 0; i < BTY_FACTORS; i++) {
        const bty_magnitudes own = ranges[i].finite;
        const bool is_whole = terms->types[i] && !bty_is_float(terms->types[i]);
        terms->ordinary[i] =
            (bty_magnitudes){degree == 1 ? 0 : 1 / limit, is_whole ? 0x1p53 - 1 : limit};
        if (ranges[i].outliers > 0)
            terms->ordinary[i] = (bty_magnitudes){fmax(own.least, terms->ordinary[i].least),
                                                  fmin(own.most, terms->ordinary[i].most)};
        terms->finite[i] = own;
        terms->has_strays |= ranges[i].outliers > 0;
        terms->sifts |=
            degree > 1 || ranges[i].outliers > 0 || (is_whole && bty_size_of(terms->types[i]) == 8);
    }
}

static bool takes_all_limbs(const bty_fill *fill, int64_t samples) {
    const int64_t cells = bty_total_cells(fill->histogram);
    const int64_t own = cells - 2 * fill->histogram->grid.slices;
    if (fill->space == BTY_CUDA)
        return fill->captured || own <= MAX_CELLS_WITH_ALL_LIMBS;
    return cells <= BTY_MAX_FEW_ROWS && samples >= cells * SAMPLES_PER_CELL_FOR_ALL_LIMBS;
}

bty_status bty_find_demands(bty_fill *fill, const bty_operand_list *list,
                            const bty_layout *layout) {
    const bty_histogram *histogram = fill->histogram;
    const int *places = fill->operands.factors;
    if (!places[BTY_WEIGHT] && !places[BTY_VALUE])
        return BTY_OK;
    const int64_t samples = bty_layout_samples(layout);
    const bool all_limbs = takes_all_limbs(fill, samples);
    bty_type types[BTY_FACTORS] = {0};
    factor_range ranges[BTY_FACTORS] = {0};
    bool measured[BTY_FACTORS] = {false};
    for (int i = 0; i < BTY_FACTORS; i++) {
        if (!places[i])
            continue;
        types[i] = layout->operands[places[i]].type;
        fill->terms.types[i] = bty_widened_type(types[i]);
        ranges[i] = range_of_type(types[i]);
        measured[i] = !all_limbs && bty_is_float(types[i]) &&
                      (i == BTY_WEIGHT || bty_has(histogram->accumulators, BTY_OF_VALUES));
        if (measured[i])
            BTY_TRY(measure(fill, layout, places[i], &ranges[i]));
    }
    fill->terms.skips_nan = bty_is_float(types[BTY_VALUE]) && !histogram->keeps_nan;
    BTY_FOR_EACH (i, histogram->accumulators & BTY_SUM_ACCUMULATORS) {
        fill->terms.of[i] = bty_term_for(i, histogram->accumulators, types);
    }
    /* A GPU's rows then never have to move, however often a graph fills them. */
    const double terms = all_limbs && fill->space == BTY_CUDA ? 0x1p63 : (double)samples;
    if (set_demands(fill, types, ranges, terms) &&
        !(histogram->is_transient && fill->space == BTY_CUDA)) {
        for (int i = 0; i < BTY_FACTORS; i++)
            if (measured[i])
                BTY_TRY(trim(fill, list->arrays[places[i]], &ranges[i]));
        set_demands(fill, types, ranges, terms);
    }
    set_ordinary(&fill->terms, ranges);
    return BTY_OK;
}
