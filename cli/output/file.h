/* Where results go. A file ends up as the shell's > would leave it, but it is written under another
 * name first, so that a failure or a signal leaves any earlier one whole. One output is open at a
 * time. */
#ifndef CLI_OUTPUT_FILE_H
#define CLI_OUTPUT_FILE_H

#include "app/options.h"

typedef struct output_settings {
    const char *path, *format; /* each may be NULL */
} output_settings;

/* The rows for -o and --format, for settings that have these as `output`. */
// clang-format off
#define OUTPUT_OPTIONS(settings, files, formats)                                                   \
    {"-o", "OUT", "write to " files, SETS(settings, output.path)},                                 \
    {"--format", "F", formats ", whatever the name", SETS(settings, output.format), \
     .words = (formats)}
// clang-format on

/* No path, or "-", is standard output, and so is every path in a silent process. */
FILE *open_output(const output_settings *given);
/* Fails if anything could not be written. */
void close_output(FILE *stream);
/* Closes a stream that is not standard output, and leaves any earlier file as it was. */
void abandon_output(FILE *stream);
/* Fails at once if a write has failed, for outputs that take long. */
void check_output(FILE *stream);

/* For a format whose header is finished last. */
void check_seekable(FILE *stream, const char *format);

/* The index in `names` of --format, or else of the extension of -o, or else -1. */
int output_format(const output_settings *given, const char *const *names);

#endif
