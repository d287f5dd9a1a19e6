/* A selection's results, and its passes over one whole array. */
#include "base/float_mode.h"
#include "select/selection.h"

void bty_aim_targets(bty_selection *selection) {
    for (int64_t i = 0; i < selection->count; i++) {
        const bty_aim aim =
            bty_aim_at(selection->method, selection->present, &selection->fractions[i]);
        selection->fractions[i] = aim.part;
        selection->targets[2 * i] = (bty_target){aim.rank, selection->starts[0], 0};
        selection->targets[2 * i + 1] = (bty_target){bty_upper_rank(&aim), selection->starts[0], 0};
    }
}

bty_status bty_check_quantile_output(bty_context *context, const bty_selection *selection,
                                     const bty_array *out) {
    BTY_TRY(bty_check_output(context, out, "out", selection->count));
    return bty_check_types(context, out, "out", bty_quantile_types(selection->pass.order.type));
}

uint64_t bty_selected_bits(const bty_selection *selection, int64_t index, bty_type type) {
    const bty_order *order = &selection->pass.order;
    if (selection->present == 0)
        return bty_nan_bits(type);
    const uint64_t low = bty_element_of(order, selection->targets[2 * index].start);
    const uint64_t high = bty_element_of(order, selection->targets[2 * index + 1].start);
    return bty_is_float(type)
               ? bty_interpolate(order->type, low, high, &selection->fractions[index], type)
               : bty_interpolate_integers(type, low, high, &selection->fractions[index]);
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
    if (selection->present == 0 && (neighbours || !bty_is_float(out->type)))
        return BTY_FAIL(context, BTY_ERROR_RANGE, "there are no values to pick a quantile from");
    const int size = bty_size_of(out->type);
    char *results = (char *)selection->counts; /* done with, and long enough */
    const bty_float_mode saved = bty_standard_floats();
    for (int64_t i = 0; i < count; i++)
        bty_store_bits(results + i * size, size,
                       neighbours
                           ? bty_element_of(&selection->pass.order, selection->targets[i].start)
                           : bty_selected_bits(selection, i, out->type));
    bty_restore_floats(saved);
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

bty_status bty_run_passes(bty_work *work, bty_selection *selection, bty_array values) {
    BTY_TRY(bty_upload_array(work, &values));
    for (int done = 0; !done;) {
        BTY_TRY(bty_selection_count(work->context, selection, &values));
        BTY_TRY(bty_selection_narrow(work->context, selection, &done));
    }
    return BTY_OK;
}

bty_status bty_select_from_array(bty_context *context, const bty_array *values,
                                 const bty_fraction *fractions, int64_t count,
                                 bty_quantile_options chosen, const bty_array *out) {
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
    bty_status status = bty_check_quantile_output(context, selection, out);
    if (status == BTY_OK)
        status = bty_finish(&work, bty_run_passes(&work, selection, *values));
    if (status == BTY_OK)
        status = bty_selection_read(context, selection, out);
    bty_selection_destroy(selection);
    return status;
}
