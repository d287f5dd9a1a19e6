/* Where results go. A file ends up as the shell's > would leave it, but it is written under another
 * name first, so that a failure or a signal leaves any earlier one whole. One output is open at a
 * time. */
#ifndef CLI_OUTPUT_FILE_H
#define CLI_OUTPUT_FILE_H

#include "app/options.h"

/* A null path, or "-", is standard output. Only the first rank's output goes anywhere. */
FILE *open_output(const char *path);
/* Appends what the other ranks have written to theirs. */
void collect_output(FILE *stream);
/* Fails if anything could not be written. */
void close_output(FILE *stream);
/* Fails at once if a write has failed, for outputs that take long. */
void check_output(FILE *stream);

/* Writes all the bytes, or returns false with errno set. */
bool write_at(int descriptor, const void *bytes, size_t length, uint64_t offset);
/* For a format whose header is finished last. */
void check_seekable(FILE *stream, const char *format);

/* The index in `names` of --format, or else of the extension of -o, or else -1. */
int output_format(const options *given, const char *const *names);

#endif
