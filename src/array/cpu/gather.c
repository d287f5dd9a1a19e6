/* Copies a strided array in C order, as it is or into another type. */
#include "array/cpu/shares.h"
#include "array/job.h"
#include "base/float_mode.h"

typedef struct gathering {
    const bty_load_kernels *kernels;
    const bty_sequence *from;
    char *out;
} gathering;

static void gather_share(void *shared, bty_share share) {
    const gathering *job = shared;
    const bty_sequence *from = job->from;
    const int64_t row = from->shape[from->ndim - 1];
    for (int64_t at = share.begin, count = 0; at < share.end; at += count) {
        count = bty_min(bty_min(row - at % row, share.end - at), INT32_MAX);
        job->kernels->gather(
            from->size, from->data + bty_plane_offset(from->shape, from->ndim, from->strides, at),
            from->strides[from->ndim - 1], (int)count, job->out + at * from->size);
    }
}

static bty_status gather(bty_context *context, const bty_sequence *sequence, void *out) {
    bty_run_shares(bty_share_out(context, sequence->length, 1), gather_share,
                   &(gathering){BTY_LOAD_KERNELS(context), sequence, out});
    return bty_check_interrupt(context);
}

typedef struct converting {
    const bty_conversion *job;
    bty_fault_word fault;
} converting;

static void convert_share(void *shared, bty_share share) {
    converting *self = shared;
    for (int64_t index = share.begin; index < share.end; index++)
        if (!bty_convert_element(self->job, index))
            bty_note_fault(&self->fault, BTY_FAULT_INEXACT, 0);
}

static bty_status convert(bty_context *context, const bty_conversion *job) {
    converting self = {job, BTY_NO_FAULT};
    const bty_float_mode saved = bty_standard_floats();
    bty_run_shares(bty_share_out(context, job->from.length, 4), convert_share, &self);
    bty_restore_floats(saved);
    BTY_TRY(bty_check_interrupt(context));
    return bty_report(context, self.fault);
}

const bty_array_backend bty_cpu_array_backend = {gather, convert};
