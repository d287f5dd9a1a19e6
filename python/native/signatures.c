#include "signatures.h"

#include "base/types.h"

enum { MAX_DEPTH = 3 };

static bool put(signature *own, const void *bytes, size_t size) {
    if (size > MAX_SIGNATURE_BYTES - own->size)
        return false;
    memcpy(own->bytes + own->size, bytes, size);
    own->size += size;
    return true;
}

static bool put_number(signature *own, char tag, int64_t number) {
    return put(own, &tag, 1) && put(own, &number, sizeof number);
}

static bool put_text(signature *own, PyObject *text) {
    Py_ssize_t size = 0;
    const char *bytes = PyUnicode_AsUTF8AndSize(text, &size);
    return bytes && put_number(own, 's', size) && put(own, bytes, (size_t)size);
}

static bool put_form(signature *own, char tag, const bty_array *array, bool has_any_length) {
    const char head[] = {tag, (char)array->type, (char)array->ndim, (char)has_any_length};
    bool fits = put(own, head, sizeof head);
    for (int dim = 0; fits && dim < array->ndim; dim++)
        fits = (has_any_length || put(own, &array->shape[dim], sizeof *array->shape)) &&
               put(own, &array->strides[dim], sizeof *array->strides);
    return fits;
}

typedef struct extent {
    uintptr_t begin, end;
} extent;

static extent extent_of(const bty_array *array) {
    extent bytes = {(uintptr_t)array->data, (uintptr_t)array->data + bty_type_size(array->type)};
    for (int dim = 0; dim < array->ndim; dim++)
        *(array->strides[dim] < 0 ? &bytes.begin : &bytes.end) +=
            (uintptr_t)((array->shape[dim] - 1) * array->strides[dim]);
    return bytes;
}

/* A library's export gives None, or a capsule and the address at which the array's memory ends. */
static bool view_foreign(PyObject *library, PyObject *object, bty_array *array, int *gpu) {
    PyObject *pair = PyObject_CallFunctionObjArgs(PyTuple_GetItem(library, EXPORT), object, NULL);
    const bool viewed = pair && pair != Py_None &&
                        view_capsule(PyTuple_GetItem(pair, 0), array, gpu) &&
                        extent_of(array).end <= PyLong_AsSize_t(PyTuple_GetItem(pair, 1));
    Py_XDECREF(pair);
    return viewed;
}

/* NumPy's own bfloat16 is another package's, and not every type of its kind is that. */
static bool view_numpy(PyObject *object, bty_array *array) {
    return view_ndarray((PyArrayObject *)object, array) && array->type != BTY_BF16;
}

static bool put_array(signature *own, PyObject *object, PyObject *library, int role) {
    const int index = own->array_count;
    bty_array *array = &own->arrays[index];
    int gpu = -1;
    if (index == MAX_ARRAYS || (index == 0 && role != DATA) ||
        !(library ? view_foreign(library, object, array, &gpu) : view_numpy(object, array)))
        return false;
    if (index == 0) {
        own->library = library;
        own->gpu = gpu;
        const bool is_vector =
            array->ndim == 1 && array->shape[0] > 1 && array->shape[0] < ANY_LENGTH;
        own->length = is_vector ? array->shape[0] : ANY_LENGTH;
    }
    const bool has_any_length =
        role != SETTING && array->ndim == 1 && array->shape[0] == own->length;
    int64_t elements = 1;
    for (int dim = 0; dim < array->ndim; dim++)
        elements *= array->shape[dim];
    if (library != own->library || gpu != own->gpu || elements == 0 ||
        (index == 0 && array->ndim == 0) || (array->ndim > 0 && array->shape[0] == ANY_LENGTH) ||
        (role == OUTPUT && !library && !PyArray_ISWRITEABLE((PyArrayObject *)object)))
        return false;
    own->output = role == OUTPUT ? index : own->output;
    own->objects[index] = object;
    own->has_any_length[index] = has_any_length;
    own->elements += elements;
    own->array_count++;
    return put_form(own, 'a', array, has_any_length);
}

static bool put_values(signature *own, char tag, PyObject *object) {
    bty_array array;
    PyArrayObject *values = (PyArrayObject *)object;
    return view_numpy(object, &array) && PyArray_IS_C_CONTIGUOUS(values) &&
           put_form(own, tag, &array, false) &&
           put(own, array.data, (size_t)PyArray_NBYTES(values));
}

