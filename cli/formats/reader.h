/* The interface of every input format: samples as stored, a chunk at a time and in order. */
#ifndef CLI_FORMATS_READER_H
#define CLI_FORMATS_READER_H

#include "options.h"
#include "source.h"

typedef struct chunk {
    const void *data; /* rows of one sample per channel; valid until the next chunk */
    bty_type type;
    int64_t rows;
    bool whole_numbers; /* a float type holds integers, only so that some can be missing */
} chunk;

typedef struct reader {
    const struct format *format;
    source *in;
    const options *given;
    bool quiet; /* on a second reading, remarks have already been made */
    void *state;

    bty_type type; /* 0 if it can differ from chunk to chunk */
    int channels;
    const char *const *channel_names; /* or NULL */
    char shape[128];                  /* such as "300 x 451", without the channels; "" if unknown */
    bool column_major;
} reader;

typedef struct format {
    const char *name;
    const char *missing_package; /* if this build cannot read it */
    bool (*recognises)(const char *head, size_t length);
    /* These fail with a message that names the file. */
    void (*open)(reader *self);
    bool (*next)(reader *self, chunk *out);
    void (*close)(reader *self); /* frees what `state` points to; may be NULL */
} format;

extern const format npy_format, png_format, raw_format, text_format;
/* Ends with NULL. */
extern const format *const formats[];

reader open_reader(source *in, const options *given, bool quiet);
void close_reader(reader *self);

/* The rest of the source as elements of the reader's type, for formats that end in a plain array.
 */
typedef struct plain_array {
    int64_t left; /* elements; -1 reads to the end */
    bool swapped;
    char *buffer;
} plain_array;

bool next_of_plain_array(reader *self, chunk *out);
void close_plain_array(reader *self);

static inline bool host_is_little_endian(void) {
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
}

static inline bool starts_with(const char *head, size_t length, const char *magic) {
    return length >= strlen(magic) && memcmp(head, magic, strlen(magic)) == 0;
}

#endif
