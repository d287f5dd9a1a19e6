/* What bintally and bintally-mpi do with their arguments. */
#ifndef CLI_COMMANDS_TOOL_H
#define CLI_COMMANDS_TOOL_H

#include "commands/commands.h"

typedef struct tool {
    const char *invocation;
    const command *const *commands; /* ends with NULL */
    void (*run)(const command *chosen, const void *settings);
} tool;

/* Runs one of the commands, or gives help. Returns the exit status. */
int run_tool(const tool *self, int argc, char **argv);

#endif
