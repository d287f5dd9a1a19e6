/* The operations on whole arrays. Each takes a place, an input and an output, then the rest. */
#include "native.h"

typedef struct operands {
    place where;
    bty_array in, out;
} operands;

#define OPERANDS "O&O&O&"
#define INTO(job) to_place, &(job).where, to_input, &(job).in, to_output, &(job).out

/* How a call cuts its input into lines. */
typedef struct cut {
    unsigned slice_dims;
    bty_array offsets, mask, weights;
} cut;

/* From (slice_dims, offsets, mask, weights). */
static int to_cut(PyObject *object, void *out) {
    cut *self = out;
    return PyArg_ParseTuple(object, "IO&O&O&", &self->slice_dims, to_input, &self->offsets,
                            to_input, &self->mask, to_input, &self->weights);
}

#define LINES_OF(lines) .slice_dims = (lines).slice_dims, .offsets = unless_none(&(lines).offsets)

static PyObject *copy(PyObject *Py_UNUSED(module), PyObject *arguments) {
    operands job;
    if (!PyArg_ParseTuple(arguments, OPERANDS, INTO(job)))
        return NULL;
    const call work = begin(job.where);
    return finish(&work, bty_array_copy(work.context, &job.in, &job.out));
}

static PyObject *minmax(PyObject *Py_UNUSED(module), PyObject *arguments) {
    operands job;
    unsigned flags = 0;
    if (!PyArg_ParseTuple(arguments, OPERANDS "I", INTO(job), &flags))
        return NULL;
    const call work = begin(job.where);
    return finish(&work, bty_minmax(work.context, &job.in, flags, &job.out));
}

static PyObject *reduce(PyObject *Py_UNUSED(module), PyObject *arguments) {
    operands job;
    cut lines;
    int statistic = 0;
    unsigned flags = 0;
    if (!PyArg_ParseTuple(arguments, OPERANDS "O&iI", INTO(job), to_cut, &lines, &statistic,
                          &flags))
        return NULL;
    const bty_reduce_options options = {sizeof options, LINES_OF(lines), unless_none(&lines.mask),
                                        flags};
    const call work = begin(job.where);
    return finish(&work,
                  bty_reduce(work.context, &job.in, (bty_statistic)statistic, &options, &job.out));
}

static PyObject *thresholds(PyObject *Py_UNUSED(module), PyObject *arguments) {
    operands job;
    cut lines;
    if (!PyArg_ParseTuple(arguments, OPERANDS "O&", INTO(job), to_cut, &lines))
        return NULL;
    const bty_reduce_options options = {sizeof options, LINES_OF(lines),
                                        .mask = unless_none(&lines.mask)};
    const call work = begin(job.where);
    return finish(&work, bty_otsu(work.context, &job.in, &options, &job.out));
}

static PyObject *sort(PyObject *Py_UNUSED(module), PyObject *arguments) {
    operands job;
    cut lines;
    int descending = 0;
    bty_array values = {0};
    bty_array sorted_values = {0};
    if (!PyArg_ParseTuple(arguments, OPERANDS "O&p|O&O&", INTO(job), to_cut, &lines, &descending,
                          to_input, &values, to_output, &sorted_values))
        return NULL;
    const bty_sort_options options = {
        sizeof options, descending, NULL, unless_none(&values), unless_none(&sorted_values),
        LINES_OF(lines)};
    const call work = begin(job.where);
    return finish(&work, bty_sort(work.context, &job.in, &options, &job.out));
}

static PyObject *argsort(PyObject *Py_UNUSED(module), PyObject *arguments) {
    operands job;
    cut lines;
    int descending = 0;
    if (!PyArg_ParseTuple(arguments, OPERANDS "O&p", INTO(job), to_cut, &lines, &descending))
        return NULL;
    const bty_sort_options options = {sizeof options, descending, LINES_OF(lines)};
    const call work = begin(job.where);
    return finish(&work, bty_argsort(work.context, &job.in, &options, &job.out));
}

static PyObject *scan(PyObject *Py_UNUSED(module), PyObject *arguments) {
    operands job;
    cut lines;
    int exclusive = 0;
    if (!PyArg_ParseTuple(arguments, OPERANDS "O&p", INTO(job), to_cut, &lines, &exclusive))
        return NULL;
    const bty_scan_options options = {sizeof options, exclusive, LINES_OF(lines)};
    const call work = begin(job.where);
    return finish(&work, bty_scan(work.context, &job.in, &options, &job.out));
}

static PyObject *distinct(PyObject *Py_UNUSED(module), PyObject *arguments) {
    operands job;
    bty_array counts;
    int64_t found = 0;
    if (!PyArg_ParseTuple(arguments, OPERANDS "O&", INTO(job), to_output, &counts))
        return NULL;
    const call work = begin(job.where);
    return succeeded(&work, bty_distinct(work.context, &job.in, NULL, &job.out, &counts, &found))
               ? PyLong_FromLongLong(found)
               : NULL;
}

static PyObject *distinct_otsu(PyObject *Py_UNUSED(module), PyObject *arguments) {
    bty_array values;
    bty_array counts;
    int64_t index = 0;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_input, &values, to_input, &counts))
        return NULL;
    const call work = begin(ON_CPU);
    return succeeded(&work, bty_distinct_otsu(work.context, &values, &counts, &index))
               ? PyLong_FromLongLong(index)
               : NULL;
}

