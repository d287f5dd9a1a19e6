/* bty_count_between(): a histogram in one call, whose edges are arrays or are fitted to the
 * samples.
 *
 * A short call on a GPU is one launch, after one more for any range. Otherwise each axis is made
 * one that bty_count() takes. Edges that the host has, or can afford to wait for, give an axis of
 * edges. By edges that must stay on the GPU, the samples are replaced with their bins. */
#include "base/float_mode.h"
#include "histogram/axes/axis.h"
#include "histogram/axes/spread.h"
#include "histogram/once.h"
#include "reduce/job.h"

/* The most edges that can travel with a launch, and that lie on the stack meanwhile. */
enum { MAX_LAUNCHED_EDGES = 1030 };

typedef struct counting {
    bty_work work;
    bty_fill_options fill;
    uint32_t flags;
    bty_axis axes[BTY_MAX_AXES];
    bty_array samples[BTY_MAX_AXES];
    bool counts_nothing; /* as some edges are NaN */
} counting;

static const bty_array *model_of(const bty_edges *edges) {
    return edges->given ? edges->given : edges->out;
}

static int64_t bins_of(const bty_edges *edges) {
    return bty_array_elements(model_of(edges)) - 1;
}

static bty_status check_edges(bty_context *context, const bty_edges *edges, bty_space space) {
    if (!model_of(edges))
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "edges must be given, or have an out");
    if (edges->given)
        BTY_TRY(bty_check_output(context, edges->given, "edges", BTY_ANY_LENGTH));
    if (edges->out) {
        BTY_TRY(bty_check_output(context, edges->out, "the edges' out",
                                 edges->given ? bins_of(edges) + 1 : BTY_ANY_LENGTH));
        BTY_TRY(bty_check_types(context, edges->out, "the edges' out",
                                edges->given ? 1U << edges->given->type
                                             : BTY_FLOAT_TYPES & ~(1U << BTY_BF16)));
    }
    if ((model_of(edges)->space == BTY_CUDA && space != BTY_CUDA) ||
        (edges->out && edges->out->space != space))
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "the edges are in a different memory space from the samples");
    const bty_axis units = bty_integer_axis(bins_of(edges), 0, 1);
    return bty_axis_check(context, &units, "axis");
}

/* Writes host edges as the doubles or the 64-bit integers that hold them. */
static bty_axis widen_edges(const void *edges, bty_type type, int64_t bins, uint64_t *wide) {
    const int size = bty_size_of(type);
    bty_axis axis = bty_edges_axis(bins, (const double *)wide);
    axis.edge_type = size == 8 ? type : BTY_F64;
    if (size == 8)
        memcpy(wide, edges, (size_t)(bins + 1) * sizeof *wide);
    for (int64_t i = 0; size < 8 && i <= bins; i++)
        wide[i] =
            bty_f64_bits(bty_real_value(type, bty_load_bits((const char *)edges + i * size, size)));
    return axis;
}

/* Edges that were spread over 64-bit integers are rounded, but must still hold them all. */
static void enclose_integers(bty_type type, double *edges, int64_t bins) {
    if (bty_class_of(type) != BTY_CLASS_I64)
        return;
    if (fabs(edges[0]) >= 0x1p53)
        edges[0] = nextafter(edges[0], -INFINITY);
    if (fabs(edges[bins]) >= 0x1p53)
        edges[bins] = nextafter(edges[bins], INFINITY);
}

/* The ends are in the samples' space. */
static bty_status find_ends(counting *call, int axis, const void **ends) {
    bty_array mask = call->fill.mask ? *call->fill.mask : (bty_array){0};
    mask.type = BTY_U8;
    void *found = NULL;
    BTY_TRY(bty_acquire(&call->work, 2 * sizeof(uint64_t), "the range", &found));
    *ends = found;
    return bty_find_extremes(&call->work, &call->samples[axis], call->fill.mask ? &mask : NULL,
                             BTY_KEEP_NAN, found);
}

