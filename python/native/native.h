/* bintally._native: the C API with Python's values for arguments. _native.pyi has the signatures.
 * It trusts the package that calls it to have checked what the library cannot. */
#ifndef PYTHON_NATIVE_H
#define PYTHON_NATIVE_H

/* A free-threaded Python has no stable ABI. */
#ifndef BINTALLY_FREE_THREADED
#define Py_LIMITED_API 0x030b0000
#endif
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL numpy_functions
#ifndef IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
/* NumPy's macros call through a table of object pointers. */
#pragma GCC diagnostic ignored "-Wpedantic"
#include <numpy/arrayobject.h>

#include "bintally.h"
#include "uhi/uhi.h"

#include <stdbool.h>
#include <stdio.h>

/* ---- arguments.c: converters for "O&" -------------------------------------------------------- */

/* Returns false, with no exception set, if the library cannot use the array where it lies. */
bool view_ndarray(PyArrayObject *array, bty_array *view);
/* To a bty_array, from an ndarray or a View. None gives one that has no type. */
int to_input(PyObject *object, void *array);
int to_output(PyObject *object, void *array);

static inline const bty_array *unless_none(const bty_array *array) {
    return array->type ? array : NULL;
}

typedef struct array_list {
    int count;
    bty_array items[BTY_MAX_AXES];
} array_list;

typedef struct axis_list {
    int count;
    bty_axis items[BTY_MAX_AXES];
} axis_list;

/* From tuples, which keep alive what the results point to. */
int to_inputs(PyObject *object, void *list);
int to_axis(PyObject *object, void *axis);
int to_axes(PyObject *object, void *list);

/* ---- calls.c --------------------------------------------------------------------------------- */

typedef struct place {
    int gpu; /* -1 for the CPU */
    void *stream;
    int waits; /* some array's library knows nothing of the stream */
    /* Borrowed from a Place, or null: the streams that must follow this one after the call, and the
     * function that allocates scratch. */
    PyObject *followers, *allocate;
} place;

#define ON_CPU ((place){.gpu = -1})

/* From a Place, or None. */
int to_place(PyObject *object, void *where);
/* This thread's context, made ready. NULL if memory has run out. Without `allocate`, its GPU memory
 * comes from the library's own pool, and may outlive the call. */
bty_context *context_for(place where);

typedef struct call {
    place where;
    bty_context *context;
    PyThreadState *thread;
} call;

/* Lets go of the GIL, and lets Python's signal handlers interrupt work on the CPU. The context may
 * be null, which every function of the library refuses. */
call begin(place where);
/* Takes the GIL back. Returns false, with an exception set, if the call failed. */
bool succeeded(const call *work, bty_status status);
/* The same, returning None or NULL. */
PyObject *finish(const call *work, bty_status status);

bool prepare_contexts(void);
/* What set_threads() was last given. */
int thread_limit(void);

/* ---- dlpack.c -------------------------------------------------------------------------------- */

/* Views the array of a capsule. Sets *gpu to -1 for host memory. Returns false, perhaps with an
 * exception set, if the library cannot take it. */
bool view_capsule(PyObject *capsule, bty_array *view, int *gpu);

/* ---- scratch.c ------------------------------------------------------------------------------- */

/* Takes GPU memory for the place that its `user` points to. */
extern const bty_allocator borrowing_allocator;
bool prepare_scratch(void);

/* ---- histograms.c ---------------------------------------------------------------------------- */

/* A capsule that owns the histogram, even if this fails. */
PyObject *keep_histogram(bty_histogram *histogram);
/* Sets a bty_histogram pointer from such a capsule, once all that its GPU has counted is on the
 * host. */
int to_host_histogram(PyObject *object, void *histogram);

/* ---- documents.c ----------------------------------------------------------------------------- */

/* Copies dicts, lists, arrays and scalars. Anything else becomes null. Returns false with an
 * exception set. */
bool to_node(bty_document *document, PyObject *object, bty_node *node);
PyObject *from_node(bty_node node);

/* ---- The module's functions ------------------------------------------------------------------ */

extern PyMethodDef arrow_methods[], call_methods[], dlpack_methods[], histogram_methods[],
    plan_methods[], saved_methods[], selection_methods[], step_methods[], xla_methods[];

#endif
