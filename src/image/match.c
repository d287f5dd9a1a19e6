/* Histogram matching. The reference's distinct values and their running counts make a curve. A
 * value that c of the image's n samples do not exceed goes to where that curve reaches c / n of its
 * total. Integers of 8 and 16 bits are counted and then looked up, and other types are sorted. */
#include "image/match.h"

#include "base/float_mode.h"

#include <inttypes.h>

static bool fits(bty_type own_type, uint64_t bits, bty_type type) {
    if (bty_is_float(own_type) && fabs(bty_float_value(own_type, bits)) > 0x1p64)
        return false;
    const bty_i128 value = bty_is_float(own_type) ? (bty_i128)rint(bty_float_value(own_type, bits))
                                                  : bty_integer_value(own_type, bits);
    return value >= bty_min_integer(type) && value <= bty_max_integer(type);
}

static bty_status fetch_value(bty_work *work, const bty_match_curve *self, int64_t index,
                              uint64_t *bits) {
    const int size = bty_size_of(self->type);
    uint64_t element = 0;
    BTY_TRY(bty_copy_bytes(work->context, &element, BTY_HOST, self->values + index * size,
                           work->processor, (size_t)size));
    *bits = bty_load_bits(&element, size);
    return BTY_OK;
}

static bty_status make_curve(bty_work *work, const bty_array *reference, bty_type type,
                             bty_match_curve *self) {
    bty_context *context = work->context;
    const bty_array values = bty_vector(self->values, self->type, work->processor, self->capacity);
    bty_array counts = bty_vector(self->ends, BTY_U64, work->processor, self->capacity);
    BTY_TRY(bty_distinct(context, reference, NULL, &values, &counts, &self->length));
    uint64_t least = 0, greatest = 0;
    if (bty_is_float(self->type))
        BTY_TRY(fetch_value(work, self, self->length - 1, &greatest));
    self->length -= bty_is_nan(self->type, greatest);
    if (self->length == 0)
        return BTY_FAIL(context, BTY_ERROR_RANGE, "the reference has no numbers");
    if (!bty_is_float(type) && type != self->type) {
        BTY_TRY(fetch_value(work, self, 0, &least));
        BTY_TRY(fetch_value(work, self, self->length - 1, &greatest));
        if (!fits(self->type, least, type) || !fits(self->type, greatest, type))
            return BTY_FAIL(context, BTY_ERROR_OVERFLOW,
                            "the reference has values that the image's type, %s, cannot hold",
                            bty_type_name(type));
    }
    self->source = reference->data;
    counts.shape[0] = self->length;
    return bty_scan(context, &counts, NULL, &counts);
}

static bty_status match_by_counting(bty_work *work, const bty_match_curve *target,
                                    const bty_array *from, const bty_array *mask,
                                    const bty_array *to) {
    const int size = bty_size_of(from->type);
    bty_match_table table = {*target, from->type, .levels = INT64_C(1) << 8 * size};
    BTY_TRY(bty_acquire(work, table.levels * (8 + size), "a table of levels", &table.ends));
    table.entries = (char *)(table.ends + table.levels);
    const bty_axis axis = bty_integer_axis(table.levels, (int64_t)bty_min_integer(from->type), 1);
    const bty_fill_options fill = {sizeof fill, .mask = mask->data ? mask : NULL};
    const bty_array counts = bty_vector(table.ends, BTY_U64, work->processor, table.levels);
    BTY_TRY(bty_count(work->context, &axis, 1, from, &fill, 0, &counts));
    BTY_TRY(bty_scan(work->context, &counts, NULL, &counts));
    BTY_TRY(BTY_BACKEND(match, work->processor)->map_by_table(work->context, &table, from, to));
    bty_drop(work, table.ends);
    return BTY_OK;
}

static bty_status match(bty_work *work, const bty_array *image, const bty_array *reference,
                        const bty_levels_options *options, const bty_array *out) {
    bty_slices slices;
    bty_array copy;
    BTY_TRY(bty_open_slices(work, image, options, out, &slices));
    BTY_TRY(bty_bring_input(work, &reference, &copy));
    const int size = bty_size_of(reference->type);
    bty_match_curve target = {reference->type,
                              .capacity =
                                  bty_min(bty_regular_lines(reference, options->slice_dims).length,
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
            BTY_TRY(make_curve(work, &like, image->type, &target));
        BTY_TRY((counting_pays ? match_by_counting
                               : BTY_BACKEND(match, work->processor)->match_by_sorting)(
            work, &target, &from, &mask, &to));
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
    bty_work work = bty_work_by_slices(context, image, chosen.slice_dims);
    const bty_float_mode saved = bty_standard_floats();
    const bty_status status = match(&work, image, reference, &chosen, out);
    bty_restore_floats(saved);
    return bty_finish(&work, status);
}
