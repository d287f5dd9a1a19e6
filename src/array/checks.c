#include "array/checks.h"

#include <inttypes.h>
#include <stdio.h>

int64_t bty_array_elements(const bty_array *array) {
    uint64_t elements = 1;
    for (int dim = 0; dim < array->ndim; dim++)
        elements *= (uint64_t)array->shape[dim];
    return (int64_t)elements;
}

bool bty_have_one_shape(const bty_array *a, const bty_array *b) {
    return a->ndim == b->ndim &&
           memcmp(a->shape, b->shape, (size_t)a->ndim * sizeof *a->shape) == 0;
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

const char *bty_list_types(uint32_t types, char list[BTY_TYPE_LIST_CHARS]) {
    list[0] = 0;
    for (bty_type type = BTY_BOOL; type < BTY_TYPE_END; type++) {
        const size_t used = strlen(list);
        const char *separator = types >> type == 1 ? " or " : ", ";
        if (types >> type & 1)
            (void)snprintf(list + used, BTY_TYPE_LIST_CHARS - used, "%s%s", used ? separator : "",
                           bty_type_name(type));
    }
    return list;
}

bty_status bty_check_types(bty_context *context, const bty_array *array, const char *name,
                           uint32_t types) {
    if (types >> array->type & 1)
        return BTY_OK;
    char list[BTY_TYPE_LIST_CHARS];
    return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%s is %s, not %s", name,
                    bty_type_name(array->type), bty_list_types(types, list));
}

bty_status bty_check_slice_dims(bty_context *context, const bty_array *array, const char *name,
                                uint32_t slice_dims) {
    if (slice_dims >> array->ndim)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "slice_dims is %#x, but %s has %d dimensions",
                        slice_dims, name, array->ndim);
    return BTY_OK;
}

bty_status bty_check_fraction(bty_context *context, bty_fraction fraction, const char *name) {
    if (fraction.denominator == 0 || fraction.numerator > fraction.denominator)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "%s is %" PRIu64 "/%" PRIu64 "; it must be from 0 to 1", name,
                        fraction.numerator, fraction.denominator);
    return BTY_OK;
}
