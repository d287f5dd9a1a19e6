#include "api/arguments.h"

#include <inttypes.h>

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

bty_status bty_check_output(bty_context *context, const bty_array *out, int64_t elements) {
    BTY_TRY(bty_check_array(context, out, "out"));
    if (bty_array_elements(out) != elements)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "out has %" PRId64 " elements, but the result has %" PRId64,
                        bty_array_elements(out), elements);
    const bty_array dense = bty_dense(NULL, out->type, out->space, out->ndim, out->shape);
    for (int dim = 0; dim < out->ndim; dim++)
        if (out->shape[dim] > 1 && out->strides[dim] != dense.strides[dim])
            return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                            "out is not contiguous: strides[%d] is %" PRId64 ", not %" PRId64, dim,
                            out->strides[dim], dense.strides[dim]);
    return BTY_OK;
}
