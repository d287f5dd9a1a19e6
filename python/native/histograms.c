/* Axes, and the histograms that capsules keep. The package lets one thread
 * at a time use a capsule. */
#include "native.h"

#include <string.h>

typedef struct batch {
    array_list samples;
    bty_array weights, mask, values, categories;
    bty_fill_options options;
} batch;

/* From (samples, weights, mask, slice_dims), and then perhaps values, categories and their count.
 */
static int to_batch(PyObject *object, void *out) {
    batch *self = out;
    unsigned slice_dims = 0;
    long long category_count = 0;
    self->values.type = self->categories.type = 0;
    if (!PyArg_ParseTuple(object, "O&O&O&I|O&O&L", to_inputs, &self->samples, to_input,
                          &self->weights, to_input, &self->mask, &slice_dims, to_input,
                          &self->values, to_input, &self->categories, &category_count))
        return 0;
    self->options = (bty_fill_options){sizeof self->options,
                                       slice_dims,
                                       0,
                                       unless_none(&self->weights),
                                       unless_none(&self->mask),
                                       unless_none(&self->values),
                                       unless_none(&self->categories),
                                       category_count};
    return 1;
}

static bool has_samples_for(const batch *given, int axis_count) {
    if (given->samples.count != axis_count)
        PyErr_Format(PyExc_TypeError, "%d arrays of samples were given for %d axes of bins",
                     given->samples.count, axis_count);
    return given->samples.count == axis_count;
}

/* A histogram allocates no bins until it is used, but it does compute its edges, so it gets few. */
static PyObject *check_axis(PyObject *Py_UNUSED(module), PyObject *object) {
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

static PyObject *edges(PyObject *Py_UNUSED(module), PyObject *object) {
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

static const char storage_name[] = "bintally.storage";

/* The stream of a fill may be gone by the next call, or its handle may mean another stream in the
 * next thread. So no stream is kept: each call waits for the event that ended the last one. */
typedef struct storage {
    bty_histogram *histogram;
    int gpu; /* -1 until it is filled on one */
    bty_event *latest;
} storage;

// NOLINTNEXTLINE(performance-no-int-to-ptr): this is CUDA's handle for the thread's own stream
#define STREAM_PER_THREAD ((void *)2)

/* A call on a histogram. Its memory outlives the call, so none is borrowed. */
typedef struct storage_call {
    call work;
    storage *self;
    bty_status status;
} storage_call;

static storage_call begin_at(storage *self, place where) {
    where.allocate = NULL;
    const call work = begin(where);
    return (storage_call){work, self, bty_event_await(work.context, self->latest)};
}

/* For a call that brings no GPU arrays, and so no stream. */
static storage_call begin_on(storage *self) {
    return begin_at(self, (place){.gpu = self->gpu, .stream = STREAM_PER_THREAD});
}

static bool ended(const storage_call *own) {
    bty_status status = own->status;
    if (own->self->gpu >= 0) {
        const bty_status recorded = bty_event_record(own->work.context, &own->self->latest);
        status = status == BTY_OK ? recorded : status;
    }
    return succeeded(&own->work, status);
}

/* Calls a function of the library on the histogram, unless the call has already failed. */
#define APPLY(own, function, ...)                                                                  \
    ((own).status = (own).status != BTY_OK                                                         \
                        ? (own).status                                                             \
                        : function((own).work.context, (own).self->histogram, __VA_ARGS__))

static PyObject *none_unless_failed(const storage_call *own) {
    return ended(own) ? Py_NewRef(Py_None) : NULL;
}

static void release_storage(PyObject *capsule) {
    storage *self = PyCapsule_GetPointer(capsule, storage_name);
    bty_context *context = context_for((place){.gpu = self->gpu, .stream = STREAM_PER_THREAD});
    (void)bty_event_await(context, self->latest);
    bty_histogram_destroy(context, self->histogram);
    bty_event_destroy(context, self->latest);
    PyMem_Free(self);
}

PyObject *keep_histogram(bty_histogram *histogram) {
    storage *self = PyMem_Malloc(sizeof *self);
    PyObject *capsule =
        self ? PyCapsule_New(self, storage_name, release_storage) : PyErr_NoMemory();
    if (self && capsule) {
        *self = (storage){histogram, -1, NULL};
    } else {
        bty_histogram_destroy(context_for(ON_CPU), histogram);
        PyMem_Free(self);
    }
    return capsule;
}

static int to_storage(PyObject *object, void *out) {
    return (*(storage **)out = PyCapsule_GetPointer(object, storage_name)) != NULL;
}

static bool describe_storage(const storage *self, bty_histogram_info *info) {
    *info = (bty_histogram_info)BTY_INIT(*info);
    if (bty_histogram_describe(context_for(ON_CPU), self->histogram, info) == BTY_OK)
        return true;
    PyErr_NoMemory();
    return false;
}

static PyObject *create(PyObject *Py_UNUSED(module), PyObject *arguments) {
    axis_list axes;
    long long slices = 0;
    int weighting = 0;
    int squares = 0;
    unsigned long long statistics = 0;
    if (!PyArg_ParseTuple(arguments, "O&Lip|K", to_axes, &axes, &slices, &weighting, &squares,
                          &statistics))
        return NULL;
    const bty_histogram_options options = {sizeof options, slices, (bty_weighting)weighting,
                                           squares, statistics};
    bty_histogram *made = NULL;
    const call work = begin(ON_CPU);
    const bty_status status =
        bty_histogram_create(work.context, axes.items, axes.count, &options, &made);
    return succeeded(&work, status) ? keep_histogram(made) : NULL;
}

static PyObject *restore(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *bytes = NULL;
    Py_ssize_t size = 0;
    if (!PyArg_ParseTuple(arguments, "y#", &bytes, &size))
        return NULL;
    bty_histogram *made = NULL;
    const call work = begin(ON_CPU);
    const bty_status status = bty_histogram_import(work.context, bytes, (size_t)size, &made);
    return succeeded(&work, status) ? keep_histogram(made) : NULL;
}

static PyObject *fill(PyObject *Py_UNUSED(module), PyObject *arguments) {
    place where;
    storage *self = NULL;
    batch given;
    bty_histogram_info info;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", to_place, &where, to_storage, &self, to_batch,
                          &given) ||
        !describe_storage(self, &info) || !has_samples_for(&given, info.axis_count))
        return NULL;
    if (where.gpu < 0) {
        const call work = begin(where);
        return finish(&work, bty_histogram_fill(work.context, self->histogram, given.samples.items,
                                                &given.options));
    }
    if (self->gpu >= 0 && self->gpu != where.gpu)
        return PyErr_Format(PyExc_ValueError,
                            "the histogram is on GPU %d and the samples on GPU %d; "
                            "fill one histogram for each GPU, and add them",
                            self->gpu, where.gpu);
    storage_call own = begin_at(self, where);
    /* Events also refuse a stream that is being captured, whose graph could outlive the
     * histogram. */
    if (own.status == BTY_OK && !self->latest)
        own.status = bty_event_record(own.work.context, &self->latest);
    self->gpu = own.status == BTY_OK ? where.gpu : self->gpu;
    APPLY(own, bty_histogram_fill, given.samples.items, &given.options);
    return none_unless_failed(&own);
}

