/* .npz: a zip archive of .npy files. To -c its members are columns, which are read in step. */
#include "input/reader.h"
#include "input/unpacker.h"
#include "input/unread.h"

#include <stdlib.h>

static bool recognises(const char *head, size_t length) {
    return starts_with(head, length, "PK\x03\x04") || starts_with(head, length, "PK\x05\x06");
}

#ifndef HAVE_LIBARCHIVE
const format npz_format = {".npz", "libarchive-dev and zlib1g-dev", recognises, NULL, NULL, NULL};
#else
typedef struct member {
    char name[LIST_CHARS];
    source in;
    reader from;
    chunk rest;
} member;

static void open_array(reader *self, int index, const char *name) {
    member *own = (member *)self->state + index;
    snprintf(own->name, sizeof own->name, "%s, member %s", self->in->name, name);
    own->in = source_from(own->name, open_member(own->name, self->in->buffer, self->in->end,
                                                 self->picks[index].column));
    size_t length = 0;
    const char *head = source_peek(&own->in, 16, &length);
    if (!npy_format.recognises(head, length))
        fail("%s is not a .npy array; of zip archives, only .npz is read", own->name);
    own->from = open_reader(&own->in, self->given, READ_COMPANION);
    self->picks[index].type = own->from.picks[0].type;
    const reader *first = &((member *)self->state)->from;
    char shapes[2][SHAPE_CHARS];
    if (strcmp(format_shape(&own->from, shapes[0]), format_shape(first, shapes[1])) != 0 ||
        own->from.column_major != first->column_major)
        fail("%s (%s) and %s (%s) differ in shape or order", own->name, shapes[0], first->in->name,
             shapes[1]);
}

static void open_npz(reader *self) {
    source_load_all(self->in);
    int count = 0;
    char **names = list_members(self->in->name, self->in->buffer, self->in->end, &count);
    for (int i = 0; i < count; i++) {
        if (has_extension(names[i], (const char *const[]){"npy", NULL}))
            *strrchr(names[i], '.') = 0;
        else
            refuse_unread_archive(self->in->name, names[i]);
    }
    const column_list columns = {count, 1, (const char *const *)names, 0};
    char list[LIST_CHARS];
    if (count == 0)
        fail("%s holds no arrays", self->in->name);
    if (count > 1 && !picks_columns(self))
        fail("%s holds several arrays; %s: %s", self->in->name,
             self->flags & READ_COMPANION ? "save one alone" : "choose with -c",
             list_columns(columns, list));
    pick_columns(self, columns);
    self->channel_names = NULL;
    self->state = allocate((size_t)self->field_count, sizeof(member));
    for (int i = 0; i < self->field_count; i++)
        open_array(self, i, names[self->picks[i].column]);
    const reader *first = &((member *)self->state)->from;
    self->stored_type = first->stored_type;
    self->ndim = first->ndim;
    self->column_major = first->column_major;
    memcpy(self->shape, first->shape, sizeof self->shape);
    for (int i = 0; i < count; i++)
        free(names[i]);
    free(names);
}

static bool next_rows(reader *self, chunk *out) {
    member *members = self->state;
    out->rows = INT64_MAX;
    for (member *own = members; own < members + self->field_count; own++) {
        if (own->rest.rows == 0)
            next_chunk(&own->from, &own->rest);
        out->rows = own->rest.rows < out->rows ? own->rest.rows : out->rows;
    }
    for (int i = 0; out->rows > 0 && i < self->field_count; i++) {
        out->fields[i] = members[i].rest.fields[0];
        skip_rows(&members[i].from, &members[i].rest, out->rows);
    }
    return out->rows > 0;
}

static void close_npz(reader *self) {
    for (member *own = self->state; own < (member *)self->state + self->field_count; own++) {
        close_reader(&own->from);
        source_close(&own->in);
    }
}

const format npz_format = {".npz", NULL, recognises, open_npz, next_rows, close_npz};
#endif
