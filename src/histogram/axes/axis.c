#include "histogram/axes/axis.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

bty_edge bty_axis_edge(const bty_axis *axis, int64_t index) {
    if (axis->kind == BTY_AXIS_INTEGER) {
        const bty_i128 first =
            axis->flags & BTY_AXIS_UNSIGNED ? (bty_i128)(uint64_t)axis->first : axis->first;
        return (bty_edge){true, first + (bty_i128)axis->width * index, 0};
    }
    if (axis->edge_type == BTY_F64)
        return (bty_edge){false, 0, ((const double *)axis->edges)[index]};
    const int64_t bits = ((const int64_t *)axis->edges)[index];
    return (bty_edge){true, axis->edge_type == BTY_U64 ? (bty_i128)(uint64_t)bits : bits, 0};
}

double bty_edge_to_double(bty_edge edge) {
    return edge.is_integer ? (double)edge.integer : edge.real;
}

double bty_axis_distance(const bty_axis *axis, int64_t from, int64_t to) {
    const bty_edge a = bty_axis_edge(axis, from);
    const bty_edge b = bty_axis_edge(axis, to);
    return a.is_integer ? (double)(b.integer - a.integer) : b.real - a.real;
}

bool bty_axis_is_closed(const bty_axis *axis) {
    return axis->kind != BTY_AXIS_INTEGER && !(axis->flags & BTY_AXIS_OPEN);
}

static bool edges_are_equal(bty_edge a, bty_edge b) {
    if (a.is_integer == b.is_integer)
        return a.is_integer ? a.integer == b.integer : a.real == b.real;
    const bty_i128 integer = a.is_integer ? a.integer : b.integer;
    const double real = a.is_integer ? b.real : a.real;
    return (double)integer == real && (bty_i128)real == integer;
}

bool bty_axes_agree(const bty_axis *a, const bty_axis *b, char *difference, size_t capacity) {
    if (a->bins != b->bins) {
        (void)snprintf(difference, capacity, "%" PRId64 " bins against %" PRId64, a->bins, b->bins);
        return false;
    }
    for (int64_t i = 0; i <= a->bins; i++) {
        const bty_edge ours = bty_axis_edge(a, i);
        const bty_edge theirs = bty_axis_edge(b, i);
        if (!edges_are_equal(ours, theirs)) {
            (void)snprintf(difference, capacity, "edge %" PRId64 " is %.17g against %.17g", i,
                           bty_edge_to_double(ours), bty_edge_to_double(theirs));
            return false;
        }
    }
    const bool same_period = !((a->flags ^ b->flags) & BTY_AXIS_PERIODIC);
    (void)snprintf(difference, capacity, "only one %s",
                   same_period ? "holds its upper edge" : "is periodic");
    return same_period && bty_axis_is_closed(a) == bty_axis_is_closed(b);
}

static bty_status check_integer(bty_context *context, const bty_axis *axis, const char *name) {
    if (axis->width == 0)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%s: the width is 0", name);
    if (axis->flags & BTY_AXIS_PERIODIC &&
        (bty_u128)axis->width * (uint64_t)axis->bins > (bty_u128)1 << 63)
        return BTY_FAIL(context, BTY_ERROR_LIMIT,
                        "%s: the period, %" PRId64 " bins of width %" PRIu64 ", exceeds 2^63", name,
                        axis->bins, axis->width);
    return BTY_OK;
}

static bty_status check_range(bty_context *context, const bty_axis *axis, const char *name) {
    if (!isfinite(axis->lo) || !isfinite(axis->hi) || axis->lo >= axis->hi)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "%s: the range %.15g:%.15g must be finite and increasing", name, axis->lo,
                        axis->hi);
    if (axis->kind == BTY_AXIS_LOG && axis->lo <= 0)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "%s: a log axis must start above 0, not at %.15g", name, axis->lo);
    return BTY_OK;
}

static bty_status check_edges(bty_context *context, const bty_axis *axis, const char *name) {
    if (!axis->edges)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%s: edges is null", name);
    if (axis->edge_type != BTY_F64 && axis->edge_type != BTY_I64 && axis->edge_type != BTY_U64)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%s: edge_type %d is not f64, i64 or u64",
                        name, (int)axis->edge_type);
    bty_edge previous = bty_axis_edge(axis, 0);
    for (int64_t i = 0; i <= axis->bins; i++) {
        const bty_edge edge = bty_axis_edge(axis, i);
        if (isnan(edge.real))
            return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%s: edge %" PRId64 " is NaN", name, i);
        if (edge.integer < previous.integer || edge.real < previous.real)
            return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                            "%s: edges must not decrease, but %.15g follows %.15g", name,
                            bty_edge_to_double(edge), bty_edge_to_double(previous));
        previous = edge;
    }
    return BTY_OK;
}

bty_status bty_axis_check(bty_context *context, const bty_axis *axis, const char *name) {
    if (axis->kind < BTY_AXIS_INTEGER || axis->kind > BTY_AXIS_EDGES)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%s: %d is not a kind of axis", name,
                        (int)axis->kind);
    if (axis->bins < 1 || axis->bins > BTY_MAX_BINS)
        return BTY_FAIL(context, axis->bins < 1 ? BTY_ERROR_ARGUMENT : BTY_ERROR_LIMIT,
                        "%s: %" PRId64 " bins; an axis has from 1 to %" PRId64, name, axis->bins,
                        BTY_MAX_BINS);
    const uint32_t allowed =
        axis->kind == BTY_AXIS_INTEGER ? BTY_AXIS_PERIODIC | BTY_AXIS_UNSIGNED : BTY_AXIS_OPEN;
    if (axis->flags & ~allowed)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "%s: flags %#x do not apply to this kind of axis", name,
                        axis->flags & ~allowed);
    if (axis->kind == BTY_AXIS_INTEGER)
        return check_integer(context, axis, name);
    return axis->kind == BTY_AXIS_EDGES ? check_edges(context, axis, name)
                                        : check_range(context, axis, name);
}
