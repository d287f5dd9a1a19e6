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

static PyObject *describe(const tensor *array, bool read_only) {
    const bool on_gpu = array->device_type == ON_CUDA || array->device_type == ON_MANAGED_CUDA;
    const bty_type type = type_of(array);
    if (!on_gpu && array->device_type != ON_HOST && array->device_type != ON_PINNED_HOST)
        return PyErr_Format(PyExc_TypeError, "an array is on neither the CPU nor an NVIDIA GPU");
    if (!type)
        return PyErr_Format(PyExc_TypeError,
                            "an array is not of bools, integers, or real floats of 16 to 64 bits");
    bool is_empty = false;
    for (int dim = 0; dim < array->ndim; dim++)
        is_empty |= array->shape[dim] == 0;
    if (!array->data && !is_empty)
        return PyErr_Format(PyExc_TypeError, "an array has no memory of its own");
    PyObject *shape = PyTuple_New(array->ndim);
    PyObject *strides = PyTuple_New(array->ndim);
    uint64_t dense = 1;
    for (int dim = array->ndim; shape && strides && dim-- > 0;) {
        const uint64_t stride = array->strides ? (uint64_t)array->strides[dim] : dense;
        PyTuple_SetItem(shape, dim, PyLong_FromLongLong(array->shape[dim]));
        PyTuple_SetItem(strides, dim, PyLong_FromLongLong((int64_t)(stride * array->bits) / 8));
        dense *= (uint64_t)array->shape[dim];
    }
    PyObject *result =
        PyErr_Occurred()
            ? NULL
            : Py_BuildValue("KiiOOO",
                            (unsigned long long)(uintptr_t)array->data + array->byte_offset,
                            (int)type, on_gpu ? array->device : -1, shape, strides,
                            read_only ? Py_True : Py_False);
    Py_XDECREF(shape);
    Py_XDECREF(strides);
    return result;
}

static PyObject *read_capsule(PyObject *Py_UNUSED(module), PyObject *capsule) {
    if (!PyCapsule_IsValid(capsule, "dltensor_versioned")) {
        const tensor *plain = PyCapsule_GetPointer(capsule, "dltensor");
        return plain ? describe(plain, false) : NULL;
    }
    const versioned_tensor *managed = PyCapsule_GetPointer(capsule, "dltensor_versioned");
    if (managed->major != 1)
        return PyErr_Format(PyExc_BufferError, "DLPack %u is not supported", managed->major);
    return describe(&managed->tensor, managed->flags & READ_ONLY);
}

PyMethodDef dlpack_methods[] = {{"read_capsule", read_capsule, METH_O, NULL}, {0}};
