/* From --bins, --width, --edges, --range, --log and --wrap to an axis. */
#ifndef CLI_COMMANDS_HIST_AXIS_H
#define CLI_COMMANDS_HIST_AXIS_H

#include "source.h"

#include "options.h"

/* Reads the inputs only as far as the options leave the axis open, and rewinds them. The caller
 * frees the axis's `edges`. */
bty_axis choose_axis(bty_context *context, const options *given, source *inputs);

#endif