static PyObject *read_bins(PyObject *Py_UNUSED(module), PyObject *arguments) {
    storage *self = NULL;
    int quantity = 0;
    unsigned flags = 0;
    bty_array out;
    if (!PyArg_ParseTuple(arguments, "O&iIO&", to_storage, &self, &quantity, &flags, to_output,
                          &out))
        return NULL;
    storage_call own = begin_on(self);
    APPLY(own, bty_histogram_read, (bty_quantity)quantity, flags, &out);
    return none_unless_failed(&own);
}

static PyObject *read_statistic(PyObject *Py_UNUSED(module), PyObject *arguments) {
    storage *self = NULL;
    int statistic = 0;
    bty_statistic_options options = BTY_INIT(options);
    bty_array out;
    if (!PyArg_ParseTuple(arguments, "O&iIIO&", to_storage, &self, &statistic, &options.flags,
                          &options.ddof, to_output, &out))
        return NULL;
    storage_call own = begin_on(self);
    APPLY(own, bty_histogram_statistic, (bty_statistic)statistic, &options, &out);
    return none_unless_failed(&own);
}

static PyObject *scale(PyObject *Py_UNUSED(module), PyObject *arguments) {
    storage *self = NULL;
    double multiplier = 0, divisor = 0;
    if (!PyArg_ParseTuple(arguments, "O&dd", to_storage, &self, &multiplier, &divisor))
        return NULL;
    storage_call own = begin_on(self);
    APPLY(own, bty_histogram_scale, multiplier, divisor);
    return none_unless_failed(&own);
}

