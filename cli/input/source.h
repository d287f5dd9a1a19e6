/* The bytes of a file or a pipe, through a window that only moves forwards. Files are mapped, and
 * compressed ones are unpacked as they are read. */
#ifndef CLI_INPUT_SOURCE_H
#define CLI_INPUT_SOURCE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The stretch of a file's bytes that falls to this process. `total` is 0 if it reads alone. */
typedef struct file_share {
    int64_t begin, end, total;
    bool by_planes; /* an array is divided only between indices of its first dimension */
} file_share;

typedef struct source {
    const char *path; /* "-" is standard input */
    const char *name; /* for messages */
    file_share share;
    /* A file is read as it was when it was first opened, however often it is opened again. */
    struct file_identity {
        size_t length; /* 0 until then */
        uint64_t device, inode;
    } identity;
    /* These two also outlast source_close(). They are the readers'. */
    struct recording *recording;
    bool remarked;
    bool decoded; /* from --encoding */
    bool open, mapped, ended;
    bool is_pipe, cut;       /* see source_was_cut() */
    bool forgets_on_request; /* see source_forget() */
    bool keep;               /* set before reading a pipe that will be rewound */
    int descriptor, spool;
    struct unpacker *unpacker; /* if not null, the bytes come from this */
    char *buffer;
    size_t capacity, start, end;
    size_t spooled;   /* bytes in the temporary copy */
    size_t forgotten; /* mapped bytes whose pages have been given back */
} source;

static inline bool is_shared(const source *in) {
    return in->share.total > 0;
}

/* Whether this process is the one that reads a file that cannot be divided. */
static inline bool owns(const source *in) {
    const int64_t middle = in->share.total / 2;
    return !is_shared(in) || (in->share.begin <= middle && middle < in->share.end);
}

source source_for(const char *path);
/* Takes over the unpacker. */
source source_from(const char *name, struct unpacker *unpacker);

/* Returns the unread bytes, and sets *available to their number: at least `wanted`, unless the
 * input ends first. They stay valid until the next peek, or if the source is mapped, until it is
 * closed. `wanted` is at most SOURCE_BLOCK. */
const char *source_peek(source *in, size_t wanted, size_t *available);
void source_skip(source *in, size_t bytes);
/* Gives back the mapped pages that have been passed, as every peek does unless the source forgets
 * only on request. A reader can then have one thread do so while the others parse. */
void source_forget(source *in);
/* In a source that has been loaded. */
void source_seek(source *in, size_t offset);
/* Copies out and skips up to `wanted` bytes: fewer only at the end. */
size_t source_read(source *in, void *out, size_t wanted);

/* If the first bytes show gzip, zstd or xz, goes on with what they hold. Nothing has been
 * skipped. */
void source_unpack(source *in);
/* Goes on with the text in UTF-8, unless that has been done. Nothing has been skipped. */
void source_decode(source *in, const char *encoding);
/* Makes every later peek return all that is left, by way of a temporary file for a long pipe. */
void source_load_all(source *in);
/* Goes back to the start. A file is closed meanwhile; a pipe is copied to a temporary file. */
void source_rewind(source *in);
void source_close(source *in);

/* Opens it if need be. */
bool source_is_mapped(source *in);
/* Whether it is a pipe that has ended early, for Ctrl-C or a preview. Its last row may be partial,
 * and that is no fault. */
bool source_was_cut(const source *in);
/* The share that has been read, or -1 if the length is not known. */
double source_share_read(const source *in);
/* Whether the path has one of these extensions, in any letter case. The list ends with NULL. */
bool has_extension(const char *path, const char *const *extensions);

enum { SOURCE_BLOCK = 4 << 20 };

#endif
