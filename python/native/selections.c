/* Quantiles of data that comes in pieces. A selection is kept by a capsule, for one thread. */
#include "native.h"

static const char selection_name[] = "bintally.selection";

static void release_selection(PyObject *capsule) {
    bty_selection_destroy(PyCapsule_GetPointer(capsule, selection_name));
}

static int to_selection(PyObject *object, void *out) {
    return (*(bty_selection **)out = PyCapsule_GetPointer(object, selection_name)) != NULL;
}

/* The array gives only the type. */
static PyObject *start_selection(PyObject *Py_UNUSED(module), PyObject *arguments) {
    bty_array like, fractions, scales;
    int method = 0, keep_nan = 0;
    if (!PyArg_ParseTuple(arguments, "O&O&O&ip", to_input, &like, to_input, &fractions, to_input,
                          &scales, &method, &keep_nan))
        return NULL;
    const bty_quantile_options options = {sizeof options, (bty_quantile_method)method,
                                          .keep_nan = keep_nan, .scales = scales.data};
    bty_selection *selection = NULL;
    const call work = begin(ON_CPU);
    if (!succeeded(&work, bty_selection_create(work.context, like.type, fractions.data,
                                               fractions.shape[0], &options, &selection)))
        return NULL;
    PyObject *capsule = PyCapsule_New(selection, selection_name, release_selection);
    if (!capsule)
        bty_selection_destroy(selection);
    return capsule;
}

static PyObject *max_passes(PyObject *Py_UNUSED(module), PyObject *capsule) {
    bty_selection *selection = NULL;
    return to_selection(capsule, &selection) ? PyLong_FromLong(bty_selection_max_passes(selection))
                                             : NULL;
}

static PyObject *count_piece(PyObject *Py_UNUSED(module), PyObject *arguments) {
    place where;
    bty_selection *selection = NULL;
    bty_array values;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", to_place, &where, to_selection, &selection, to_input,
                          &values))
        return NULL;
    const call work = begin(where);
    return finish(&work, bty_selection_count(work.context, selection, &values));
}

/* A view, which keeps the selection alive and is this pass's until the next narrowing. */
static PyObject *pass_counts(PyObject *Py_UNUSED(module), PyObject *capsule) {
    bty_selection *selection = NULL;
    bty_array counts;
    if (!to_selection(capsule, &selection))
        return NULL;
    const call work = begin(ON_CPU);
    if (!succeeded(&work, bty_selection_counts(work.context, selection, &counts)))
        return NULL;
    npy_intp length = counts.shape[0];
    PyObject *view = PyArray_SimpleNewFromData(1, &length, NPY_UINT64, counts.data);
    if (view && PyArray_SetBaseObject((PyArrayObject *)view, Py_NewRef(capsule)) != 0)
        Py_CLEAR(view);
    return view;
}

static PyObject *narrow(PyObject *Py_UNUSED(module), PyObject *capsule) {
    bty_selection *selection = NULL;
    int done = 0;
    if (!to_selection(capsule, &selection))
        return NULL;
    const call work = begin(ON_CPU);
    return succeeded(&work, bty_selection_narrow(work.context, selection, &done))
               ? PyBool_FromLong(done)
               : NULL;
}

static PyObject *read_selection(PyObject *Py_UNUSED(module), PyObject *arguments) {
    bty_selection *selection = NULL;
    bty_array out;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_selection, &selection, to_output, &out))
        return NULL;
    const call work = begin(ON_CPU);
    return finish(&work, bty_selection_read(work.context, selection, &out));
}

PyMethodDef selection_methods[] = {{"start_selection", start_selection, METH_VARARGS, NULL},
                                   {"max_passes", max_passes, METH_O, NULL},
                                   {"count_piece", count_piece, METH_VARARGS, NULL},
                                   {"pass_counts", pass_counts, METH_O, NULL},
                                   {"narrow", narrow, METH_O, NULL},
                                   {"read_selection", read_selection, METH_VARARGS, NULL},
                                   {0}};
