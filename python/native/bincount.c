/* The plain call of bincount, whole. NumPy's takes under a microsecond on 100 samples, which leaves
 * no time for Python code, nor for setting up a histogram. */
#include "native.h"

/* Up to this many samples, or as many as there are bins, they go straight to the result. */
enum { FEW_SAMPLES = 1 << 12 };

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

/* Another thread may have changed the samples since their range was found. */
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
    bty_status status = BTY_OK;
    if (samples->shape[0] <= bins)
        count_directly(samples, counts, (uint64_t)bins);
    else
        status = count_once(work.context, &axes, samples,
                            &(bty_fill_options){sizeof(bty_fill_options)}, 1, &out);
    return succeeded(&work, status);
}

/* Returns None for whatever is unusual, errors included. */
static PyObject *bincount(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    (void)module;
    bty_array samples;
    int overflow = 0;
    if (count != 2 || !PyArray_CheckExact(arguments[0]) || !PyLong_CheckExact(arguments[1]) ||
        !view_ndarray((PyArrayObject *)arguments[0], &samples) || samples.ndim != 1 ||
        samples.type > BTY_I64)
        Py_RETURN_NONE;
    const long least_length = PyLong_AsLongAndOverflow(arguments[1], &overflow);
    const npy_intp bins = count_bins(&samples);
    if (bins < 0 || least_length < 0)
        Py_RETURN_NONE;
    npy_intp length = bins > least_length ? bins : least_length;
    PyObject *result = PyArray_ZEROS(1, &length, NPY_INT64, 0);
    if (!result)
        return NULL;
    int64_t *counts = PyArray_DATA((PyArrayObject *)result);
    if (samples.shape[0] <= FEW_SAMPLES)
        count_directly(&samples, counts, (uint64_t)bins);
    else if (!count_many(&samples, counts, bins))
        Py_CLEAR(result);
    return result;
}

PyMethodDef bincount_methods[] = {
    {"bincount", (PyCFunction)(void (*)(void))bincount, METH_FASTCALL, NULL}, {0}};
