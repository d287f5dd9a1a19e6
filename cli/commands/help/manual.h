/* The help and the man page, both made from the commands' tables. */
#ifndef CLI_COMMANDS_HELP_MANUAL_H
#define CLI_COMMANDS_HELP_MANUAL_H

#include "commands/commands.h"

void write_help(FILE *stream, const char *invocation, const command *chosen);
/* The lists end with NULL. */
void write_usage(FILE *stream, const char *invocation, const command *const *commands);
void write_manual(FILE *stream, const command *const *commands);

#endif
