#ifndef CLI_COMMANDS_COMMANDS_H
#define CLI_COMMANDS_COMMANDS_H

#include "input/settings.h"
#include "output/file.h"

typedef struct command {
    const char *name, *arguments, *summary;
    const char *about, *examples; /* lines of text */
    const option *options;
    size_t settings_size;
    void (*run)(const void *settings);
} command;

extern const command hist_command, count_command, stats_command, sort_command, equalize_command,
    stretch_command, median_command, project_command, correlate_command, convolve_command,
    merge_command, show_command, generate_command, info_command, bench_command;

/* The settings of every command that reads samples begin with `input`. These are here because
 * bintally-mpi has a sort of its own. */
typedef struct sort_settings {
    read_settings input;
    output_settings output;
    bool argsort, reverse;
} sort_settings;

#endif
