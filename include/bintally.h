/* bintally: exact counting at the speed of memory, on CPUs and NVIDIA GPUs.
 *
 * Results   never depend on the instruction set, thread count, device or order of the samples.
 *           Filters, which round as they go, state their own promise.
 * Errors    are returned as a bty_status, and bty_context_error() names the cause. The library
 *           never prints, exits or aborts. A failed call leaves its histogram as it was, unless the
 *           status is BTY_ERROR_DEVICE or BTY_ERROR_INTERRUPTED.
 * Threads   may use different contexts, histograms and filters at once. Each of those serves one
 *           call at a time, and that includes calls that only read. If an array changes during a
 *           call, the result is arbitrary or an error, but no other memory is touched.
 * GPU calls are queued on the context's stream and return at once. Those that must wait say so,
 *           and are refused while the stream is captured in a graph. The others can be captured.
 * Options   structs begin with their size: set it with BTY_INIT. Zero is every field's default, and
 *           a null pointer stands for all defaults. Later versions only append to them.
 */
#ifndef BINTALLY_H
#define BINTALLY_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define BTY_VERSION_MAJOR 0
#define BTY_VERSION_MINOR 2
#define BTY_VERSION_PATCH 0

#if defined(__GNUC__)
#define BTY_API __attribute__((visibility("default")))
/* Unless it is inlined, GCC warns of a view of memory that has yet to be written. */
#define BTY_VIEW static inline __attribute__((always_inline))
#else
#define BTY_API
#define BTY_VIEW static inline
#endif

/* Initialises a struct that begins with its size: bty_fill_options o = BTY_INIT(o); */
#ifdef __cplusplus
#define BTY_INIT(variable)                                                                         \
    [] {                                                                                           \
        decltype(variable) initial{};                                                              \
        initial.size = sizeof initial;                                                             \
        return initial;                                                                            \
    }()
#else
#define BTY_INIT(variable)                                                                         \
    { .size = sizeof(variable) }
#endif

#define BTY_MAX_DIMS 8                   /* dimensions of an array */
#define BTY_MAX_AXES 16                  /* axes of a histogram */
#define BTY_MAX_BINS (INT64_C(1) << 30)  /* bins of an axis */
#define BTY_MAX_TAPS (INT64_C(1) << 28)  /* taps of a filter */
#define BTY_MAX_CELLS (INT64_C(1) << 31) /* slices x product of (bins + 2) over the axes */

#define BTY_MAX_WINDOW (INT64_C(1) << 26) /* elements in the window of a rank filter */
#define BTY_MAX_CLAHE_TILES 1024          /* of bty_clahe(), down or across */
#define BTY_MAX_CLASSES 64                /* that Otsu's thresholds make */

/* Up to this many elements, and in a graph, a GPU call prefers a slower method to a wait. */
#define BTY_MAX_SHORT_CALL (INT64_C(1) << 22)

/* The version of the library in use, such as "0.2.0". */
BTY_API const char *bty_version(void);

typedef enum bty_status {
    BTY_OK = 0,
    BTY_ERROR_ARGUMENT = 1,    /* an argument is invalid */
    BTY_ERROR_MEMORY = 2,      /* host or GPU memory ran out; the context still works */
    BTY_ERROR_NO_DEVICE = 3,   /* the GPU asked for is absent, or CUDA was not built in */
    BTY_ERROR_DEVICE = 4,      /* the GPU failed */
    BTY_ERROR_LIMIT = 5,       /* the request exceeds a documented limit */
    BTY_ERROR_OVERFLOW = 6,    /* an exact integer result does not fit its type */
    BTY_ERROR_MISMATCH = 7,    /* two histograms differ in axes, slices or weights */
    BTY_ERROR_FORMAT = 8,      /* exported bytes are damaged, or from a later version */
    BTY_ERROR_RANGE = 9,       /* the data is not what the caller said it would be */
    BTY_ERROR_MPI = 10,        /* MPI failed, or is not running */
    BTY_ERROR_INTERRUPTED = 11 /* see bty_context_set_interrupt() */
} bty_status;

/* A short, static description of a status. */
BTY_API const char *bty_status_text(bty_status status);

/* ---- Arrays ---------------------------------------------------------------------------------- */

typedef enum bty_type {
    BTY_BOOL = 1, /* one byte; anything but zero is 1 */
    BTY_U8 = 2,
    BTY_I8 = 3,
    BTY_U16 = 4,
    BTY_I16 = 5,
    BTY_U32 = 6,
    BTY_I32 = 7,
    BTY_U64 = 8,
    BTY_I64 = 9,
    BTY_F16 = 10,
    BTY_BF16 = 11,
    BTY_F32 = 12,
    BTY_F64 = 13
} bty_type;

/* Bytes per element, or 0 if `type` is not a type. */
BTY_API size_t bty_type_size(bty_type type);
/* "bool", "u8" ... "f64", or NULL if `type` is not a type. */
BTY_API const char *bty_type_name(bty_type type);

typedef enum bty_space {
    BTY_HOST = 0,
    BTY_CUDA = 1 /* memory of the context's GPU */
} bty_space;

/* A view of memory that the caller owns. Inputs are never written to. `data` and the strides are
 * multiples of the element size. An array with no elements is valid, and its `data` may be null. */
typedef struct bty_array {
    void *data; /* the element whose indices are all zero */
    bty_type type;
    bty_space space;
    int32_t ndim; /* 0 to BTY_MAX_DIMS */
    int64_t shape[BTY_MAX_DIMS];
    int64_t strides[BTY_MAX_DIMS]; /* in bytes; may be negative or zero */
} bty_array;

/* A contiguous array in C order. */
BTY_VIEW bty_array bty_dense(const void *data, bty_type type, bty_space space, int ndim,
                             const int64_t *shape) {
    bty_array array = {(void *)data, type, space, ndim, {0}, {0}};
    uint64_t stride = bty_type_size(type);
    for (int dim = ndim <= BTY_MAX_DIMS ? ndim : 0; dim-- > 0;) {
        array.shape[dim] = shape[dim];
        array.strides[dim] = (int64_t)stride;
        stride *= (uint64_t)shape[dim];
    }
    return array;
}

/* `length` consecutive elements. */
BTY_VIEW bty_array bty_vector(const void *data, bty_type type, bty_space space, int64_t length) {
    return bty_dense(data, type, space, 1, &length);
}

