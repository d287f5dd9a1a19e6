#include "base/float_mode.h"
#include "group/job.h"

static bty_status check(bty_context *context, const bty_array *values, const bty_array *edges,
                        int axis_count, const bty_array *out) {
    if (axis_count < 1 || axis_count > BTY_MAX_AXES)
        return BTY_FAIL(context, axis_count < 1 ? BTY_ERROR_ARGUMENT : BTY_ERROR_LIMIT,
                        "%d axes; there must be from 1 to %d", axis_count, BTY_MAX_AXES);
    double combinations = 1;
    for (int axis = 0; axis < axis_count; axis++) {
        BTY_TRY(bty_check_array(context, &values[axis], "values"));
        BTY_TRY(bty_check_result(context, out, "out", &values[axis], false));
        BTY_TRY(bty_check_output(context, &edges[axis], "edges", BTY_ANY_LENGTH));
        if (!bty_have_one_shape(values, &values[axis]))
            return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                            "the values of axes 0 and %d differ in shape", axis);
        if (edges[axis].space == out->space)
            BTY_TRY(bty_check_apart(context, out, "out", &edges[axis]));
        combinations *= (double)bty_array_elements(&edges[axis]) + 1;
    }
    if (combinations >= 0x1p63)
        return BTY_FAIL(context, BTY_ERROR_LIMIT, "the axes have %.4g combinations, past 2^63",
                        combinations);
    return bty_check_types(context, out, "out", BTY_COUNT_TYPES);
}

static bty_status digitize_axis(bty_work *work, bty_array values, const bty_array *edges,
                                bty_digitize_job job) {
    bty_context *context = work->context;
    job.type = values.type;
    job.edge_type = edges->type;
    job.edges = edges->data;
    job.edge_count = bty_array_elements(edges);
    const int64_t bytes = job.edge_count * bty_size_of(job.edge_type);
    if (bty_array_elements(&values) > 0) {
        BTY_TRY(bty_upload_array(work, &values));
        job.values = bty_sequence_of(&values);
    }
    if (edges->space != work->processor && bytes > 0) {
        BTY_TRY(bty_acquire(work, bytes, "edges", &job.edges));
        BTY_TRY(bty_copy_bytes(context, (void *)job.edges, work->processor, edges->data,
                               edges->space, (size_t)bytes));
    }
    const bty_heap heap = bty_heap_for(context, work->processor);
    BTY_TRY(bty_acquire(work, (int64_t)sizeof *job.thresholds + 8 * job.edge_count, "thresholds",
                        &job.thresholds));
    BTY_TRY(bty_backend_of(work->processor)
                ->zero(context, &heap, job.thresholds, sizeof *job.thresholds));
    return BTY_BACKEND(group, work->processor)->digitize(context, &job);
}

static bty_status digitize(bty_work *work, const bty_array *values, const bty_array *edges,
                           int axis_count, uint32_t flags, const bty_array *out) {
    const int64_t length = bty_array_elements(values);
    bty_digitize_job job = {.flags = flags};
    if (length > 0)
        BTY_TRY(bty_allocate_output(work, out, &job.out));
    for (int axis = 0; axis < axis_count; axis++) {
        job.is_first = axis == 0;
        BTY_TRY(digitize_axis(work, values[axis], &edges[axis], job));
    }
    return length > 0 ? bty_download(work, job.out, out, length) : BTY_OK;
}

bty_status bty_digitize(bty_context *context, const bty_array *values, const bty_array *edges,
                        int axis_count, uint32_t flags, const bty_array *out) {
    BTY_REQUIRE(context, values);
    BTY_REQUIRE(context, edges);
    BTY_REQUIRE(context, out);
    if (flags & ~(uint32_t)(BTY_RIGHT_CLOSED | BTY_LAST_CLOSED))
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "flags %#x are not those of bty_digitize",
                        flags);
    BTY_TRY(check(context, values, edges, axis_count, out));
    bty_work work = bty_work_for(context, values->space);
    const bty_float_mode saved = bty_standard_floats();
    const bty_status status = digitize(&work, values, edges, axis_count, flags, out);
    bty_restore_floats(saved);
    return bty_finish(&work, status);
}
