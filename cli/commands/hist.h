/* The settings of hist, and the axes that they ask for. */
#ifndef CLI_COMMANDS_HIST_H
#define CLI_COMMANDS_HIST_H

#include "output/result.h"
#include "pipeline/summary.h"

typedef struct hist_settings {
    read_settings input;
    result_settings result;
    column_values bins, width, edges, range, log, wrap;
    const char *like, *strategy;
} hist_settings;

/* Sets an axis for each column, or one if there are none, and returns their number. Reads the
 * inputs only as far as the options leave the axes open. The caller frees each axis's `edges`. */
int choose_axes(const hist_settings *given, input_summary *inputs, bty_axis *axes);

#endif
