#include "input/source.h"

#include "app/live.h"
#include "app/report.h"
#include "app/temporary.h"
#include "input/unpacker.h"
#include "store/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BUFFER_BYTES = 2 * SOURCE_BLOCK, FORGOTTEN_BYTES = 16 << 20 };

source source_for(const char *path) {
    return (source){.path = path,
                    .name = strcmp(path, "-") == 0 ? "standard input" : path,
                    .descriptor = NO_FILE,
                    .spool = NO_FILE};
}

static void open_buffer(source *in) {
    in->open = true;
    in->capacity = BUFFER_BYTES;
    in->buffer = reallocate(NULL, in->capacity, 1);
}

source source_from(const char *name, unpacker *from) {
    source in = source_for(name);
    in.unpacker = from;
    open_buffer(&in);
    return in;
}

static void use_mapping(source *in, void *bytes, size_t length) {
    madvise(bytes, length, MADV_SEQUENTIAL);
    free(in->buffer);
    in->buffer = bytes;
    in->capacity = in->end = length;
    in->start = 0;
    in->open = in->mapped = in->ended = true;
}

static void open_source(source *in) {
    in->descriptor = strcmp(in->path, "-") == 0 ? dup(STDIN_FILENO) : open(in->path, O_RDONLY);
    struct stat status;
    if (in->descriptor == NO_FILE || fstat(in->descriptor, &status) != 0)
        fail("%s: %s", in->name, strerror(errno));
    if (S_ISDIR(status.st_mode))
        fail("%s is a folder; name its files, as in %s/*.tif", in->name, in->name);
    const struct file_identity now = {(size_t)status.st_size, status.st_dev, status.st_ino};
    const struct file_identity first = in->identity.length > 0 ? in->identity : now;
    if (now.length < first.length || now.device != first.device || now.inode != first.inode)
        fail("%s was replaced or cut short while it was being read", in->name);
    in->identity = first;
    const size_t length = first.length;
    void *bytes = S_ISREG(status.st_mode) && length > 0 && lseek(in->descriptor, 0, SEEK_CUR) == 0
                      ? mmap(NULL, length, PROT_READ, MAP_PRIVATE, in->descriptor, 0)
                      : MAP_FAILED;
    if (bytes == MAP_FAILED)
        open_buffer(in);
    else
        use_mapping(in, bytes, length);
    in->is_pipe = !S_ISREG(status.st_mode);
    if (in->is_pipe)
        begin_pipe();
}

static void drop_read_bytes(source *in) {
    if (in->keep) {
        in->spool = in->spool == NO_FILE ? create_temporary(in->name) : in->spool;
        write_temporary(in->spool, in->name, in->buffer, in->start, in->spooled);
        in->spooled += in->start;
    }
    memmove(in->buffer, in->buffer + in->start, in->end - in->start);
    in->end -= in->start;
    in->start = 0;
}

static size_t read_more(source *in, size_t most) {
    if (in->unpacker)
        return in->unpacker->read(in->unpacker, in->buffer + in->end, most);
    char *to = in->buffer + in->end;
    const ssize_t got = in->cut       ? 0
                        : in->is_pipe ? read_pipe(in->descriptor, to, most, &in->cut)
                                      : read(in->descriptor, to, most);
    if (got < 0)
        fail("%s: %s", in->name, strerror(errno));
    if (got == 0 && in->is_pipe)
        end_pipe();
    return (size_t)got;
}

/* Pages that stayed mapped would count as the program's memory. */
void source_forget(source *in) {
    const size_t passed = in->start - in->start % FORGOTTEN_BYTES;
    if (in->mapped && passed > in->forgotten)
        madvise(in->buffer + in->forgotten, passed - in->forgotten, MADV_DONTNEED);
    in->forgotten = passed;
}

const char *source_peek(source *in, size_t wanted, size_t *available) {
    enum { MIN_READ = 1 << 16 };
    if (!in->open)
        open_source(in);
    if (!in->forgets_on_request)
        source_forget(in);
    while (!in->ended && in->end - in->start < wanted) {
        if (in->start + wanted + MIN_READ > in->capacity)
            drop_read_bytes(in);
        const size_t got = read_more(in, in->start + wanted + MIN_READ - in->end);
        in->end += got;
        in->ended = got == 0;
    }
    *available = in->end - in->start;
    return in->buffer + in->start;
}

