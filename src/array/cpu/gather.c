/* Copies a strided array in C order. */
#include "array/cpu/shares.h"
#include "array/job.h"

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
    bty_run_shares(bty_shares_for(context, sequence->length), sequence->length, gather_share,
                   &(gathering){BTY_LOAD_KERNELS(context), sequence, out});
    return BTY_OK;
}

const bty_array_backend bty_cpu_array_backend = {gather};