static bool put_scalar(signature *own, PyObject *object) {
    if (PyLong_CheckExact(object)) {
        int overflow = 0;
        const long long value = PyLong_AsLongLongAndOverflow(object, &overflow);
        return !overflow && put_number(own, 'i', value);
    }
    if (PyFloat_CheckExact(object))
        return put_number(own, 'f', (int64_t)bty_f64_bits(PyFloat_AsDouble(object)));
    PyObject *array = PyArray_IsScalar(object, Number) ? PyArray_FromScalar(object, NULL) : NULL;
    const bool fits = array && put_values(own, 'n', array);
    Py_XDECREF(array);
    return fits;
}

static bool put_argument(signature *own, PyObject *object, int role, int depth);

static bool put_sequence(signature *own, PyObject *items, int role, int depth) {
    const bool is_list = PyList_CheckExact(items);
    const Py_ssize_t size = PySequence_Size(items);
    bool fits = depth < MAX_DEPTH && role != OUTPUT && put_number(own, is_list ? '[' : '(', size);
    for (Py_ssize_t i = 0; fits && i < size; i++) {
        PyObject *item = PySequence_GetItem(items, i);
        fits = item && put_argument(own, item, role, depth + 1);
        Py_XDECREF(item);
    }
    return fits;
}

static bool put_argument(signature *own, PyObject *object, int role, int depth) {
    if (PyArray_CheckExact(object))
        return role == SETTING ? put_values(own, 'v', object) : put_array(own, object, NULL, role);
    if (PyTuple_CheckExact(object) || PyList_CheckExact(object))
        return put_sequence(own, object, role, depth);
    PyObject *library = object == Py_None || PyLong_CheckExact(object)
                            ? NULL
                            : PyDict_GetItem(own->libraries, (PyObject *)Py_TYPE(object));
    if (library && library != Py_None)
        return put_array(own, object, library, role);
    /* Data that is a list of numbers would seldom come again. */
    if (role != SETTING && depth > 0)
        return false;
    /* The plan keeps these alive, so that no other object comes to have their address. */
    if (object == Py_None || PyBool_Check(object) || library || PyType_Check(object) ||
        PyArray_DescrCheck(object))
        return put_number(own, 'o', (int64_t)(intptr_t)object);
    return PyUnicode_CheckExact(object) ? put_text(own, object) : put_scalar(own, object);
}

/* A program is recorded for arrays that are apart. */
static bool output_is_apart(const signature *own) {
    const extent out = extent_of(&own->arrays[own->output]);
    for (int i = 0; i < own->array_count; i++) {
        const extent other = extent_of(&own->arrays[i]);
        if (i != own->output && out.begin < other.end && other.begin < out.end)
            return false;
    }
    return true;
}

bool read_signature(PyObject *planner, PyObject *arguments, PyObject *keywords, signature *own) {
    own->libraries = PyTuple_GetItem(planner, LIBRARIES);
    own->elements = own->array_count = 0;
    own->output = -1;
    own->size = 0;
    char *roles = NULL;
    Py_ssize_t role_count = 0;
    const Py_ssize_t count = PyTuple_Size(arguments);
    bool fits = PyBytes_AsStringAndSize(PyTuple_GetItem(planner, POSITIONAL_ROLES), &roles,
                                        &role_count) == 0 &&
                count <= role_count;
    for (Py_ssize_t i = 0; fits && i < count; i++)
        fits = put_argument(own, PyTuple_GetItem(arguments, i), roles[i], 0);
    PyObject *name = NULL, *value = NULL;
    for (Py_ssize_t at = 0; fits && PyDict_Next(keywords, &at, &name, &value);) {
        PyObject *role = PyDict_GetItem(PyTuple_GetItem(planner, KEYWORD_ROLES), name);
        fits = put(own, "=", 1) && put_text(own, name) &&
               put_argument(own, value, role ? (int)PyLong_AsLong(role) : SETTING, 0);
    }
    if (!fits && PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_Exception))
        PyErr_Clear();
    return fits && own->array_count > 0 && (own->output < 0 || output_is_apart(own)) &&
           (!own->library || (put_number(own, 'l', (int64_t)(intptr_t)own->library) &&
                              put_number(own, 'g', own->gpu)));
}
