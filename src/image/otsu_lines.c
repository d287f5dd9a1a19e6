/* Otsu's threshold of each line. A long line of floats or narrow integers is counted in a
 * histogram, where it lies. Other lines are sorted on the host, and their runs of equal levels are
 * weighed. */
#include "array/cpu/shares.h"
#include "array/line_call.h"
#include "base/float_mode.h"
#include "base/rounding.h"
#include "histogram/axes/axis.h"
#include "image/otsu.h"
#include "sort/sort.h"

#include <math.h>

/* As in scikit-image. */
enum { FLOAT_BINS = 256 };
/* A step along a sorted line takes about as long as counting this many samples. */
enum { SAMPLES_PER_STEP = 32 };

typedef struct thresholding {
    const bty_context *context;
    bty_line_set lines;
    bty_type type;
    char *out; /* in host memory */
    bty_fault_word fault;
} thresholding;

static void put_threshold(const thresholding *self, bty_line line, uint64_t bits) {
    const int size = bty_is_float(self->type) ? 8 : bty_size_of(self->type);
    bty_store_bits(self->out + bty_line_number(&self->lines, line) * size, size, bits);
}

/* Settles a line that has no values, or whose floats cannot be binned. Returns whether it has. */
static bool settle_by_range(thresholding *self, bty_line line, bool is_empty, double least,
                            double most) {
    if (is_empty && !bty_is_float(self->type))
        bty_note_fault(&self->fault, BTY_FAULT_EMPTY_LINE, bty_line_number(&self->lines, line));
    else if (is_empty)
        put_threshold(self, line, bty_nan_bits(BTY_F64));
    else if (isinf(least) || isinf(most))
        bty_note_fault(&self->fault, BTY_FAULT_INFINITY, bty_line_number(&self->lines, line));
    else if (least == most && bty_is_float(self->type))
        put_threshold(self, line, bty_narrow(least, BTY_F64));
    else
        return false;
    return true;
}

static uint64_t middle_of(const double *edges, int64_t bin) {
    return bty_f64_bits(edges[bin] / 2 + edges[bin + 1] / 2);
}

/* Finds the first value from *rank on, in steps of `step`, that is neither masked nor NaN. */
static bool find_value(const thresholding *self, bty_line line, int64_t *rank, int step,
                       uint64_t *bits) {
    for (; *rank >= 0 && *rank < line.length; *rank += step) {
        const int64_t index = bty_sorted_index(&self->lines, line, *rank);
        *bits = bty_line_element(&self->lines, BTY_VALUES, line, index);
        if (!bty_is_masked(&self->lines, line, index) && !isnan(bty_real_value(self->type, *bits)))
            return true;
    }
    return false;
}

/* Adds every level to the splitter, or with `offers` returns the best one. A float's level is its
 * bin. */
static bty_i128 walk_levels(const thresholding *self, bty_line line, const double *edges,
                            bty_i128 least, bool offers, bty_splitter *splitter) {
    bty_i128 level = 0, best = 0;
    uint64_t count = 0, bits = 0;
    for (int64_t rank = 0, walked = 0;; rank++, count++) {
        const bool more = find_value(self, line, &rank, 1, &bits);
        bty_i128 next = edges ? level : bty_integer_value(self->type, bits) - least;
        while (edges && next < FLOAT_BINS - 1 &&
               bty_float_value(self->type, bits) >= edges[next + 1])
            next++;
        if (count > 0 && (!more || next != level)) {
            if (!offers)
                bty_add_level(&splitter->all, level, count);
            else if (bty_offer_split(splitter, level, count))
                best = level;
            count = 0;
        }
        if (!more || (++walked % (BTY_SAMPLES_PER_POLL / SAMPLES_PER_STEP) == 0 &&
                      bty_is_interrupted(self->context)))
            return best;
        level = next;
    }
}

static void threshold_sorted(void *shared, bty_share share) {
    thresholding *self = shared;
    for (int64_t index = share.begin; index < share.end; index++) {
        const bty_line line = bty_line_of(&self->lines, index);
        int64_t first = 0, last = line.length - 1;
        uint64_t least = 0, most = 0;
        const bool any =
            find_value(self, line, &first, 1, &least) && find_value(self, line, &last, -1, &most);
        const bty_axis axis = bty_even_axis(FLOAT_BINS, bty_real_value(self->type, least),
                                            bty_real_value(self->type, most));
        if (settle_by_range(self, line, !any, axis.lo, axis.hi))
            continue;
        double room[FLOAT_BINS + 1];
        double *edges = bty_is_float(self->type) ? room : NULL;
        if (edges)
            bty_axis_compute_edges(&axis, edges);
        const bty_i128 origin = edges ? 0 : bty_integer_value(self->type, least);
        bty_splitter splitter = {0};
        (void)walk_levels(self, line, edges, origin, false, &splitter);
        if (bty_is_interrupted(self->context))
            return;
        const bty_i128 best = walk_levels(self, line, edges, origin, true, &splitter);
        put_threshold(self, line,
                      edges ? middle_of(edges, (int64_t)best) : (uint64_t)(origin + best));
    }
}

static bty_status bring_to_host(bty_work *work, const bty_array **array, bty_array *copy) {
    if (!*array || (*array)->space == BTY_HOST)
        return BTY_OK;
    *copy = bty_dense(NULL, (*array)->type, BTY_HOST, (*array)->ndim, (*array)->shape);
    BTY_TRY(bty_acquire(work, bty_array_elements(copy) * bty_size_of(copy->type),
                        "a copy of the input", &copy->data));
    BTY_TRY(bty_array_copy(work->context, *array, copy));
    *array = copy;
    return BTY_OK;
}

