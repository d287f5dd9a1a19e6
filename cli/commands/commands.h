#ifndef CLI_COMMANDS_COMMANDS_H
#define CLI_COMMANDS_COMMANDS_H

#include "options.h"

typedef struct command {
    const char *name, *summary;
    const char *accepted; /* for parse_options */
    const char *help;
    void (*run)(options *given);
} command;

extern const command hist_command, generate_command, info_command, bench_command;

#endif
