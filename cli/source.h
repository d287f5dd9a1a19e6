/* The bytes of a file or a pipe, through a window that only moves forwards. Files are mapped. */
#ifndef CLI_SOURCE_H
#define CLI_SOURCE_H

#include <stdbool.h>
#include <stddef.h>

typedef struct source {
    const char *path; /* "-" is standard input */
    const char *name; /* for messages */
    bool open, mapped, ended;
    bool keep; /* set before reading a pipe that will be rewound */
    int descriptor, spool;
    char *buffer;
    size_t capacity, start, end;
} source;

source source_for(const char *path);

/* Returns the unread bytes, and sets *available to their number: at least `wanted`, unless the
 * input ends first. They stay valid until the next peek. `wanted` is at most SOURCE_BLOCK. */
const char *source_peek(source *in, size_t wanted, size_t *available);
void source_skip(source *in, size_t bytes);

/* Makes every later peek return all that is left, by way of a temporary file for a pipe. */
void source_load_all(source *in);
/* Goes back to the start. A file is closed meanwhile; a pipe is copied to a temporary file. */
void source_rewind(source *in);
void source_close(source *in);

enum { SOURCE_BLOCK = 4 << 20 };

#endif
