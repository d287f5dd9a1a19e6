/* The interface of every input format: samples as stored, a chunk at a time and in order. */
#ifndef CLI_INPUT_READER_H
#define CLI_INPUT_READER_H

#include "input/metadata.h"
#include "input/settings.h"
#include "input/source.h"
#include "store/field.h"

/* Only a table, all of whose columns are wanted, can have more fields. */
enum { MAX_FIELDS = BTY_MAX_AXES + 2 + MAX_GROUP_COLUMNS, MAX_FILE_DIMS = 64 };
/* Of an image: the pixels in a row, and the bytes that must be decoded at once. */
enum { MAX_IMAGE_WIDTH = 1 << 24 };
#define MAX_DECODED_BYTES 0x1p32
/* What a decoder hands out at a time, where it has the choice. It stays in the cache. */
enum { BAND_BYTES = 1 << 20 };

/* All that it points to is valid until the next chunk. */
typedef struct chunk {
    int64_t rows;
    field *fields; /* the reader's own array */
    int64_t page;
    const uint8_t *valid; /* if the file has a mask: 0 for each row that is missing */
    /* With READ_ROWS, for a table: the offset in the source at which each row's line ends. */
    const uint64_t *row_ends;
    const uint32_t *codes; /* of the rows' keys, if the settings have a set of keys */
} chunk;

/* What a reader knows of a field before it reads any. */
typedef struct column_pick {
    int column;
    bty_type type;      /* 0 if it can differ from chunk to chunk */
    bool has_fractions; /* the first rows of a table show that it is not all integers */
} column_pick;

enum {
    READ_QUIETLY = 1,   /* remarks on the file are left to another reading */
    READ_COMPANION = 2, /* -c and the like do not apply */
    READ_ROWS = 4,
    READ_METADATA = 8,
    READ_UNMARKED = 16, /* missing samples keep their stored values */
    /* Another reader of the same columns will follow. If decoding is costly, that one replays a
     * recording of this one's chunks, which must then be read to their end. */
    READ_AGAIN = 32
};

/* With -c, there is one channel, and a field for each column asked for. Those of --weight, --stat
 * and --by follow. Without it, one field has all of the file's channels. */
typedef struct reader {
    const struct format *format;
    source *in;
    const read_settings *given;
    unsigned flags;
    void *state;

    int field_count;
    column_pick *picks; /* these two are for each field, until the reader is closed */
    field *fields;
    bool records, replays; /* see READ_AGAIN */
    uint32_t *codes;
    int64_t code_capacity;
    bool has_weights;
    int channels;
    const char *const *channel_names; /* or NULL; these outlive the reader */
    bool has_palette, white_is_zero;
    int channel_pages; /* if above 1, the pages in the file over which each page's channels lie */
    /* If the file describes several volumes, the consecutive pages that each has, or else -1. */
    int64_t volume_pages;
    double white; /* the level of full brightness, if it is not the greatest of the type; else 0 */
    metadata *about; /* with READ_METADATA. It outlives the reader, and is the caller's to free */
    bool in_place;   /* the latest chunk is the source's own bytes */
    int64_t pages;   /* 0 unless it is an image */
    bty_type stored_type;  /* of an image, a sound or an array, whatever the fields become */
    int sample_bits, rate; /* of a sound */
    size_t first_row;      /* of a table: its offset in the source */

    /* Samples of this value, or that a mask hides, are handed out as NaN, and so integers as
     * floats. */
    bool has_nodata, has_mask;
    bool nodata_is_rounded; /* it is the file's own, which holds it as decimal text */
    bool nan_is_nodata;     /* the file says so, though NaN is missing in any case */
    number nodata;
    chunk unmarked;
    field *marked; /* for each field, and then the memory of each */

    int ndim; /* of the rows; 0 if the file does not say */
    int64_t shape[MAX_FILE_DIMS];
    bool column_major;

    /* Of a shared source. A plain array is divided, and any other is read by one process. */
    bool divisible, elsewhere;
    int64_t rows_before, rows_after; /* that other processes read */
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

extern const format jpeg_format, npy_format, npz_format, png_format, pnm_format, raw_format,
    text_format, tiff_format, wav_format;
/* Only the settings can choose this one. */
extern const format lines_format;
/* Ends with NULL. */
extern const format *const formats[];

/* From its first bytes, which are not passed. Starts any unpacking. */
const format *choose_format(source *in, const read_settings *given);
reader open_reader(source *in, const read_settings *given, unsigned flags);
bool next_chunk(reader *self, chunk *out);
void close_reader(reader *self);
/* A reader that has been opened quietly and closed again, and its source rewound. */
reader describe_input(source *in, const read_settings *given, unsigned flags);

/* After a reader has been closed: readies the input for another, or frees all that it has. */
void rewind_input(source *in, const reader *closed);
void close_input(source *in);

/* With --per page, how many pages there are and which one a chunk is of. Otherwise 1 and 0. */
int64_t pages_apart(const reader *self);
int64_t page_apart(const reader *self, const chunk *rows);
/* Fails unless the inputs have as many channels, and as many pages that are taken apart. */
void check_same_series(const reader *first, const reader *other);
/* Fails unless the samples are one array of levels: no palette, and no pages of several sizes. */
void check_levels(const reader *self);
bool has_alpha(const reader *self);
/* Whether the channels are CMYK. */
bool has_ink(const reader *self);

/* Takes --nodata in place of what the file says, once the reader is open. */
void settle_nodata(reader *self);
bool is_nodata(const reader *self, bty_type type, number value);

static inline bool marks_missing(const reader *self) {
    return (self->has_nodata || self->has_mask) && !(self->flags & READ_UNMARKED);
}

/* The next rows of the format, with NaN for nodata. */
bool next_marked_chunk(reader *self, chunk *out);

static inline bool picks_columns(const reader *self) {
    return !(self->flags & READ_COMPANION) && self->given->columns.count > 0;
}

/* Whether any option names a column that the file must have. */
static inline bool names_columns(const reader *self) {
    const read_settings *given = self->given;
    return picks_columns(self) ||
           (!(self->flags & READ_COMPANION) && (given->by.count > 0 || given->profiled));
}

/* The fields before those of --by. */
static inline int sample_fields(const reader *self) {
    return self->field_count - (self->flags & READ_COMPANION ? 0 : self->given->by.count);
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
/* Whether a name is the one wanted, but for letter case and outer spaces. */
bool is_named(const char *name, const char *wanted);
enum { NO_COLUMN = -1 };
/* The index of the column that a name or a number stands for, or NO_COLUMN. */
int find_column(const char *file, column_list columns, const char *wanted);
/* Sets the reader's fields and channels. */
void pick_columns(reader *self, column_list columns);
/* Adds the fields of --stat and --by. Only a table can have them without -c. */
void pick_other_columns(reader *self, column_list columns);
/* As pick_columns(), for one page of pixels. `colours` is 1 for grey, 3 for RGB, 4 for CMYK, or 0
 * if the channels have no names; one channel more is alpha. */
void describe_image(reader *self, bty_type type, int64_t height, int64_t width, int channels,
                    int colours);
void mention_palette(reader *self);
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
