/* Each thread has its own contexts, so calls share nothing and need no lock. */
#include "native.h"

#include <pthread.h>

/* One context never touches CUDA. The other follows the thread from GPU to GPU. */
static pthread_key_t context_keys[2];
static int most_threads; /* guarded by the GIL */

static void end_context(void *context) {
    bty_context_set_stream(context, NULL); /* the last one may be gone */
    bty_context_destroy(context);
}

bool prepare_contexts(void) {
    return pthread_key_create(&context_keys[0], end_context) == 0 &&
           pthread_key_create(&context_keys[1], end_context) == 0;
}

int to_place(PyObject *object, void *where) {
    place *out = where;
    PyObject *stream = NULL;
    PyObject *owner = NULL;
    *out = ON_CPU;
    if (object == Py_None)
        return 1;
    if (!PyArg_ParseTuple(object, "iOpO", &out->gpu, &stream, &out->waits, &owner))
        return 0;
    out->stream = PyLong_AsVoidPtr(stream);
    return !PyErr_Occurred();
}

bty_context *context_for(place where) {
    const bool on_gpu = where.gpu >= 0;
    bty_context *context = pthread_getspecific(context_keys[on_gpu]);
    if (!context && bty_context_create(NULL, &context) == BTY_OK &&
        pthread_setspecific(context_keys[on_gpu], context) != 0) {
        bty_context_destroy(context);
        return NULL;
    }
    /* A change of GPU waits for the stream, and the last one may be gone. */
    bty_context_set_stream(context, NULL);
    bty_context_set_device(context, on_gpu ? BTY_DEVICE_AUTO : BTY_DEVICE_CPU,
                           on_gpu ? where.gpu : 0);
    bty_context_set_stream(context, where.stream);
    bty_context_set_threads(context, most_threads);
    return context;
}

call begin(place where) {
    bty_context *context = context_for(where);
    return (call){where, context, PyEval_SaveThread()};
}

static PyObject *exception_for(bty_status status) {
    switch (status) {
    case BTY_ERROR_MEMORY: return PyExc_MemoryError;
    case BTY_ERROR_OVERFLOW: return PyExc_OverflowError;
    case BTY_ERROR_NO_DEVICE:
    case BTY_ERROR_DEVICE: return PyExc_RuntimeError;
    default: return PyExc_ValueError;
    }
}

bool succeeded(const call *work, bty_status status) {
    if (status == BTY_OK && work->where.waits)
        status = bty_context_wait(work->context);
    PyEval_RestoreThread(work->thread);
    if (!work->context)
        PyErr_NoMemory();
    else if (status != BTY_OK)
        PyErr_SetString(exception_for(status), bty_context_error(work->context));
    return status == BTY_OK;
}

PyObject *finish(const call *work, bty_status status) {
    return succeeded(work, status) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *set_threads(PyObject *module, PyObject *arguments) {
    (void)module;
    int threads = 0;
    if (!PyArg_ParseTuple(arguments, "i", &threads))
        return NULL;
    const call work = begin(ON_CPU);
    if (!succeeded(&work, bty_context_set_threads(work.context, threads)))
        return NULL;
    most_threads = threads;
    Py_RETURN_NONE;
}

static PyObject *get_threads(PyObject *module, PyObject *nothing) {
    (void)module, (void)nothing;
    bty_cpu_info cpu = BTY_INIT(cpu);
    const call work = begin(ON_CPU);
    return succeeded(&work, bty_describe_cpu(work.context, &cpu)) ? PyLong_FromLong(cpu.threads)
                                                                  : NULL;
}

static PyObject *wait_for(PyObject *module, PyObject *object) {
    (void)module;
    place where;
    if (!to_place(object, &where))
        return NULL;
    const call work = begin(where);
    return finish(&work, bty_context_wait(work.context));
}

PyMethodDef call_methods[] = {{"set_threads", set_threads, METH_VARARGS, NULL},
                              {"get_threads", get_threads, METH_NOARGS, NULL},
                              {"wait", wait_for, METH_O, NULL},
                              {0}};
