/* For formats that end in a plain array: the rest of the source as rows of a fixed size. */
#ifndef CLI_INPUT_FORMATS_PLAIN_H
#define CLI_INPUT_FORMATS_PLAIN_H

#include "input/reader.h"

/* The reader has one channel. */
typedef struct plain_array {
    int64_t rows_left; /* -1 reads to the end */
    bool stops_early;  /* the rest is another rank's */
    size_t row_bytes;
    size_t trailing_bytes; /* after the last row, where columns are stored one by one */
    bty_type types[MAX_FIELDS];
    size_t offsets[MAX_FIELDS]; /* from the start of a row */
    bool swapped[MAX_FIELDS];
    char *buffers[MAX_FIELDS];
} plain_array;

/* Leaves only this rank's rows of a mapped source to be read. */
void keep_share_of_plain_array(reader *self);
bool next_of_plain_array(reader *self, chunk *out);
void close_plain_array(reader *self);

#endif
