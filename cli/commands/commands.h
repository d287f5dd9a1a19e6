#ifndef CLI_COMMANDS_COMMANDS_H
#define CLI_COMMANDS_COMMANDS_H

#include "app/options.h"

typedef struct command {
    const char *name, *summary;
    const char *accepted; /* for parse_options */
    const char *help;
    void (*run)(options *given);
} command;

/* The options of every command that reads samples, and their help. */
#define READING_OPTIONS                                                                            \
    " -c --dtype --nodata --na --sep --decimal --header --footer --encoding --no-comments "        \
    "--threads "
#define READING_HELP                                                                               \
    "  -c COL            this column, channel, field or member, by name or number\n"               \
    "  --dtype T         for raw files: bool, u8, i8 ... i64, f16, bf16, f32, f64; big-endian: "   \
    "u16be\n"                                                                                      \
    "  --nodata V|none   the value that marks missing samples, in place of a GeoTIFF's own\n"      \
    "  --na TEXT         text that stands for a missing value; may be repeated\n"                  \
    "  --sep S           what parts a table's columns: a character, tab, space, spaces or none\n"  \
    "  --decimal MARK    . or , where a table leaves it in doubt\n"                                \
    "  --header LINE     the line of a table's column names, or none\n"                            \
    "  --footer N        pass over a table's last N rows; 0 counts even a row of totals\n"         \
    "  --encoding E      of text that is not UTF-8, such as latin1 or utf-16\n"                    \
    "  --no-comments     a line that starts with # is a row like any other\n"                      \
    "  --threads N       at most N CPU threads\n"
#define INPUT_OPTIONS READING_OPTIONS "-o --format --device "
#define INPUT_HELP READING_HELP "  --device D        auto, cpu, cuda or cuda:N\n"

/* Likewise, of every command that writes a histogram. */
#define RESULT_OPTIONS " --cumulative --density --log-counts --error-bars "
#define RESULT_HELP                                                                                \
    "  --cumulative      add running totals\n"                                                     \
    "  --density         add densities; with --cumulative, the CDF\n"                              \
    "  --log-counts      plot heights on a log scale\n"                                            \
    "  --error-bars      plot one standard deviation of each height\n"                             \
    "  -o OUT            write to a .tsv, .csv, .npy, .svg or .json (UHI) file\n"                  \
    "  --format F        tsv, csv, npy, svg, json or plot, whatever the name\n"

extern const command hist_command, count_command, stats_command, sort_command, equalize_command,
    stretch_command, correlate_command, convolve_command, merge_command, show_command,
    generate_command, info_command, bench_command;

#endif
