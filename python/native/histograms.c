/* Histograms: those made for one call, and those that a capsule keeps. The package lets one thread
 * at a time use a capsule. */
#include "native.h"

#include <string.h>

bty_status count_once(bty_context *context, const axis_list *axes, const bty_array *samples,
                      const bty_fill_options *fill, int64_t slices, const bty_array *out) {
    bty_histogram_options options = {sizeof options, .slices = slices};
    if (fill->weights)
        options.weighting = out->type == BTY_I64 ? BTY_INTEGER_WEIGHTS : BTY_FLOAT_WEIGHTS;
    bty_histogram *histogram = NULL;
    bty_status status =
        bty_histogram_create(context, axes->items, axes->count, &options, &histogram);
    if (status == BTY_OK)
        status = bty_histogram_fill(context, histogram, samples, fill);
    if (status == BTY_OK)
        status =
            bty_histogram_read(context, histogram, fill->weights ? BTY_SUMS : BTY_COUNTS, 0, out);
    bty_histogram_destroy(context, histogram);
    return status;
}

typedef struct batch {
    array_list samples;
    bty_array weights, mask;
    bty_fill_options options;
} batch;

/* From (samples, weights, mask, slice_dims). */
static int to_batch(PyObject *object, void *out) {
    batch *self = out;
    unsigned slice_dims = 0;
    if (!PyArg_ParseTuple(object, "O&O&O&I", to_inputs, &self->samples, to_input, &self->weights,
                          to_input, &self->mask, &slice_dims))
        return 0;
    self->options = (bty_fill_options){sizeof self->options, slice_dims, 0,
                                       unless_none(&self->weights), unless_none(&self->mask)};
    return 1;
}

static bool has_samples_for(const batch *given, int axis_count) {
    if (given->samples.count != axis_count)
        PyErr_Format(PyExc_TypeError, "%d arrays of samples were given for %d axes of bins",
                     given->samples.count, axis_count);
    return given->samples.count == axis_count;
}

static PyObject *count(PyObject *module, PyObject *arguments) {
    (void)module;
    place where;
    axis_list axes;
    batch given;
    long long slices = 0;
    bty_array out;
    if (!PyArg_ParseTuple(arguments, "O&O&O&LO&", to_place, &where, to_axes, &axes, to_batch,
                          &given, &slices, to_output, &out) ||
        !has_samples_for(&given, axes.count))
        return NULL;
    where.waits |= given.options.weights && out.type == BTY_I64; /* to hear of an overflow */
    const call work = begin(where);
    return finish(
        &work, count_once(work.context, &axes, given.samples.items, &given.options, slices, &out));
}

/* A histogram allocates no bins until it is used, but it does compute its edges, so it gets few. */
static PyObject *check_axis(PyObject *module, PyObject *object) {
    (void)module;
    bty_axis axis;
    bty_histogram *histogram = NULL;
    if (!to_axis(object, &axis))
        return NULL;
    if ((axis.kind == BTY_AXIS_EVEN || axis.kind == BTY_AXIS_LOG) && axis.bins <= BTY_MAX_BINS)
        axis.bins = axis.bins > 1 ? 1 : axis.bins;
    const call work = begin(ON_CPU);
    const bty_status status = bty_histogram_create(work.context, &axis, 1, NULL, &histogram);
    bty_histogram_destroy(work.context, histogram);
    return finish(&work, status);
}

static PyObject *edges(PyObject *module, PyObject *object) {
    (void)module;
    bty_axis axis;
    if (!to_axis(object, &axis))
        return NULL;
    npy_intp length = axis.bins > 0 && axis.bins <= BTY_MAX_BINS ? axis.bins + 1 : 1;
    PyObject *result = PyArray_SimpleNew(1, &length, NPY_FLOAT64);
    if (!result)
        return NULL;
    double *values = PyArray_DATA((PyArrayObject *)result);
    const call work = begin(ON_CPU);
    if (!succeeded(&work, bty_axis_edges(work.context, &axis, values)))
        Py_CLEAR(result);
    return result;
}

/* ---- Kept histograms ------------------------------------------------------------------------- */

static const char tally_name[] = "bintally.tally";

/* All work on a histogram is ordered on the stream of its latest GPU fill. */
typedef struct tally {
    bty_histogram *histogram;
    place where;
    PyObject *keeps_stream; /* may be null */
} tally;

