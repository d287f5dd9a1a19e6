/* Bytes that are decoded as they are read: a gzip, zstd or xz stream, a member of a zip archive, or
 * text in another encoding. */
#ifndef CLI_INPUT_UNPACKER_H
#define CLI_INPUT_UNPACKER_H

#include "input/source.h"

typedef struct unpacker {
    source *packed; /* owned; null for a member */
    /* Returns 0 at the end, once any checksum has been found right. */
    size_t (*read)(struct unpacker *self, char *out, size_t most);
    void (*release)(void *state);
    void *state;
    const char *name;
} unpacker;

/* Null if the source is not compressed. Otherwise it is moved to `packed`. */
unpacker *open_unpacker(source *in);
/* Gives the text as UTF-8. The source is moved to `packed`. */
unpacker *open_decoder(source *in, const char *encoding);
void close_unpacker(unpacker *self);

/* Null, or the package without which compressed files and archives are refused. */
extern const char *const unpacker_missing_package;

/* The names in a zip archive, which the caller frees, with the list. Sets *count. */
char **list_members(const char *name, const char *bytes, size_t length, int *count);
/* The bytes must outlive the result. */
unpacker *open_member(const char *name, const char *bytes, size_t length, int index);

#endif