/* An interleaved image of shape height x width x channels whose rows are `row_bytes` apart. */
BTY_VIEW bty_array bty_image(const void *data, bty_type type, bty_space space, int64_t height,
                             int64_t width, int64_t channels, int64_t row_bytes) {
    const int64_t shape[3] = {height, width, channels};
    bty_array array = bty_dense(data, type, space, 3, shape);
    array.strides[0] = row_bytes;
    return array;
}

/* ---- Contexts -------------------------------------------------------------------------------- */

/* Owns the choice of device, the stream, the thread count, scratch memory and the error text. */
typedef struct bty_context bty_context;

/* `allocate` returns memory aligned to 64 bytes, or NULL. For BTY_CUDA both functions are ordered
 * on `stream`, like cudaMallocAsync and cudaFreeAsync. They are called on the caller's thread. */
typedef struct bty_allocator {
    void *(*allocate)(void *user, size_t bytes, void *stream);
    void (*release)(void *user, void *memory, size_t bytes, void *stream);
    void *user;
} bty_allocator;

typedef struct bty_context_options {
    size_t size;
    bty_allocator host_allocator; /* must outlive the context and all that it creates */
    bty_allocator cuda_allocator; /* likewise */
} bty_context_options;

typedef enum bty_device {
    /* GPU data is processed on the GPU. Host data goes there only when that is faster, start-up and
     * transfer included. */
    BTY_DEVICE_AUTO = 0,
    /* CUDA is never touched, and GPU data is refused. */
    BTY_DEVICE_CPU = 1,
    /* Host data is streamed through the GPU too. */
    BTY_DEVICE_CUDA = 2
} bty_device;

/* Makes no CUDA call. On failure *context is NULL. */
BTY_API bty_status bty_context_create(const bty_context_options *options, bty_context **context);
/* Queued GPU work still completes. NULL is allowed. */
BTY_API void bty_context_destroy(bty_context *context);
/* Why the latest failed call failed. Valid until the next call on this context. */
BTY_API const char *bty_context_error(const bty_context *context);

/* Chooses where work runs, and which GPU is the context's (0 at first). BTY_DEVICE_CUDA starts that
 * GPU now, and fails with BTY_ERROR_NO_DEVICE if it is absent. */
BTY_API bty_status bty_context_set_device(bty_context *context, bty_device device, int gpu);
/* The most CPU threads a call may use; 0 is OpenMP's default. A forked child uses one. */
BTY_API bty_status bty_context_set_threads(bty_context *context, int threads);
/* The cudaStream_t for later GPU work; NULL is the default stream. As with any GPU buffer, it is up
 * to the caller to order uses of one histogram or filter on different streams. */
BTY_API bty_status bty_context_set_stream(bty_context *context, void *stream);
/* Long calls on the CPU call `is_interrupted(user)` every few milliseconds, from any of their
 * threads. Once it returns non-zero, it must do so until the call has returned, which it soon does
 * with BTY_ERROR_INTERRUPTED. The outputs are then arbitrary, and a fill has counted some of its
 * samples. A call in place runs to its end, so that no input is lost. NULL is never interrupted. */
BTY_API bty_status bty_context_set_interrupt(bty_context *context, int (*is_interrupted)(void *),
                                             void *user);
/* Waits for the context's stream, and reports (once) any error that queued work has found. */
BTY_API bty_status bty_context_wait(bty_context *context);

/* A point in a stream, for callers that order streams and do not link CUDA themselves. */
typedef struct bty_event bty_event;

/* Sets *event to the end of the work queued on the context's stream. If *event is NULL, it is
 * created on the context's GPU, and is the caller's to destroy even if the call then fails. */
BTY_API bty_status bty_event_record(bty_context *context, bty_event **event);
/* Makes later work on the context's stream wait for the event, if it is not NULL. Returns at once.
 * Neither of these calls can be captured in a graph. */
BTY_API bty_status bty_event_await(bty_context *context, bty_event *event);
/* NULL is allowed. */
BTY_API void bty_event_destroy(bty_context *context, bty_event *event);

typedef struct bty_cpu_info {
    size_t size;
    const char *instruction_set; /* in use: "portable", "avx2" or "avx512" */
    int32_t threads;
} bty_cpu_info;

typedef struct bty_gpu_info {
    size_t size;
    char name[128];
    int32_t compute_capability; /* 90 for 9.0 */
    int32_t multiprocessors;
    uint64_t memory_bytes;
    uint64_t shared_memory_bytes; /* per block */
} bty_gpu_info;

BTY_API bty_status bty_describe_cpu(bty_context *context, bty_cpu_info *info);
/* GPUs are numbered from 0. Past the last, returns BTY_ERROR_NO_DEVICE and says why. */
BTY_API bty_status bty_describe_gpu(bty_context *context, int gpu, bty_gpu_info *info);

/* ---- Memory ---------------------------------------------------------------------------------- */

/* Uninitialised memory from the context's allocator, aligned to 64 bytes. GPU memory is ordered on
 * the context's stream. On failure *memory is NULL. */
BTY_API bty_status bty_memory_allocate(bty_context *context, bty_space space, size_t bytes,
                                       void **memory);
/* Takes the same `space` and `bytes`, and a context with the same allocator. NULL is allowed. */
BTY_API void bty_memory_release(bty_context *context, bty_space space, void *memory, size_t bytes);

/* Checks a view as every other call does, and counts its elements. */
BTY_API bty_status bty_array_length(bty_context *context, const bty_array *array, int64_t *length);
/* Copies the elements in C order to `out`, which is contiguous, of the same type, apart from them,
 * and in either space. Waits if the spaces differ. */
BTY_API bty_status bty_array_copy(bty_context *context, const bty_array *array,
                                  const bty_array *out);

/* The same within one space, into an `out` of another type. Floats become the nearest f32 or f64.
 * Integers go into those, or into integers of 32 or 64 bits, and one that does not arrive whole is
 * BTY_ERROR_OVERFLOW. On a GPU, that is left for the next wait. */
BTY_API bty_status bty_array_convert(bty_context *context, const bty_array *array,
                                     const bty_array *out);

/* ---- Minimum and maximum --------------------------------------------------------------------- */

enum {
    BTY_ONLY_FINITE = 1,   /* skip infinities */
    BTY_ONLY_POSITIVE = 2, /* skip zero and negative values */
    BTY_KEEP_NAN = 4,      /* a NaN lies beyond the infinity of its sign; goes with neither */
    BTY_REQUIRE_VALUES = 8 /* for bty_reduce(): extremes of nothing are BTY_ERROR_RANGE */
};

