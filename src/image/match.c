/* Histogram matching. The reference's distinct values and their running counts make a curve. A
 * value that c of the image's n samples do not exceed goes to where that curve reaches c / n of its
 * total. Integers of 8 and 16 bits are counted and then looked up, and other types are sorted. */
#include "array/cpu/shares.h"
#include "base/float_mode.h"
#include "base/order.h"
#include "image/slices.h"
#include "select/interpolate.h"

#include <inttypes.h>

/* Interpolating a sample takes about as long as counting this many. */
enum { SAMPLES_PER_POINT = 32 };
/* Beyond this many points along the curve, a binary search is quicker. */
enum { MAX_STEPS = 64 };

typedef struct curve {
    bty_type type;
    const void *source; /* the slice of the reference that it was made from */
    char *values;
    uint64_t *ends; /* how many of the reference's samples do not exceed each value */
    int64_t length, capacity;
} curve;

static uint64_t value_at(const curve *self, int64_t index) {
    return bty_load_bits(self->values + index * bty_size_of(self->type), bty_size_of(self->type));
}

static bool is_nan(bty_type type, uint64_t bits) {
    return bty_is_float(type) && isnan(bty_float_value(type, bits));
}

static bool fits(const curve *self, int64_t index, bty_type type) {
    const uint64_t bits = value_at(self, index);
    if (bty_is_float(self->type) && fabs(bty_float_value(self->type, bits)) > 0x1p64)
        return false;
    const bty_i128 value = bty_is_float(self->type)
                               ? (bty_i128)rint(bty_float_value(self->type, bits))
                               : bty_integer_value(self->type, bits);
    return value >= bty_min_integer(type) && value <= bty_max_integer(type);
}

static bty_status make_curve(bty_context *context, const bty_array *reference, bty_type type,
                             curve *self) {
    const bty_array values = bty_vector(self->values, self->type, BTY_HOST, self->capacity);
    const bty_array counts = bty_vector(self->ends, BTY_U64, BTY_HOST, self->capacity);
    BTY_TRY(bty_distinct(context, reference, NULL, &values, &counts, &self->length));
    self->length -= is_nan(self->type, value_at(self, self->length - 1));
    if (self->length == 0)
        return BTY_FAIL(context, BTY_ERROR_RANGE, "the reference has no numbers");
    if (!bty_is_float(type) && !(fits(self, 0, type) && fits(self, self->length - 1, type)))
        return BTY_FAIL(context, BTY_ERROR_OVERFLOW,
                        "the reference has values that the image's type, %s, cannot hold",
                        bty_type_name(type));
    for (int64_t i = 1; i < self->length; i++)
        self->ends[i] += self->ends[i - 1];
    self->source = reference->data;
    return BTY_OK;
}

static uint64_t nearest_integer(bty_type type, uint64_t a, uint64_t b, bty_proportion part) {
    if (bty_is_float(type))
        return bty_round_between(type, a, b, part);
    const bty_i128 low = bty_integer_value(type, a);
    const bty_u128 rise = (bty_u128)(bty_integer_value(type, b) - low) * part.numerator;
    const uint64_t floor = (uint64_t)low + (uint64_t)(rise / part.denominator);
    return floor + (2 * (rise % part.denominator) + floor % 2 > part.denominator);
}

/* For narrow floats, an estimate in doubles nearly always shows how the exact value rounds. */
static uint64_t nearest_float(bty_type type, uint64_t a, uint64_t b, bty_proportion part,
                              bty_type out_type) {
    const double low = bty_real_value(type, a), high = bty_real_value(type, b);
    const double share = (double)(int64_t)part.numerator / (double)(int64_t)part.denominator;
    const double estimate = low + (high - low) * share, error = 0x1p-48 * (fabs(low) + fabs(high));
    if (out_type != BTY_F64 && isfinite(error) && error > 0 &&
        bty_narrow(estimate - error, out_type) == bty_narrow(estimate + error, out_type))
        return bty_narrow(estimate, out_type);
    return bty_interpolate(type, a, b, &part, out_type);
}

/* The bits of the value at `below` of `total` samples. *point is where the search starts, and is
 * left for a next one that is no lower. */
