/* Where results go. A file is written beside its final name and renamed at the end, so that a
 * failure or a signal leaves any earlier one whole. One output is open at a time. */
#ifndef CLI_OUTPUT_FILE_H
#define CLI_OUTPUT_FILE_H

#include "options.h"

/* A null path, or "-", is standard output. Only the first rank's output goes anywhere. */
FILE *open_output(const char *path);
/* Appends what the other ranks have written to theirs. */
void collect_output(FILE *stream);
/* The name of the file while it is unfinished, or NULL if the output is not such a file. */
const char *unfinished_output(void);
/* Fails if anything could not be written. */
void close_output(FILE *stream);
/* Removes an unfinished file. Safe in a signal handler. */
void discard_output(void);
/* Fails at once if a write has failed, for outputs that take long. */
void check_output(FILE *stream);

/* For a format whose header is finished last. */
void check_seekable(FILE *stream, const char *format);

/* The index in `names` of --format, or else of the extension of -o, or else -1. */
int output_format(const options *given, const char *const *names);

#endif
