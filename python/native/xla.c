/* Runs a program as a custom call of XLA, on its threads and its stream, without Python.
 *
 * The call's one attribute is the program. Its arguments and then its results are the slots. */
#include "steps.h"

#include <pthread.h>
#include <stdlib.h>

/* ---- The layouts and the numbers of XLA's foreign function interface, version 0.1 --------------
 */

enum { MAJOR_VERSION = 0, MINOR_VERSION = 1, METADATA = 1 };
enum { INVALID_ARGUMENT = 3, RESOURCE_EXHAUSTED = 8, OUT_OF_RANGE = 11, INTERNAL = 13 };

typedef struct header {
    size_t size;
    struct extension *extension;
} header;

typedef struct version {
    header head;
    int major, minor;
} version;

typedef struct extension {
    size_t size;
    int type;
    struct extension *next;
    struct {
        size_t size;
        version api;
        uint32_t traits;
    } * metadata;
} extension;

/* Each takes a struct that starts with a header, and returns an error or NULL. */
typedef void *service(void *arguments);
enum {
    CREATE_ERROR = 0,
    DESTROY_ERROR = 2,
    GET_STREAM = 4,
    ALLOCATE = 9,
    FREE = 10,
    GET_DEVICE = 17,
    SERVICES
};

typedef struct services {
    header head;
    version own;
    const void *internal;
    service *call[SERVICES];
} services;

typedef struct buffer {
    header head;
    int type;
    char *data;
} buffer;

typedef struct buffer_list {
    header head;
    int64_t count;
    const int *kinds;
    const buffer *const *items;
} buffer_list;

typedef struct array_attribute {
    int type;
    size_t count;
    const void *data;
} array_attribute;

typedef struct call_frame {
    header head;
    const services *api;
    void *execution;
    int stage;
    buffer_list arguments, results;
    struct {
        header head;
        int64_t count;
        const void *kinds, *names;
        const array_attribute *const *items;
    } attributes;
} call_frame;

/* The arguments of the services that take an execution and up to three words. */
typedef struct request {
    header head;
    void *execution;
    uintptr_t words[3];
} request;

static request request_for(const call_frame *xla, int words) {
    return (request){
        {offsetof(request, words) + (size_t)words * sizeof(uintptr_t), NULL}, xla->execution, {0}};
}

static void *make_error(const call_frame *xla, int code, const char *message) {
    struct {
        header head;
        const char *message;
        int code;
    } arguments = {{sizeof arguments, NULL}, message, code};
    return xla->api->call[CREATE_ERROR](&arguments);
}

static void drop_error(const call_frame *xla, void *error) {
    struct {
        header head;
        void *error;
    } arguments = {{sizeof arguments, NULL}, error};
    if (error)
        (void)xla->api->call[DESTROY_ERROR](&arguments);
}

/* ---- The handlers ---------------------------------------------------------------------------- */

/* A thread's context takes its GPU memory from the call that the thread is in. */
typedef struct worker {
    bty_context *context;
    const call_frame *xla;
} worker;

static pthread_key_t worker_key;

static void *allocate(void *user, size_t bytes, void *stream) {
    (void)stream;
    const call_frame *xla = ((const worker *)user)->xla;
    request arguments = request_for(xla, 3);
    arguments.words[0] = bytes;
    arguments.words[1] = 16; /* the most that XLA lets one ask for; its blocks are aligned to 256 */
    void *error = xla->api->call[ALLOCATE](&arguments);
    drop_error(xla, error);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the word is a pointer
    return error ? NULL : (void *)arguments.words[2];
}

static void release(void *user, void *memory, size_t bytes, void *stream) {
    (void)stream;
    const call_frame *xla = ((const worker *)user)->xla;
    request arguments = request_for(xla, 2);
    arguments.words[0] = bytes;
    arguments.words[1] = (uintptr_t)memory;
    drop_error(xla, xla->api->call[FREE](&arguments));
}