/* This also brings the GPU's part of the histogram to the host. */
static bool gather(storage *self, bty_totals *totals) {
    *totals = (bty_totals)BTY_INIT(*totals);
    storage_call own = begin_on(self);
    APPLY(own, bty_histogram_totals, BTY_ALL_SLICES, totals);
    return ended(&own);
}

int to_host_histogram(PyObject *object, void *histogram) {
    storage *self = NULL;
    if (!to_storage(object, &self) || (self->gpu >= 0 && !gather(self, &(bty_totals){0})))
        return 0;
    *(bty_histogram **)histogram = self->histogram;
    return 1;
}

static PyObject *merge(PyObject *Py_UNUSED(module), PyObject *arguments) {
    storage *self = NULL;
    bty_histogram *other = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_storage, &self, to_host_histogram, &other))
        return NULL;
    storage_call own = begin_on(self);
    APPLY(own, bty_histogram_merge, other);
    return none_unless_failed(&own);
}

/* The cells are contiguous int64 vectors of one length. */
static PyObject *merge_cells(PyObject *Py_UNUSED(module), PyObject *arguments) {
    storage *self = NULL;
    bty_histogram *other = NULL;
    bty_array from, to;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&", to_storage, &self, to_host_histogram, &other,
                          to_input, &from, to_input, &to))
        return NULL;
    storage_call own = begin_on(self);
    APPLY(own, bty_histogram_merge_cells, other, from.data, to.data, from.shape[0]);
    return none_unless_failed(&own);
}

static PyObject *totals_of(PyObject *Py_UNUSED(module), PyObject *object) {
    storage *self = NULL;
    bty_totals all;
    if (!to_storage(object, &self) || !gather(self, &all))
        return NULL;
    typedef unsigned long long wide;
    return Py_BuildValue("KKKKKK", (wide)all.total, (wide)all.in_range, (wide)all.below,
                         (wide)all.above, (wide)all.missing, (wide)all.masked);
}

/* The state is seldom larger than the bins, so room for that much mostly saves measuring it. */
static PyObject *export_state(PyObject *Py_UNUSED(module), PyObject *object) {
    storage *self = NULL;
    bty_histogram_info info;
    if (!to_storage(object, &self) || !describe_storage(self, &info))
        return NULL;
    size_t capacity = 0, size = (size_t)info.bytes + 4096;
    char *buffer = NULL;
    bool exported = true;
    while (exported && size > capacity) {
        PyMem_Free(buffer);
        buffer = PyMem_Malloc(capacity = size);
        if (!buffer)
            return PyErr_NoMemory();
        storage_call own = begin_on(self);
        APPLY(own, bty_histogram_export, buffer, capacity, &size);
        own.status = size > capacity ? BTY_OK : own.status;
        exported = ended(&own);
    }
    PyObject *bytes = exported ? PyBytes_FromStringAndSize(buffer, (Py_ssize_t)size) : NULL;
    PyMem_Free(buffer);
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

static PyObject *describe(PyObject *Py_UNUSED(module), PyObject *object) {
    storage *self = NULL;
    bty_histogram_info info;
    if (!to_storage(object, &self) || !describe_storage(self, &info))
        return NULL;
    PyObject *axes = PyTuple_New(info.axis_count);
    for (int i = 0; axes && i < info.axis_count; i++) {
        PyObject *axis = describe_axis(&info.axes[i]);
        if (!axis || PyTuple_SetItem(axes, i, axis) != 0)
            Py_CLEAR(axes);
    }
    return Py_BuildValue("NLiiKK", axes, (long long)info.slices, (int)info.weighting, info.squares,
                         (unsigned long long)info.statistics, (unsigned long long)info.bytes);
}

PyMethodDef histogram_methods[] = {{"check_axis", check_axis, METH_O, NULL},
                                   {"edges", edges, METH_O, NULL},
                                   {"create", create, METH_VARARGS, NULL},
                                   {"restore", restore, METH_VARARGS, NULL},
                                   {"fill", fill, METH_VARARGS, NULL},
                                   {"read", read_bins, METH_VARARGS, NULL},
                                   {"statistic", read_statistic, METH_VARARGS, NULL},
                                   {"scale", scale, METH_VARARGS, NULL},
                                   {"merge", merge, METH_VARARGS, NULL},
                                   {"merge_cells", merge_cells, METH_VARARGS, NULL},
                                   {"totals", totals_of, METH_O, NULL},
                                   {"export", export_state, METH_O, NULL},
                                   {"describe", describe, METH_O, NULL},
                                   {0}};
