/* Streams the inputs, with their weights and mask, into a histogram. */
#ifndef CLI_PIPELINE_FILL_H
#define CLI_PIPELINE_FILL_H

#include "pipeline/pipeline.h"
#include "pipeline/weights_and_mask.h"

/* The histogram has a slice for each series. Returns the histogram of all the inputs in its place,
 * or NULL in a process that does not write the result. */
bty_histogram *fill_from_inputs(bty_context *context, const input_list *inputs, companion *weights,
                                bty_histogram *histogram);

#endif
