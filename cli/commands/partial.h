/* For the commands that have a result for a pipe that has not ended. */
#ifndef CLI_COMMANDS_PARTIAL_H
#define CLI_COMMANDS_PARTIAL_H

#include "commands/commands.h"

/* Before anything is read. `is_for_the_eye` says that the result has its form for a terminal. */
void allow_partial_result(const read_settings *input, const output_settings *output,
                          bool is_for_the_eye);
/* After the reading. A partial result must not pass for a whole one later, so it goes to standard
 * output and not to the file of -o. The settings then ask for the usual form. */
void divert_partial_result(output_settings *output, FILE **stream);

#endif