void source_skip(source *in, size_t bytes) {
    in->start += bytes;
}

void source_seek(source *in, size_t offset) {
    in->start = offset < in->end ? offset : in->end;
    source_forget(in);
}

size_t source_read(source *in, void *out, size_t wanted) {
    size_t done = 0;
    for (size_t available = 1; done < wanted && available > 0; done += available) {
        const char *bytes = source_peek(in, 1, &available);
        available = available < wanted - done ? available : wanted - done;
        memcpy((char *)out + done, bytes, available);
        source_skip(in, available);
    }
    return done;
}

/* The file or pipe beneath any layers of unpacking. */
static const source *bottom_of(const source *in) {
    while (in->unpacker && in->unpacker->packed)
        in = in->unpacker->packed;
    return in;
}

/* The source has been moved into the unpacker, and from now on gives what that does. */
static void add_layer(source *in, unpacker *from) {
    const source packed = *from->packed;
    from->packed->keep = false;
    *in = source_from(packed.name, from);
    in->path = packed.path;
    in->share = packed.share;
    in->identity = packed.identity;
    in->recording = packed.recording;
    in->remarked = packed.remarked;
    in->keep = packed.keep && !bottom_of(in)->mapped;
}

void source_unpack(source *in) {
    unpacker *from = in->unpacker || in->spooled > 0 ? NULL : open_unpacker(in);
    if (from)
        add_layer(in, from);
}

void source_decode(source *in, const char *encoding) {
    if (!in->decoded)
        add_layer(in, open_decoder(in, encoding));
    in->decoded = true;
}

/* Returns the offset in the copy at which reading stood. */
static size_t map_spool(source *in) {
    const size_t position = in->spooled + in->start;
    in->keep = true;
    for (size_t available = 1; available > 0; source_skip(in, available))
        source_peek(in, SOURCE_BLOCK, &available);
    drop_read_bytes(in);
    use_mapping(in, map_temporary(in->spool, in->name, in->spooled), in->spooled);
    return position;
}

void source_load_all(source *in) {
    size_t available = 0;
    source_peek(in, SOURCE_BLOCK, &available);
    /* Several inputs may be open at once, so only a lone one may take the whole budget. */
    const size_t most = omp_in_parallel() ? MEMORY_BUDGET / 16 : MEMORY_BUDGET;
    while (!in->ended && in->end < most) {
        in->capacity = (2 * in->end < most ? 2 * in->end : most) + SOURCE_BLOCK;
        in->buffer = reallocate(in->buffer, in->capacity, 1);
        source_peek(in, in->capacity - SOURCE_BLOCK / 2 - in->start, &available);
    }
    if (!in->ended)
        in->start = map_spool(in);
}

void source_rewind(source *in) {
    if (bottom_of(in)->mapped && in->spooled == 0)
        source_close(in);
    else if (in->spooled > 0 && !in->mapped)
        map_spool(in);
    in->start = 0;
    in->keep = false;
}

void source_close(source *in) {
    if (in->unpacker)
        close_unpacker(in->unpacker);
    if (in->is_pipe && !in->ended)
        end_pipe();
    if (in->mapped)
        munmap(in->buffer, in->capacity);
    else
        free(in->buffer);
    if (in->descriptor != NO_FILE)
        close(in->descriptor);
    if (in->spool != NO_FILE)
        close(in->spool);
    const source closed = *in;
    *in = source_for(in->path);
    in->share = closed.share;
    in->identity = closed.identity;
    in->recording = closed.recording;
    in->remarked = closed.remarked;
}

bool source_was_cut(const source *in) {
    return bottom_of(in)->cut;
}

bool source_is_mapped(source *in) {
    if (!in->open)
        open_source(in);
    return in->mapped;
}

double source_share_read(const source *in) {
    if (in->mapped)
        return (double)in->start / (double)in->end;
    return in->unpacker && in->unpacker->packed ? source_share_read(in->unpacker->packed) : -1;
}

bool has_extension(const char *path, const char *const *extensions) {
    const char *dot = strrchr(path, '.');
    while (dot && *extensions && strcasecmp(dot + 1, *extensions) != 0)
        extensions++;
    return dot && *extensions;
}
