/* Prefix sums of lines. Where the output's lines are contiguous, each is scanned by itself. Where
 * they lie side by side, a row of them is added to the row before. */
#include "scan/cpu/kernels.h"

enum { ROOM_BYTES = 16 << 10 };

typedef struct scanner {
    bty_work *work;
    const bty_scan_job *job;
    const bty_line_set *set;
    const bty_line_scan_kernels *kernels;
    bool overflowed;
} scanner;

/* Serves any layout, by way of small matrices where it must. */
static bool scan_side_by_side(const scanner *self, const bty_line_set *set, bty_line first,
                              int lines) {
    _Alignas(64) char values_room[ROOM_BYTES], out_room[ROOM_BYTES];
    uint64_t carries[BTY_BUNDLE_ROW_BYTES];
    for (int i = 0; i < lines; i++)
        carries[i] = self->job->carry;
    const int64_t step = ROOM_BYTES / (int)sizeof *carries / lines;
    bool fits = true;
    for (int64_t at = 0; at < first.length && !bty_is_interrupted(self->work->context);
         at += step) {
        const int64_t count = bty_min(first.length - at, step);
        const bty_rows values =
            bty_load_places(set, BTY_VALUES, first, lines, at, count, false, values_room);
        const bty_rows out = bty_find_places(set, BTY_OUT, first, lines, at, false, out_room);
        fits &= self->kernels->scan_columns(self->job, lines, count, values, out, carries,
                                            at + count == first.length);
        if (out.data == out_room)
            bty_store_places(set, BTY_OUT, first, lines, at, count, out_room);
    }
    return fits;
}

static void scan_bundle(void *state, const bty_bundle *bundle) {
    scanner *self = state;
    const bty_line_set *set = bundle->set;
    const bool in_rows =
        bty_lines_are_contiguous(set, BTY_VALUES) && bty_lines_are_contiguous(set, BTY_OUT);
    const int together = bundle->lines ? 1 : bundle->count;
    bool fits = true;
    for (int i = 0; i < bundle->count; i += together) {
        const bty_line line = bty_bundle_line(bundle, i);
        const int last = set->across.ndim - 1;
        const bty_rows values = {bty_line_start(set, BTY_VALUES, line),
                                 set->arrays[BTY_VALUES].across[last]};
        const bty_rows out = {bty_line_start(set, BTY_OUT, line),
                              set->arrays[BTY_OUT].across[last]};
        fits &= in_rows ? self->kernels->scan_rows(self->job, line.length, together, values, out)
                        : scan_side_by_side(self, set, line, together);
    }
    if (!fits)
        __atomic_store_n(&self->overflowed, true, __ATOMIC_RELAXED);
}

static bty_status scan_long(void *state, bty_line line) {
    scanner *self = state;
    bty_scan_job job = *self->job;
    job.values = bty_line_start(self->set, BTY_VALUES, line);
    job.out = (uint64_t *)bty_line_start(self->set, BTY_OUT, line);
    job.length = line.length;
    self->overflowed |= bty_cpu_scan_backend.scan(self->work->context, &job) != BTY_OK;
    return bty_check_interrupt(self->work->context);
}

bty_status bty_cpu_scan_lines(bty_work *work, const bty_scan_job *job, const bty_line_set *lines) {
    if (lines->along.count == 0)
        return BTY_OK;
    bty_line_set set = *lines;
    const bty_isa isa = bty_cpu_isa(work->context);
    scanner self = {work, job, &set,
                    .kernels =
                        BTY_SIZED_KERNELS(bty_line_scan_kernels, bty_size_of(job->type), isa)};
    const bool in_rows =
        bty_lines_are_contiguous(lines, BTY_VALUES) && bty_lines_are_contiguous(lines, BTY_OUT);
    const bty_bundling how = {0,         BTY_MAX_SORTED_ALONE, .streams = true,
                              .cost = 2, scan_bundle,          in_rows ? scan_long : NULL,
                              &self};
    BTY_TRY(bty_for_each_bundle(work, &set, &how));
    return bty_report(work->context, self.overflowed ? BTY_FAULT_SCAN : BTY_NO_FAULT);
}
