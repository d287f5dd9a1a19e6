#include "oracle.h"

#include "exact_sum.h"

#include <inttypes.h>

__extension__ typedef __int128 i128;

enum { MISSING = -1, MASKED = -2 };

static i128 integer_edge(const bty_axis *axis, int64_t index) {
    const i128 first = axis->flags & BTY_AXIS_UNSIGNED ? (i128)(uint64_t)axis->first : axis->first;
    return first + (i128)index * axis->width;
}

long double *edges_of(fixture *f, const bty_axis *axis) {
    long double *edges = guarded(f, (size_t)(axis->bins + 1) * sizeof *edges, true);
    double *reported = guarded(f, (size_t)(axis->bins + 1) * sizeof *reported, true);
    assert_ok(f, bty_axis_edges(f->context, axis, reported));
    const bty_array given = bty_vector(axis->edges, axis->edge_type, BTY_HOST, axis->bins + 1);
    for (int64_t i = 0; i <= axis->bins; i++) {
        if (axis->kind == BTY_AXIS_INTEGER)
            edges[i] = (long double)integer_edge(axis, i);
        else
            edges[i] = axis->kind == BTY_AXIS_EDGES ? value_at(&given, i) : reported[i];
    }
    return edges;
}

/* 0 is below the axis, and bins + 1 is above. */
static int64_t integer_slot(const bty_axis *axis, long double x) {
    const i128 period = (i128)axis->width * axis->bins;
    if (axis->flags & BTY_AXIS_PERIODIC && isfinite(x)) {
        const i128 offset = (i128)fmodl(floorl(x), (long double)period) - integer_edge(axis, 0);
        return (int64_t)((offset % period + period) % period / axis->width) + 1;
    }
    const i128 offset = (i128)floorl(fminl(fmaxl(x, -1e30L), 1e30L)) - integer_edge(axis, 0);
    return offset < 0 ? 0 : offset >= period ? axis->bins + 1 : (int64_t)(offset / axis->width) + 1;
}

static int64_t find_slot(const bty_axis *axis, const long double *edges, long double x) {
    if (axis->kind == BTY_AXIS_INTEGER)
        return integer_slot(axis, x);
    if (x == edges[axis->bins] && !(axis->flags & BTY_AXIS_OPEN))
        return axis->bins;
    int64_t passed = 0;
    for (int64_t end = axis->bins + 1; passed < end;) {
        const int64_t middle = (passed + end) / 2;
        if (edges[middle] <= x)
            passed = middle + 1;
        else
            end = middle;
    }
    return passed;
}

static int64_t count_slices(const scenario *s) {
    int64_t slices = 1;
    for (int dim = 0; dim < s->samples[0].ndim; dim++)
        slices *= s->slice_dims >> dim & 1 ? s->samples[0].shape[dim] : 1;
    return slices;
}

static int64_t find_slice(const scenario *s, int64_t index) {
    const bty_array *array = &s->samples[0];
    int64_t slice = 0;
    int64_t step = 1;
    for (int dim = array->ndim - 1; dim >= 0 && s->slice_dims; index /= array->shape[dim--]) {
        if (s->slice_dims >> dim & 1) {
            slice += index % array->shape[dim] * step;
            step *= array->shape[dim];
        }
    }
    return slice;
}

/* The sample's place in a read with flow bins. Also adds it to the totals. */
static int64_t find_cell(const scenario *s, long double *const *edges, int64_t index,
                         bty_totals *totals) {
    totals->total++;
    if (s->mask.type && value_at(&s->mask, index) == 0)
        return totals->masked++, MASKED;
    int64_t cell = find_slice(s, index);
    uint64_t *account = &totals->in_range;
    for (int i = 0; i < s->axis_count; i++) {
        const long double x = value_at(&s->samples[i], index);
        if (isnan(x))
            return totals->missing++, MISSING;
        const int64_t slot = find_slot(&s->axes[i], edges[i], x);
        if (account == &totals->in_range && (slot == 0 || slot > s->axes[i].bins))
            account = slot == 0 ? &totals->below : &totals->above;
        cell = cell * (s->axes[i].bins + 2) + slot;
    }
    ++*account;
    return cell;
}

bty_histogram_options options_for(const scenario *s) {
    bty_histogram_options options = BTY_INIT(options);
    options.slices = count_slices(s);
    if (s->weights.type)
        options.weighting = s->integer_sums ? BTY_INTEGER_WEIGHTS : BTY_FLOAT_WEIGHTS;
    options.squares = s->squares;
    return options;
}

bty_histogram *histogram_for(fixture *f, const scenario *s) {
    const bty_histogram_options options = options_for(s);
    return new_histogram(f, s->axes, s->axis_count, &options);
}

bty_status fill_scenario(fixture *f, const scenario *s, bty_histogram *histogram) {
    bty_array samples[BTY_MAX_AXES];
    for (int i = 0; i < s->axis_count; i++)
        samples[i] = on_target(f, s->samples[i]);
    const bty_array weights = s->weights.type ? on_target(f, s->weights) : s->weights;
    const bty_array mask = s->mask.type ? on_target(f, s->mask) : s->mask;
    bty_fill_options options = BTY_INIT(options);
    options.slice_dims = s->slice_dims;
    options.weights = weights.type ? &weights : NULL;
    options.mask = mask.type ? &mask : NULL;
    return bty_histogram_fill(f->context, histogram, samples, &options);
}