/* Writes the least and the greatest of `values` to `out`, two consecutive elements of the same type
 * in either space. NaN is skipped, and -0 is less than +0. If nothing is left, out[0] is the type's
 * greatest value and out[1] its least (+inf and -inf for floats). Values in host memory are always
 * read by the CPU. Waits if `values` and `out` are in different spaces. */
BTY_API bty_status bty_minmax(bty_context *context, const bty_array *values, uint32_t flags,
                              const bty_array *out);

/* ---- Axes ------------------------------------------------------------------------------------ */

typedef enum bty_axis_kind {
    /* Bin i holds first + i * width <= x < first + (i + 1) * width, in exact arithmetic. */
    BTY_AXIS_INTEGER = 1,
    /* Equal bins from lo to hi. If both ends are decimals of up to 15 digits, each edge is the
     * double nearest its decimal value; otherwise, nearest its binary value. */
    BTY_AXIS_EVEN = 2,
    /* Bins of equal ratio from lo > 0 to hi, with edges rounded in the same way. */
    BTY_AXIS_LOG = 3,
    /* bins + 1 non-decreasing edges, which may be infinite. */
    BTY_AXIS_EDGES = 4
} bty_axis_kind;

enum {
    /* Even, log and edges axes: the last bin does not hold its upper edge, as it otherwise does. */
    BTY_AXIS_OPEN = 1,
    /* Integer axes: the bin is floor((x - first) / width) mod bins. Only infinities are below or
     * above. width * bins is at most 2^63. */
    BTY_AXIS_PERIODIC = 2,
    /* Integer axes: `first` holds the bits of a uint64_t. */
    BTY_AXIS_UNSIGNED = 4
};

/* Bin i holds edge[i] <= x < edge[i + 1]. Samples of any type are compared with edges exactly. */
typedef struct bty_axis {
    bty_axis_kind kind;
    uint32_t flags;
    int64_t bins;
    int64_t first;      /* integer axes */
    uint64_t width;     /* integer axes */
    double lo, hi;      /* even and log axes */
    const void *edges;  /* edges axes: in host memory; a histogram keeps its own copy */
    bty_type edge_type; /* edges axes: BTY_F64, BTY_I64 or BTY_U64 */
} bty_axis;

static inline bty_axis bty_integer_axis(int64_t bins, int64_t first, uint64_t width) {
    const bty_axis axis = {BTY_AXIS_INTEGER, 0, bins, first, width, 0, 0, NULL, BTY_F64};
    return axis;
}

static inline bty_axis bty_even_axis(int64_t bins, double lo, double hi) {
    const bty_axis axis = {BTY_AXIS_EVEN, 0, bins, 0, 0, lo, hi, NULL, BTY_F64};
    return axis;
}

static inline bty_axis bty_log_axis(int64_t bins, double lo, double hi) {
    const bty_axis axis = {BTY_AXIS_LOG, 0, bins, 0, 0, lo, hi, NULL, BTY_F64};
    return axis;
}

static inline bty_axis bty_edges_axis(int64_t bins, const double *edges) {
    const bty_axis axis = {BTY_AXIS_EDGES, 0, bins, 0, 0, 0, 0, edges, BTY_F64};
    return axis;
}

/* Writes the axis's bins + 1 edges: the very values that samples are compared with, except that
 * integer edges past 2^53 are rounded. */
BTY_API bty_status bty_axis_edges(bty_context *context, const bty_axis *axis, double *edges);

typedef struct bty_fit_options {
    size_t size;
    int64_t bins;        /* exactly this many bins, from the least value on, or */
    double width;        /* as many bins of this width as it takes, with edges at its multiples */
    int32_t logarithmic; /* non-zero: a log axis over the positive values; not with `width` */
} bty_fit_options;

/* Chooses an axis that holds every finite value. Integers get an integer axis, unless `width` is a
 * fraction or the axis is logarithmic. With neither `bins` nor `width`, an 8-bit type gets a bin
 * for each value of the type, integers that span at most 256 values get unit bins, and other data
 * gets at most 100 bins whose width is 1, 2 or 5 times a power of ten.
 *
 * Only the type and the extremes matter, so data that comes in pieces can be fitted by passing the
 * bty_minmax() results of the pieces. Waits if `values` is in GPU memory. */
BTY_API bty_status bty_axis_fit(bty_context *context, const bty_array *values,
                                const bty_fit_options *options, bty_axis *axis);

/* ---- Histograms ------------------------------------------------------------------------------ */

/* Exact 64-bit counts, and optionally exact sums of weights, over one or more axes. It may be used
 * with any context, and filled from host and GPU memory alike. */
typedef struct bty_histogram bty_histogram;

typedef enum bty_weighting {
    BTY_UNWEIGHTED = 0,
    BTY_FLOAT_WEIGHTS = 1,  /* weights of any type; sums are read as correctly rounded floats */
    BTY_INTEGER_WEIGHTS = 2 /* weights of integer types; sums are read as exact i64, or as floats */
} bty_weighting;

/* Every statistic is exact, and is rounded once into a float type. */
typedef enum bty_statistic {
    BTY_MIN = 0,
    BTY_MAX = 1,
    BTY_EXTREMES = 2, /* both of those */
    /* Integers may go into i64 or u64 instead, and a sum that does not fit is BTY_ERROR_OVERFLOW.
     * The sum of nothing is 0. */
    BTY_SUM = 3,
    BTY_MEAN = 4,
    /* The rest are for bins and groups. */
    BTY_VARIANCE = 5,
    BTY_DEVIATION = 6, /* the square root of the exact variance */
    BTY_COUNT = 7,     /* into u64 or i64 */
    BTY_QUANTILES = 8  /* for bty_group_statistics() alone */
} bty_statistic;

typedef struct bty_histogram_options {
    size_t size;
    int64_t slices; /* independent histograms held side by side, one per channel or row; 0 is 1 */
    bty_weighting weighting;
    int32_t squares; /* non-zero: also sum the squared weights, each square rounded to f64 */
    /* With bit 1 << s set for any bty_statistic s, every sample has a value, and each bin keeps
     * what gives those statistics of its values. Beside a sum, a mean or a variance, the squares of
     * the weights are not rounded. */
    uint64_t statistics;
} bty_histogram_options;

/* Memory for the bins is allocated by the first call that needs it. On failure *histogram is
 * NULL. */
BTY_API bty_status bty_histogram_create(bty_context *context, const bty_axis *axes, int axis_count,
                                        const bty_histogram_options *options,
                                        bty_histogram **histogram);
