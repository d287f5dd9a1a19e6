/* Otsu's thresholds of each line. A long line of floats or narrow integers is counted in a
 * histogram, where it lies. Other lines are sorted on the host, and their runs of equal levels are
 * weighed. */
#include "array/cpu/shares.h"
#include "array/line_call.h"
#include "base/float_mode.h"
#include "base/rounding.h"
#include "histogram/axes/axis.h"
#include "image/otsu_classes.h"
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
    int classes;
    bool requires_levels;        /* as many as there are classes */
    bty_classifier *classifiers; /* one for each share, if there are more than two classes */
    char *out;                   /* in host memory */
    bty_fault_word fault;
} thresholding;

static void put_threshold(const thresholding *self, bty_line line, int index, uint64_t bits) {
    const int size = bty_is_float(self->type) ? 8 : bty_size_of(self->type);
    const int64_t place = index * self->lines.across.count + bty_line_number(&self->lines, line);
    bty_store_bits(self->out + place * size, size, bits);
}

static void note_levels(thresholding *self, bty_line line, int64_t levels) {
    if (self->requires_levels && levels < self->classes)
        bty_note_fault(&self->fault, BTY_FAULT_FEW_LEVELS, bty_line_number(&self->lines, line));
}

static void put_all_thresholds(thresholding *self, bty_line line, double value) {
    note_levels(self, line, !isnan(value));
    for (int index = 0; index < self->classes - 1; index++)
        put_threshold(self, line, index,
                      isnan(value) ? bty_nan_bits(BTY_F64) : bty_narrow(value, BTY_F64));
}