void *read_back(fixture *f, bty_histogram *histogram, bty_quantity quantity, uint32_t flags,
                bty_type type, int64_t elements) {
    const size_t bytes = (size_t)elements * 8;
    const bty_array out = bty_vector(target_memory(f, bytes), type, f->space, elements);
    assert_ok(f, bty_histogram_read(f->context, histogram, quantity, flags, &out));
    assert_ok(f, bty_context_wait(f->context));
    void *copy = guarded(f, bytes, true);
    fetch(f, copy, out.data, bytes);
    return copy;
}

static void fail_at(const scenario *s, const char *what, int64_t cell, long double got,
                    long double wanted) {
    const bty_array *first = &s->samples[0];
    fail_msg("%s of cell %" PRId64 " is %.21Lg, not %.21Lg: %" PRId64 " of %s in %d dimensions, "
             "slice_dims %u, %d axes, the first of kind %d with %" PRId64 " bins, weights %s",
             what, cell, got, wanted, length_of(first), bty_type_name(first->type), first->ndim,
             s->slice_dims, s->axis_count, s->axes[0].kind, s->axes[0].bins,
             s->weights.type ? bty_type_name(s->weights.type) : "none");
}

/* `weights` is grouped by cell. */
static void check_sums(fixture *f, const scenario *s, bty_histogram *histogram, bty_quantity what,
                       const long double *weights, const int64_t *counts, int64_t cells) {
    const double *got = read_back(f, histogram, what, BTY_READ_FLOW, BTY_F64, cells);
    for (int64_t cell = 0; cell < cells; weights += counts[cell++]) {
        const double wanted = counts[cell] ? exact_sum(weights, (size_t)counts[cell]) : 0;
        const bool same_sign = !signbit(got[cell]) == !signbit(wanted);
        if (isnan(wanted) ? !isnan(got[cell]) : got[cell] != wanted || !same_sign)
            fail_at(s, what == BTY_SUMS ? "the sum" : "the squares", cell, got[cell], wanted);
    }
}

static void check_weights(fixture *f, const scenario *s, bty_histogram *histogram,
                          const int64_t *cell_of, const int64_t *counts, int64_t cells) {
    const int64_t length = length_of(&s->weights);
    long double *grouped = guarded(f, (size_t)length * sizeof *grouped, true);
    int64_t *next = guarded(f, (size_t)cells * sizeof *next, true);
    for (int64_t cell = 1; cell < cells; cell++)
        next[cell] = next[cell - 1] + counts[cell - 1];
    for (int64_t i = 0; i < length; i++)
        if (cell_of[i] >= 0)
            grouped[next[cell_of[i]]++] = value_at(&s->weights, i);
    check_sums(f, s, histogram, BTY_SUMS, grouped, counts, cells);
    if (!s->squares)
        return;
    for (int64_t i = 0; i < length; i++)
        grouped[i] = exact_square(grouped[i]);
    check_sums(f, s, histogram, BTY_SQUARES, grouped, counts, cells);
}

void check_histogram(fixture *f, const scenario *s, bty_histogram *histogram) {
    long double *edges[BTY_MAX_AXES] = {NULL};
    int64_t cells = count_slices(s);
    for (int i = 0; i < s->axis_count; i++) {
        edges[i] = s->axes[i].kind == BTY_AXIS_INTEGER ? NULL : edges_of(f, &s->axes[i]);
        cells *= s->axes[i].bins + 2;
    }
    const int64_t length = length_of(&s->samples[0]);
    int64_t *cell_of = guarded(f, (size_t)length * sizeof *cell_of, true);
    int64_t *counts = guarded(f, (size_t)cells * sizeof *counts, true);
    bty_totals wanted = BTY_INIT(wanted);
    for (int64_t i = 0; i < length; i++) {
        cell_of[i] = find_cell(s, edges, i, &wanted);
        if (cell_of[i] >= 0)
            counts[cell_of[i]]++;
    }

    const int64_t *got = read_back(f, histogram, BTY_COUNTS, BTY_READ_FLOW, BTY_I64, cells);
    for (int64_t cell = 0; cell < cells; cell++)
        if (got[cell] != counts[cell])
            fail_at(s, "the count", cell, got[cell], counts[cell]);
    if (s->weights.type)
        check_weights(f, s, histogram, cell_of, counts, cells);
    bty_totals totals = BTY_INIT(totals);
    assert_ok(f, bty_histogram_totals(f->context, histogram, BTY_ALL_SLICES, &totals));
    assert_memory_equal(&totals, &wanted, sizeof totals);
}

bty_histogram *check_scenario(fixture *f, const scenario *s) {
    bty_histogram *histogram = histogram_for(f, s);
    assert_ok(f, fill_scenario(f, s, histogram));
    check_histogram(f, s, histogram);
    return histogram;
}

bty_array exported(fixture *f, bty_histogram *histogram) {
    size_t size = 0;
    assert_ok(f, bty_histogram_export(f->context, histogram, NULL, 0, &size));
    const bty_array bytes = new_vector(f, BTY_U8, (int64_t)size);
    assert_ok(f, bty_histogram_export(f->context, histogram, bytes.data, size, &size));
    return bytes;
}

void assert_same_state(fixture *f, bty_histogram *a, bty_histogram *b) {
    const bty_array ours = exported(f, a), theirs = exported(f, b);
    assert_int_equal(ours.shape[0], theirs.shape[0]);
    assert_true(memcmp(ours.data, theirs.data, (size_t)ours.shape[0]) == 0);
}
