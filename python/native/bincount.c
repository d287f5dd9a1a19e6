/* The arguments of a plain bincount, taken without any Python code, as NumPy's own takes under a
 * microsecond. */
#include "native.h"

#include "base/types.h"

/* With fewer samples, letting go of the GIL would be a fair part of the call. */
enum { MIN_SAMPLES_WITHOUT_GIL = 1 << 12 };

static bool view_vector(PyObject *object, bty_array *view) {
    return PyArray_CheckExact(object) && view_ndarray((PyArrayObject *)object, view) &&
           view->ndim == 1;
}

/* Returns -1 for anything but an int that can be a number of bins. */
static npy_intp read_length(PyObject *object) {
    int overflow = 0;
    const long value = PyLong_CheckExact(object) ? PyLong_AsLongAndOverflow(object, &overflow) : -1;
    return value >= 0 && value <= BTY_MAX_BINS ? value : -1;
}

static call begin_for(const bty_array *samples) {
    return samples->shape[0] > MIN_SAMPLES_WITHOUT_GIL ? begin(ON_CPU)
                                                       : (call){ON_CPU, context_for(ON_CPU), NULL};
}

/* Returns -1 unless every sample has a bin. */
static npy_intp count_bins(const bty_array *samples) {
    uint64_t ends[2] = {0};
    const bty_array range = bty_vector(ends, samples->type, BTY_HOST, 2);
    const call work = begin_for(samples);
    const bty_status status = bty_minmax(work.context, samples, 0, &range);
    succeeded(&work, BTY_OK);
    const int size = bty_size_of(samples->type);
    const bty_i128 least = bty_integer_value(samples->type, bty_load_bits(ends, size));
    const bty_i128 most =
        bty_integer_value(samples->type, bty_load_bits((char *)ends + size, size));
    return status == BTY_OK && least >= 0 && least <= most && most < BTY_MAX_BINS
               ? (npy_intp)most + 1
               : -1;
}

/* Returns None for whatever is unusual, errors in the arguments included. */
static PyObject *bincount(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                          Py_ssize_t count) {
    enum { X, WEIGHTS, MINLENGTH, LENGTH, ARGUMENTS };
    bty_array samples, weights;
    if (count != ARGUMENTS || !view_vector(arguments[X], &samples) || bty_is_float(samples.type))
        Py_RETURN_NONE;
    const bool weighted = arguments[WEIGHTS] != Py_None, fixed = arguments[LENGTH] != Py_None;
    if (weighted &&
        !(view_vector(arguments[WEIGHTS], &weights) && weights.shape[0] == samples.shape[0]))
        Py_RETURN_NONE;
    const npy_intp least = read_length(arguments[MINLENGTH]);
    const npy_intp bins = fixed ? read_length(arguments[LENGTH]) : count_bins(&samples);
    if (bins <= 0 || least < 0 || (fixed && bins < least))
        Py_RETURN_NONE;
    npy_intp length = bins > least ? bins : least;
    PyObject *result = PyArray_ZEROS(1, &length, weighted ? NPY_FLOAT64 : NPY_INT64, 0);
    if (!result)
        return NULL;
    const bty_axis axis = bty_integer_axis(bins, 0, 1);
    const bty_fill_options fill = {sizeof fill, .weights = weighted ? &weights : NULL};
    const bty_array out = bty_vector(PyArray_DATA((PyArrayObject *)result),
                                     weighted ? BTY_F64 : BTY_I64, BTY_HOST, bins);
    const call work = begin_for(&samples);
    if (!succeeded(&work,
                   bty_count(work.context, &axis, 1, &samples, &fill, BTY_OUT_IS_ZERO, &out)))
        Py_CLEAR(result);
    return result;
}

PyMethodDef bincount_methods[] = {
    {"bincount", (PyCFunction)(void (*)(void))bincount, METH_FASTCALL, NULL}, {0}};