static bty_status spread_on_host(counting *call, int axis, const bty_array *out, const void *ends) {
    bty_work *work = &call->work;
    const bty_type type = call->samples[axis].type;
    const int size = bty_size_of(out->type);
    const int64_t bins = bty_array_elements(out) - 1;
    uint64_t own_ends[2];
    double *edges = NULL;
    char *copy = out->data;
    BTY_TRY(bty_copy_bytes(work->context, own_ends, BTY_HOST, ends, work->space,
                           2 * bty_type_size(type)));
    BTY_TRY(bty_acquire_in(work, BTY_HOST, 8 * (bins + 1), "edges", &edges));
    if (out->space != BTY_HOST)
        BTY_TRY(bty_acquire_in(work, BTY_HOST, size * (bins + 1), "edges", &copy));
    const bty_spread spread = bty_spread_between(own_ends, type, out->type, bins);
    for (int64_t i = 0; i <= bins; i++) {
        edges[i] = bty_spread_edge(&spread, i);
        bty_store_bits(copy + i * size, size, bty_edge_bits(out->type, edges[i]));
        if (i > 0 && !(edges[i - 1] < edges[i]))
            BTY_TRY(bty_report(work->context,
                               bty_spread_fault(&spread, edges[i - 1], edges[i], call->flags)));
    }
    enclose_integers(type, edges, bins);
    call->axes[axis] = bty_edges_axis(bins, edges);
    call->counts_nothing |= isnan(edges[0]);
    return copy == out->data ? BTY_OK
                             : bty_copy_bytes(work->context, out->data, out->space, copy, BTY_HOST,
                                              (size_t)(size * (bins + 1)));
}

static bty_status take_to_host(counting *call, int axis, const bty_edges *edges) {
    bty_work *work = &call->work;
    const bty_array *given = edges->given;
    const int64_t bins = bins_of(edges), bytes = (bins + 1) * bty_size_of(given->type);
    void *own = given->data;
    uint64_t *wide = NULL;
    if (given->space != BTY_HOST) {
        BTY_TRY(bty_acquire_in(work, BTY_HOST, bytes, "edges", &own));
        BTY_TRY(bty_copy_bytes(work->context, own, BTY_HOST, given->data, BTY_CUDA, (size_t)bytes));
    }
    BTY_TRY(bty_acquire_in(work, BTY_HOST, 8 * (bins + 1), "edges", &wide));
    call->axes[axis] = widen_edges(own, given->type, bins, wide);
    return edges->out ? bty_copy_bytes(work->context, edges->out->data, edges->out->space,
                                       given->data, given->space, (size_t)bytes)
                      : BTY_OK;
}

static bty_status leave_on_gpu(counting *call, int axis, bty_edge_source source, bool counts) {
    const bty_histogram_backend *gpu = BTY_BACKEND(histogram, BTY_CUDA);
    bty_array *samples = &call->samples[axis];
    BTY_TRY(gpu->write_edges(call->work.context, source));
    source.edges = source.edges ? source.edges : source.copy;
    const bty_sequence all = bty_sequence_of(samples);
    int32_t *bins = NULL;
    if (counts && all.length > 0) {
        BTY_TRY(bty_acquire(&call->work, all.length * (int64_t)sizeof *bins, "the bins", &bins));
        BTY_TRY(gpu->find_bins(call->work.context, source, &all, samples->type, bins));
    }
    *samples = bty_dense(bins, BTY_I32, BTY_CUDA, samples->ndim, samples->shape);
    call->axes[axis] = bty_integer_axis(source.bins, 0, 1);
    return BTY_OK;
}

/* Returns false unless doubles hold the edges, and these never fall. */
static bool read_launched_edges(const bty_array *given, double *edges) {
    const int size = bty_size_of(given->type);
    const int64_t count = bty_array_elements(given);
    bool fit = count <= MAX_LAUNCHED_EDGES;
    for (int64_t i = 0; fit && i < count; i++) {
        edges[i] = bty_real_value(given->type, bty_load_bits((char *)given->data + i * size, size));
        fit = edges[i > 0 ? i - 1 : 0] <= edges[i] &&
              (bty_is_float(given->type) || fabs(edges[i]) < 0x1p53);
    }
    return fit;
}

