/* The interface of every input format: samples as stored, a chunk at a time and in order. */
#ifndef CLI_FORMATS_READER_H
#define CLI_FORMATS_READER_H

#include "options.h"
#include "source.h"

enum { MOST_FIELDS = BTY_MAX_AXES + 1, MOST_FILE_DIMS = 64 };

/* A column of a chunk. Each row has one value for each of the reader's channels, side by side. */
typedef struct field {
    const void *data; /* valid until the next chunk */
    bty_type type;
    int64_t stride;     /* from row to row, in bytes */
    bool whole_numbers; /* a float type holds integers, only so that some can be missing */
} field;

typedef struct chunk {
    int64_t rows;
    field fields[MOST_FIELDS];
} chunk;

enum {
    READ_QUIETLY = 1,  /* remarks on the file are left to another reading */
    READ_COMPANION = 2 /* -c does not apply */
};

/* With -c, there is a field for each column asked for, then any of weights, and one channel.
 * Without it, there is one field, which has all of the file's channels. */
typedef struct reader {
    const struct format *format;
    source *in;
    const options *given;
    unsigned flags;
    void *state;

    int field_count;
    int picks[MOST_FIELDS];      /* each field's column */
    bty_type types[MOST_FIELDS]; /* 0 if it can differ from chunk to chunk */
    bool has_weights;
    int channels;
    const char *const *channel_names; /* or NULL; these outlive the reader */
    bool has_palette;

    int ndim; /* of the rows; 0 if the file does not say */
    int64_t shape[MOST_FILE_DIMS];
    bool column_major;
} reader;

typedef struct format {
    const char *name;
    const char *missing_package; /* if this build cannot read it */
    bool (*recognises)(const char *head, size_t length);
    /* These fail with a message that names the file. `open` calls pick_columns(). */
    void (*open)(reader *self);
    bool (*next)(reader *self, chunk *out);
    void (*close)(reader *self); /* frees what `state` points to; may be NULL */
} format;

extern const format npy_format, png_format, raw_format, text_format;
/* Ends with NULL. */
extern const format *const formats[];

reader open_reader(source *in, const options *given, unsigned flags);
void close_reader(reader *self);

static inline bool picks_columns(const reader *self) {
    return !(self->flags & READ_COMPANION) && self->given->column_count > 0;
}

/* What a file offers to -c. Channels are numbered from 0, and the columns of tables from 1. */
typedef struct column_list {
    int count, first_number;
    const char *const *names; /* or NULL */
    bty_type type;            /* that they share, or 0 */
} column_list;

enum { LIST_CHARS = 1024 };
/* Their names and numbers, for a message. Returns `text`. */
char *list_columns(column_list columns, char text[LIST_CHARS]);
/* Sets the reader's fields and channels. */
void pick_columns(reader *self, column_list columns);
/* The chunk for rows of `columns` interleaved values. */
chunk interleaved_chunk(const reader *self, const void *data, int columns, int64_t rows);
/* Drops rows from the front. */
void skip_rows(const reader *self, chunk *from, int64_t rows);

enum { SHAPE_CHARS = 128 };
/* Such as "300 x 451". Returns `text`. */
char *format_shape(const reader *self, char text[SHAPE_CHARS]);

static inline bool host_is_little_endian(void) {
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
}

static inline bool starts_with(const char *head, size_t length, const char *magic) {
    return length >= strlen(magic) && memcmp(head, magic, strlen(magic)) == 0;
}

#endif
