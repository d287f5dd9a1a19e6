/* Nameless files in TMPDIR, for what is too large to hold in memory. `owner` names their contents
 * for a message. */
#ifndef CLI_APP_TEMPORARY_H
#define CLI_APP_TEMPORARY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { NO_FILE = -1 };

/* Writes all the bytes to any file, or returns false with errno set. */
bool write_at(int descriptor, const void *bytes, size_t length, uint64_t offset);

int create_temporary(const char *owner);
void write_temporary(int descriptor, const char *owner, const void *bytes, size_t length,
                     uint64_t offset);
void read_temporary(int descriptor, const char *owner, void *bytes, size_t length, uint64_t offset);
/* The first `length` bytes, for reading. */
void *map_temporary(int descriptor, const char *owner, size_t length);

#endif
