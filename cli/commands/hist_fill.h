/* Streams the inputs, with their weights and mask, into a histogram. */
#ifndef CLI_COMMANDS_HIST_FILL_H
#define CLI_COMMANDS_HIST_FILL_H

#include "pipeline/weights_and_mask.h"

/* The histogram has a slice for each of --per's files or indices, and within that each channel. */
void fill_from_inputs(bty_context *context, const options *given, source *inputs,
                      companion *weights, bty_histogram *histogram);

#endif
