/* The stages of a fill: fill.c checks it, placement.c chooses the device, fill_on.c runs it. */
#ifndef BTY_HISTOGRAM_FILL_H
#define BTY_HISTOGRAM_FILL_H

#include "histogram/histogram.h"

typedef struct bty_fill {
    bty_context *context;
    bty_histogram *histogram;
    bty_space space; /* of the operands */
    bool masked;
    bool captured; /* in a graph, where nothing can be waited for */
    bty_row_shape shapes[BTY_MAX_ACCUMULATORS];
} bty_fill;

typedef struct bty_operand_list {
    const bty_array *arrays[BTY_MAX_OPERANDS];
    int count;
} bty_operand_list;

/* Checks that the samples, the weights and the mask go together, and lists them in that order. */
bty_status bty_list_operands(bty_context *context, int axis_count, const bty_array *samples,
                             const bty_fill_options *options, bty_operand_list *list);
/* Sets the shapes that the layout's weights need. */
bty_status bty_fill_find_shapes(bty_fill *fill, const bty_layout *layout);
/* Counts the layout with the back end of `processor`. Once that has succeeded for part of the
 * samples, it cannot run out of memory for the rest. */
bty_status bty_fill_on(const bty_fill *fill, const bty_layout *layout, bty_space processor);
/* Counts host data on whichever device is faster. Consumes the layout. */
bty_status bty_fill_on_faster(const bty_fill *fill, bty_layout *layout);

#endif
