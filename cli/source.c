#include "source.h"

#include "report.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

source source_for(const char *path) {
    return (source){
        .path = path, .name = strcmp(path, "-") == 0 ? "standard input" : path, .spool = -1};
}

/* Returns false if the descriptor is not a whole file that can be mapped. */
static bool map(source *in, int descriptor) {
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0 ||
        lseek(descriptor, 0, SEEK_CUR) != 0)
        return false;
    void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED)
        return false;
    madvise(bytes, (size_t)status.st_size, MADV_SEQUENTIAL);
    free(in->buffer);
    in->buffer = bytes;
    in->capacity = in->end = (size_t)status.st_size;
    in->start = 0;
    in->mapped = in->ended = true;
    return true;
}

static void open_source(source *in) {
    in->descriptor = strcmp(in->path, "-") == 0 ? dup(STDIN_FILENO) : open(in->path, O_RDONLY);
    if (in->descriptor < 0)
        fail("%s: %s", in->name, strerror(errno));
    in->open = true;
    if (map(in, in->descriptor))
        return;
    in->capacity = (size_t)2 * SOURCE_BLOCK;
    in->buffer = allocate(in->capacity, 1);
}

static void spool(source *in, size_t bytes) {
    const char *folder = getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp";
    if (in->spool < 0) {
        char path[4096];
        snprintf(path, sizeof path, "%s/bintally-XXXXXX", folder);
        in->spool = mkstemp(path);
        unlink(path);
    }
    for (size_t done = 0; done < bytes;) {
        const ssize_t written =
            in->spool < 0 ? -1 : write(in->spool, in->buffer + done, bytes - done);
        if (written < 0)
            fail("%s: cannot keep a copy in %s to read it twice: %s; set TMPDIR to another folder",
                 in->name, folder, strerror(errno));
        done += (size_t)written;
    }
}

static void drop_read_bytes(source *in) {
    if (in->keep)
        spool(in, in->start);
    memmove(in->buffer, in->buffer + in->start, in->end - in->start);
    in->end -= in->start;
    in->start = 0;
}

const char *source_peek(source *in, size_t wanted, size_t *available) {
    if (!in->open)
        open_source(in);
    while (!in->ended && in->end - in->start < wanted) {
        if (in->start + wanted > in->capacity)
            drop_read_bytes(in);
        const ssize_t got = read(in->descriptor, in->buffer + in->end, in->capacity - in->end);
        if (got < 0)
            fail("%s: %s", in->name, strerror(errno));
        in->end += (size_t)got;
        in->ended = got == 0;
    }
    *available = in->end - in->start;
    return in->buffer + in->start;
}

void source_skip(source *in, size_t bytes) {
    in->start += bytes;
}

/* Returns the offset in the copy at which reading stood. */
static size_t map_spool(source *in) {
    const size_t position = (in->spool < 0 ? 0 : (size_t)lseek(in->spool, 0, SEEK_CUR)) + in->start;
    in->keep = true;
    for (size_t available = 1; available > 0; source_skip(in, available))
        source_peek(in, SOURCE_BLOCK, &available);
    drop_read_bytes(in);
    if (lseek(in->spool, 0, SEEK_SET) != 0 || !map(in, in->spool))
        fail("%s: cannot read its temporary copy: %s", in->name, strerror(errno));
    return position;
}

void source_load_all(source *in) {
    if (!in->ended)
        in->start = map_spool(in);
}

void source_rewind(source *in) {
    if (in->mapped && in->spool < 0)
        source_close(in);
    else if (in->spool >= 0 && !in->mapped)
        map_spool(in);
    in->start = 0;
    in->keep = false;
}

void source_close(source *in) {
    if (in->mapped)
        munmap(in->buffer, in->capacity);
    else
        free(in->buffer);
    if (in->open)
        close(in->descriptor);
    if (in->spool >= 0)
        close(in->spool);
    *in = source_for(in->path);
}
