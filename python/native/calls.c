/* Each thread has its own contexts, so calls share nothing and need no lock. */
#include "native.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* The first never touches CUDA. The others follow the thread from GPU to GPU. */
enum { FOR_CPU, WITH_OWN_POOL, WITH_BORROWED_MEMORY, CONTEXTS };

typedef struct thread_contexts {
    bty_context *of[CONTEXTS];
    place borrower; /* the latest place of the last context */
    /* For interrupts. Only `is_stopped` is for other threads to read. */
    pthread_t owner;
    PyThreadState *thread; /* null unless a call is running without the GIL */
    double next_look;      /* 0 until the call has first asked */
    _Atomic bool is_stopped;
} thread_contexts;

static pthread_key_t contexts_key;
static _Atomic int max_threads;

static void end_contexts(void *argument) {
    thread_contexts *own = argument;
    for (int i = 0; i < CONTEXTS; i++) {
        bty_context_set_stream(own->of[i], NULL); /* the last one may be gone */
        bty_context_destroy(own->of[i]);
    }
    free(own);
}

/* Python only notes a signal, and runs its handler once the main thread has the GIL. */
#define SECONDS_PER_LOOK 0.05

static void run_signal_handlers(thread_contexts *own) {
    /* A handler may call the library too, and must not get the contexts that are in use. */
    (void)pthread_setspecific(contexts_key, NULL);
    PyEval_RestoreThread(own->thread);
    own->is_stopped = PyErr_CheckSignals() != 0;
    (void)PyEval_SaveThread();
    thread_contexts *handlers = pthread_getspecific(contexts_key);
    if (handlers)
        end_contexts(handlers);
    (void)pthread_setspecific(contexts_key, own);
}

static int is_interrupted(void *user) {
    thread_contexts *own = user;
    if (own->is_stopped || !pthread_equal(pthread_self(), own->owner) || !own->thread)
        return own->is_stopped;
    struct timespec time;
    (void)clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    const double now = (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
    if (now < own->next_look)
        return 0;
    if (own->next_look > 0 && syscall(SYS_gettid) == getpid())
        run_signal_handlers(own);
    own->next_look = now + SECONDS_PER_LOOK;
    return own->is_stopped;
}

int thread_limit(void) {
    return max_threads;
}

bool prepare_contexts(void) {
    return pthread_key_create(&contexts_key, end_contexts) == 0;
}

int to_place(PyObject *object, void *where) {
    place *out = where;
    PyObject *stream = NULL;
    PyObject *owner = NULL;
    *out = ON_CPU;
    if (object == Py_None)
        return 1;
    if (!PyArg_ParseTuple(object, "iOpOO!O", &out->gpu, &stream, &out->waits, &owner, &PyTuple_Type,
                          &out->followers, &out->allocate))
        return 0;
    out->stream = PyLong_AsVoidPtr(stream);
    return !PyErr_Occurred();
}

bty_context *context_for(place where) {
    thread_contexts *own = pthread_getspecific(contexts_key);
    if (!own && (!(own = calloc(1, sizeof *own)) || pthread_setspecific(contexts_key, own) != 0)) {
        free(own);
        return NULL;
    }
    const bool on_gpu = where.gpu >= 0;
    const int kind = !on_gpu ? FOR_CPU : where.allocate ? WITH_BORROWED_MEMORY : WITH_OWN_POOL;
    bty_context_options options = BTY_INIT(options);
    if (kind == WITH_BORROWED_MEMORY) {
        own->borrower = where;
        options.cuda_allocator = borrowing_allocator;
        options.cuda_allocator.user = &own->borrower;
    }
    if (!own->of[kind]) {
        if (bty_context_create(&options, &own->of[kind]) != BTY_OK)
            return NULL;
        own->owner = pthread_self();
        bty_context_set_device(own->of[kind], BTY_DEVICE_CPU, 0);
        bty_context_set_interrupt(own->of[kind], on_gpu ? NULL : is_interrupted, own);
    }
    bty_context *context = own->of[kind];
    bty_context_set_threads(context, max_threads);
    if (!on_gpu)
        return context;
    /* A change of GPU waits for the stream, and the last one may be gone. */
    bty_context_set_stream(context, NULL);
    bty_context_set_device(context, BTY_DEVICE_AUTO, where.gpu);
    bty_context_set_stream(context, where.stream);
    return context;
}

/* Makes later work on stream `second` wait for the work that is queued on `first`. */
static bty_status order_streams(bty_context *context, void *first, void *second) {
    bty_event *event = NULL;
    bty_context_set_stream(context, first);
    bty_status status = bty_event_record(context, &event);
    bty_context_set_stream(context, second);
    status = status == BTY_OK ? bty_event_await(context, event) : status;
    bty_event_destroy(context, event);
    return status;
}

call begin(place where) {
    bty_context *context = context_for(where);
    const call work = {where, context, PyEval_SaveThread()};
    thread_contexts *own = context ? pthread_getspecific(contexts_key) : NULL;
    if (own && where.gpu < 0) {
        own->thread = work.thread;
        own->next_look = 0;
    }
    return work;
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

/* Even a call that failed may have queued work on the arrays, so it is waited for and followed. */
bool succeeded(const call *work, bty_status status) {
    const place *where = &work->where;
    char cause[512];
    if (status != BTY_OK)
        (void)snprintf(cause, sizeof cause, "%s", bty_context_error(work->context));
    bty_status later = where->waits ? bty_context_wait(work->context) : BTY_OK;
    thread_contexts *own = work->thread ? pthread_getspecific(contexts_key) : NULL;
    if (own) {
        own->thread = NULL;
        own->is_stopped = false;
    }
    if (work->thread)
        PyEval_RestoreThread(work->thread);
    for (Py_ssize_t i = 0; where->followers && i < PyTuple_Size(where->followers) && !later; i++)
        later = order_streams(work->context, where->stream,
                              PyLong_AsVoidPtr(PyTuple_GetItem(where->followers, i)));
    if (PyErr_Occurred()) /* by a signal's handler */
        return false;
    if (!work->context)
        PyErr_NoMemory();
    else if (status != BTY_OK)
        PyErr_SetString(exception_for(status), cause);
    else if (later != BTY_OK)
        PyErr_SetString(exception_for(later), bty_context_error(work->context));
    return status == BTY_OK && later == BTY_OK;
}

PyObject *finish(const call *work, bty_status status) {
    return succeeded(work, status) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *set_threads(PyObject *Py_UNUSED(module), PyObject *arguments) {
    int threads = 0;
    if (!PyArg_ParseTuple(arguments, "i", &threads))
        return NULL;
    const call work = begin(ON_CPU);
    if (!succeeded(&work, bty_context_set_threads(work.context, threads)))
        return NULL;
    max_threads = threads;
    Py_RETURN_NONE;
}

static PyObject *get_threads(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    bty_cpu_info cpu = BTY_INIT(cpu);
    const call work = begin(ON_CPU);
    return succeeded(&work, bty_describe_cpu(work.context, &cpu)) ? PyLong_FromLong(cpu.threads)
                                                                  : NULL;
}

static PyObject *follow(PyObject *Py_UNUSED(module), PyObject *arguments) {
    place leader;
    place where;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_place, &where, to_place, &leader))
        return NULL;
    const call work = begin((place){.gpu = where.gpu});
    return finish(&work, order_streams(work.context, leader.stream, where.stream));
}

PyMethodDef call_methods[] = {{"follow", follow, METH_VARARGS, NULL},
                              {"set_threads", set_threads, METH_VARARGS, NULL},
                              {"get_threads", get_threads, METH_NOARGS, NULL},
                              {0}};
