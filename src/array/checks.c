#include "array/checks.h"

#include <inttypes.h>
#include <stdio.h>

/* No struct will ever be this large, so a greater size was never set. */
enum { LARGEST_STRUCT = 4096 };

static bty_status read_size(bty_context *context, const void *given, size_t *size) {
    memcpy(size, given, sizeof *size);
    if (*size < sizeof *size || *size > LARGEST_STRUCT)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "a struct's size field is %zu; set it with BTY_INIT", *size);
    return BTY_OK;
}

bty_status bty_read_options(bty_context *context, const void *given, void *ours, size_t size) {
    memset(ours, 0, size);
    if (!given)
        return BTY_OK;
    size_t given_size = 0;
    BTY_TRY(read_size(context, given, &given_size));
    for (size_t i = size; i < given_size; i++)
        if (((const char *)given)[i] != 0)
            return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "an option is set that version %s lacks",
                            bty_version());
    memcpy(ours, given, given_size < size ? given_size : size);
    return BTY_OK;
}

bty_status bty_write_results(bty_context *context, const void *ours, size_t size, void *given) {
    size_t given_size = 0;
    BTY_TRY(read_size(context, given, &given_size));
    memset(given, 0, given_size);
    memcpy(given, ours, given_size < size ? given_size : size);
    memcpy(given, &given_size, sizeof given_size);
    return BTY_OK;
}

int64_t bty_array_elements(const bty_array *array) {
    uint64_t elements = 1;
    for (int dim = 0; dim < array->ndim; dim++)
        elements *= (uint64_t)array->shape[dim];
    return (int64_t)elements;
}

static bty_status check_shape(bty_context *context, const bty_array *array, const char *name) {
    /* Far beyond any memory, and small enough that no offset or product of ours overflows. */
    const bty_i128 limit = INT64_C(1) << 56;
    bty_i128 elements = 1;
    for (int dim = 0; dim < array->ndim; dim++) {
        const int64_t length = array->shape[dim];
        const int64_t stride = length > 1 ? array->strides[dim] : 0;
        if (length < 0)
            return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%s: shape[%d] is %" PRId64, name, dim,
                            length);
        elements *= bty_max(length, 1);
        const bty_i128 extent = (bty_i128)length * stride;
        if (elements > limit || extent > limit || extent < -limit)
            return BTY_FAIL(context, BTY_ERROR_LIMIT, "%s: more than 2^56 elements or bytes", name);
        if (stride % bty_size_of(array->type) != 0)
            return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                            "%s: strides[%d] is %" PRId64
                            " bytes, not a multiple of the size of %s",
                            name, dim, stride, bty_type_name(array->type));
    }
    return BTY_OK;
}

bty_status bty_check_array(bty_context *context, const bty_array *array, const char *name) {
    if (!bty_type_name(array->type))
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%s: %d is not a type", name,
                        (int)array->type);
    if (array->space != BTY_HOST && array->space != BTY_CUDA)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%s: %d is not a memory space", name,
                        (int)array->space);
    if (array->ndim < 0 || array->ndim > BTY_MAX_DIMS)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%s: %d dimensions; an array has 0 to %d",
                        name, array->ndim, BTY_MAX_DIMS);
    BTY_TRY(check_shape(context, array, name));
    if (array->space == BTY_CUDA && context->device == BTY_DEVICE_CPU)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "%s is in GPU memory, but the context's device is the CPU", name);
    const bty_backend *backend = bty_backend_of(array->space);
    BTY_TRY(backend->start(context));
    if (bty_array_elements(array) == 0)
        return BTY_OK;
    if (!array->data)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%s: data is null", name);
    if ((uintptr_t)array->data % bty_type_size(array->type) != 0)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%s: data at %p is not aligned for %s", name,
                        array->data, bty_type_name(array->type));
    return backend->check_pointer(context, array->data, name);
}

bty_status bty_check_output(bty_context *context, const bty_array *out, const char *name,
                            int64_t elements) {
    BTY_TRY(bty_check_array(context, out, name));
    if (elements != BTY_ANY_LENGTH && bty_array_elements(out) != elements)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "%s has %" PRId64 " elements, but the result has %" PRId64, name,
                        bty_array_elements(out), elements);
    const bty_array dense = bty_dense(NULL, out->type, out->space, out->ndim, out->shape);
    for (int dim = 0; bty_array_elements(out) > 0 && dim < out->ndim; dim++)
        if (out->shape[dim] > 1 && out->strides[dim] != dense.strides[dim])
            return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                            "%s is not contiguous: strides[%d] is %" PRId64 ", not %" PRId64, name,
                            dim, out->strides[dim], dense.strides[dim]);
    return BTY_OK;
}

