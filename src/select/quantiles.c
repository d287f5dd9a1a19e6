/* What each method makes of a fraction, and the selection's passes in one call. */
#include "select/selection.h"

/* The whole denominator, or if that is greater, one that is over twice any position in the
 * values. */
static bty_u128 capped_denominator(const bty_proportion *part) {
    const bty_u128 cap = (bty_u128)1 << 124;
    bty_u128 whole = part->denominator;
    for (uint32_t i = 0; i < part->scale.twos && whole < cap; i++)
        whole *= 2;
    for (uint32_t i = 0; i < part->scale.fives && whole < cap; i++)
        whole *= 5;
    return whole;
}

/* Turns a fraction of the values into a rank, and `part` of the way from its value to the next. */
static uint64_t find_rank(bty_quantile_method method, uint64_t values, bty_proportion *part) {
    const bty_proportion fraction = *part;
    const bty_u128 whole = capped_denominator(part);
    const bty_u128 position = (values - (method != BTY_QUANTILE_INVERTED_CDF)) * part->numerator;
    const uint64_t rank = (uint64_t)(position / whole);
    const bty_u128 rest = position % whole;
    *part = (bty_proportion){0, 1, {0}};
    switch (method) {
    case BTY_QUANTILE_LINEAR:
        *part = (bty_proportion){rest, fraction.denominator, fraction.scale};
        return rank;
    case BTY_QUANTILE_MIDPOINT: *part = (bty_proportion){rest > 0, 2, {0}}; return rank;
    case BTY_QUANTILE_HIGHER: return rank + (rest > 0);
    case BTY_QUANTILE_NEAREST: return rank + (2 * rest + rank % 2 > whole);
    case BTY_QUANTILE_INVERTED_CDF: return rank - (rest == 0 && rank > 0);
    default: return rank;
    }
}

void bty_aim_targets(bty_selection *selection) {
    for (int64_t i = 0; i < selection->count; i++) {
        bty_proportion *part = &selection->fractions[i];
        const uint64_t rank = find_rank(selection->method, selection->present, part);
        selection->targets[2 * i] = (bty_target){rank, selection->starts[0], 0};
        selection->targets[2 * i + 1] =
            (bty_target){rank + (part->numerator > 0), selection->starts[0], 0};
    }
}

bty_status bty_check_quantile_output(bty_context *context, const bty_selection *selection,
                                     const bty_array *out) {
    const bool picks =
        selection->method != BTY_QUANTILE_LINEAR && selection->method != BTY_QUANTILE_MIDPOINT;
    BTY_TRY(bty_check_output(context, out, "out", selection->count));
    return bty_check_types(context, out, "out",
                           1U << BTY_F64 | (picks ? 1U << selection->pass.order.type : 0));
}

static uint64_t quantile_bits(const bty_selection *selection, int64_t index, bty_type type) {
    const bty_order *order = &selection->pass.order;
    if (selection->present == 0)
        return UINT64_C(0x7ff8) << 48;
    const uint64_t low = bty_element_of(order, selection->targets[2 * index].start);
    const uint64_t high = bty_element_of(order, selection->targets[2 * index + 1].start);
    return type == BTY_F64 ? bty_interpolate(order->type, low, high, selection->fractions[index])
                           : low;
}

static bty_status check_done(bty_context *context, const bty_selection *selection,
                             const bty_array *out) {
    BTY_REQUIRE(context, selection);
    BTY_REQUIRE(context, out);
    return selection->done
               ? BTY_OK
               : BTY_FAIL(context, BTY_ERROR_ARGUMENT, "the selection needs another pass");
}

/* Writes the quantiles, or with `neighbours` the two values that each lies between. */
static bty_status write_results(bty_context *context, const bty_selection *selection,
                                bool neighbours, const bty_array *out) {
    const int64_t count = selection->count * (neighbours ? 2 : 1);
    if (count == 0)
        return BTY_OK;
    if (selection->present == 0 && (neighbours || out->type != BTY_F64))
        return BTY_FAIL(context, BTY_ERROR_RANGE, "there are no values to pick a quantile from");
    const int size = bty_size_of(out->type);
    char *results = (char *)selection->counts; /* done with, and long enough */
    for (int64_t i = 0; i < count; i++)
        bty_store_bits(results + i * size, size,
                       neighbours
                           ? bty_element_of(&selection->pass.order, selection->targets[i].start)
                           : quantile_bits(selection, i, out->type));
    return bty_copy_bytes(context, out->data, out->space, results, BTY_HOST,
                          (size_t)(count * size));
}