/* GPU memory is released in the order of the context's stream. A null histogram is allowed. */
BTY_API void bty_histogram_destroy(bty_context *context, bty_histogram *histogram);
/* Empties every bin. */
BTY_API bty_status bty_histogram_clear(bty_context *context, bty_histogram *histogram);

typedef struct bty_histogram_info {
    size_t size;
    const bty_axis *axes; /* valid as long as the histogram */
    int32_t axis_count;
    int64_t slices;
    bty_weighting weighting;
    int32_t squares;
    uint64_t statistics; /* those that it can give, which may be more than were asked for */
    uint64_t bytes;      /* that its bins take now, in both spaces */
} bty_histogram_info;

BTY_API bty_status bty_histogram_describe(bty_context *context, const bty_histogram *histogram,
                                          bty_histogram_info *info);

typedef struct bty_fill_options {
    size_t size;
    /* Bit d is set if dimension d of the arrays selects the slice. Several dimensions number the
     * slices in C order. For one histogram per channel of a bty_image(), this is 1 << 2. */
    uint32_t slice_dims;
    int64_t first_slice;      /* added to the number of every slice */
    const bty_array *weights; /* required by a weighted histogram, refused by any other */
    const bty_array *mask;    /* bool, u8 or i8: samples where it is zero count as masked */
    /* Required by a histogram with statistics, and refused by any other. A sample whose value is
     * NaN is missing. */
    const bty_array *values;
    /* Integers by which each sample chooses one of `category_count` neighbouring slices, and then
     * `slice_dims` and `first_slice` number such runs of slices. A sample whose category is out of
     * range is missing. Those and the masked ones are counted in the first slice of the run. */
    const bty_array *categories;
    int64_t category_count;
} bty_fill_options;

/* Adds samples. `samples` points to one array per axis. These and the options' arrays have one
 * shape and are in one space; their types and strides are free. For variations of the weights, give
 * the samples a dimension of stride 0 that selects the slice: a CPU then bins them only once.
 *
 * Host arrays have been consumed when the call returns. GPU arrays are read in stream order and the
 * call does not wait, with one exception: float weights or values on more than 2^16 cells, whose
 * range is found first so that each cell needs only a few words. A captured fill never waits: it
 * makes room for any weight of that type. Its graph adds to the histogram at every launch, and so
 * the histogram refuses from then on whatever would move its sums, such as weights of a wider type.
 */
BTY_API bty_status bty_histogram_fill(bty_context *context, bty_histogram *histogram,
                                      const bty_array *samples, const bty_fill_options *options);

enum {
    /* `out` holds zeros already, so a few samples need not touch all its pages. */
    BTY_OUT_IS_ZERO = 1
};

/* Creates, fills, reads and destroys a histogram, with a slice for each that `options` selects.
 * `out` is as in bty_histogram_read(), and gets the counts, or with weights their sums: exact ones
 * if it is i64. The context remembers what it has worked out for its latest axes, in up to 32 plans
 * and 16 MiB, so a call like an earlier one plans nothing. */
BTY_API bty_status bty_count(bty_context *context, const bty_axis *axes, int axis_count,
                             const bty_array *samples, const bty_fill_options *options,
                             uint32_t flags, const bty_array *out);

/* The edges of one axis of bty_count_between(): contiguous numbers in either space. */
typedef struct bty_edges {
    /* Of any type, and never falling. If this is null, the edges are spread evenly from the least
     * to the greatest sample that is not masked, as numpy.histogram() spreads them. */
    const bty_array *given;
    /* Gets the edges. Without `given`, it is required, and its length and its type, which is f16,
     * f32 or f64, are theirs. */
    const bty_array *out;
} bty_edges;

/* Edges that were spread are BTY_ERROR_RANGE unless they are finite and all differ. */
enum {
    BTY_ALLOW_EQUAL_EDGES = 2,
    BTY_ALLOW_NAN_EDGES = 4 /* samples that are not finite make every edge NaN, and every bin 0 */
};

/* bty_count() for edges that are arrays, of which the last bin holds the last. With a null `out`,
 * only the edges are found. For GPU samples, edges stay on the GPU, and errors in them are left for
 * the next wait; past BTY_MAX_SHORT_CALL, such edges are waited for. */
BTY_API bty_status bty_count_between(bty_context *context, const bty_edges *edges, int axis_count,
                                     const bty_array *samples, const bty_fill_options *options,
                                     uint32_t flags, const bty_array *out);

/* Adds `other`, exactly. Their edges, slices, statistics and weighting must agree, except that
 * integer weights may be added to float weights, and unweighted samples to any, as weights of 1.
 * Waits for any GPU fills. */
BTY_API bty_status bty_histogram_merge(bty_context *context, bty_histogram *histogram,
                                       bty_histogram *other);

/* Adds cell from[i] of `other` to cell to[i], exactly, whatever their axes and slices. This slices,
 * rebins and projects a histogram. A slice has a cell for each bin that BTY_READ_FLOW gives, in
 * that order, then one for its missing samples and one for its masked ones, and the next slice
 * follows. `from` rises, and `other` is another histogram. The rest is as in bty_histogram_merge().
 */
BTY_API bty_status bty_histogram_merge_cells(bty_context *context, bty_histogram *histogram,
                                             bty_histogram *other, const int64_t *from,
                                             const int64_t *to, int64_t count);

/* Multiplies the sums of float weights by multiplier / divisor, and their squares by the square of
 * that. Each becomes the nearest double. Both numbers are finite, and the histogram has no sums of
 * values, which could not be rounded without spoiling their variances. Waits for any GPU fills. */
BTY_API bty_status bty_histogram_scale(bty_context *context, bty_histogram *histogram,
                                       double multiplier, double divisor);

typedef enum bty_quantity {
    BTY_COUNTS = 0,  /* into u64 or i64 */
    BTY_SUMS = 1,    /* into floats; with integer weights, into i64 too (or BTY_ERROR_OVERFLOW) */
    BTY_SQUARES = 2, /* into floats */
    BTY_MEANS = 3    /* into floats: the sum over the count, rounded once; NaN for an empty bin */
} bty_quantity;

enum {
    /* Each axis has two more bins: the samples below it first, those above last. */
    BTY_READ_FLOW = 1,
    /* Each bin includes those before it on the last axis, exactly: the unnormalised CDF. */
    BTY_READ_CUMULATIVE = 2
};

/* Overwrites `out`, a contiguous array of slices x bins of axis 0 x bins of axis 1 ... elements, in
 * C order. Reading into host memory waits for any GPU fills. Reading into GPU memory waits only if
 * part of the histogram is on the host, or if a fill that waited found a few weights or values far
 * from the rest. If it does not wait, it leaves an overflow for the next wait to report. */