static bty_status threshold_by_sorting(bty_work *work, bty_line_call call, thresholding *self) {
    bty_array copies[3];
    bty_line_set unsorted;
    BTY_TRY(bring_to_host(work, &call.arrays[BTY_VALUES], &copies[0]));
    BTY_TRY(bring_to_host(work, &call.arrays[BTY_MASK], &copies[1]));
    BTY_TRY(bring_to_host(work, &call.offsets, &copies[2]));
    BTY_TRY(bty_open_lines(work, &call, &unsorted));
    BTY_TRY(bty_order_lines(work, &unsorted, &self->lines));
    const int64_t length = bty_array_elements(call.arrays[BTY_VALUES]) / call.count;
    bty_run_shares(bty_share_out(work->context, call.count, SAMPLES_PER_STEP * (length + 1)),
                   threshold_sorted, self);
    return bty_check_interrupt(work->context);
}

static bty_status threshold_by_counting(bty_context *context, thresholding *self, bty_line line,
                                        bty_space space) {
    const bty_array values = bty_line_as_array(&self->lines, BTY_VALUES, line, space);
    const bool masked = self->lines.arrays[BTY_MASK].data;
    const bty_array mask = masked ? bty_line_as_array(&self->lines, BTY_MASK, line, space) : values;
    const int size = bty_size_of(self->type);
    const int64_t least = bty_is_float(self->type) ? 0 : (int64_t)bty_min_integer(self->type);
    bty_axis axis = bty_integer_axis(size == 1 ? 256 : 65536, least, 1);
    double edges[FLOAT_BINS + 1];
    if (bty_is_float(self->type)) {
        uint64_t ends[2] = {0};
        const bty_reduce_options options = {sizeof options, .mask = masked ? &mask : NULL};
        const bty_array range = bty_vector(ends, self->type, BTY_HOST, 2);
        BTY_TRY(bty_reduce(context, &values, BTY_EXTREMES, &options, &range));
        axis = bty_even_axis(FLOAT_BINS, bty_float_value(self->type, bty_load_bits(ends, size)),
                             bty_float_value(self->type, bty_load_bits((char *)ends + size, size)));
        if (settle_by_range(self, line, isnan(axis.lo), axis.lo, axis.hi))
            return BTY_OK;
        bty_axis_compute_edges(&axis, edges);
        axis = bty_edges_axis(FLOAT_BINS, edges);
    }
    bty_histogram *histogram = NULL;
    int64_t bin = 0;
    const bty_fill_options fill = {sizeof fill, .mask = masked ? &mask : NULL};
    BTY_TRY(bty_histogram_create(context, &axis, 1, NULL, &histogram));
    bty_status status = bty_histogram_fill(context, histogram, &values, &fill);
    if (status == BTY_OK)
        status = bty_histogram_otsu(context, histogram, 0, &bin);
    bty_histogram_destroy(context, histogram);
    if (status == BTY_OK && !settle_by_range(self, line, bin < 0, 0, 1))
        put_threshold(self, line,
                      bty_is_float(self->type) ? middle_of(edges, bin) : (uint64_t)(least + bin));
    return status;
}

static bty_status threshold_lines(bty_work *work, const bty_line_call *call, const bty_array *out) {
    const bty_array *values = call->arrays[BTY_VALUES];
    const int size = bty_size_of(values->type);
    const int64_t bytes = call->count * bty_size_of(out->type);
    thresholding self = {work->context, .type = values->type};
    BTY_TRY(bty_acquire(work, bytes, "the thresholds", &self.out));
    if (call->offsets || (size > 2 && !bty_is_float(self.type)) ||
        bty_array_elements(values) / call->count < (size == 1 ? 1 << 10 : 1 << 14)) {
        BTY_TRY(threshold_by_sorting(work, *call, &self));
    } else {
        BTY_TRY(bty_open_lines(work, call, &self.lines));
        for (int64_t index = 0; index < call->count; index++)
            BTY_TRY(threshold_by_counting(work->context, &self, bty_line_of(&self.lines, index),
                                          values->space));
    }
    BTY_TRY(bty_report(work->context, self.fault));
    return bty_copy_bytes(work->context, out->data, out->space, self.out, BTY_HOST, (size_t)bytes);
}

bty_status bty_otsu(bty_context *context, const bty_array *values,
                    const bty_reduce_options *options, const bty_array *out) {
    BTY_REQUIRE(context, values);
    BTY_REQUIRE(context, out);
    bty_reduce_options chosen;
    BTY_TRY(bty_read_options(context, options, &chosen, sizeof chosen));
    if (chosen.flags || chosen.maxima)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "bty_otsu takes no flags or maxima");
    BTY_TRY(bty_check_array(context, values, "values"));
    bty_line_call call = {chosen.slice_dims, chosen.offsets, .arrays = {values, chosen.mask}};
    BTY_TRY(bty_check_lines(context, &call));
    BTY_TRY(bty_check_line_results(
        context, &call, 1, 1U << (bty_is_float(values->type) ? BTY_F64 : values->type), out));
    if (call.count == 0)
        return BTY_OK;
    /* This work is the host's. The arrays stay where they are until a step asks for them. */
    bty_work work = {context, BTY_HOST, BTY_HOST, .owned = NULL};
    const bty_float_mode saved = bty_standard_floats();
    const bty_status status = bty_finish(&work, threshold_lines(&work, &call, out));
    bty_restore_floats(saved);
    return status;
}
