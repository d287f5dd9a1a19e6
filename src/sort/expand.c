#include "sort/sort.h"

#include <inttypes.h>

static bty_status expand(bty_work *work, bty_array counts, bty_expand_job *job,
                         const bty_array *out) {
    for (int dim = 0; job->step != 1 && dim < counts.ndim; dim++) {
        counts.data = (char *)counts.data + (counts.shape[dim] - 1) * counts.strides[dim];
        counts.strides[dim] = -counts.strides[dim];
    }
    /* Read as unsigned, a negative count overflows signed sums. */
    bty_scan_job scan = {.type = BTY_U64, .length = job->bins, .bias = UINT64_C(1) << 63};
    BTY_TRY(bty_acquire(work, 8 * job->bins, "the sums of the counts", &scan.out));
    BTY_TRY(bty_allocate_output(work, out, &job->out));
    BTY_TRY(bty_upload(work, &counts, scan.out, &scan.values));
    BTY_TRY(BTY_BACKEND(scan, work->processor)->scan(work->context, &scan));
    job->ends = scan.out;
    BTY_TRY(BTY_BACKEND(sort, work->processor)->expand(work->context, job));
    return bty_download(work, job->out, out, job->length);
}

bty_status bty_expand(bty_context *context, const bty_array *counts,
                      const bty_expand_options *options, const bty_array *out) {
    BTY_REQUIRE(context, counts);
    BTY_REQUIRE(context, out);
    bty_expand_options chosen;
    BTY_TRY(bty_read_options(context, options, &chosen, sizeof chosen));
    BTY_TRY(bty_check_array(context, counts, "counts"));
    BTY_TRY(bty_check_types(context, counts, "counts", BTY_COUNT_TYPES));
    BTY_TRY(bty_check_output(context, out, "out", BTY_ANY_LENGTH));
    BTY_TRY(bty_check_types(context, out, "out", BTY_INTEGER_TYPES));
    BTY_TRY(bty_check_apart(context, out, "out", counts));
    const int64_t bins = bty_array_elements(counts);
    const bty_i128 first = out->type == BTY_U64 ? (bty_i128)(uint64_t)chosen.first : chosen.first;
    if (first < bty_min_integer(out->type) || first + bins - 1 > bty_max_integer(out->type))
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "%" PRId64 " keys from %" PRId64 " on do not all fit %s", bins,
                        chosen.first, bty_type_name(out->type));
    if (chosen.skip < 0)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "skip is %" PRId64, chosen.skip);
    bty_expand_job job = {.bins = bins,
                          .first = (uint64_t)(first + (chosen.descending ? bins - 1 : 0)),
                          .step = chosen.descending ? UINT64_MAX : 1,
                          .skip = (uint64_t)chosen.skip,
                          .length = bty_array_elements(out),
                          .size = bty_size_of(out->type),
                          .if_short = BTY_FAULT_COUNTS};
    if (job.length == 0 || bins == 0)
        return bty_report(context, job.length > 0 ? BTY_FAULT_COUNTS : BTY_NO_FAULT);
    bty_work work = bty_work_for(context, counts->space);
    return bty_finish(&work, expand(&work, *counts, &job, out));
}