bty_status bty_selection_read(bty_context *context, const bty_selection *selection,
                              const bty_array *out) {
    BTY_TRY(check_done(context, selection, out));
    BTY_TRY(bty_check_quantile_output(context, selection, out));
    return write_results(context, selection, false, out);
}

bty_status bty_selection_neighbours(bty_context *context, const bty_selection *selection,
                                    const bty_array *out) {
    BTY_TRY(check_done(context, selection, out));
    BTY_TRY(bty_check_output(context, out, "out", 2 * selection->count));
    BTY_TRY(bty_check_types(context, out, "out", 1U << selection->pass.order.type));
    return write_results(context, selection, true, out);
}

/* Once few values are still in question, a pass on the CPU sets them aside for those after it. */
static bty_status plan_candidates(bty_work *work, bty_selection *selection, const bty_array *values,
                                  bty_candidates *candidates) {
    enum { MAX_KEPT = 1 << 20, MIN_VALUES_PER_KEPT = 16 };
    int64_t room = 0;
    for (int64_t i = 0; selection->passes > 0 && room <= MAX_KEPT && i < 2 * selection->count; i++)
        if (i == 0 || selection->targets[i].start != selection->targets[i - 1].start)
            room += (int64_t)selection->targets[i].keys;
    if (work->processor != BTY_HOST || candidates->elements || selection->pass.shift == 0 ||
        room == 0 || room > bty_min(bty_array_elements(values) / MIN_VALUES_PER_KEPT, MAX_KEPT))
        return BTY_OK;
    candidates->room = room;
    selection->pass.candidates = candidates;
    return bty_acquire(work, room * bty_size_of(values->type), "the values in question",
                       &candidates->elements);
}

static bty_status run_passes(bty_work *work, bty_selection *selection, bty_array values,
                             const bty_array *out) {
    BTY_TRY(bty_check_quantile_output(work->context, selection, out));
    BTY_TRY(bty_upload_array(work, &values));
    bty_candidates candidates = {0};
    for (int done = 0; !done;) {
        BTY_TRY(plan_candidates(work, selection, &values, &candidates));
        BTY_TRY(bty_selection_count(work->context, selection, &values));
        BTY_TRY(bty_selection_narrow(work->context, selection, &done));
        if (selection->pass.candidates && candidates.count <= candidates.room) {
            values = bty_vector(candidates.elements, values.type, BTY_HOST, candidates.count);
            selection->seen = (uint64_t)candidates.count;
        }
        selection->pass.candidates = NULL;
    }
    return bty_selection_read(work->context, selection, out);
}

bty_status bty_quantiles(bty_context *context, const bty_array *values,
                         const bty_fraction *fractions, int64_t count,
                         const bty_quantile_options *options, const bty_array *out) {
    BTY_REQUIRE(context, values);
    BTY_REQUIRE(context, out);
    bty_quantile_options chosen;
    BTY_TRY(bty_read_options(context, options, &chosen, sizeof chosen));
    BTY_TRY(bty_check_array(context, values, "values"));
    /* 64-bit integers seldom use their high bits, so a pass for the range saves several. */
    uint64_t extremes[2];
    const bty_array range = bty_vector(extremes, values->type, BTY_HOST, 2);
    if (bty_array_elements(values) == 0) {
        chosen.range = NULL;
    } else if (!chosen.range && bty_class_of(values->type) == BTY_CLASS_I64) {
        BTY_TRY(bty_minmax(context, values, 0, &range));
        chosen.range = &range;
    }
    bty_selection *selection = NULL;
    BTY_TRY(bty_selection_create(context, values->type, fractions, count, &chosen, &selection));
    bty_work work = bty_work_for(context, values->space);
    const bty_status status = bty_finish(&work, run_passes(&work, selection, *values, out));
    bty_selection_destroy(selection);
    return status;
}
