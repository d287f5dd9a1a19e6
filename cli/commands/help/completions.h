/* Completions for shells, made from the commands' tables. */
#ifndef CLI_COMMANDS_HELP_COMPLETIONS_H
#define CLI_COMMANDS_HELP_COMPLETIONS_H

#include "commands/commands.h"

/* The shell is bash, zsh or fish. The list ends with NULL. */
void write_completions(FILE *stream, const char *shell, const char *program,
                       const command *const *commands);

#endif
