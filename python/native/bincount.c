/* The plain calls of bincount, whole. NumPy's take under a microsecond on 100 samples, which leaves
 * no time for Python code, nor for setting up a histogram. */
#include "native.h"

#include <float.h>

/* Up to this many samples, or as many as there are bins, they go straight to the result. */
enum { FEW_SAMPLES = 1 << 12 };
/* The same with weights. Beyond it, setting up the library's sums pays. */
enum { FEW_WEIGHTS = 1 << 14 };

/* A negative value comes out as more than any count of bins. */
static inline uint64_t value_at(const char *element, bty_type type) {
    switch (type) {
    case BTY_BOOL: return *element != 0;
    case BTY_U8: return *(const uint8_t *)element;
    case BTY_I8: return (uint64_t) * (const int8_t *)element;
    case BTY_U16: return *(const uint16_t *)element;
    case BTY_I16: return (uint64_t) * (const int16_t *)element;
    case BTY_U32: return *(const uint32_t *)element;
    case BTY_I32: return (uint64_t) * (const int32_t *)element;
    default: return *(const uint64_t *)element;
    }
}

static inline void count_as(bty_type type, const bty_array *samples, int64_t *counts,
                            uint64_t bins) {
    const char *element = samples->data;
    const int64_t stride = samples->strides[0];
    for (int64_t left = samples->shape[0]; left > 0; left--, element += stride) {
        const uint64_t value = value_at(element, type);
        if (value < bins)
            counts[value]++;
    }
}

static void count_directly(const bty_array *samples, int64_t *counts, uint64_t bins) {
    if (samples->type == BTY_I64)
        count_as(BTY_I64, samples, counts, bins);
    else if (samples->type == BTY_I32)
        count_as(BTY_I32, samples, counts, bins);
    else if (samples->type == BTY_U8)
        count_as(BTY_U8, samples, counts, bins);
    else
        count_as(samples->type, samples, counts, bins);
}

/* Returns -1 unless every sample has a bin. */
static npy_intp count_bins(const bty_array *samples) {
    uint64_t ends[2];
    const bty_array range = bty_vector(ends, samples->type, BTY_HOST, 2);
    bty_context *context = context_for(ON_CPU);
    PyThreadState *thread = samples->shape[0] > FEW_SAMPLES ? PyEval_SaveThread() : NULL;
    const bty_status status = bty_minmax(context, samples, 0, &range);
    if (thread)
        PyEval_RestoreThread(thread);
    if (status != BTY_OK)
        return -1;
    const uint64_t least = value_at(range.data, samples->type);
    const uint64_t most = value_at((char *)range.data + range.strides[0], samples->type);
    return least <= most && most < BTY_MAX_BINS ? (npy_intp)most + 1 : -1;
}

static bool count_many(const bty_array *samples, int64_t *counts, int64_t bins) {
    const call work = begin(ON_CPU);
    const axis_list axes = {1, {bty_integer_axis(bins, 0, 1)}};
    const bty_array out = bty_vector(counts, BTY_I64, BTY_HOST, bins);
    const bty_fill_options fill = BTY_INIT(fill);
    bty_status status = BTY_OK;
    if (samples->shape[0] <= bins)
        count_directly(samples, counts, (uint64_t)bins);
    else
        status = count_once(work.context, &axes, samples, &fill, 1, &out);
    return succeeded(&work, status);
}

/* Returns what the rounded sum lacks. That is exact if `arithmetic_is_plain`, or else NaN after an
 * overflow or a term that is not finite. */
static inline double add_to(double *sum, double term) {
    const double before = *sum, after = before + term, taken = after - before;
    *sum = after;
    return (before - (after - taken)) + (term - taken);
}

/* Whether it rounds to nearest and keeps subnormals. */
static bool arithmetic_is_plain(void) {
    const volatile double one = 1, tiny = DBL_TRUE_MIN;
    return one + tiny == one && one - tiny == one && tiny + tiny > 0;
}

