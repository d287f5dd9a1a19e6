/* Takes the samples of a slice through its ramp, a batch of doubles at a time. */
#include "image/stretch.h"

#include "array/cpu/shares.h"
#include "image/cpu/look_up.h"

enum { BATCH = 256, SAMPLES_PER_RAMP = 4 };

typedef struct stretching {
    bty_ramp ramp;
    bty_type from_type, to_type;
    bty_sequence from, to;
} stretching;

BTY_INLINE void load_as(bty_type type, const char *from, int64_t stride, int count, double *to) {
    for (int i = 0; i < count; i++)
        to[i] = bty_real_value(type, bty_load_bits(from + i * stride, bty_size_of(type)));
}

static void load_samples(const stretching *self, const char *from, int count, double *to) {
    const int64_t stride = self->from.strides[self->from.ndim - 1];
    if (self->ramp.origin != 0)
        for (int i = 0; i < count; i++)
            to[i] = bty_ramp_sample(self->from_type, self->ramp.origin,
                                    bty_load_bits(from + i * stride, 8));
    else if (self->from_type == BTY_F32)
        load_as(BTY_F32, from, stride, count, to);
    else if (self->from_type == BTY_F64)
        load_as(BTY_F64, from, stride, count, to);
    else
        load_as(self->from_type, from, stride, count, to);
}

BTY_INLINE void store_as(bty_type type, bty_ramp line, double *samples, int count, char *to,
                         int64_t stride) {
    for (int i = 0; i < count; i++)
        samples[i] = bty_ramp_level(type, line, samples[i]);
    for (int i = 0; i < count; i++)
        bty_store_bits(to + i * stride, bty_size_of(type), bty_level_bits(type, samples[i]));
}

static void map_share(void *shared, bty_share share) {
    const stretching *self = shared;
    const int64_t stride = self->to.strides[self->to.ndim - 1];
    const int64_t row =
        bty_min(self->from.shape[self->from.ndim - 1], self->to.shape[self->to.ndim - 1]);
    for (int64_t first = share.begin; first < share.end;) {
        const int count = (int)bty_min(bty_min(row - first % row, share.end - first), BATCH);
        double samples[BATCH];
        load_samples(self, bty_address_in(&self->from, first), count, samples);
        char *to = bty_address_in(&self->to, first);
        switch (self->to_type) {
        case BTY_U8: store_as(BTY_U8, self->ramp, samples, count, to, stride); break;
        case BTY_U16: store_as(BTY_U16, self->ramp, samples, count, to, stride); break;
        default: store_as(BTY_F32, self->ramp, samples, count, to, stride); break;
        }
        first += count;
    }
}

static bty_status map_samples(bty_context *context, bty_ramp line, const bty_array *from,
                              const bty_array *to) {
    stretching self = {line, from->type, to->type, bty_sequence_of(from), bty_sequence_of(to)};
    bty_run_shares(bty_share_out(context, self.from.length, SAMPLES_PER_RAMP), map_share, &self);
    return bty_check_interrupt(context);
}

/* For a long slice of a narrow type, each bit pattern is mapped once. */
static bty_status map_by_table(bty_work *work, bty_ramp line, const bty_array *from,
                               const bty_array *to) {
    const int size = bty_size_of(from->type);
    const int64_t count = size == 1 ? 256 : 65536;
    char *patterns = NULL;
    BTY_TRY(
        bty_acquire(work, count * (size + bty_size_of(to->type)), "a table of levels", &patterns));
    for (int64_t i = 0; i < count; i++)
        bty_store_bits(patterns + i * size, size, (uint64_t)i);
    const bty_array all = bty_vector(patterns, from->type, BTY_HOST, count);
    const bty_array table = bty_vector(patterns + count * size, to->type, BTY_HOST, count);
    BTY_TRY(map_samples(work->context, line, &all, &table));
    BTY_TRY(bty_look_up_slice(work->context, from, table.data, to));
    bty_drop(work, patterns);
    return BTY_OK;
}

static bty_status follow_ramp(bty_work *work, bty_ramp line, const bty_array *from,
                              const bty_array *to) {
    const int size = bty_size_of(from->type);
    const bool table_pays = size <= 2 && bty_array_elements(from) > 2 << 8 * size;
    return table_pays ? map_by_table(work, line, from, to)
                      : map_samples(work->context, line, from, to);
}

static bty_status mark_finite(bty_context *context, const bty_finite_job *job) {
    for (int64_t i = 0; i < job->samples.length; i++)
        bty_mark_if_finite(job, i);
    return bty_check_interrupt(context);
}

const bty_stretch_backend bty_cpu_stretch_backend = {follow_ramp, mark_finite};