static uint64_t follow_curve(const curve *self, uint64_t below, uint64_t total, bty_type type,
                             int64_t *point) {
    const uint64_t position = below * self->ends[self->length - 1];
    if (*point + MAX_STEPS < self->length && self->ends[*point + MAX_STEPS] * total <= position)
        *point = bty_count_up_to(self->ends, self->length, position / total) - 1;
    while (*point + 1 < self->length && self->ends[*point + 1] * total <= position)
        ++*point;
    const uint64_t passed = self->ends[*point] * total, a = value_at(self, *point);
    const bool lies_between = position > passed && *point + 1 < self->length;
    const uint64_t b = lies_between ? value_at(self, *point + 1) : a;
    const bty_proportion part = {lies_between ? position - passed : 0,
                                 .denominator =
                                     lies_between ? self->ends[*point + 1] * total - passed : 1};
    if (!lies_between && type == self->type)
        return a;
    return bty_is_float(type) ? nearest_float(self->type, a, b, part, type)
                              : nearest_integer(self->type, a, b, part);
}

static bty_status match_by_counting(bty_work *work, const curve *target, const bty_array *from,
                                    const bty_array *mask, const bty_array *to) {
    const int size = bty_size_of(from->type);
    const int64_t levels = INT64_C(1) << 8 * size, least = (int64_t)bty_min_integer(from->type);
    uint64_t *counts = NULL, total = 0, below = 0;
    BTY_TRY(bty_acquire(work, levels * (8 + size), "a table of levels", &counts));
    char *table = memset(counts + levels, 0, (size_t)(levels * size));
    const bty_axis axis = bty_integer_axis(levels, least, 1);
    const bty_fill_options fill = {sizeof fill, .mask = mask->data ? mask : NULL};
    const bty_array found = bty_vector(counts, BTY_U64, BTY_HOST, levels);
    BTY_TRY(bty_count(work->context, &axis, 1, from, &fill, 0, &found));
    for (int64_t level = 0; level < levels; level++)
        total += counts[level];
    for (int64_t level = 0, point = 0; level < levels; level++)
        if (counts[level] > 0)
            bty_store_bits(table + ((least + level) & (levels - 1)) * size, size,
                           follow_curve(target, below += counts[level], total, to->type, &point));
    BTY_TRY(bty_look_up_slice(work->context, from, table, to));
    bty_drop(work, counts);
    return BTY_OK;
}

/* The samples that count, in ascending order, with their places in the slice. */
typedef struct sorted_samples {
    const curve *target;
    bty_order order;
    char *keys;
    int64_t *places, count;
    bty_sequence to;
} sorted_samples;

static uint64_t key_at(const sorted_samples *self, int64_t index) {
    return bty_key_of(&self->order,
                      bty_load_bits(self->keys + index * self->to.size, self->to.size));
}

/* A share takes the runs of equal samples that start in it. */
static void match_runs(void *shared, bty_share share) {
    const sorted_samples *self = shared;
    const curve *target = self->target;
    const uint64_t total = (uint64_t)self->count;
    int64_t begin = share.begin;
    while (begin > 0 && begin < share.end && key_at(self, begin) == key_at(self, begin - 1))
        begin++;
    int64_t point = 0;
    while (begin < share.end) {
        int64_t end = begin + 1;
        while (end < self->count && key_at(self, end) == key_at(self, begin))
            end++;
        const uint64_t bits = follow_curve(target, (uint64_t)end, total, self->order.type, &point);
        for (; begin < end; begin++)
            bty_store_bits(bty_address_in(&self->to, self->places[begin]), self->to.size, bits);
    }
}

static bty_status match_by_sorting(bty_work *work, const curve *target, const bty_array *from,
                                   const bty_array *mask, const bty_array *to) {
    const bty_sequence samples = bty_sequence_of(from);
    const bty_sequence taken = mask->data ? bty_sequence_of(mask) : samples;
    const int size = samples.size;
    sorted_samples self = {target, bty_order_for(from->type, false), .to = bty_sequence_of(to)};
    BTY_TRY(bty_acquire(work, samples.length * (8 + size), "the sorted samples", &self.places));
    self.keys = (char *)(self.places + samples.length);
    for (int64_t i = 0; i < samples.length; i++) {
        const uint64_t bits = bty_sequence_bits(&samples, i);
        if (is_nan(from->type, bits) || (mask->data && !bty_sequence_bits(&taken, i))) {
            bty_store_bits(bty_address_in(&self.to, i), size, bits);
        } else {
            bty_store_bits(self.keys + self.count * size, size, bits);
            self.places[self.count++] = i;
        }
    }
    const bty_array keys = bty_vector(self.keys, from->type, BTY_HOST, self.count);
    const bty_array places = bty_vector(self.places, BTY_I64, BTY_HOST, self.count);
    const bty_sort_options options = {sizeof options, .values = &places, .sorted_values = &places};
    BTY_TRY(bty_sort(work->context, &keys, &options, &keys));
    if (self.count > 0)
        bty_run_shares(bty_share_out(work->context, self.count, SAMPLES_PER_POINT), match_runs,
                       &self);
    bty_drop(work, self.places);
    return bty_check_interrupt(work->context);
}