static bty_status check_space(bty_context *context, const bty_array *array, const char *name,
                              const bty_array *other) {
    if (array->space != other->space)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "%s is in a different memory space from the other arrays", name);
    return BTY_OK;
}

bty_status bty_check_beside(bty_context *context, const bty_array *array, const char *name,
                            const bty_array *other) {
    BTY_TRY(bty_check_array(context, array, name));
    if (bty_array_elements(array) != bty_array_elements(other))
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%s has %" PRId64 " elements, not %" PRId64,
                        name, bty_array_elements(array), bty_array_elements(other));
    return check_space(context, array, name, other);
}

/* The address of an array's lowest byte, or else of the one past its highest. */
static uintptr_t bound_of(const bty_array *array, bool upper) {
    int64_t offset = upper ? bty_size_of(array->type) : 0;
    for (int dim = 0; dim < array->ndim; dim++)
        if (array->shape[dim] > 1 && (array->strides[dim] > 0) == upper)
            offset += (array->shape[dim] - 1) * array->strides[dim];
    return (uintptr_t)array->data + (uintptr_t)offset;
}

bty_status bty_check_apart(bty_context *context, const bty_array *out, const char *name,
                           const bty_array *other) {
    if (bty_array_elements(out) > 0 && bty_array_elements(other) > 0 &&
        bound_of(out, false) < bound_of(other, true) &&
        bound_of(other, false) < bound_of(out, true))
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%s overlaps another array", name);
    return check_space(context, out, name, other);
}

bty_status bty_check_result(bty_context *context, const bty_array *out, const char *name,
                            const bty_array *input, bool in_place) {
    BTY_TRY(bty_check_output(context, out, name, bty_array_elements(input)));
    if (in_place && out->data == input->data && bty_size_of(out->type) == bty_size_of(input->type))
        BTY_TRY(bty_check_output(context, input, "an input used in place", BTY_ANY_LENGTH));
    else
        BTY_TRY(bty_check_apart(context, out, name, input));
    return check_space(context, out, name, input);
}

bty_status bty_check_types(bty_context *context, const bty_array *array, const char *name,
                           uint32_t types) {
    if (types >> array->type & 1)
        return BTY_OK;
    char list[96] = "";
    for (bty_type type = BTY_BOOL; type < BTY_TYPE_END; type++) {
        const size_t used = strlen(list);
        const char *separator = types >> type == 1 ? " or " : ", ";
        if (types >> type & 1)
            (void)snprintf(list + used, sizeof list - used, "%s%s", used ? separator : "",
                           bty_type_name(type));
    }
    return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%s is %s, not %s", name,
                    bty_type_name(array->type), list);
}

bty_status bty_check_slice_dims(bty_context *context, const bty_array *array, const char *name,
                                uint32_t slice_dims) {
    if (slice_dims >> array->ndim)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "slice_dims is %#x, but %s has %d dimensions",
                        slice_dims, name, array->ndim);
    return BTY_OK;
}

int64_t bty_slices_of(const bty_array *array, uint32_t slice_dims) {
    int64_t slices = 1;
    for (int dim = 0; dim < array->ndim; dim++)
        slices *= slice_dims >> dim & 1 ? array->shape[dim] : 1;
    return slices;
}

bty_status bty_check_fraction(bty_context *context, bty_fraction fraction, const char *name) {
    if (fraction.denominator == 0 || fraction.numerator > fraction.denominator)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "%s is %" PRIu64 "/%" PRIu64 "; it must be from 0 to 1", name,
                        fraction.numerator, fraction.denominator);
    return BTY_OK;
}

bty_status bty_read_range(bty_context *context, const bty_array *range, const bty_order *order,
                          bty_key_stats *keys) {
    if (range->space != BTY_HOST)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "range must be in host memory");
    BTY_TRY(bty_check_output(context, range, "range", 2));
    BTY_TRY(bty_check_types(context, range, "range", 1U << order->type));
    const int size = bty_size_of(order->type);
    const bool descending = order->flip & 1;
    const char *ends = range->data;
    *keys =
        (bty_key_stats){bty_key_of(order, bty_load_bits(ends + (descending ? size : 0), size)),
                        bty_key_of(order, bty_load_bits(ends + (descending ? 0 : size), size)), 1};
    if (keys->least > keys->most)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "range[0] is greater than range[1]");
    return BTY_OK;
}
