/* From --bins, --width, --edges, --range, --log and --wrap to axes. */
#ifndef CLI_COMMANDS_HIST_AXIS_H
#define CLI_COMMANDS_HIST_AXIS_H

#include "pipeline/summary.h"

/* Sets an axis for each column, or one if there are none, and returns their number. Reads the
 * inputs only as far as the options leave the axes open. The caller frees each axis's `edges`. */
int choose_axes(input_summary *inputs, bty_axis *axes);

#endif