static bty_status try_one_launch(counting *call, const bty_edges *edges, bty_edge_source source,
                                 const bty_array *out, bool *done) {
    double host_edges[MAX_LAUNCHED_EDGES];
    bty_short_count job = {.axis = source};
    if (edges->given && edges->given->space == BTY_HOST)
        job.host_edges = host_edges;
    if (job.host_edges ? !read_launched_edges(edges->given, host_edges)
                       : bty_class_of(source.type) == BTY_CLASS_I64)
        return BTY_OK;
    return bty_count_in_one_launch(call->work.context, call->samples, &call->fill, out, &job, done);
}

/* Sets *done if that has also done the counting. */
static bty_status prepare_axis(counting *call, int axis, const bty_edges *edges, bool is_alone,
                               const bty_array *out, bool *done) {
    const bty_array *model = model_of(edges);
    bty_edge_source source = {.edges = edges->given ? model->data : NULL,
                              .type = model->type,
                              .end_type = call->samples[axis].type,
                              .bins = bins_of(edges),
                              .flags = call->flags,
                              .copy = edges->out ? edges->out->data : NULL};
    if (!edges->given)
        BTY_TRY(find_ends(call, axis, &source.ends));
    if (is_alone && out && call->work.space == BTY_CUDA)
        BTY_TRY(try_one_launch(call, edges, source, out, done));
    if (*done)
        return BTY_OK;
    if (model->space == BTY_CUDA &&
        !(out && bty_waiting_pays(call->work.context, bty_array_elements(call->samples))))
        return leave_on_gpu(call, axis, source, out != NULL);
    return edges->given ? take_to_host(call, axis, edges)
                        : spread_on_host(call, axis, edges->out, source.ends);
}

static bty_status clear(bty_context *context, const bty_array *out) {
    const bty_heap heap = bty_heap_for(context, out->space);
    BTY_TRY(bty_check_output(context, out, "out", BTY_ANY_LENGTH));
    return bty_backend_of(out->space)
        ->zero(context, &heap, out->data,
               (size_t)bty_array_elements(out) * bty_type_size(out->type));
}

static bty_status count(counting *call, const bty_edges *edges, int axis_count,
                        const bty_array *out) {
    bty_context *context = call->work.context;
    bool done = false;
    for (int axis = 0; axis < axis_count; axis++)
        BTY_TRY(prepare_axis(call, axis, &edges[axis], axis_count == 1, out, &done));
    for (int axis = 0; !out && !call->counts_nothing && axis < axis_count; axis++)
        BTY_TRY(bty_axis_check(context, &call->axes[axis], "axis"));
    if (done || !out)
        return BTY_OK;
    return call->counts_nothing ? clear(context, out)
                                : bty_count(context, call->axes, axis_count, call->samples,
                                            &call->fill, call->flags & BTY_OUT_IS_ZERO, out);
}

bty_status bty_count_between(bty_context *context, const bty_edges *edges, int axis_count,
                             const bty_array *samples, const bty_fill_options *options,
                             uint32_t flags, const bty_array *out) {
    BTY_REQUIRE(context, edges);
    BTY_REQUIRE(context, samples);
    if (flags & ~(uint32_t)(BTY_OUT_IS_ZERO | BTY_ALLOW_EQUAL_EDGES | BTY_ALLOW_NAN_EDGES))
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "flags %#x are not those of a count", flags);
    BTY_TRY(bty_check_axis_count(context, axis_count));
    counting call;
    bty_operand_list operands;
    BTY_TRY(bty_read_options(context, options, &call.fill, sizeof call.fill));
    BTY_TRY(bty_refuse_values(context, &call.fill));
    BTY_TRY(bty_list_operands(context, axis_count, samples, &call.fill, &operands));
    for (int axis = 0; axis < axis_count; axis++)
        BTY_TRY(check_edges(context, &edges[axis], samples->space));
    call.work = (bty_work){context, samples->space, samples->space, .owned = NULL};
    call.flags = flags;
    call.counts_nothing = false;
    memcpy(call.samples, samples, (size_t)axis_count * sizeof *samples);
    const bty_float_mode saved = bty_standard_floats();
    const bty_status status = count(&call, edges, axis_count, out);
    bty_restore_floats(saved);
    return bty_finish(&call.work, status);
}