BTY_API bty_status bty_histogram_read(bty_context *context, bty_histogram *histogram,
                                      bty_quantity quantity, uint32_t flags, const bty_array *out);

typedef struct bty_statistic_options {
    size_t size;
    uint32_t flags; /* 0 or BTY_READ_FLOW */
    /* A variance divides by n - ddof, and is NaN unless that is positive. With weights, it divides
     * by sum(w) - ddof * sum(w^2) / sum(w), for which the histogram needs its squares. */
    uint32_t ddof;
} bty_statistic_options;

/* Reads one statistic of each bin's values, as bty_histogram_read() does a quantity. With weights,
 * sums, means and variances are weighted. An empty bin has the count 0 and the sum 0, and otherwise
 * NaN. Extremes are kept as the nearest doubles. */
BTY_API bty_status bty_histogram_statistic(bty_context *context, bty_histogram *histogram,
                                           bty_statistic statistic,
                                           const bty_statistic_options *options,
                                           const bty_array *out);

/* Adds counts, or float weights' f64 sums or squares, that were found elsewhere. `bins` is in host
 * memory, and is like the `out` of a read with these flags, of which only BTY_READ_FLOW applies. */
BTY_API bty_status bty_histogram_add(bty_context *context, bty_histogram *histogram,
                                     bty_quantity quantity, uint32_t flags, const bty_array *bins);

/* Likewise gives values to the samples of a histogram that has none yet, but has got its counts or
 * its weights from bty_histogram_add(). These are their f64 means, and if it keeps variances, those
 * for a ddof of 1. A bin without weight is left empty. It must not keep extremes. */
BTY_API bty_status bty_histogram_add_moments(bty_context *context, bty_histogram *histogram,
                                             uint32_t flags, const bty_array *means,
                                             const bty_array *variances);

/* total = in_range + below + above + missing + masked. A masked sample is nothing else. One with a
 * NaN on any axis, or as its value, is missing. Otherwise the first axis it lies outside makes it
 * below or above. */
typedef struct bty_totals {
    size_t size;
    uint64_t total, in_range, below, above, missing, masked;
} bty_totals;

#define BTY_ALL_SLICES (-1)

/* Accounts for every sample of one slice, or of BTY_ALL_SLICES. Waits for any GPU fills. */
BTY_API bty_status bty_histogram_totals(bty_context *context, bty_histogram *histogram,
                                        int64_t slice, bty_totals *totals);

/* Otsu's threshold for one slice of a histogram of one axis, whose bins are taken to be equal: the
 * last bin of the lower class, or -1 if all bins are empty. Waits for any GPU fills. */
BTY_API bty_status bty_histogram_otsu(bty_context *context, bty_histogram *histogram, int64_t slice,
                                      int64_t *bin);

/* Writes the whole, exact state as portable bytes that every later version can import. Equal
 * histograms give equal bytes. Sets *size; with a null `buffer`, does nothing else. Waits for any
 * GPU fills. */
BTY_API bty_status bty_histogram_export(bty_context *context, bty_histogram *histogram,
                                        void *buffer, size_t capacity, size_t *size);
/* Creates a histogram from exported bytes, which need not be trusted. */
BTY_API bty_status bty_histogram_import(bty_context *context, const void *buffer, size_t size,
                                        bty_histogram **histogram);

/* ---- Operations on whole arrays ----------------------------------------------------------------
 *
 * From here on, an input is taken in C order, whatever its strides. An output is contiguous and in
 * its input's space. It is apart from every input, or where that is allowed, is the input itself.
 * Host arrays are processed by the CPU, or under BTY_DEVICE_CUDA are copied whole to the GPU. An
 * error that only GPU data can reveal is left for the next bty_context_wait() to report.
 *
 * Options with `slice_dims` and `offsets` cut the input into lines, each of which is processed
 * exactly as if it were given alone. By default all of it is one line.
 *
 * Regular lines: bit d of `slice_dims` is set if dimension d numbers the lines, which it does in C
 * order. They run along the other dimensions. On a GPU, such a call never waits.
 *
 * Ragged lines: the input is a vector, and line i runs from offsets[i] up to offsets[i + 1]. The
 * offsets are contiguous integers of 32 or 64 bits in the input's space. If they fall, or leave the
 * vector, the status is BTY_ERROR_RANGE and nothing is written. On a GPU, such a call waits once.
 *
 * Sorts and scans put each line's results where its elements were, so their offsets must run from 0
 * to the vector's length. Reductions write one result of every line, and then the next result. Any
 * array that goes with the input, such as a mask, then has its shape. */

typedef struct bty_reduce_options {
    size_t size;
    uint32_t slice_dims;
    const bty_array *offsets;
    const bty_array *mask; /* bool or u8: only values where it is not zero are taken */
    /* NaN is skipped, unless BTY_KEEP_NAN makes its line's results NaN. Extremes may have the other
     * flags of bty_minmax() instead. */
    uint32_t flags;
    const bty_array *maxima; /* for BTY_EXTREMES: these go here, and only the minima to `out` */
} bty_reduce_options;

/* A statistic of each line, up to BTY_MEAN. Extremes keep the values' type. `out` may be in either
 * space. A line with no values left gives NaN, or if the type has none, BTY_ERROR_RANGE with the
 * line's number in the error text. */
BTY_API bty_status bty_reduce(bty_context *context, const bty_array *values,
                              bty_statistic statistic, const bty_reduce_options *options,
                              const bty_array *out);

/* The BTY_SUM of a whole array. For data in pieces, fill a histogram of one bin from -inf to inf,
 * with the samples as their own weights. */
BTY_API bty_status bty_sum(bty_context *context, const bty_array *values, const bty_array *out);
/* Likewise its BTY_MEAN. */
BTY_API bty_status bty_mean(bty_context *context, const bty_array *values, const bty_array *out);

typedef struct bty_scan_options {
    size_t size;
    int32_t exclusive; /* non-zero: each sum leaves out its own value */
    int64_t carry;     /* added to every sum; the bits of a uint64_t if `out` is u64 */
    uint32_t slice_dims;
    const bty_array *offsets;
} bty_scan_options;

/* Prefix sums of integers, into i64 or u64. May be in place. If a sum does not fit, the status is
 * BTY_ERROR_OVERFLOW and every sum is written modulo 2^64. */
BTY_API bty_status bty_scan(bty_context *context, const bty_array *values,
                            const bty_scan_options *options, const bty_array *out);