/* Settles a line that has no values, or whose floats cannot be binned. Returns whether it has. */
static bool settle_by_range(thresholding *self, bty_line line, bool is_empty, double least,
                            double most) {
    if (is_empty && !bty_is_float(self->type))
        bty_note_fault(&self->fault, BTY_FAULT_EMPTY_LINE, bty_line_number(&self->lines, line));
    else if (is_empty)
        put_all_thresholds(self, line, NAN);
    else if (isinf(least) || isinf(most))
        bty_note_fault(&self->fault, BTY_FAULT_INFINITY, bty_line_number(&self->lines, line));
    else if (least == most && bty_is_float(self->type))
        put_all_thresholds(self, line, least);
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

/* What walks along a line have found. Two classes take two walks, and no memory. */
typedef struct findings {
    bty_classifier *classifier;
    bty_splitter splitter;
    bool offers; /* this is the second walk */
    int64_t levels;
    uint64_t thresholds[BTY_MAX_CLASSES - 1];
} findings;

static void take_level(findings *so_far, bty_i128 level, uint64_t count) {
    so_far->levels += !so_far->offers;
    if (so_far->classifier)
        bty_append_level(so_far->classifier, level, count, (uint64_t)level);
    else if (!so_far->offers)
        bty_add_level(&so_far->splitter.all, level, count);
    else if (bty_offer_split(&so_far->splitter, level, count))
        so_far->thresholds[0] = (uint64_t)level;
}

/* A float's level is its bin. */
static void walk_levels(const thresholding *self, bty_line line, const double *edges,
                        bty_i128 least, findings *so_far) {
    bty_i128 level = 0;
    uint64_t count = 0, bits = 0;
    for (int64_t rank = 0, walked = 0;; rank++, count++) {
        const bool more = find_value(self, line, &rank, 1, &bits);
        bty_i128 next = edges ? level : bty_integer_value(self->type, bits) - least;
        while (edges && next < FLOAT_BINS - 1 &&
               bty_float_value(self->type, bits) >= edges[next + 1])
            next++;
        if (count > 0 && (!more || next != level)) {
            take_level(so_far, level, count);
            count = 0;
        }
        if (!more || (++walked % (BTY_SAMPLES_PER_POLL / SAMPLES_PER_STEP) == 0 &&
                      bty_is_interrupted(self->context)))
            return;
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
        findings found = {.classifier = self->classifiers ? &self->classifiers[share.index] : NULL};
        walk_levels(self, line, edges, origin, &found);
        if (bty_is_interrupted(self->context))
            return;
        found.offers = true;
        if (found.classifier)
            bty_classify(self->context, found.classifier, found.thresholds);
        else
            walk_levels(self, line, edges, origin, &found);
        note_levels(self, line, found.levels);
        for (int i = 0; i < self->classes - 1; i++)
            put_threshold(self, line, i,
                          edges ? middle_of(edges, (int64_t)found.thresholds[i])
                                : (uint64_t)origin + found.thresholds[i]);
    }
}

static bty_status threshold_by_sorting(bty_work *work, bty_line_call call, thresholding *self) {
    bty_array copies[3];
    bty_line_set unsorted;
    BTY_TRY(bty_bring_input(work, &call.arrays[BTY_VALUES], &copies[0]));
    BTY_TRY(bty_bring_input(work, &call.arrays[BTY_MASK], &copies[1]));
    BTY_TRY(bty_bring_input(work, &call.offsets, &copies[2]));
    BTY_TRY(bty_open_lines(work, &call, &unsorted));
    BTY_TRY(bty_order_lines(work, &unsorted, &self->lines));
    const int64_t length = bty_array_elements(call.arrays[BTY_VALUES]) / call.count;
    bty_sharing sharing = bty_share_out(work->context, call.count, SAMPLES_PER_STEP * (length + 1));
    sharing.shares = (int)bty_min(sharing.shares, call.count);
    if (self->classes > 2) {
        const int64_t levels = bty_is_float(self->type)       ? FLOAT_BINS
                               : bty_size_of(self->type) <= 2 ? 65536
                                                              : INT64_MAX;
        BTY_TRY(bty_acquire(work, sharing.shares * (int64_t)sizeof(bty_classifier),
                            "Otsu's classes", &self->classifiers));
        BTY_TRY(bty_acquire_classifiers(work, self->classes,
                                        bty_min(levels, self->lines.max_length), sharing.shares,
                                        self->classifiers));
    }
    bty_run_shares(sharing, threshold_sorted, self);
    return bty_check_interrupt(work->context);
}

static bty_status threshold_by_counting(bty_context *context, thresholding *self, bty_line line,
                                        bty_space space, uint64_t *counts) {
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
    const bty_fill_options fill = {sizeof fill, .mask = masked ? &mask : NULL};
    const bty_array found = bty_vector(counts, BTY_U64, BTY_HOST, axis.bins);
    int64_t bins[BTY_MAX_CLASSES - 1], levels = 0;
    BTY_TRY(bty_count(context, &axis, 1, &values, &fill, 0, &found));
    BTY_TRY(bty_distinct_multi_otsu(context, NULL, &found, self->classes, bins));
    if (settle_by_range(self, line, bins[0] < 0, 0, 1))
        return BTY_OK;
    for (int64_t bin = 0; bin < axis.bins && levels < self->classes; bin++)
        levels += counts[bin] > 0;
    note_levels(self, line, levels);
    for (int i = 0; i < self->classes - 1; i++)
        put_threshold(self, line, i,
                      bty_is_float(self->type) ? middle_of(edges, bins[i])
                                               : (uint64_t)(least + bins[i]));
    return BTY_OK;
}

static bty_status threshold_lines(bty_work *work, const bty_line_call *call, thresholding self,
                                  const bty_array *out) {
    const bty_array *values = call->arrays[BTY_VALUES];
    const int size = bty_size_of(values->type);
    const int64_t bytes = bty_array_elements(out) * bty_size_of(out->type);
    BTY_TRY(bty_acquire(work, bytes, "the thresholds", &self.out));
    if (call->offsets || (size > 2 && !bty_is_float(self.type)) ||
        bty_array_elements(values) / call->count < (size == 1 ? 1 << 10 : 1 << 14)) {
        BTY_TRY(threshold_by_sorting(work, *call, &self));
    } else {
        uint64_t *counts = NULL;
        BTY_TRY(bty_acquire(work, 8 << (size == 1 || bty_is_float(self.type) ? 8 : 16),
                            "the counts of the levels", &counts));
        BTY_TRY(bty_open_lines(work, call, &self.lines));
        for (int64_t index = 0; index < call->count; index++)
            BTY_TRY(threshold_by_counting(work->context, &self, bty_line_of(&self.lines, index),
                                          values->space, counts));
    }
    BTY_TRY(bty_report(work->context, self.fault));
    return bty_copy_bytes(work->context, out->data, out->space, self.out, BTY_HOST, (size_t)bytes);
}

bty_status bty_multi_otsu(bty_context *context, const bty_array *values, int classes,
                          const bty_reduce_options *options, const bty_array *out) {
    BTY_REQUIRE(context, values);
    BTY_REQUIRE(context, out);
    bty_reduce_options chosen;
    BTY_TRY(bty_read_options(context, options, &chosen, sizeof chosen));
    if (chosen.flags & ~(uint32_t)BTY_REQUIRE_VALUES || chosen.maxima)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "Otsu's method takes no maxima, and no flags but BTY_REQUIRE_VALUES");
    BTY_TRY(bty_check_classes(context, classes));
    BTY_TRY(bty_check_array(context, values, "values"));
    bty_line_call call = {chosen.slice_dims, chosen.offsets, .arrays = {values, chosen.mask}};
    BTY_TRY(bty_check_lines(context, &call));
    BTY_TRY(bty_check_line_results(context, &call, classes - 1,
                                   1U << (bty_is_float(values->type) ? BTY_F64 : values->type),
                                   out));
    if (call.count == 0)
        return BTY_OK;
    bty_work work = bty_host_work(context);
    const bty_float_mode saved = bty_standard_floats();
    const thresholding self = {context, .type = values->type, classes, chosen.flags != 0};
    const bty_status status = bty_finish(&work, threshold_lines(&work, &call, self, out));
    bty_restore_floats(saved);
    return status;
}

bty_status bty_otsu(bty_context *context, const bty_array *values,
                    const bty_reduce_options *options, const bty_array *out) {
    return bty_multi_otsu(context, values, 2, options, out);
}