static void release_tally(PyObject *capsule) {
    tally *self = PyCapsule_GetPointer(capsule, tally_name);
    bty_histogram_destroy(context_for(self->where), self->histogram);
    Py_XDECREF(self->keeps_stream);
    PyMem_Free(self);
}

static PyObject *keep(bty_histogram *histogram) {
    tally *self = PyMem_Malloc(sizeof *self);
    PyObject *capsule = self ? PyCapsule_New(self, tally_name, release_tally) : PyErr_NoMemory();
    if (self && capsule) {
        *self = (tally){histogram, ON_CPU, NULL};
    } else {
        bty_histogram_destroy(context_for(ON_CPU), histogram);
        PyMem_Free(self);
    }
    return capsule;
}

static int to_tally(PyObject *object, void *out) {
    return (*(tally **)out = PyCapsule_GetPointer(object, tally_name)) != NULL;
}

static bool settle(const tally *self) {
    const call work = begin(self->where);
    return succeeded(&work, bty_context_wait(work.context));
}

static bool describe_tally(const tally *self, bty_histogram_info *info) {
    *info = (bty_histogram_info)BTY_INIT(*info);
    if (bty_histogram_describe(context_for(ON_CPU), self->histogram, info) == BTY_OK)
        return true;
    PyErr_NoMemory();
    return false;
}

static PyObject *create(PyObject *module, PyObject *arguments) {
    (void)module;
    axis_list axes;
    long long slices = 0;
    int weighted = 0;
    int squares = 0;
    if (!PyArg_ParseTuple(arguments, "O&Lpp", to_axes, &axes, &slices, &weighted, &squares))
        return NULL;
    const bty_histogram_options options = {sizeof options, slices,
                                           weighted ? BTY_FLOAT_WEIGHTS : BTY_UNWEIGHTED, squares};
    bty_histogram *made = NULL;
    const call work = begin(ON_CPU);
    const bty_status status =
        bty_histogram_create(work.context, axes.items, axes.count, &options, &made);
    return succeeded(&work, status) ? keep(made) : NULL;
}

static PyObject *restore(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *bytes = NULL;
    Py_ssize_t size = 0;
    if (!PyArg_ParseTuple(arguments, "y#", &bytes, &size))
        return NULL;
    bty_histogram *made = NULL;
    const call work = begin(ON_CPU);
    const bty_status status = bty_histogram_import(work.context, bytes, (size_t)size, &made);
    return succeeded(&work, status) ? keep(made) : NULL;
}

static PyObject *fill(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *place_object = NULL;
    place where;
    tally *self = NULL;
    batch given;
    bty_histogram_info info;
    if (!PyArg_ParseTuple(arguments, "OO&O&", &place_object, to_tally, &self, to_batch, &given) ||
        !to_place(place_object, &where) || !describe_tally(self, &info) ||
        !has_samples_for(&given, info.axis_count))
        return NULL;
    /* The library refuses a second GPU. */
    const bool moves = where.gpu >= 0 && (self->where.gpu < 0 || self->where.gpu == where.gpu);
    if (moves && self->where.gpu >= 0 && self->where.stream != where.stream && !settle(self))
        return NULL;
    if (moves) {
        PyObject *earlier = self->keeps_stream;
        *self = (tally){self->histogram, where, Py_NewRef(place_object)};
        Py_XDECREF(earlier);
    }
    const call work = begin(where);
    return finish(&work, bty_histogram_fill(work.context, self->histogram, given.samples.items,
                                            &given.options));
}

static PyObject *read_bins(PyObject *module, PyObject *arguments) {
    (void)module;
    tally *self = NULL;
    int quantity = 0;
    unsigned flags = 0;
    bty_array out;
    if (!PyArg_ParseTuple(arguments, "O&iIO&", to_tally, &self, &quantity, &flags, to_output, &out))
        return NULL;
    const call work = begin(self->where);
    return finish(&work, bty_histogram_read(work.context, self->histogram, (bty_quantity)quantity,
                                            flags, &out));
}

static PyObject *add_bins(PyObject *module, PyObject *arguments) {
    (void)module;
    tally *self = NULL;
    int quantity = 0;
    bty_array bins;
    if (!PyArg_ParseTuple(arguments, "O&iO&", to_tally, &self, &quantity, to_input, &bins))
        return NULL;
    const call work = begin(self->where);
    return finish(&work, bty_histogram_add(work.context, self->histogram, (bty_quantity)quantity,
                                           BTY_READ_FLOW, &bins));
}