typedef struct bty_sort_options {
    size_t size;
    int32_t descending;
    /* A least and a greatest key, of the keys' type in host memory, as bty_minmax() writes them.
     * They save finding the range, for which a GPU waits past BTY_MAX_SHORT_CALL. A key outside
     * them is BTY_ERROR_RANGE, and a sort in place then leaves its arrays as they were. Not for
     * lines. */
    const bty_array *range;
    /* bty_sort() only: values of any type that move with their keys. May be in place. */
    const bty_array *values, *sorted_values;
    uint32_t slice_dims;
    const bty_array *offsets;
} bty_sort_options;

/* A stable sort, in either direction. Every NaN is greater than infinity, and -0 equals +0. May be
 * in place. Keys keep their bits, except that bools without values become 0 and 1. */
BTY_API bty_status bty_sort(bty_context *context, const bty_array *keys,
                            const bty_sort_options *options, const bty_array *out);
/* The indices of the keys in that order, into a 32- or 64-bit integer type that holds them.
 * Those of a line count from its start. */
BTY_API bty_status bty_argsort(bty_context *context, const bty_array *keys,
                               const bty_sort_options *options, const bty_array *out);

typedef struct bty_expand_options {
    size_t size;
    int64_t first; /* the key that counts[0] counts; the bits of a uint64_t if `out` is u64 */
    int64_t skip;  /* how many of the sorted keys come before out[0] */
    int32_t descending;
} bty_expand_options;

/* The last step of a counting sort: fills `out`, of an integer type, with a stretch of the sorted
 * keys that the u64 or i64 `counts` stand for. Too few of them is BTY_ERROR_RANGE. */
BTY_API bty_status bty_expand(bty_context *context, const bty_array *counts,
                              const bty_expand_options *options, const bty_array *out);

typedef struct bty_distinct_options {
    size_t size;
    /* u64 or i64: how often each key occurs. This merges earlier results. */
    const bty_array *counts;
} bty_distinct_options;

/* Sets *found to the number of distinct keys, and writes them in ascending order to `values`, with
 * their u64 or i64 `counts`. Those two have one length; if it is less than *found, the status is
 * BTY_ERROR_LIMIT. Zeros come out as one +0, and NaNs as one quiet NaN. Waits. */
BTY_API bty_status bty_distinct(bty_context *context, const bty_array *keys,
                                const bty_distinct_options *options, const bty_array *values,
                                const bty_array *counts, int64_t *found);

enum {
    /* A value that equals an edge is below it, and not above. */
    BTY_RIGHT_CLOSED = 1,
    /* A value that equals the greatest edge is below it, as in a histogram. */
    BTY_LAST_CLOSED = 2
};

/* Writes the number of the edges that lie below each value, or if the edges fall, the number that
 * do not: numpy.digitize(). NaN is the greatest number. The edges are contiguous, of any type and
 * in either space, and are compared with the values exactly. Edges that both rise and fall are
 * BTY_ERROR_RANGE. Given the result of bty_distinct(), and BTY_RIGHT_CLOSED, this finds the index
 * of each key among the distinct ones.
 *
 * `values` and `edges` each point to `axis_count` arrays, and the values have one shape. An axis of
 * n edges has n + 1 numbers, and the result counts their combinations in C order. `out` is i64 or
 * u64. */
BTY_API bty_status bty_digitize(bty_context *context, const bty_array *values,
                                const bty_array *edges, int axis_count, uint32_t flags,
                                const bty_array *out);

/* Otsu's threshold for integers of any span, from their distinct values and counts in host memory:
 * the index of the greatest value of the lower class, or -1 if there are none. */
BTY_API bty_status bty_distinct_otsu(bty_context *context, const bty_array *values,
                                     const bty_array *counts, int64_t *index);

/* Otsu's threshold of each line, as scikit-image finds it: the upper class is above it. For
 * integers it is one of the values, in their type. For floats it is the middle of one of 256 even
 * bins, in f64, and an infinity is BTY_ERROR_RANGE. The options need no flags, and the rest is as
 * in bty_reduce(). Waits, as the CPU weighs the classes. */
BTY_API bty_status bty_otsu(bty_context *context, const bty_array *values,
                            const bty_reduce_options *options, const bty_array *out);

/* The classes - 1 thresholds that give the greatest variance between 2 to BTY_MAX_CLASSES classes,
 * in ascending order. Of equally good ones, the least are taken. The rest is as in bty_otsu(). With
 * fewer levels than classes, each level is a class and the greatest threshold repeats, unless the
 * flag BTY_REQUIRE_VALUES makes that BTY_ERROR_RANGE. */
BTY_API bty_status bty_multi_otsu(bty_context *context, const bty_array *values, int classes,
                                  const bty_reduce_options *options, const bty_array *out);
/* The same as bty_distinct_otsu() has it, into classes - 1 indices. Null `values` stand for 0, 1, 2
 * and so on, which suits the counts of a histogram. */
BTY_API bty_status bty_distinct_multi_otsu(bty_context *context, const bty_array *values,
                                           const bty_array *counts, int classes, int64_t *indices);

/* ---- Quantiles ------------------------------------------------------------------------------- */

/* From 0 to 1, exactly: the 99.9th percentile is {999, 1000}. */
typedef struct bty_fraction {
    uint64_t numerator, denominator;
} bty_fraction;

/* Divides a fraction further, by 2^twos and by 5^fives: 1e-30 is {1, 1} with the scale {30, 30}. */
typedef struct bty_fraction_scale {
    uint32_t twos, fives;
} bty_fraction_scale;

/* As in NumPy, but in exact arithmetic and rounded once. */
typedef enum bty_quantile_method {
    BTY_QUANTILE_LINEAR = 0,
    BTY_QUANTILE_LOWER = 1,
    BTY_QUANTILE_HIGHER = 2,
    BTY_QUANTILE_NEAREST = 3,
    BTY_QUANTILE_MIDPOINT = 4,
    BTY_QUANTILE_INVERTED_CDF = 5,
    BTY_QUANTILE_AVERAGED_INVERTED_CDF = 6,
    BTY_QUANTILE_CLOSEST_OBSERVATION = 7,
    BTY_QUANTILE_INTERPOLATED_INVERTED_CDF = 8,
    BTY_QUANTILE_HAZEN = 9,
    BTY_QUANTILE_WEIBULL = 10,
    BTY_QUANTILE_MEDIAN_UNBIASED = 11,
    BTY_QUANTILE_NORMAL_UNBIASED = 12
} bty_quantile_method;

