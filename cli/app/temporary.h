/* Nameless files in TMPDIR, for what is too large to hold in memory. */
#ifndef CLI_APP_TEMPORARY_H
#define CLI_APP_TEMPORARY_H

#include <stddef.h>

enum { NO_FILE = -1 };

/* Creates the file first if *descriptor is NO_FILE. `owner` names the input for a message. */
void append_temporary(int *descriptor, const char *owner, const void *bytes, size_t length);
/* The first `length` bytes, for reading. */
void *map_temporary(int descriptor, const char *owner, size_t length);

#endif
