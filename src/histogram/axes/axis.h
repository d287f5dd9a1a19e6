/* Axes: their validity and their exact edges. */
#ifndef BTY_HISTOGRAM_AXES_AXIS_H
#define BTY_HISTOGRAM_AXES_AXIS_H

#include "base/context.h"

/* An edge is an integer or a double; neither type holds all values of the other. */
typedef struct bty_edge {
    bool is_integer;
    bty_i128 integer;
    double real;
} bty_edge;

/* `name` is what the error text calls the axis. */
bty_status bty_axis_check(bty_context *context, const bty_axis *axis, const char *name);

static inline bool bty_axis_has_computed_edges(const bty_axis *axis) {
    return axis->kind == BTY_AXIS_EVEN || axis->kind == BTY_AXIS_LOG;
}

/* Writes the bins + 1 edges of a valid even or log axis. */
void bty_axis_compute_edges(const bty_axis *axis, double *edges);

/* The functions below take a resolved axis: a valid one whose `edges` and `edge_type` are set
 * unless it is an integer axis. */

bty_edge bty_axis_edge(const bty_axis *axis, int64_t index);
double bty_edge_to_double(bty_edge edge);
/* Edge `to` minus edge `from`, roughly. */
double bty_axis_distance(const bty_axis *axis, int64_t from, int64_t to);
/* Whether the last bin holds its upper edge. */
bool bty_axis_is_closed(const bty_axis *axis);
/* Whether every sample gets the same bin on both. If not, says how they differ. */
bool bty_axes_agree(const bty_axis *a, const bty_axis *b, char *difference, size_t capacity);

#endif
