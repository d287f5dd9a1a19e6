#include "input/unpacker.h"

#include "input/reader.h"

#include <stdlib.h>

static bool is_gzip(const char *head, size_t length) {
    return starts_with(head, length, "\x1f\x8b\x08");
}

/* The last is the frame that pzstd writes first. */
static bool is_packed(const char *head, size_t length) {
    return is_gzip(head, length) || starts_with(head, length, "\xfd\x37zXZ") ||
           starts_with(head, length, "\x28\xb5\x2f\xfd") || starts_with(head, length, "P*M\x18");
}

void close_unpacker(unpacker *self) {
    self->release(self->state);
    if (self->packed)
        source_close(self->packed);
    free(self->packed);
    free(self);
}

#ifndef HAVE_LIBARCHIVE
const char *const unpacker_missing_package = "libarchive-dev and zlib1g-dev";

unpacker *open_unpacker(source *in) {
    size_t length = 0;
    const char *head = source_peek(in, 8, &length);
    if (is_packed(head, length))
        fail_without(in->name, "read compressed files", unpacker_missing_package);
    return NULL;
}
#else
#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <zlib.h>

const char *const unpacker_missing_package = NULL;

enum { STEP_BYTES = 1 << 18 };

static _Noreturn void damaged(const char *name, const char *cause) {
    fail("%s: its compressed data is cut short or damaged%s%s", name, cause ? ": " : "",
         cause ? cause : "");
}

/* libarchive would not check gzip's checksum. Streams may follow one another. */
static size_t read_gzip(unpacker *self, char *out, size_t most) {
    z_stream *stream = self->state;
    stream->next_out = (Bytef *)out;
    stream->avail_out = (uInt)most;
    while (stream->avail_out == most) {
        size_t available = 0;
        stream->next_in = (Bytef *)source_peek(self->packed, STEP_BYTES, &available);
        stream->avail_in = (uInt)(available = available < STEP_BYTES ? available : STEP_BYTES);
        if (available == 0 && stream->total_in == 0)
            break;
        /* As in gzip itself, zeros after a stream are padding. */
        if (stream->total_in == 0 && *stream->next_in == 0) {
            source_skip(self->packed, 1);
            continue;
        }
        const int status = inflate(stream, Z_NO_FLUSH);
        source_skip(self->packed, available - stream->avail_in);
        if (status == Z_STREAM_END)
            inflateReset(stream);
        else if (status != Z_OK && source_was_cut(self->packed))
            break;
        else if (status != Z_OK)
            damaged(self->name, stream->msg);
    }
    return most - stream->avail_out;
}

static void release_gzip(void *stream) {
    inflateEnd(stream);
    free(stream);
}

static size_t read_archive(unpacker *self, char *out, size_t most) {
    const la_ssize_t got = archive_read_data(self->state, out, most);
    if (got < 0 && self->packed && source_was_cut(self->packed))
        return 0;
    if (got < 0)
        damaged(self->name, archive_error_string(self->state));
    return (size_t)got;
}

static size_t read_nothing(unpacker *self, char *out, size_t most) {
    (void)self, (void)out, (void)most;
    return 0;
}

static void release_archive(void *archive) {
    archive_read_free(archive);
}

static la_ssize_t lend_bytes(struct archive *archive, void *packed, const void **bytes) {
    (void)archive;
    size_t available = 0;
    *bytes = source_peek(packed, STEP_BYTES, &available);
    available = available < STEP_BYTES ? available : STEP_BYTES;
    source_skip(packed, available);
    return (la_ssize_t)available;
}

static unpacker *new_archive(const char *name) {
    unpacker *self = allocate(1, sizeof *self);
    *self = (unpacker){NULL, read_archive, release_archive, archive_read_new(), name};
    if (!self->state)
        fail("out of memory");
    return self;
}

/* Null after the last. */
static const char *next_member(const unpacker *self) {
    /* libarchive converts names to the thread's locale, and drops those that it cannot. */
    const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    const locale_t usual = uselocale(utf8);
    struct archive_entry *entry = NULL;
    const int status = archive_read_next_header(self->state, &entry);
    const char *name =
        status >= ARCHIVE_WARN && status != ARCHIVE_EOF ? archive_entry_pathname(entry) : NULL;
    uselocale(usual);
    if (utf8)
        freelocale(utf8);
    if (status < ARCHIVE_WARN)
        damaged(self->name, archive_error_string(self->state));
    return name || status == ARCHIVE_EOF ? name : "";
}

unpacker *open_unpacker(source *in) {
    size_t length = 0;
    const char *head = source_peek(in, 8, &length);
    if (!is_packed(head, length))
        return NULL;
    source *packed = memcpy(allocate(1, sizeof *in), in, sizeof *in);
    if (is_gzip(head, length)) {
        unpacker *self = allocate(1, sizeof *self);
        *self =
            (unpacker){packed, read_gzip, release_gzip, allocate(1, sizeof(z_stream)), in->name};
        if (inflateInit2(self->state, 16 + MAX_WBITS) != Z_OK)
            fail("out of memory");
        return self;
    }
    unpacker *self = new_archive(in->name);
    self->packed = packed;
    archive_read_support_filter_xz(self->state);
    archive_read_support_filter_zstd(self->state);
    archive_read_support_format_raw(self->state);
    archive_read_support_format_empty(self->state);
    if (archive_read_open(self->state, packed, NULL, lend_bytes, NULL) != ARCHIVE_OK ||
        archive_filter_count(self->state) < 2)
        damaged(in->name, archive_error_string(self->state));
    if (!next_member(self))
        self->read = read_nothing;
    return self;
}

unpacker *open_member(const char *name, const char *bytes, size_t length, int index) {
    unpacker *self = new_archive(name);
    archive_read_support_format_zip_seekable(self->state);
    if (archive_read_open_memory(self->state, bytes, length) != ARCHIVE_OK)
        damaged(name, archive_error_string(self->state));
    for (int i = 0; i <= index; i++)
        next_member(self);
    return self;
}

char **list_members(const char *name, const char *bytes, size_t length, int *count) {
    unpacker *self = open_member(name, bytes, length, -1);
    char **names = NULL;
    *count = 0;
    for (const char *member; (member = next_member(self));) {
        names = reallocate(names, (size_t)*count + 1, sizeof *names);
        names[(*count)++] = copy_text(member, strlen(member));
    }
    close_unpacker(self);
    return names;
}
#endif
