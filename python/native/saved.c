/* The calls of src/uhi. Labels cross as the tuple that uhi.Labels names. */
#include "native.h"

enum { CATEGORIES, NAMES, TITLES, UNITS, UNCOUNTED, WRAPS, NO_VARIANCES, BINLESS, FIELDS };
/* Those of an axis of categories. The last is null unless it grows. */
enum { NAME, LABELS, TITLE, DECLARED, AXIS_FIELDS };

/* Releases the document. If it holds an error, raises that and drops the result. */
static PyObject *finish_document(bty_document *document, PyObject *result) {
    bty_document_release(document);
    if (document->status == BTY_OK)
        return result;
    Py_XDECREF(result);
    return PyErr_Occurred() ? NULL
                            : PyErr_Format(document->status == BTY_ERROR_MEMORY ? PyExc_MemoryError
                                                                                : PyExc_ValueError,
                                           "%s", document->error);
}

static bool to_tree(bty_document *document, PyObject *object, bty_node *tree) {
    return to_node(document, object, tree) && document->status == BTY_OK;
}

static bool to_labels(bty_document *document, PyObject *object, bty_labels *labels) {
    bty_node fields;
    if (!to_tree(document, object, &fields))
        return false;
    const bty_node categories = bty_item(fields, CATEGORIES);
    if (categories.length > BTY_MAX_CATEGORY_AXES)
        return bty_document_fail(document, BTY_ERROR_LIMIT,
                                 "a histogram has at most 16 axes of Categories");
    *labels = (bty_labels){(int)categories.length,
                           .units = bty_item(fields, UNITS),
                           .uncounted = bty_is_true(bty_item(fields, UNCOUNTED)),
                           .wraps = bty_is_true(bty_item(fields, WRAPS)),
                           .no_variances = bty_is_true(bty_item(fields, NO_VARIANCES)),
                           .binless = bty_is_true(bty_item(fields, BINLESS))};
    for (int i = 0; i < labels->category_axes; i++) {
        const bty_node axis = categories.items[i], declared = bty_item(axis, DECLARED);
        labels->categories[i] =
            (bty_category_axis){bty_item(axis, NAME), bty_item(axis, LABELS), bty_item(axis, TITLE),
                                declared.kind == BTY_NODE_INTEGER, (int64_t)declared.integer};
    }
    for (int i = 0; i < BTY_MAX_AXES; i++) {
        labels->names[i] = bty_item(bty_item(fields, NAMES), i);
        labels->titles[i] = bty_item(bty_item(fields, TITLES), i);
    }
    return true;
}

static bty_node list_of(bty_node *items, int64_t length) {
    return (bty_node){BTY_NODE_LIST, .length = length, .items = items};
}

static PyObject *from_labels(bty_labels *labels) {
    bty_node axes[BTY_MAX_CATEGORY_AXES][AXIS_FIELDS];
    bty_node categories[BTY_MAX_CATEGORY_AXES];
    for (int i = 0; i < labels->category_axes; i++) {
        const bty_category_axis *axis = &labels->categories[i];
        axes[i][NAME] = axis->name;
        axes[i][LABELS] = axis->labels;
        axes[i][TITLE] = axis->title;
        axes[i][DECLARED] = axis->grows ? bty_integer_node(axis->declared) : (bty_node){0};
        categories[i] = list_of(axes[i], AXIS_FIELDS);
    }
    bty_node fields[FIELDS] = {
        list_of(categories, labels->category_axes), list_of(labels->names, BTY_MAX_AXES),
        list_of(labels->titles, BTY_MAX_AXES),      labels->units,
        bty_bool_node(labels->uncounted),           bty_bool_node(labels->wraps),
        bty_bool_node(labels->no_variances),        bty_bool_node(labels->binless)};
    return from_node(list_of(fields, FIELDS));
}

static PyObject *describe_uhi(PyObject *Py_UNUSED(module), PyObject *arguments) {
    bty_histogram *histogram = NULL;
    PyObject *given = NULL;
    int finite = 0;
    bty_document document = {0};
    bty_labels labels;
    bty_node description = {0};
    if (!PyArg_ParseTuple(arguments, "O&Op", to_host_histogram, &histogram, &given, &finite) ||
        !to_labels(&document, given, &labels))
        return finish_document(&document, NULL);
    const call work = begin(ON_CPU);
    const bool described =
        bty_uhi_describe(work.context, &document, histogram, &labels, finite, &description);
    return finish_document(&document,
                           succeeded(&work, BTY_OK) && described ? from_node(description) : NULL);
}

static PyObject *read_uhi(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *given = NULL;
    const char *name = NULL;
    bty_document document = {0};
    bty_node tree;
    if (!PyArg_ParseTuple(arguments, "Oz", &given, &name) || !to_tree(&document, given, &tree) ||
        !bty_uhi_find(&document, tree, name, &tree))
        return finish_document(&document, NULL);
    bty_saved_histogram saved;
    const call work = begin(ON_CPU);
    const bool read = bty_uhi_read(work.context, &document, tree, &saved);
    PyObject *storage = succeeded(&work, BTY_OK) && read ? keep_histogram(saved.histogram) : NULL;
    return finish_document(&document,
                           storage ? Py_BuildValue("NNN", storage, from_labels(&saved.labels),
                                                   PyBool_FromLong(saved.origin == BTY_UHI_EDITED))
                                   : NULL);
}

static PyObject *merge_labels(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *given[2];
    bty_document document = {0};
    bty_labels labels[2] = {{0}};
    const bool merged = PyArg_ParseTuple(arguments, "OO", &given[0], &given[1]) &&
                        to_labels(&document, given[0], &labels[0]) &&
                        to_labels(&document, given[1], &labels[1]) &&
                        bty_merge_labels(&document, &labels[0], &labels[1]);
    return finish_document(&document, merged ? from_labels(&labels[0]) : NULL);
}

static PyObject *move_categories(PyObject *Py_UNUSED(module), PyObject *arguments) {
    bty_histogram *histogram = NULL, *moved = NULL;
    PyObject *given[2];
    bty_document document = {0};
    bty_labels labels[2] = {{0}};
    if (!PyArg_ParseTuple(arguments, "O&OO", to_host_histogram, &histogram, &given[0], &given[1]) ||
        !to_labels(&document, given[0], &labels[0]) || !to_labels(&document, given[1], &labels[1]))
        return finish_document(&document, NULL);
    const call work = begin(ON_CPU);
    bty_move_categories(work.context, &document, histogram, &labels[0], &labels[1], &moved);
    const bool ended = succeeded(&work, BTY_OK);
    PyObject *storage = moved ? keep_histogram(moved) : Py_NewRef(Py_None);
    if (!ended)
        Py_CLEAR(storage);
    return finish_document(&document, storage);
}

PyMethodDef saved_methods[] = {{"move_categories", move_categories, METH_VARARGS, NULL},
                               {"describe_uhi", describe_uhi, METH_VARARGS, NULL},
                               {"read_uhi", read_uhi, METH_VARARGS, NULL},
                               {"merge_labels", merge_labels, METH_VARARGS, NULL},
                               {0}};