/* Keeps each sum as two doubles. Returns false if they could not hold it exactly. */
static inline bool sum_as(bty_type type, const bty_array *samples, const bty_array *weights,
                          double *sums, double *rests, uint64_t bins) {
    const char *element = samples->data, *weight = weights->data;
    for (int64_t left = samples->shape[0]; left > 0; left--) {
        const uint64_t value = value_at(element, type);
        if (value < bins &&
            add_to(&rests[value], add_to(&sums[value], *(const double *)weight)) != 0)
            return false;
        element += samples->strides[0];
        weight += weights->strides[0];
    }
    for (uint64_t bin = 0; bin < bins; bin++)
        sums[bin] += rests[bin];
    return true;
}

static bool sum_directly(const bty_array *samples, const bty_array *weights, double *sums,
                         uint64_t bins) {
    double *rests = PyMem_Calloc(bins, sizeof *rests);
    if (!rests)
        return false;
    PyThreadState *thread = samples->shape[0] > FEW_SAMPLES ? PyEval_SaveThread() : NULL;
    const bool exact = samples->type == BTY_I64
                           ? sum_as(BTY_I64, samples, weights, sums, rests, bins)
                           : sum_as(samples->type, samples, weights, sums, rests, bins);
    if (thread)
        PyEval_RestoreThread(thread);
    PyMem_Free(rests);
    return exact;
}

static PyObject *counts_of(const bty_array *samples, npy_intp bins, npy_intp length) {
    PyObject *result = PyArray_ZEROS(1, &length, NPY_INT64, 0);
    if (!result)
        return NULL;
    int64_t *counts = PyArray_DATA((PyArrayObject *)result);
    if (samples->shape[0] <= FEW_SAMPLES)
        count_directly(samples, counts, (uint64_t)bins);
    else if (!count_many(samples, counts, bins))
        Py_CLEAR(result);
    return result;
}

static PyObject *sums_of(const bty_array *samples, const bty_array *weights, npy_intp bins,
                         npy_intp length) {
    PyObject *result = PyArray_ZEROS(1, &length, NPY_FLOAT64, 0);
    if (!result ||
        sum_directly(samples, weights, PyArray_DATA((PyArrayObject *)result), (uint64_t)bins))
        return result;
    Py_DECREF(result);
    Py_RETURN_NONE;
}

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

static bool can_sum_directly(const bty_array *samples, const bty_array *weights) {
    return weights->type == BTY_F64 && weights->shape[0] == samples->shape[0] &&
           samples->shape[0] <= FEW_WEIGHTS && arithmetic_is_plain();
}

/* Returns None for whatever is unusual, errors included. */
static PyObject *bincount(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    (void)module;
    enum { X, WEIGHTS, MINLENGTH, LENGTH, ARGUMENTS };
    bty_array samples, weights;
    if (count != ARGUMENTS || !view_vector(arguments[X], &samples) || samples.type > BTY_I64)
        Py_RETURN_NONE;
    const bool weighted = arguments[WEIGHTS] != Py_None, fixed = arguments[LENGTH] != Py_None;
    if (weighted &&
        !(view_vector(arguments[WEIGHTS], &weights) && can_sum_directly(&samples, &weights)))
        Py_RETURN_NONE;
    const npy_intp least = read_length(arguments[MINLENGTH]);
    const npy_intp bins = fixed ? read_length(arguments[LENGTH]) : count_bins(&samples);
    if (bins <= 0 || least < 0 || (fixed && bins < least))
        Py_RETURN_NONE;
    const npy_intp length = bins > least ? bins : least;
    return weighted ? sums_of(&samples, &weights, bins, length) : counts_of(&samples, bins, length);
}

PyMethodDef bincount_methods[] = {
    {"bincount", (PyCFunction)(void (*)(void))bincount, METH_FASTCALL, NULL}, {0}};
