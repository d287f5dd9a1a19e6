#ifndef CLI_COMMANDS_COMMANDS_H
#define CLI_COMMANDS_COMMANDS_H

#include "options.h"

typedef struct command {
    const char *name, *summary;
    const char *accepted; /* for parse_options */
    const char *help;
    void (*run)(options *given);
} command;

/* The options of every command that reads samples, and their help. */
#define INPUT_OPTIONS " -c --dtype --na -o --format --device --threads "
#define INPUT_HELP                                                                                 \
    "  -c COL            only this channel, array column or field\n"                               \
    "  --dtype T         the type of raw files: bool, u8, i8 ... i64, f16, bf16, f32, f64\n"       \
    "  --na TEXT         text that stands for a missing value; may be repeated\n"                  \
    "  --device D        auto, cpu, cuda or cuda:N\n"                                              \
    "  --threads N       at most N CPU threads\n"

extern const command hist_command, count_command, stats_command, sort_command, equalize_command,
    stretch_command, generate_command, info_command, bench_command;

#endif
