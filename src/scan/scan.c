#include "array/line_call.h"
#include "scan/job.h"

static bty_status scan(bty_work *work, const bty_array *values, bty_scan_job *job,
                       const bty_array *out) {
    BTY_TRY(bty_allocate_output(work, out, &job->out));
    void *room = bty_size_of(values->type) == sizeof *job->out ? job->out : NULL;
    BTY_TRY(bty_upload(work, values, room, &job->values));
    BTY_TRY(BTY_BACKEND(scan, work->processor)->scan(work->context, job));
    /* Sums that have overflowed are downloaded too. */
    const bty_status status =
        work->processor == work->space ? BTY_OK : bty_context_wait(work->context);
    BTY_TRY(bty_download(work, job->out, out, job->length));
    return status;
}

static bty_status scan_lines(bty_work *work, bty_line_call *call, const bty_scan_job *job) {
    bty_line_set lines;
    BTY_TRY(bty_check_lines(work->context, call));
    if (call->count == 0)
        return BTY_OK;
    BTY_TRY(bty_open_lines(work, call, &lines));
    BTY_TRY(BTY_BACKEND(scan, work->processor)->scan_lines(work, job, &lines));
    const bty_status status =
        work->processor == work->space ? BTY_OK : bty_context_wait(work->context);
    BTY_TRY(bty_close_lines(work, call, &lines));
    return status;
}

bty_status bty_scan(bty_context *context, const bty_array *values, const bty_scan_options *options,
                    const bty_array *out) {
    BTY_REQUIRE(context, values);
    BTY_REQUIRE(context, out);
    bty_scan_options chosen;
    BTY_TRY(bty_read_options(context, options, &chosen, sizeof chosen));
    BTY_TRY(bty_check_array(context, values, "values"));
    BTY_TRY(bty_check_types(context, values, "values", BTY_INTEGER_TYPES));
    BTY_TRY(bty_check_result(context, out, "out", values, true));
    BTY_TRY(bty_check_types(context, out, "out", BTY_COUNT_TYPES));
    bty_scan_job job = {.type = values->type,
                        .length = bty_array_elements(values),
                        .exclusive = chosen.exclusive,
                        .carry = (uint64_t)chosen.carry,
                        .bias = (uint64_t)(out->type == BTY_I64) << 63};
    bty_work work = bty_work_for(context, values->space);
    bty_guard_input(&work, values, out);
    bty_line_call call = {chosen.slice_dims, chosen.offsets, .arrays = {values, [BTY_OUT] = out}};
    if (chosen.slice_dims || chosen.offsets)
        return bty_finish(&work, scan_lines(&work, &call, &job));
    return bty_finish(&work, job.length == 0 ? BTY_OK : scan(&work, values, &job, out));
}
