#include "array/line_call.h"

#include <stdlib.h>

static bty_status check_companion(bty_context *context, const bty_array *array, const char *name,
                                  const bty_array *values) {
    BTY_TRY(bty_check_beside(context, array, name, values));
    if (!bty_have_one_shape(array, values))
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%s does not have the shape of the input",
                        name);
    return BTY_OK;
}

static bty_status check_offsets(bty_context *context, bty_line_call *call) {
    const bty_array *values = call->arrays[BTY_VALUES];
    if (call->slice_dims || values->ndim != 1)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "offsets cut a vector, so the input has one dimension and no slice_dims");
    BTY_TRY(bty_check_output(context, call->offsets, "offsets", BTY_ANY_LENGTH));
    BTY_TRY(bty_check_types(context, call->offsets, "offsets", BTY_INDEX_TYPES));
    if (call->offsets->space != values->space)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "offsets is in a different memory space from the input");
    call->count = bty_array_elements(call->offsets) - 1;
    if (call->count < 0)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "offsets is empty; it has one more element than there are lines");
    for (int role = BTY_OUT; role < BTY_LINE_ROLES; role++)
        if (call->arrays[role])
            BTY_TRY(bty_check_apart(context, call->arrays[role], "an output", call->offsets));
    const bool uncovered = call->count == 0 && call->arrays[BTY_OUT] && values->shape[0] > 0;
    return bty_report(context, uncovered ? BTY_FAULT_UNCOVERED : BTY_NO_FAULT);
}

bty_status bty_check_lines(bty_context *context, bty_line_call *call) {
    const bty_array *values = call->arrays[BTY_VALUES], *mask = call->arrays[BTY_MASK];
    BTY_TRY(bty_check_slice_dims(context, values, "the input", call->slice_dims));
    if (mask) {
        BTY_TRY(check_companion(context, mask, "mask", values));
        BTY_TRY(bty_check_types(context, mask, "mask", 1U << BTY_BOOL | 1U << BTY_U8));
    }
    if (call->arrays[BTY_CARRIED])
        BTY_TRY(check_companion(context, call->arrays[BTY_CARRIED], call->carried_name, values));
    call->count = bty_regular_lines(values, call->slice_dims).count;
    return call->offsets ? check_offsets(context, call) : BTY_OK;
}

bty_status bty_check_line_results(bty_context *context, const bty_line_call *call, int64_t each,
                                  uint32_t types, const bty_array *out) {
    if (each > 0 && call->count > INT64_MAX / each)
        return BTY_FAIL(context, BTY_ERROR_LIMIT, "the result would have 2^63 elements or more");
    BTY_TRY(bty_check_output(context, out, "out", each * call->count));
    BTY_TRY(bty_check_types(context, out, "out", types));
    const bty_array *const inputs[] = {call->arrays[BTY_VALUES], call->arrays[BTY_MASK],
                                       call->arrays[BTY_CARRIED], call->offsets};
    for (size_t i = 0; i < BTY_COUNT_OF(inputs); i++)
        if (inputs[i] && inputs[i]->space == out->space)
            BTY_TRY(bty_check_apart(context, out, "out", inputs[i]));
    return BTY_OK;
}

/* The strides of each role's array along one dimension, and last the step of the lines' numbers. */
typedef struct dimension {
    int64_t length, strides[BTY_LINE_ROLES + 1];
} dimension;

/* A broadcast dimension goes outermost. */
static uint64_t reach_of(const dimension *dim) {
    return (uint64_t)llabs(dim->strides[BTY_VALUES]) - 1;
}

/* Lists the dimensions whose bits are in `chosen`, without those of length 1 and merged where they
 * can be. Unless `in_order`, they go by falling stride. Returns their number, which may be 0. */
static int list_dims(const dimension *all, int ndim, uint32_t chosen, bool in_order,
                     dimension *dims) {
    int count = 0;
    for (int dim = 0; dim < ndim; dim++) {
        if (!(chosen >> dim & 1) || all[dim].length == 1)
            continue;
        int place = count++;
        for (; !in_order && place > 0 && reach_of(&dims[place - 1]) < reach_of(&all[dim]); place--)
            dims[place] = dims[place - 1];
        dims[place] = all[dim];
    }
    int merged = 0;
    for (int dim = 0; dim < count; dim++) {
        bool continues = merged > 0;
        for (int i = 0; continues && i <= BTY_LINE_ROLES; i++)
            continues = dims[merged - 1].strides[i] == dims[dim].length * dims[dim].strides[i];
        const int64_t outer = continues ? dims[--merged].length : 1;
        dims[merged] = dims[dim];
        dims[merged++].length *= outer;
    }
    return merged;
}