typedef struct bty_quantile_options {
    size_t size;
    bty_quantile_method method;
    const bty_array *range; /* as for a sort; for wide types, it saves passes */
    int32_t keep_nan;       /* non-zero: one NaN leaves no values, so all results are NaN */
    const bty_fraction_scale *scales; /* if not null, one for each fraction */
    /* The rest are for bty_quantiles() alone, and do not go with `range`. */
    uint32_t slice_dims;
    const bty_array *offsets;
    const bty_array *mask; /* as for bty_reduce() */
    /* For BTY_QUANTILE_INVERTED_CDF, of any type: the least value at which their exact running sum
     * is above 0 and reaches the fraction of their total. The lines are sorted for this. Weights
     * that are negative, not finite, or all zero in a line are BTY_ERROR_RANGE. */
    const bty_array *weights;
} bty_quantile_options;

/* Exact quantiles of each line's values that are not NaN. The values are not changed, and are
 * copied only a tile at a time. `out`, in either space, has `count` elements for each line. They
 * are of any float type, and NaN if no values are left. Those of integers may have their type
 * instead, with ties going to even, and then no values is BTY_ERROR_RANGE. Waits if there is a
 * `range`, or for one plain line past BTY_MAX_SHORT_CALL. */
BTY_API bty_status bty_quantiles(bty_context *context, const bty_array *values,
                                 const bty_fraction *fractions, int64_t count,
                                 const bty_quantile_options *options, const bty_array *out);

/* The same in steps, for data that comes in pieces or lies on several machines:
 *
 *     do { count every piece; sum the counts over the machines; narrow; } while (!done); read.
 *
 * Each pass must see the same values, in any order and any space. Unless its counts are asked for,
 * a selection may keep up to 2^20 values, and a sixteenth of all, which saves it passes. */
typedef struct bty_selection bty_selection;

BTY_API bty_status bty_selection_create(bty_context *context, bty_type type,
                                        const bty_fraction *fractions, int64_t count,
                                        const bty_quantile_options *options,
                                        bty_selection **selection);
/* NULL is allowed. */
BTY_API void bty_selection_destroy(bty_selection *selection);
/* The most passes that it has still to make, whatever the values, for work that is laid out in
 * advance. */
BTY_API int bty_selection_max_passes(const bty_selection *selection);
/* Waits. */
BTY_API bty_status bty_selection_count(bty_context *context, bty_selection *selection,
                                       const bty_array *values);
/* A view of this pass's u64 counts, in host memory until the next narrowing. Selections that were
 * created alike by one version are merged by replacing their counts with the sums. */
BTY_API bty_status bty_selection_counts(bty_context *context, bty_selection *selection,
                                        bty_array *counts);
/* Ends a pass. Values that differ from the last pass's may show as BTY_ERROR_RANGE. */
BTY_API bty_status bty_selection_narrow(bty_context *context, bty_selection *selection, int *done);
BTY_API bty_status bty_selection_read(bty_context *context, const bty_selection *selection,
                                      const bty_array *out);
/* Writes the two values that each quantile lies between, in their own type: the lower and then the
 * upper. They are equal where it is one of the values. No values is BTY_ERROR_RANGE. */
BTY_API bty_status bty_selection_neighbours(bty_context *context, const bty_selection *selection,
                                            const bty_array *out);

/* ---- Groups ---------------------------------------------------------------------------------- */

typedef struct bty_group_options {
    size_t size;
    uint32_t slice_dims;   /* as in a fill: each slice has its own groups */
    const bty_array *mask; /* likewise */
    uint32_t ddof;         /* as for bty_histogram_statistic() */
    /* Non-zero: a NaN is not skipped, but is a value greater than all others, as in SciPy. The only
     * quantile is then the median. */
    int32_t keep_nan;
    /* For BTY_QUANTILES, as bty_quantiles() takes them. Without fractions, it is the median. */
    const bty_fraction *fractions;
    int64_t fraction_count;
    const bty_fraction_scale *scales;
    bty_quantile_method method;
} bty_group_options;

/* Statistics of the values that have each integer key from 0 to groups - 1. Other keys are dropped.
 * The keys and the values have one shape, and the values may be null if only counts are asked.
 *
 * outs[i] gets statistics[i], with an element for each slice and group, and for quantiles that for
 * each fraction. It may be in either space. Results are as those of bty_histogram_statistic(), and
 * all but quantiles take one pass together. For quantiles the values are sorted by their keys, into
 * ragged lines. On a GPU those wait, and so do sums of floats in more than 2^16 groups. */
BTY_API bty_status bty_group_statistics(bty_context *context, const bty_array *keys,
                                        const bty_array *values, int64_t groups,
                                        const bty_statistic *statistics, int count,
                                        const bty_group_options *options, const bty_array *outs);

/* ---- Image levels ---------------------------------------------------------------------------- */

typedef struct bty_levels_options {
    size_t size;
    /* As in a fill: each slice gets its own mapping, and other dimensions share one. */
    uint32_t slice_dims;
    /* If not null, the mappings come from these counts and not from the image's, so that pieces of
     * a stack can share them. It has as many slices, and a unit bin for each value of the type. It
     * is for bty_equalize(), and for a bty_stretch() that keeps a type of 8 or 16 bits. */
    bty_histogram *histogram;
    /* Otherwise, bool or u8 of the image's shape: samples where it is zero do not shape the
     * mapping, and their results are arbitrary. */
    const bty_array *mask;
} bty_levels_options;

/* Maps v to min + (cdf[v] - cdf_min) * (max - min) / (n - cdf_min), ties to even, where `min` and
 * `max` are the ends of the type: u8, i8, u16 or i16. A constant slice is unchanged. May be in
 * place. */
BTY_API bty_status bty_equalize(bty_context *context, const bty_array *image,
                                const bty_levels_options *options, const bty_array *out);
/* Likewise maps the values between two BTY_QUANTILE_LINEAR quantiles to the whole type, and clips
 * the rest. Where the two are equal, the slice's extremes take their place. The denominators are at
 * most 2^32.
 *
 * An image of any type may instead go into u8, u16, or f32 from 0 to 1. That mapping is computed in
 * doubles, from the quantiles of the finite values. A constant slice becomes 0, and so does NaN
 * among integers. It waits for the quantiles. */
BTY_API bty_status bty_stretch(bty_context *context, const bty_array *image, bty_fraction low,
                               bty_fraction high, const bty_levels_options *options,
                               const bty_array *out);

