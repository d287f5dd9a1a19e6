/* Reads a DLPack capsule without taking it over: the array lives as long as the capsule does. */
#include "native.h"

/* The layout and the numbers are those of the DLPack standard, version 1. */
typedef struct tensor {
    char *data;
    int32_t device_type, device;
    int32_t ndim;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides; /* strides are in elements, or null for C order */
    uint64_t byte_offset;
} tensor;

typedef struct versioned_tensor {
    uint32_t major, minor;
    void *manager, *deleter;
    uint64_t flags;
    tensor tensor;
} versioned_tensor;

enum { READ_ONLY = 1 };
enum { ON_HOST = 1, ON_CUDA = 2, ON_PINNED_HOST = 3, ON_MANAGED_CUDA = 13 };
enum { SIGNED = 0, UNSIGNED = 1, FLOAT = 2, BRAIN_FLOAT = 4, BOOLEAN = 6 };

static bty_type type_of(const tensor *array) {
    static const uint8_t codes[] = {BOOLEAN,     UNSIGNED, SIGNED,   UNSIGNED, SIGNED,
                                    UNSIGNED,    SIGNED,   UNSIGNED, SIGNED,   FLOAT,
                                    BRAIN_FLOAT, FLOAT,    FLOAT};
    for (bty_type type = BTY_BOOL; array->lanes == 1 && type <= BTY_F64; type++)
        if (codes[type - BTY_BOOL] == array->code && 8 * bty_type_size(type) == array->bits)
            return type;
    return 0;
}

static bool is_on_gpu(const tensor *array) {
    return array->device_type == ON_CUDA || array->device_type == ON_MANAGED_CUDA;
}

/* Returns NULL, with an exception set, unless the library can read the array. */
static const tensor *open_capsule(PyObject *capsule, bool *read_only) {
    const versioned_tensor *managed = PyCapsule_IsValid(capsule, "dltensor_versioned")
                                          ? PyCapsule_GetPointer(capsule, "dltensor_versioned")
                                          : NULL;
    if (managed && managed->major != 1) {
        PyErr_Format(PyExc_BufferError, "DLPack %u is not supported", managed->major);
        return NULL;
    }
    const tensor *array = managed ? &managed->tensor : PyCapsule_GetPointer(capsule, "dltensor");
    if (!array)
        return NULL;
    *read_only = managed && managed->flags & READ_ONLY;
    bool is_empty = false;
    for (int dim = 0; dim < array->ndim; dim++)
        is_empty |= array->shape[dim] == 0;
    const char *fault =
        !is_on_gpu(array) && array->device_type != ON_HOST && array->device_type != ON_PINNED_HOST
            ? "an array is on neither the CPU nor an NVIDIA GPU"
        : !type_of(array) ? "an array is not of bools, integers, or real floats of 16 to 64 bits"
        : !array->data && !is_empty ? "an array has no memory of its own"
                                    : NULL;
    if (fault)
        PyErr_SetString(PyExc_TypeError, fault);
    return fault ? NULL : array;
}

static int64_t stride_in_bytes(const tensor *array, int dim) {
    uint64_t stride = array->strides ? (uint64_t)array->strides[dim] : 1;
    for (int inner = dim + 1; !array->strides && inner < array->ndim; inner++)
        stride *= (uint64_t)array->shape[inner];
    return (int64_t)(stride * (array->bits / 8U));
}

bool view_capsule(PyObject *capsule, bty_array *view, int *gpu) {
    bool read_only = false;
    const tensor *array = open_capsule(capsule, &read_only);
    if (!array || read_only || array->ndim > BTY_MAX_DIMS)
        return false;
    *gpu = is_on_gpu(array) ? array->device : -1;
    view->data = array->data ? array->data + array->byte_offset : NULL;
    view->type = type_of(array);
    view->space = is_on_gpu(array) ? BTY_CUDA : BTY_HOST;
    view->ndim = array->ndim;
    for (int dim = 0; dim < array->ndim; dim++) {
        view->shape[dim] = array->shape[dim];
        view->strides[dim] = stride_in_bytes(array, dim);
    }
    return true;
}

static PyObject *read_capsule(PyObject *Py_UNUSED(module), PyObject *capsule) {
    bool read_only = false;
    const tensor *array = open_capsule(capsule, &read_only);
    if (!array)
        return NULL;
    PyObject *shape = PyTuple_New(array->ndim);
    PyObject *strides = PyTuple_New(array->ndim);
    for (int dim = 0; shape && strides && dim < array->ndim; dim++) {
        PyTuple_SetItem(shape, dim, PyLong_FromLongLong(array->shape[dim]));
        PyTuple_SetItem(strides, dim, PyLong_FromLongLong(stride_in_bytes(array, dim)));
    }
    PyObject *result =
        PyErr_Occurred()
            ? NULL
            : Py_BuildValue("KiiOOO",
                            (unsigned long long)(uintptr_t)array->data + array->byte_offset,
                            (int)type_of(array), is_on_gpu(array) ? array->device : -1, shape,
                            strides, read_only ? Py_True : Py_False);
    Py_XDECREF(shape);
    Py_XDECREF(strides);
    return result;
}

PyMethodDef dlpack_methods[] = {{"read_capsule", read_capsule, METH_O, NULL}, {0}};