/* Counts each array that a new iterator gives. Returns false with an exception set. */
static bool count_pieces(bty_selection *selection, PyObject *pieces) {
    PyObject *iterator = PyObject_CallNoArgs(pieces);
    for (PyObject *piece; iterator && !PyErr_Occurred() && (piece = PyIter_Next(iterator));) {
        bty_array values;
        if (to_input(piece, &values)) {
            const call work = begin(ON_CPU);
            (void)succeeded(&work, bty_selection_count(work.context, selection, &values));
        }
        Py_DECREF(piece);
    }
    Py_XDECREF(iterator);
    return !PyErr_Occurred();
}

static PyObject *select_from_pieces(PyObject *pieces, const operands *job,
                                    const bty_array *fractions,
                                    const bty_quantile_options *options) {
    bty_selection *selection = NULL;
    call work = begin(ON_CPU);
    bool well = succeeded(&work, bty_selection_create(work.context, job->in.type, fractions->data,
                                                      fractions->shape[0], options, &selection));
    for (int done = 0; well && !done && (well = count_pieces(selection, pieces));) {
        work = begin(ON_CPU);
        bty_status status = bty_selection_narrow(work.context, selection, &done);
        if (status == BTY_OK && done)
            status = bty_selection_read(work.context, selection, &job->out);
        well = succeeded(&work, status);
    }
    bty_selection_destroy(selection);
    return well ? Py_NewRef(Py_None) : NULL;
}

/* With `pieces`, the input gives only the type. */
static PyObject *quantiles(PyObject *Py_UNUSED(module), PyObject *arguments) {
    operands job;
    bty_array fractions;
    bty_array scales;
    cut lines;
    int method = 0;
    int keep_nan = 0;
    PyObject *pieces = NULL;
    if (!PyArg_ParseTuple(arguments, OPERANDS "O&(O&O&)ip|O", INTO(job), to_cut, &lines, to_input,
                          &fractions, to_input, &scales, &method, &keep_nan, &pieces))
        return NULL;
    const bty_quantile_options options = {sizeof options,
                                          (bty_quantile_method)method,
                                          NULL,
                                          keep_nan,
                                          scales.data,
                                          LINES_OF(lines),
                                          unless_none(&lines.mask),
                                          unless_none(&lines.weights)};
    if (pieces)
        return select_from_pieces(pieces, &job, &fractions, &options);
    const call work = begin(job.where);
    return finish(&work, bty_quantiles(work.context, &job.in, fractions.data, fractions.shape[0],
                                       &options, &job.out));
}

static PyObject *levels(PyObject *Py_UNUSED(module), PyObject *arguments) {
    operands job;
    bty_levels_options options = BTY_INIT(options);
    bty_array fractions;
    if (!PyArg_ParseTuple(arguments, OPERANDS "IO&", INTO(job), &options.slice_dims, to_input,
                          &fractions))
        return NULL;
    const bty_fraction *clip = fractions.data;
    const call work = begin(job.where);
    return finish(&work,
                  clip ? bty_stretch(work.context, &job.in, clip[0], clip[1], &options, &job.out)
                       : bty_equalize(work.context, &job.in, &options, &job.out));
}

static PyObject *filter(PyObject *Py_UNUSED(module), PyObject *arguments) {
    operands job;
    bty_array taps;
    int convolves = 0;
    int mode = 0;
    int method = 0;
    long long origin = 0;
    bty_filter_options options = BTY_INIT(options);
    if (!PyArg_ParseTuple(arguments, OPERANDS "O&piidLi", INTO(job), to_input, &taps, &convolves,
                          &options.dim, &mode, &options.constant, &origin, &method))
        return NULL;
    options.mode = (bty_filter_mode)mode;
    options.origin = origin;
    options.method = (bty_filter_method)method;
    bty_filter *prepared = NULL;
    const call work = begin(job.where);
    bty_status status = bty_filter_create(work.context, &taps, &prepared);
    if (status == BTY_OK)
        status = (convolves ? bty_convolve : bty_correlate)(work.context, &job.in, prepared,
                                                            &options, &job.out);
    bty_filter_destroy(work.context, prepared);
    return finish(&work, status);
}

PyMethodDef operation_methods[] = {{"copy", copy, METH_VARARGS, NULL},
                                   {"minmax", minmax, METH_VARARGS, NULL},
                                   {"reduce", reduce, METH_VARARGS, NULL},
                                   {"thresholds", thresholds, METH_VARARGS, NULL},
                                   {"sort", sort, METH_VARARGS, NULL},
                                   {"argsort", argsort, METH_VARARGS, NULL},
                                   {"scan", scan, METH_VARARGS, NULL},
                                   {"distinct", distinct, METH_VARARGS, NULL},
                                   {"quantiles", quantiles, METH_VARARGS, NULL},
                                   {"levels", levels, METH_VARARGS, NULL},
                                   {"filter", filter, METH_VARARGS, NULL},
                                   {"distinct_otsu", distinct_otsu, METH_VARARGS, NULL},
                                   {0}};