static void end_worker(void *argument) {
    worker *own = argument;
    bty_context_set_stream(own->context, NULL); /* the last one may be gone */
    bty_context_destroy(own->context);
    free(own);
}

static worker *find_worker(void) {
    worker *own = pthread_getspecific(worker_key);
    if (own || !(own = calloc(1, sizeof *own)))
        return own;
    const bty_context_options options = {sizeof options,
                                         .cuda_allocator = {allocate, release, own}};
    if (bty_context_create(&options, &own->context) == BTY_OK &&
        pthread_setspecific(worker_key, own) == 0)
        return own;
    end_worker(own);
    return NULL;
}

static void *move_to_device(const call_frame *xla, bty_context *context, bty_space space) {
    request stream = request_for(xla, 1), device = request_for(xla, 1);
    void *error = space == BTY_CUDA ? xla->api->call[GET_STREAM](&stream) : NULL;
    if (space == BTY_CUDA && !error)
        error = xla->api->call[GET_DEVICE](&device);
    bty_context_set_stream(context, NULL);
    bty_context_set_device(context, space == BTY_CUDA ? BTY_DEVICE_AUTO : BTY_DEVICE_CPU,
                           (int32_t)device.words[0]);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the word is a pointer
    bty_context_set_stream(context, (void *)stream.words[0]);
    bty_context_set_threads(context, thread_limit());
    return error;
}

static int code_for(bty_status status) {
    switch (status) {
    case BTY_ERROR_MEMORY: return RESOURCE_EXHAUSTED;
    case BTY_ERROR_OVERFLOW: return OUT_OF_RANGE;
    case BTY_ERROR_NO_DEVICE:
    case BTY_ERROR_DEVICE: return INTERNAL;
    default: return INVALID_ARGUMENT;
    }
}

static void *handle(const call_frame *xla, bty_space space) {
    const extension *question = xla->head.extension;
    if (question && question->type == METADATA) {
        question->metadata->api = (version){{sizeof(version), NULL}, MAJOR_VERSION, MINOR_VERSION};
        question->metadata->traits = 0;
        return NULL;
    }
    worker *own = find_worker();
    if (!own)
        return make_error(xla, RESOURCE_EXHAUSTED, "out of host memory");
    own->xla = xla;
    void *error = move_to_device(xla, own->context, space);
    const program *whole = xla->attributes.items[0]->data;
    frame places;
    start_frame(&places, whole, space);
    char **slot = places.slots + FIRST_ARRAY_SLOT;
    for (int64_t i = 0; i < xla->arguments.count; i++)
        *slot++ = xla->arguments.items[i]->data;
    for (int64_t i = 0; i < xla->results.count; i++)
        *slot++ = xla->results.items[i]->data;
    for (const step *each = first_step(whole); !error && each < end_of_steps(whole);
         each = next_step(each)) {
        const bty_status status =
            each->operation == ALLOCATION ? BTY_OK : run_step(own->context, each, &places);
        if (status != BTY_OK)
            error = make_error(xla, code_for(status), bty_context_error(own->context));
    }
    return error;
}

static void *handle_on_cpu(const call_frame *xla) {
    return handle(xla, BTY_HOST);
}

static void *handle_on_gpu(const call_frame *xla) {
    return handle(xla, BTY_CUDA);
}

/* Returns a capsule for the CPU and one for CUDA. It is called once. */
static PyObject *xla_handlers(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    if (pthread_key_create(&worker_key, end_worker) != 0)
        return PyErr_NoMemory();
    return Py_BuildValue("NN", PyCapsule_New((void *)handle_on_cpu, NULL, NULL),
                         PyCapsule_New((void *)handle_on_gpu, NULL, NULL));
}

PyMethodDef xla_methods[] = {{"xla_handlers", xla_handlers, METH_NOARGS, NULL}, {0}};
