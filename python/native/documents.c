/* Between Python's values and the nodes of a saved histogram. Lone surrogates pass through as they
 * are. */
#include "native.h"

#include <string.h>

static bool to_text(bty_document *document, PyObject *object, bty_node *node) {
    PyObject *bytes = PyUnicode_AsEncodedString(object, "utf-8", "surrogatepass");
    if (!bytes)
        return false;
    *node = bty_copy_text(document, PyBytes_AsString(bytes), (size_t)PyBytes_Size(bytes));
    Py_DECREF(bytes);
    return true;
}

/* Those that no 64-bit type holds become floats, as they do in the tool. */
static bool to_integer(PyObject *object, bty_node *node) {
    int overflow = 0;
    *node = bty_integer_node(PyLong_AsLongLongAndOverflow(object, &overflow));
    if (overflow)
        *node = bty_integer_node(PyLong_AsUnsignedLongLong(object));
    if (overflow && PyErr_Occurred()) {
        PyErr_Clear();
        *node = bty_real_node(PyLong_AsDouble(object));
    }
    return !PyErr_Occurred();
}

/* Takes over `items`, a list of the values, or of a map's keys and values in pairs. */
static bool to_items(bty_document *document, PyObject *items, bool is_map, bty_node *node) {
    if (!items || Py_EnterRecursiveCall(" in a saved histogram") != 0) {
        Py_XDECREF(items);
        return false;
    }
    const Py_ssize_t count = PyList_Size(items);
    *node = (is_map ? bty_new_map : bty_new_list)(document, count);
    bool fine = true;
    for (Py_ssize_t i = 0; fine && node->kind != BTY_NODE_NULL && i < count; i++) {
        PyObject *item = PyList_GetItem(items, i);
        fine = is_map ? to_node(document, PyTuple_GetItem(item, 0), &node->items[2 * i]) &&
                            to_node(document, PyTuple_GetItem(item, 1), &node->items[2 * i + 1])
                      : to_node(document, item, &node->items[i]);
        node->length = is_map ? i + 1 : count;
    }
    Py_LeaveRecursiveCall();
    Py_DECREF(items);
    return fine;
}

static bool to_packed(bty_document *document, PyArrayObject *array, bty_node *node) {
    const bool reals = PyArray_ISFLOAT(array);
    PyArrayObject *plain =
        (PyArrayObject *)PyArray_FROM_OTF((PyObject *)array, reals ? NPY_FLOAT64 : NPY_INT64,
                                          NPY_ARRAY_IN_ARRAY | NPY_ARRAY_FORCECAST);
    if (!plain)
        return false;
    int64_t shape[BTY_MAX_NODE_DIMS];
    for (int dim = 0; dim < PyArray_NDIM(plain); dim++)
        shape[dim] = PyArray_DIM(plain, dim);
    *node = bty_new_array(document, reals ? BTY_F64 : BTY_I64, PyArray_NDIM(plain), shape);
    if (node->kind == BTY_NODE_ARRAY)
        memcpy(node->elements, PyArray_DATA(plain), (size_t)PyArray_NBYTES(plain));
    Py_DECREF(plain);
    return true;
}

/* NumPy's scalars, and arrays that cannot be packed, give Python's own values. */
static bool from_numpy(bty_document *document, PyObject *object, bty_node *node) {
    PyArrayObject *array = PyArray_Check(object) ? (PyArrayObject *)object : NULL;
    if (array && PyArray_NDIM(array) >= 1 && PyArray_NDIM(array) <= BTY_MAX_NODE_DIMS &&
        (PyArray_ISFLOAT(array) || PyArray_ISSIGNED(array)))
        return to_packed(document, array, node);
    PyObject *plain = PyObject_CallMethod(object, "tolist", NULL);
    const bool fine = plain && (PyArray_IsScalar(plain, Generic) || to_node(document, plain, node));
    Py_XDECREF(plain);
    return fine;
}

bool to_node(bty_document *document, PyObject *object, bty_node *node) {
    *node = (bty_node){0};
    if (PyBool_Check(object))
        *node = bty_bool_node(object == Py_True);
    else if (PyLong_Check(object))
        return to_integer(object, node);
    else if (PyFloat_Check(object))
        *node = bty_real_node(PyFloat_AsDouble(object));
    else if (PyUnicode_Check(object))
        return to_text(document, object, node);
    else if (PyList_Check(object) || PyTuple_Check(object))
        return to_items(document, PySequence_List(object), false, node);
    else if (PyDict_Check(object))
        return to_items(document, PyDict_Items(object), true, node);
    else if (PyArray_Check(object) || PyArray_IsScalar(object, Generic))
        return from_numpy(document, object, node);
    return true;
}

static PyObject *from_packed(bty_node node) {
    npy_intp shape[BTY_MAX_NODE_DIMS];
    for (int dim = 0; dim < node.ndim; dim++)
        shape[dim] = node.shape[dim];
    PyArrayObject *array = (PyArrayObject *)PyArray_SimpleNew(
        node.ndim, shape, node.type == BTY_F64 ? NPY_FLOAT64 : NPY_INT64);
    if (array)
        memcpy(PyArray_DATA(array), node.elements, (size_t)PyArray_NBYTES(array));
    return (PyObject *)array;
}

static PyObject *from_items(bty_node node) {
    const bool is_map = node.kind == BTY_NODE_MAP;
    PyObject *made = is_map ? PyDict_New() : PyList_New(0);
    for (int64_t i = 0; made && i < node.length; i++) {
        PyObject *item = from_node(node.items[is_map ? 2 * i + 1 : i]);
        if (!item || (is_map ? PyDict_SetItemString(made, node.items[2 * i].text, item)
                             : PyList_Append(made, item)) != 0)
            Py_CLEAR(made);
        Py_XDECREF(item);
    }
    return made;
}

PyObject *from_node(bty_node node) {
    switch (node.kind) {
    case BTY_NODE_NULL: return Py_NewRef(Py_None);
    case BTY_NODE_BOOL: return PyBool_FromLong(node.integer != 0);
    case BTY_NODE_INTEGER:
        return node.integer < 0 ? PyLong_FromLongLong((long long)node.integer)
                                : PyLong_FromUnsignedLongLong((unsigned long long)node.integer);
    case BTY_NODE_REAL: return PyFloat_FromDouble(node.real);
    case BTY_NODE_TEXT: return PyUnicode_DecodeUTF8(node.text, node.length, "surrogatepass");
    case BTY_NODE_ARRAY: return from_packed(node);
    default: return from_items(node);
    }
}
