/* The stages of a fill: fill.c checks it, demands.c finds the room that its sums need, placement.c
 * chooses the device, and fill_on.c runs it. */
#ifndef BTY_HISTOGRAM_FILL_H
#define BTY_HISTOGRAM_FILL_H

#include "histogram/accumulators/sums.h"

typedef struct bty_operand_list {
    const bty_array *arrays[BTY_MAX_OPERANDS];
    int count;
    bty_fill_operands places;
} bty_operand_list;

typedef struct bty_fill {
    bty_context *context;
    bty_histogram *histogram;
    bty_space space; /* of the operands */
    bty_fill_operands operands;
    int64_t category_count; /* 1 without categories */
    bool captured;          /* in a graph, where nothing can be waited for */
    bty_fill_terms terms;
    bty_demand demands[BTY_ACCUMULATORS];
    bool has_reserved[BTY_SPACES]; /* for the demands, which are those of all the samples */
} bty_fill;

/* Checks that the samples and the options' arrays go together, and lists them. */
bty_status bty_list_operands(bty_context *context, int axis_count, const bty_array *samples,
                             const bty_fill_options *options, bty_operand_list *list);
/* Sets the fill's terms and demands. */
bty_status bty_find_demands(bty_fill *fill, const bty_operand_list *list, const bty_layout *layout);
/* Counts the layout with the back end of `processor`. Once that has succeeded for part of the
 * samples, it cannot run out of memory for the rest. */
bty_status bty_fill_on(bty_fill *fill, const bty_layout *layout, bty_space processor);
/* Counts host data on whichever device is faster. Consumes the layout. */
bty_status bty_fill_on_faster(bty_fill *fill, bty_layout *layout);

#endif