/* This also brings the GPU's part of the histogram to the host, on its own stream. */
static bool gather(const tally *self, bty_totals *totals) {
    *totals = (bty_totals)BTY_INIT(*totals);
    const call work = begin(self->where);
    return succeeded(&work,
                     bty_histogram_totals(work.context, self->histogram, BTY_ALL_SLICES, totals));
}

static PyObject *merge(PyObject *module, PyObject *arguments) {
    (void)module;
    tally *self = NULL;
    tally *other = NULL;
    bty_totals unused;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_tally, &self, to_tally, &other) ||
        (other->where.gpu >= 0 && !gather(other, &unused)))
        return NULL;
    const call work = begin(self->where);
    return finish(&work, bty_histogram_merge(work.context, self->histogram, other->histogram));
}

static PyObject *totals_of(PyObject *module, PyObject *object) {
    (void)module;
    tally *self = NULL;
    bty_totals all;
    if (!to_tally(object, &self) || !gather(self, &all))
        return NULL;
    typedef unsigned long long wide;
    return Py_BuildValue("KKKKKK", (wide)all.total, (wide)all.in_range, (wide)all.below,
                         (wide)all.above, (wide)all.missing, (wide)all.masked);
}

static PyObject *otsu(PyObject *module, PyObject *object) {
    (void)module;
    tally *self = NULL;
    int64_t bin = 0;
    if (!to_tally(object, &self))
        return NULL;
    const call work = begin(self->where);
    return succeeded(&work, bty_histogram_otsu(work.context, self->histogram, 0, &bin))
               ? PyLong_FromLongLong(bin)
               : NULL;
}

static bool export_to(const tally *self, char *buffer, size_t *size) {
    const call work = begin(self->where);
    return succeeded(&work,
                     bty_histogram_export(work.context, self->histogram, buffer, *size, size));
}

static PyObject *export_state(PyObject *module, PyObject *object) {
    (void)module;
    tally *self = NULL;
    size_t size = 0;
    if (!to_tally(object, &self) || !export_to(self, NULL, &size))
        return NULL;
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
    if (bytes && !export_to(self, PyBytes_AsString(bytes), &size))
        Py_CLEAR(bytes);
    return bytes;
}

static PyObject *describe_axis(const bty_axis *axis) {
    const bool listed = axis->kind == BTY_AXIS_EDGES;
    npy_intp length = axis->bins + 1;
    const int type = axis->edge_type == BTY_F64   ? NPY_FLOAT64
                     : axis->edge_type == BTY_I64 ? NPY_INT64
                                                  : NPY_UINT64;
    PyObject *list = listed ? PyArray_SimpleNew(1, &length, type) : Py_NewRef(Py_None);
    if (list && listed)
        memcpy(PyArray_DATA((PyArrayObject *)list), axis->edges, 8 * (size_t)length);
    return Py_BuildValue("iILLKddN", (int)axis->kind, axis->flags, (long long)axis->bins,
                         (long long)axis->first, (unsigned long long)axis->width, axis->lo,
                         axis->hi, list);
}

static PyObject *describe(PyObject *module, PyObject *object) {
    (void)module;
    tally *self = NULL;
    bty_histogram_info info;
    if (!to_tally(object, &self) || !describe_tally(self, &info))
        return NULL;
    PyObject *axes = PyTuple_New(info.axis_count);
    for (int i = 0; axes && i < info.axis_count; i++) {
        PyObject *axis = describe_axis(&info.axes[i]);
        if (!axis || PyTuple_SetItem(axes, i, axis) != 0)
            Py_CLEAR(axes);
    }
    return Py_BuildValue("NLii", axes, (long long)info.slices, (int)info.weighting, info.squares);
}

PyMethodDef histogram_methods[] = {{"count", count, METH_VARARGS, NULL},
                                   {"check_axis", check_axis, METH_O, NULL},
                                   {"edges", edges, METH_O, NULL},
                                   {"create", create, METH_VARARGS, NULL},
                                   {"restore", restore, METH_VARARGS, NULL},
                                   {"fill", fill, METH_VARARGS, NULL},
                                   {"read", read_bins, METH_VARARGS, NULL},
                                   {"add", add_bins, METH_VARARGS, NULL},
                                   {"merge", merge, METH_VARARGS, NULL},
                                   {"totals", totals_of, METH_O, NULL},
                                   {"otsu", otsu, METH_O, NULL},
                                   {"export", export_state, METH_O, NULL},
                                   {"describe", describe, METH_O, NULL},
                                   {0}};
