#include "native.h"

/* The package passes no structured array but those that stand for bfloat16. */
static bty_type type_of(PyArrayObject *array) {
    static const char kinds[] = "buiuiuiuifVff"; /* of the types, in their order */
    for (int i = 0; kinds[i]; i++) {
        const bty_type type = (bty_type)(BTY_BOOL + i);
        if (kinds[i] == PyArray_DESCR(array)->kind &&
            bty_type_size(type) == (size_t)PyArray_ITEMSIZE(array))
            return type;
    }
    return 0;
}

bool view_ndarray(PyArrayObject *array, bty_array *view) {
    view->data = PyArray_DATA(array);
    view->type = type_of(array);
    view->space = BTY_HOST;
    view->ndim = PyArray_NDIM(array);
    if (!view->type || view->ndim > BTY_MAX_DIMS || !PyArray_ISBEHAVED_RO(array))
        return false;
    for (int dim = 0; dim < view->ndim; dim++) {
        view->shape[dim] = PyArray_DIM(array, dim);
        view->strides[dim] = PyArray_STRIDE(array, dim);
    }
    return true;
}

static int has_too_many_dimensions(void) {
    PyErr_Format(PyExc_ValueError, "an array has more than %d dimensions", BTY_MAX_DIMS);
    return 0;
}

static int read_view(PyObject *object, bty_array *array) {
    unsigned long long address = 0;
    int type = 0;
    int gpu = 0;
    PyObject *shape = NULL;
    PyObject *strides = NULL;
    PyObject *owner = NULL;
    if (!PyArg_ParseTuple(object, "KiiO!O!O", &address, &type, &gpu, &PyTuple_Type, &shape,
                          &PyTuple_Type, &strides, &owner))
        return 0;
    if (PyTuple_Size(shape) > BTY_MAX_DIMS)
        return has_too_many_dimensions();
    // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how Python holds an address
    array->data = (void *)(uintptr_t)address;
    array->type = (bty_type)type;
    array->space = gpu < 0 ? BTY_HOST : BTY_CUDA;
    array->ndim = (int32_t)PyTuple_Size(shape);
    for (int dim = 0; dim < array->ndim; dim++) {
        array->shape[dim] = PyLong_AsLongLong(PyTuple_GetItem(shape, dim));
        array->strides[dim] = PyLong_AsLongLong(PyTuple_GetItem(strides, dim));
    }
    return !PyErr_Occurred();
}

int to_input(PyObject *object, void *array) {
    *(bty_array *)array = (bty_array){0};
    if (object == Py_None)
        return 1;
    if (!PyArray_Check(object))
        return read_view(object, array);
    if (view_ndarray((PyArrayObject *)object, array))
        return 1;
    if (PyArray_NDIM((PyArrayObject *)object) > BTY_MAX_DIMS)
        return has_too_many_dimensions();
    PyErr_SetString(PyExc_ValueError,
                    "an array is not aligned numbers in this machine's byte order");
    return 0;
}

int to_output(PyObject *object, void *array) {
    if (PyArray_Check(object) && PyArray_FailUnlessWriteable((PyArrayObject *)object, "out") < 0)
        return 0;
    return to_input(object, array);
}

static bool count_axes(PyObject *tuple, int *count) {
    const Py_ssize_t size = PyTuple_Size(tuple);
    *count = (int)size;
    if (size == 0 || size > BTY_MAX_AXES)
        PyErr_Format(PyExc_ValueError, "%zd axes; a histogram has from 1 to %d", size,
                     BTY_MAX_AXES);
    return size > 0 && size <= BTY_MAX_AXES;
}

int to_inputs(PyObject *object, void *list) {
    array_list *arrays = list;
    bool read = count_axes(object, &arrays->count);
    for (int i = 0; read && i < arrays->count; i++)
        read = to_input(PyTuple_GetItem(object, i), &arrays->items[i]);
    return read;
}

int to_axis(PyObject *object, void *axis) {
    int kind = 0;
    unsigned flags = 0;
    long long bins = 0;
    unsigned long long first = 0;
    unsigned long long width = 0;
    double lo = 0;
    double hi = 0;
    bty_array edges;
    if (!PyArg_ParseTuple(object, "iILKKddO&", &kind, &flags, &bins, &first, &width, &lo, &hi,
                          to_input, &edges))
        return 0;
    *(bty_axis *)axis = (bty_axis){(bty_axis_kind)kind,
                                   flags,
                                   bins,
                                   (int64_t)first,
                                   width,
                                   lo,
                                   hi,
                                   edges.data,
                                   edges.type ? edges.type : BTY_F64};
    return 1;
}

int to_axes(PyObject *object, void *list) {
    axis_list *axes = list;
    bool read = count_axes(object, &axes->count);
    for (int i = 0; read && i < axes->count; i++)
        read = to_axis(PyTuple_GetItem(object, i), &axes->items[i]);
    return read;
}