/* Contrast-limited adaptive equalisation, of u8, i8, u16 or i16. Each slice is a picture of two
 * dimensions, which is cut into tiles of fewer than 2^32 pixels. Each tile is equalised, with no
 * level counted more than `clip` times the mean; 0 is no limit. A pixel blends the mappings of the
 * four nearest tiles. Tiles and counts are OpenCV's, but the arithmetic is in integers. */
BTY_API bty_status bty_clahe(bty_context *context, const bty_array *image, double clip,
                             int64_t tiles_down, int64_t tiles_across,
                             const bty_levels_options *options, const bty_array *out);

/* Gives each slice the distribution of a reference's, as scikit-image does: a value goes to where
 * the reference's cumulative share equals its own, by exact linear interpolation that is rounded
 * once to the image's type. NaN is not counted, and stays NaN.
 *
 * The reference is of any type, in either space. With `slice_dims` it has as many dimensions as the
 * image, and along those the image's length or 1. The lengths of two slices multiply to less than
 * 2^63. A reference beyond the range of an image of integers is BTY_ERROR_OVERFLOW. Waits. */
BTY_API bty_status bty_match_histograms(bty_context *context, const bty_array *image,
                                        const bty_array *reference,
                                        const bty_levels_options *options, const bty_array *out);

/* ---- Correlation and convolution ------------------------------------------------------------- */

/* Taps, and the forms of them that calls have needed, such as their spectrum: a call that is like
 * an earlier one prepares nothing. It may be used with any context. */
typedef struct bty_filter bty_filter;

/* Copies the taps, which are at least one and of any type. Waits if they are in GPU memory. On
 * failure *filter is NULL. */
BTY_API bty_status bty_filter_create(bty_context *context, const bty_array *taps,
                                     bty_filter **filter);
/* GPU memory is released in the order of the context's stream. A null filter is allowed. */
BTY_API void bty_filter_destroy(bty_context *context, bty_filter *filter);

typedef struct bty_filter_info {
    size_t size;
    int64_t count;
    const double *taps; /* in host memory, and valid as long as the filter */
} bty_filter_info;

BTY_API bty_status bty_filter_describe(bty_context *context, const bty_filter *filter,
                                       bty_filter_info *info);

/* How the signal `a b c d` continues past its ends. The names are those of scipy.ndimage. */
typedef enum bty_filter_mode {
    BTY_MODE_WRAP = 0,    /* b c d | a b c d | a b c */
    BTY_MODE_REFLECT = 1, /* c b a | a b c d | d c b */
    BTY_MODE_MIRROR = 2,  /* d c b | a b c d | c b a */
    BTY_MODE_NEAREST = 3, /* a a a | a b c d | d d d */
    BTY_MODE_CONSTANT = 4 /* k k k | a b c d | k k k */
} bty_filter_mode;

/* No method's bits depend on the thread count. docs/exactness.md has their error bounds. */
typedef enum bty_filter_method {
    /* The quicker method, with an error that depends on the output's own window alone. A window of
     * zeros gives zero, and one with NaNs or infinities what IEEE arithmetic does. */
    BTY_FILTER_AUTO = 0,
    /* One fused multiply-add per tap, from the earliest sample of the window on. The bits are the
     * same however the signal is cut up, and on any CPU or GPU that has that instruction. */
    BTY_FILTER_DIRECT = 1,
    /* Plain overlap-save. The error follows the greatest sample of each transform, and an output
     * whose window holds a NaN or an infinity is NaN. */
    BTY_FILTER_FFT = 2
} bty_filter_method;

typedef struct bty_filter_options {
    size_t size;
    int32_t dim; /* the dimension to filter along; -1 is the last */
    bty_filter_mode mode;
    double constant; /* for BTY_MODE_CONSTANT */
    int64_t origin;
    bty_filter_method method;
    /* For one slice of a longer signal: the samples just before and just after it. They are like
     * the signal, except in their length along `dim`. The mode applies only beyond them. */
    const bty_array *before, *after;
    /* In place of a filter, which is then null: a vector of taps for this call alone. A GPU applies
     * up to 64 directly, in one launch. It waits for more, if they are in its memory, unless it is
     * told to be direct or is capturing a graph. */
    const bty_array *taps;
} bty_filter_options;

/* out[i] = sum over p of signal[i + p - origin] * taps[p]: by default, circular correlation.
 *
 * `out` has the signal's shape and space, and any strides that keep it apart from itself and from
 * the inputs. It is f32 or f64, and samples and taps are rounded to that type. Into f64, an integer
 * signal with whole taps is exact, by any method, wherever the magnitudes of the products add up
 * to less than 2^53. For that, the FFT waits to find the range of GPU integers of 32 bits or more.
 *
 * Under BTY_DEVICE_CUDA, host arrays pass through the GPU a part at a time. */
BTY_API bty_status bty_correlate(bty_context *context, const bty_array *signal, bty_filter *filter,
                                 const bty_filter_options *options, const bty_array *out);
/* Likewise, out[i] = sum over p of signal[i - p + origin] * taps[p]. */
BTY_API bty_status bty_convolve(bty_context *context, const bty_array *signal, bty_filter *filter,
                                const bty_filter_options *options, const bty_array *out);

/* ---- Rank filters ---------------------------------------------------------------------------- */

typedef struct bty_window_options {
    size_t size;
    /* If not null, one for each dimension. The window of element i starts at
     * i - size / 2 - origin, and must hold that element. */
    const int64_t *origins;
    /* For BTY_MODE_CONSTANT: one element of the image's type in host memory. Null is zero. */
    const void *constant;
    /* Non-zero: NaN is left out of the window, and only a window of nothing else gives NaN. */
    int32_t omit_nan;
} bty_window_options;

/* Replaces each element by one of the n in a box around it: that of rank floor(n * at), counted
 * from 0 in ascending order, or for an `at` of 1 the greatest. So {1, 2} is SciPy's median filter,
 * and {r, n} its filter of rank r. -0 is less than +0. Every NaN is greater than infinity, and
 * comes out as the usual quiet NaN.
 *
 * `sizes` has the box's length along each dimension. Up to three are more than 1, and they may
 * exceed the image's. `out` has the image's type. With `omit_nan`, it waits past
 * BTY_MAX_SHORT_CALL. */
BTY_API bty_status bty_rank_filter(bty_context *context, const bty_array *image,
                                   const int64_t *sizes, bty_fraction at, bty_filter_mode mode,
                                   const bty_window_options *options, const bty_array *out);

#ifdef __cplusplus
}
#endif

#endif
