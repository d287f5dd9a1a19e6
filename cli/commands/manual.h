/* The man page, made from the commands' help. */
#ifndef CLI_COMMANDS_MANUAL_H
#define CLI_COMMANDS_MANUAL_H

#include "commands/commands.h"

/* The list ends with NULL. */
void write_manual(FILE *stream, const command *const *commands);

#endif
