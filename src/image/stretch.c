/* Each slice's quantiles give a ramp, which every sample then goes through. Every step is one IEEE
 * operation on doubles, so the bits are the same on any machine. */
#include "image/stretch.h"

#include "array/cpu/shares.h"
#include "base/float_mode.h"
#include "image/slices.h"

#include <math.h>

enum { LOW, HIGH, LEAST, GREATEST, ENDS };
enum { BATCH = 256, SAMPLES_PER_RAMP = 4 };

/* A sample x is first replaced by (x - origin) * scale. The origin keeps the last digits of large
 * integers, and the scale keeps the differences of huge floats finite. */
typedef struct ramp {
    bty_i128 origin;
    double scale, low, high;
} ramp;

typedef struct stretching {
    ramp ramp;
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
            to[i] =
                (double)(bty_integer_value(self->from_type, bty_load_bits(from + i * stride, 8)) -
                         self->ramp.origin);
    else if (self->from_type == BTY_F32)
        load_as(BTY_F32, from, stride, count, to);
    else if (self->from_type == BTY_F64)
        load_as(BTY_F64, from, stride, count, to);
    else
        load_as(self->from_type, from, stride, count, to);
}

BTY_INLINE void store_as(bty_type type, ramp line, double *samples, int count, char *to,
                         int64_t stride) {
    const double top = type == BTY_F32 ? 1 : (double)bty_max_integer(type);
    const double span = line.high > line.low ? line.high - line.low : 1;
    for (int i = 0; i < count; i++) {
        const double x = samples[i] * line.scale;
        const double level = x > line.high ? top : x > line.low ? (x - line.low) * top / span : 0;
        /* The sum has no room for a fraction, so it rounds to the nearest whole number. */
        samples[i] = type != BTY_F32 ? level + 0x1p52 : isnan(x) ? (double)NAN : level;
    }
    for (int i = 0; i < count; i++)
        bty_store_bits(to + i * stride, bty_size_of(type),
                       type == BTY_F32 ? bty_f32_bits((float)samples[i])
                                       : bty_f64_bits(samples[i]));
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

static bty_status map_samples(bty_context *context, ramp line, const bty_array *from,
                              const bty_array *to) {
    stretching self = {line, from->type, to->type, bty_sequence_of(from), bty_sequence_of(to)};
    bty_run_shares(bty_share_out(context, self.from.length, SAMPLES_PER_RAMP), map_share, &self);
    return bty_check_interrupt(context);
}

/* For a long slice of a narrow type, each bit pattern is mapped once. */
static bty_status map_by_table(bty_work *work, ramp line, const bty_array *from,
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

static bty_status find_ends(bty_context *context, const bty_array *slice, const bty_array *mask,
                            const bty_fraction *fractions, bty_type type, void *ends) {
    const bty_quantile_options options = {sizeof options, .mask = mask->data ? mask : NULL};
    const bty_array out = bty_vector(ends, type, BTY_HOST, ENDS);
    return bty_quantiles(context, slice, fractions, ENDS, &options, &out);
}

static bty_status find_finite_ends(bty_work *work, const bty_array *slice, const bty_array *mask,
                                   const bty_fraction *fractions, double *ends) {
    const bty_sequence samples = bty_sequence_of(slice);
    const bty_sequence given = mask->data ? bty_sequence_of(mask) : samples;
    uint8_t *taken = NULL;
    BTY_TRY(bty_acquire(work, samples.length, "a mask of the finite samples", &taken));
    for (int64_t i = 0; i < samples.length; i++)
        taken[i] = isfinite(bty_float_value(slice->type, bty_sequence_bits(&samples, i))) &&
                   (!mask->data || bty_sequence_bits(&given, i));
    const bty_array finite = bty_dense(taken, BTY_U8, BTY_HOST, slice->ndim, slice->shape);
    BTY_TRY(find_ends(work->context, slice, &finite, fractions, BTY_F64, ends));
    bty_drop(work, taken);
    return BTY_OK;
}

static bty_status find_ramp(bty_work *work, const bty_array *slice, const bty_array *mask,
                            const bty_fraction *fractions, ramp *line) {
    double ends[ENDS] = {0};
    BTY_TRY(find_ends(work->context, slice, mask, fractions, BTY_F64, ends));
    if (isinf(ends[LEAST]) || isinf(ends[GREATEST]))
        BTY_TRY(find_finite_ends(work, slice, mask, fractions, ends));
    *line = (ramp){.scale = fmax(-ends[LEAST], ends[GREATEST]) > 0x1p1000 ? 0x1p-32 : 1};
    /* So far from zero, a whole number is nearer to a quantile than a double is. */
    if (!bty_is_float(slice->type) && (ends[LOW] > 0x1p52 || ends[HIGH] < -0x1p52)) {
        uint64_t whole[ENDS] = {0};
        BTY_TRY(find_ends(work->context, slice, mask, fractions, slice->type, whole));
        line->origin = bty_integer_value(slice->type, whole[LOW]);
        for (int i = 0; i < ENDS; i++)
            ends[i] = (double)(bty_integer_value(slice->type, whole[i]) - line->origin);
    }
    const bool is_flat = ends[LOW] == ends[HIGH];
    line->low = isnan(ends[LOW]) ? 0 : ends[is_flat ? LEAST : LOW] * line->scale;
    line->high = isnan(ends[LOW]) ? 0 : ends[is_flat ? GREATEST : HIGH] * line->scale;
    return BTY_OK;
}

static bty_status stretch(bty_work *work, const bty_array *image, const bty_fraction *fractions,
                          const bty_levels_options *options, const bty_array *out) {
    bty_slices slices;
    BTY_TRY(bty_open_slices(work, image, options, out, &slices));
    const int size = bty_size_of(image->type);
    const bool table_pays = size <= 2 && bty_array_elements(image) / slices.count > 2 << 8 * size;
    for (int64_t index = 0; index < slices.count; index++) {
        const bty_array from = bty_slice_of(&slices, &slices.image, index);
        const bty_array mask = bty_slice_of(&slices, &slices.mask, index);
        const bty_array to = bty_slice_of(&slices, &slices.out, index);
        ramp line;
        BTY_TRY(find_ramp(work, &from, &mask, fractions, &line));
        BTY_TRY(table_pays ? map_by_table(work, line, &from, &to)
                           : map_samples(work->context, line, &from, &to));
    }
    return bty_download(work, slices.out.data, out, bty_array_elements(out));
}

bty_status bty_stretch_to_type(bty_context *context, const bty_array *image, bty_fraction low,
                               bty_fraction high, const bty_levels_options *options,
                               const bty_array *out) {
    BTY_TRY(bty_check_types(context, out, "out",
                            1U << BTY_U8 | 1U << BTY_U16 | 1U << BTY_F32 |
                                (1U << image->type & BTY_LEVEL_TYPES)));
    if (bty_array_elements(image) == 0)
        return BTY_OK;
    const bty_fraction fractions[ENDS] = {low, high, {0, 1}, {1, 1}};
    bty_work work = bty_host_work(context);
    bty_guard_input(&work, image, out);
    const bty_float_mode saved = bty_standard_floats();
    const bty_status status = stretch(&work, image, fractions, options, out);
    bty_restore_floats(saved);
    return bty_finish(&work, status);
}
