/* Reads Arrow's C data and stream interfaces. Buffers become read-only NumPy arrays of bytes, each
 * of which keeps its chunk alive. _arrays/arrow.py gives them their meaning. */
#include "native.h"

#include <string.h>

/* The layouts are those of Arrow's specification. */
typedef struct arrow_schema {
    const char *format, *name, *metadata;
    int64_t flags, child_count;
    struct arrow_schema **children, *dictionary;
    void (*release)(struct arrow_schema *);
    void *private_data;
} arrow_schema;

typedef struct arrow_array {
    int64_t length, null_count, offset, buffer_count, child_count;
    const void **buffers;
    struct arrow_array **children, *dictionary;
    void (*release)(struct arrow_array *);
    void *private_data;
} arrow_array;

typedef struct arrow_stream {
    int (*get_schema)(struct arrow_stream *, arrow_schema *);
    int (*get_next)(struct arrow_stream *, arrow_array *);
    const char *(*get_last_error)(struct arrow_stream *);
    void (*release)(struct arrow_stream *);
    void *private_data;
} arrow_stream;

/* Metadata is a count, and then a length and the bytes of each key and each value. */
static bool is_extension(const char *metadata) {
    static const char key[] = "ARROW:extension:name";
    int32_t pairs = 0;
    if (metadata)
        memcpy(&pairs, metadata, sizeof pairs);
    for (int64_t i = 0, at = sizeof pairs; i < 2 * (int64_t)pairs; i++) {
        int32_t length = 0;
        memcpy(&length, metadata + at, sizeof length);
        at += (int64_t)sizeof length;
        if (i % 2 == 0 && length == sizeof key - 1 &&
            memcmp(metadata + at, key, sizeof key - 1) == 0)
            return true;
        at += length;
    }
    return false;
}

/* The bits of each value, or 0 if the format is not that of a number, a bool or a date. */
static int bits_of(const char *format) {
    if (format[0] == 't' && format[1] && strchr("dsD", format[1]))
        return strcmp(format, "tdD") == 0 ? 32 : 64;
    static const char letters[] = "bcCsSeiIflLg";
    static const int bits[] = {1, 8, 8, 16, 16, 16, 32, 32, 32, 64, 64, 64};
    const char *found = format[0] && !format[1] ? strchr(letters, format[0]) : NULL;
    return found ? bits[found - letters] : 0;
}

static PyObject *wrap_buffer(const arrow_array *array, int index, int bits, PyObject *owner) {
    if (index >= array->buffer_count || !array->buffers[index] || bits == 0)
        Py_RETURN_NONE;
    npy_intp bytes = ((array->offset + array->length) * bits + 7) / 8;
    PyObject *buffer = PyArray_New(&PyArray_Type, 1, &bytes, NPY_UINT8, NULL,
                                   (void *)array->buffers[index], 0, NPY_ARRAY_CARRAY_RO, NULL);
    if (buffer && PyArray_SetBaseObject((PyArrayObject *)buffer, Py_NewRef(owner)) != 0)
        Py_CLEAR(buffer);
    return buffer;
}

/* The fields of that file's _Node. A null array stands for an empty one. */
static PyObject *describe(const arrow_schema *schema, const arrow_array *array, PyObject *owner) {
    static const arrow_array empty = {0};
    if (!schema)
        Py_RETURN_NONE;
    if (array && (array->child_count != schema->child_count ||
                  !array->dictionary != !schema->dictionary || (array->length | array->offset) < 0))
        return PyErr_Format(PyExc_ValueError, "an Arrow array does not match its schema");
    if (Py_EnterRecursiveCall(" in an Arrow schema"))
        return NULL;
    PyObject *children = PyTuple_New(schema->child_count);
    for (int64_t i = 0; children && i < schema->child_count; i++) {
        PyObject *child = describe(schema->children[i], array ? array->children[i] : NULL, owner);
        if (!child || PyTuple_SetItem(children, i, child) != 0)
            Py_CLEAR(children);
    }
    const arrow_array *own = array ? array : &empty;
    PyObject *node =
        children ? Py_BuildValue("sLLNNNN", is_extension(schema->metadata) ? "" : schema->format,
                                 (long long)own->length, (long long)own->offset,
                                 wrap_buffer(own, 0, own->null_count != 0, owner),
                                 wrap_buffer(own, 1, bits_of(schema->format), owner), children,
                                 describe(schema->dictionary, own->dictionary, owner))
                 : NULL;
    Py_LeaveRecursiveCall();
    return node;
}

static PyObject *read_arrow_array(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsules[2];
    if (!PyArg_ParseTuple(arguments, "OO", &capsules[0], &capsules[1]))
        return NULL;
    const arrow_schema *schema = PyCapsule_GetPointer(capsules[0], "arrow_schema");
    const arrow_array *array = schema ? PyCapsule_GetPointer(capsules[1], "arrow_array") : NULL;
    if (array && !(schema->release && array->release))
        return PyErr_Format(PyExc_ValueError, "an Arrow array has already been consumed");
    return array ? describe(schema, array, capsules[1]) : NULL;
}

static void release_chunk(PyObject *capsule) {
    arrow_array *chunk = PyCapsule_GetPointer(capsule, NULL);
    if (chunk->release)
        chunk->release(chunk);
    PyMem_Free(chunk);
}

static bool stream_failed(arrow_stream *stream, int code) {
    const char *cause = code ? stream->get_last_error(stream) : NULL;
    if (code)
        PyErr_Format(PyExc_OSError, "an Arrow stream failed: %s", cause ? cause : strerror(code));
    return code != 0;
}

/* Returns false at the end of the stream, or with an exception set. */
static bool append_chunk(arrow_stream *stream, const arrow_schema *schema, PyObject *chunks) {
    arrow_array *chunk = PyMem_Calloc(1, sizeof *chunk);
    PyObject *owner = chunk ? PyCapsule_New(chunk, NULL, release_chunk) : PyErr_NoMemory();
    if (!chunk || !owner) {
        PyMem_Free(chunk);
        return false;
    }
    PyObject *node = NULL;
    if (!stream_failed(stream, stream->get_next(stream, chunk)) &&
        (chunk->release || PyList_Size(chunks) == 0))
        node = describe(schema, chunk->release ? chunk : NULL, owner);
    const bool goes_on = node && PyList_Append(chunks, node) == 0 && chunk->release;
    Py_XDECREF(node);
    Py_DECREF(owner);
    return goes_on;
}

/* Gives at least one chunk. */
static PyObject *read_arrow_stream(PyObject *Py_UNUSED(module), PyObject *capsule) {
    arrow_stream *stream = PyCapsule_GetPointer(capsule, "arrow_array_stream");
    arrow_schema schema;
    if (stream && !stream->release)
        return PyErr_Format(PyExc_ValueError, "an Arrow stream has already been consumed");
    if (!stream || stream_failed(stream, stream->get_schema(stream, &schema)))
        return NULL;
    PyObject *chunks = PyList_New(0);
    while (chunks && append_chunk(stream, &schema, chunks))
        continue;
    schema.release(&schema);
    if (PyErr_Occurred())
        Py_CLEAR(chunks);
    return chunks;
}

PyMethodDef arrow_methods[] = {{"read_arrow_array", read_arrow_array, METH_VARARGS, NULL},
                               {"read_arrow_stream", read_arrow_stream, METH_O, NULL},
                               {0}};
