/* GPU scratch for one call. An array library keeps freed memory to itself, and may hold all that
 * the GPU has, so scratch is borrowed from it. Small amounts come sooner from our own pool, while
 * that has any. */
#include "native.h"

enum { MIN_BORROWED_BYTES = 1 << 20 };

/* From the address of each borrowed block to the View that keeps it. */
static PyObject *borrowed;
/* How many of those are this thread's. While it has none, it frees memory without the GIL. */
static _Thread_local int loans;

bool prepare_scratch(void) {
    return (borrowed = PyDict_New()) != NULL;
}

/* A context that serves the same GPU and stream from our own pool. */
static bty_context *pool_for(const place *where) {
    return context_for((place){.gpu = where->gpu, .stream = where->stream});
}

static void *borrow(place where, size_t bytes) {
    PyObject *view = PyErr_Occurred() ? NULL : PyObject_CallFunction(where.allocate, "n", bytes);
    PyObject *address = view ? PyTuple_GetItem(view, 0) : NULL;
    const bool kept = address && PyDict_SetItem(borrowed, address, view) == 0;
    void *memory = kept ? PyLong_AsVoidPtr(address) : NULL;
    Py_XDECREF(view);
    loans += kept;
    /* Each library has its own exception for running out. KeyboardInterrupt is none of them. */
    if (!kept && PyErr_ExceptionMatches(PyExc_Exception))
        PyErr_Clear();
    /* A finaliser may have made a call of its own meanwhile. */
    (void)context_for(where);
    return memory;
}

static void *allocate(void *user, size_t bytes, void *stream) {
    (void)stream;
    const place where = *(const place *)user;
    void *memory = NULL;
    if (bytes < MIN_BORROWED_BYTES &&
        bty_memory_allocate(pool_for(&where), BTY_CUDA, bytes, &memory) == BTY_OK)
        return memory;
    const PyGILState_STATE state = PyGILState_Ensure();
    memory = borrow(where, bytes);
    PyGILState_Release(state);
    /* What the library lacks may be lying in our pool. */
    if (!memory && bytes >= MIN_BORROWED_BYTES)
        (void)bty_memory_allocate(pool_for(&where), BTY_CUDA, bytes, &memory);
    return memory;
}

/* Returns false if the memory was not borrowed. */
static bool give_back(place where, void *memory) {
    PyObject *type = NULL;
    PyObject *value = NULL;
    PyObject *traceback = NULL;
    PyErr_Fetch(&type, &value, &traceback);
    PyObject *address = PyLong_FromVoidPtr(memory);
    const bool found = address && PyDict_Contains(borrowed, address) == 1;
    /* A library that knows nothing of the stream would reuse the block at once. */
    if (found && where.waits) {
        PyThreadState *thread = PyEval_SaveThread();
        (void)bty_context_wait(pool_for(&where));
        PyEval_RestoreThread(thread);
    }
    if (found)
        (void)PyDict_DelItem(borrowed, address);
    loans -= found;
    Py_XDECREF(address);
    PyErr_Restore(type, value, traceback);
    return found;
}

static void release(void *user, void *memory, size_t bytes, void *stream) {
    (void)stream;
    const place where = *(const place *)user;
    bool found = false;
    if (loans > 0) {
        const PyGILState_STATE state = PyGILState_Ensure();
        found = give_back(where, memory);
        PyGILState_Release(state);
    }
    if (!found)
        bty_memory_release(pool_for(&where), BTY_CUDA, memory, bytes);
}

const bty_allocator borrowing_allocator = {allocate, release, NULL};