static void fill_grid(bty_line_set *set, bool across, const dimension *dims, int count) {
    bty_line_grid *grid = across ? &set->across : &set->along;
    *grid = (bty_line_grid){count > 0 ? count : 1, 1, {1}};
    for (int dim = 0; dim < count; dim++) {
        grid->count *= grid->shape[dim] = dims[dim].length;
        for (int role = 0; role < BTY_LINE_ROLES; role++)
            (across ? set->arrays[role].across : set->arrays[role].along)[dim] =
                dims[dim].strides[role];
        if (across)
            set->number_steps[dim] = dims[dim].strides[BTY_LINE_ROLES];
    }
}

/* Also finds the longest line. Offsets in GPU memory are checked by the GPU's back ends. */
static bty_status read_host_offsets(bty_context *context, bty_line_set *set, bool covers) {
    int64_t longest = 0;
    for (int64_t line = 0; line < set->across.count; line++) {
        const bty_fault fault = bty_offsets_fault(set, line, covers);
        if (fault)
            return bty_report(context, line << 8 | fault);
        longest = bty_max(longest, bty_line_of(set, line).length);
    }
    set->max_length = longest;
    return BTY_OK;
}

static bty_status place_array(bty_work *work, const bty_line_call *call, int role,
                              bty_array *placed) {
    const bty_array *values = call->arrays[BTY_VALUES], *given = call->arrays[role];
    *placed = *given;
    if (role >= BTY_OUT)
        BTY_TRY(bty_allocate_output(work, given, &placed->data));
    else if (work->processor != work->space)
        BTY_TRY(bty_upload(work, given, NULL, &placed->data));
    else
        return BTY_OK;
    *placed = bty_dense(placed->data, given->type, work->processor, values->ndim, values->shape);
    return BTY_OK;
}

bty_status bty_open_lines(bty_work *work, const bty_line_call *call, bty_line_set *set) {
    const bty_array *values = call->arrays[BTY_VALUES];
    const bty_lines lines = bty_regular_lines(values, call->slice_dims);
    dimension all[BTY_MAX_DIMS] = {{0}}, dims[BTY_MAX_DIMS];
    *set = (bty_line_set){.max_length = lines.length};
    BTY_TRY(bty_backend_of(work->processor)->start(work->context));
    for (int role = 0; role < BTY_LINE_ROLES; role++) {
        bty_array placed = {.type = call->arrays[role] ? call->arrays[role]->type : 0};
        if (call->arrays[role] && bty_array_elements(values) > 0)
            BTY_TRY(place_array(work, call, role, &placed));
        set->arrays[role] =
            (bty_line_array){placed.data, placed.type, {0}, {bty_size_of(placed.type)}};
        for (int dim = 0; dim < placed.ndim; dim++)
            all[dim].strides[role] = placed.strides[dim];
    }
    /* Empty lines still have a place, so that finding their starts is defined. */
    if (!set->arrays[BTY_VALUES].data)
        set->arrays[BTY_VALUES].data = (char *)set;
    for (int dim = 0; dim < values->ndim; dim++) {
        all[dim].length = values->shape[dim];
        all[dim].strides[BTY_LINE_ROLES] = lines.steps[dim];
    }
    const bool in_order = call->arrays[BTY_OUT] != NULL;
    fill_grid(set, true, dims, list_dims(all, values->ndim, call->slice_dims, false, dims));
    fill_grid(set, false, dims, list_dims(all, values->ndim, ~call->slice_dims, in_order, dims));
    if (lines.length == 0)
        set->along = (bty_line_grid){1, 0, {0}};
    if (!call->offsets)
        return BTY_OK;
    set->across = (bty_line_grid){1, call->count, {call->count}};
    set->number_steps[0] = 1;
    set->offsets = call->offsets->data;
    set->offset_type = call->offsets->type;
    if (work->space == BTY_HOST)
        BTY_TRY(read_host_offsets(work->context, set, in_order));
    return bty_upload(work, call->offsets, NULL, &set->offsets);
}

bty_status bty_close_lines(bty_work *work, const bty_line_call *call, const bty_line_set *set) {
    for (int role = BTY_OUT; role < BTY_LINE_ROLES; role++)
        if (set->arrays[role].data)
            BTY_TRY(bty_download(work, set->arrays[role].data, call->arrays[role],
                                 bty_array_elements(call->arrays[role])));
    return BTY_OK;
}