static bty_status match(bty_work *work, const bty_array *image, const bty_array *reference,
                        const bty_levels_options *options, const bty_array *out) {
    bty_slices slices;
    bty_array copy;
    BTY_TRY(bty_open_slices(work, image, options, out, &slices));
    BTY_TRY(bty_bring_to_host(work, &reference, &copy));
    const int size = bty_size_of(reference->type);
    curve target = {reference->type,
                    .capacity = bty_min(bty_regular_lines(reference, options->slice_dims).length,
                                        size <= 2 ? 1 << 8 * size : INT64_MAX)};
    BTY_TRY(
        bty_acquire(work, target.capacity * (8 + size), "the reference's levels", &target.ends));
    target.values = (char *)(target.ends + target.capacity);
    const bool counting_pays =
        BTY_LEVEL_TYPES >> image->type & 1 &&
        (bty_size_of(image->type) == 1 || bty_array_elements(image) / slices.count >= 1 << 13);
    for (int64_t index = 0; index < slices.count; index++) {
        const bty_array like = bty_slice_of(&slices, reference, index);
        const bty_array from = bty_slice_of(&slices, &slices.image, index);
        const bty_array mask = bty_slice_of(&slices, &slices.mask, index);
        const bty_array to = bty_slice_of(&slices, &slices.out, index);
        if (like.data != target.source)
            BTY_TRY(make_curve(work->context, &like, image->type, &target));
        BTY_TRY((counting_pays ? match_by_counting : match_by_sorting)(work, &target, &from, &mask,
                                                                       &to));
    }
    return bty_download(work, slices.out.data, out, bty_array_elements(out));
}

static bty_status check_reference(bty_context *context, const bty_array *reference,
                                  const bty_array *image, uint32_t slice_dims) {
    if (slice_dims && reference->ndim != image->ndim)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "the reference has %d dimensions, but the image has %d", reference->ndim,
                        image->ndim);
    for (int dim = 0; dim < image->ndim; dim++)
        if (slice_dims >> dim & 1 && reference->shape[dim] != image->shape[dim] &&
            reference->shape[dim] != 1)
            return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                            "the reference has %" PRId64
                            " channels along dimension %d, but the image has %" PRId64,
                            reference->shape[dim], dim, image->shape[dim]);
    const int64_t length = bty_regular_lines(reference, slice_dims).length;
    if (length == 0)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "the reference is empty");
    if (bty_regular_lines(image, slice_dims).length > INT64_MAX / length)
        return BTY_FAIL(context, BTY_ERROR_LIMIT,
                        "the lengths of the image and the reference multiply to 2^63 or more");
    return BTY_OK;
}

bty_status bty_match_histograms(bty_context *context, const bty_array *image,
                                const bty_array *reference, const bty_levels_options *options,
                                const bty_array *out) {
    BTY_REQUIRE(context, reference);
    bty_levels_options chosen;
    BTY_TRY(bty_check_levels_call(context, image, options, out, false, &chosen));
    BTY_TRY(bty_check_types(context, out, "out", 1U << image->type));
    BTY_TRY(bty_check_array(context, reference, "reference"));
    BTY_TRY(check_reference(context, reference, image, chosen.slice_dims));
    if (reference->space == out->space)
        BTY_TRY(bty_check_apart(context, out, "out", reference));
    if (bty_array_elements(image) == 0)
        return BTY_OK;
    bty_work work = bty_host_work(context);
    const bty_float_mode saved = bty_standard_floats();
    const bty_status status = match(&work, image, reference, &chosen, out);
    bty_restore_floats(saved);
    return bty_finish(&work, status);
}
