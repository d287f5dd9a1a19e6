/* Streams the inputs, with their weights, mask and values, into a histogram. */
#ifndef CLI_PIPELINE_FILL_H
#define CLI_PIPELINE_FILL_H

#include "pipeline/groups/group_list.h"
#include "pipeline/weights_and_mask.h"

/* The histogram has a slice for each series, which with keys are the groups. Returns the histogram
 * of all the inputs in its place, or NULL in a process that does not write the result. */
bty_histogram *fill_from_inputs(bty_context *context, const input_list *inputs, companion *weights,
                                const group_list *groups, bty_histogram *histogram);

#endif
