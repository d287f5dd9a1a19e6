#include "array/cpu/shares.h"
#include "group/cpu/kernels.h"

/* A value takes as long as counting this many samples. */
enum { DIGITIZE_COST = 8 };
/* After a batch whose guesses were mostly wrong, this many are searched without any. */
enum { UNGUESSED_BATCHES = 64 };

typedef struct digitizing {
    const bty_digitize_job *job;
    const bty_group_kernels *kernels;
    const bty_load_kernels *loads;
    bty_guess guess;
} digitizing;

static double real_edge(const bty_digitize_job *job, int64_t rank) {
    const int64_t index = job->thresholds->falls ? job->edge_count - 1 - rank : rank;
    return bty_real_value(job->edge_type, bty_edge_at(job, index));
}

static bty_guess guess_for(const bty_digitize_job *job) {
    const int64_t count = job->edge_count;
    if (count < 4 || count > INT32_MAX || job->thresholds->usable < count)
        return (bty_guess){0};
    const double scale = (double)(count - 1) / (real_edge(job, count - 1) - real_edge(job, 0));
    /* Values that equal an edge are common, and should be guessed to be on the right side. */
    const double nudge = job->flags & BTY_RIGHT_CLOSED ? -0x1p-20 : 0x1p-20;
    bty_guess guess = {scale, 1 + nudge - real_edge(job, 0) * scale, 0.5};
    if (!isfinite(scale) || !isfinite(guess.offset))
        return (bty_guess){0};
    for (int64_t rank = 0; rank < count; rank++) {
        const double error = bty_place_of(guess, real_edge(job, rank)) - (double)(rank + 1);
        const double sure = 0.5 - 2 * fabs(error) - 0x1p-40;
        guess.sure = sure < guess.sure ? sure : guess.sure;
    }
    return guess;
}

static void digitize_share(void *shared, bty_share share) {
    const digitizing *all = shared;
    const bty_sequence *values = &all->job->values;
    const int64_t row = values->shape[values->ndim - 1], stride = values->strides[values->ndim - 1];
    _Alignas(64) uint64_t buffer[BTY_BATCH];
    int unguessed = 0;
    for (int64_t first = share.begin, count; first < share.end; first += count) {
        count = bty_min(bty_min(share.end - first, BTY_BATCH), row - first % row);
        const void *own =
            values->data + bty_plane_offset(values->shape, values->ndim, values->strides, first);
        if (values->size < 4 || stride != values->size) {
            all->loads->widen(all->job->type, own, stride, (int)count, buffer);
            own = buffer;
        }
        const bty_guess guess = unguessed > 0 ? (bty_guess){0} : all->guess;
        const int misses = all->kernels->digitize(all->job, guess, own, first, (int)count);
        unguessed = 2 * misses > count ? UNGUESSED_BATCHES : unguessed - (unguessed > 0);
    }
}

static void write_thresholds(void *job, bty_share share) {
    for (int64_t rank = share.begin; rank < share.end; rank++)
        bty_write_threshold(job, rank);
}

static bty_status digitize(bty_context *context, bty_digitize_job *job) {
    bty_fault_word fault = BTY_NO_FAULT;
    job->fault = &fault;
    bty_run_shares(bty_share_out(context, job->edge_count, 2 * DIGITIZE_COST), write_thresholds,
                   job);
    job->fault = NULL;
    BTY_TRY(bty_check_interrupt(context));
    BTY_TRY(bty_report(context, fault));
    if (job->values.length == 0)
        return BTY_OK;
    digitizing all = {job, BTY_KERNELS(bty_group_kernels, bty_cpu_isa(context)),
                      BTY_LOAD_KERNELS(context), guess_for(job)};
    bty_run_shares(bty_share_out(context, job->values.length, DIGITIZE_COST), digitize_share, &all);
    return bty_check_interrupt(context);
}

typedef struct ranking {
    const bty_nan_job *job;
    const bty_group_kernels *kernels;
} ranking;

static void rank_nan_in_lines(void *shared, bty_share share) {
    const ranking *all = shared;
    for (int64_t line = share.begin; line < share.end; line++) {
        const uint64_t begin = all->job->offsets[line], end = all->job->offsets[line + 1];
        if (!all->kernels->has_nan(all->job, begin, end))
            continue;
        int64_t lead = 0;
        for (uint64_t i = begin; i < end; i++)
            lead += bty_lead_of_nan(all->job, i);
        for (uint64_t i = begin; i < end; i++)
            bty_replace_nan(all->job, i, lead);
    }
}

static bty_status rank_nan_last(bty_context *context, const bty_nan_job *job) {
    const int64_t each = (int64_t)(job->offsets[job->lines] - job->offsets[0]) / job->lines + 1;
    ranking all = {job, BTY_KERNELS(bty_group_kernels, bty_cpu_isa(context))};
    bty_run_shares(bty_share_out(context, job->lines, each), rank_nan_in_lines, &all);
    return bty_check_interrupt(context);
}

const bty_group_backend bty_cpu_group_backend = {digitize, rank_nan_last};
