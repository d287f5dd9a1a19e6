/* Writes samples as text, raw bytes, .npy, an image or a sound. */
#ifndef CLI_OUTPUT_ARRAY_H
#define CLI_OUTPUT_ARRAY_H

#include "formats/reader.h"

typedef struct array_writer {
    const struct array_form *form;
    FILE *stream;
    const reader *like; /* the input, whose channels, depth and rate are kept; may be NULL */
    bty_array array;    /* its type and shape alone */
    void *state;

    /* The form's `begin` may change these. Floats are rounded and clipped to an integer type. */
    bty_type type;
    int bits;
    int64_t row_length; /* `put` is given whole rows of this many samples */

    char *rows;
    int64_t waiting, written, clipped;
} array_writer;

typedef struct array_form {
    const char *missing_package;
    /* These fail if the form cannot hold the array. `begin` and `end` may be NULL. */
    void (*begin)(array_writer *self);
    void (*put)(array_writer *self, const void *samples, int64_t count);
    void (*end)(array_writer *self);
    bool is_plain; /* after any header come the samples' own bytes */
} array_form;

extern const array_form tsv_form, csv_form, png_form, tiff_form, wav_form;

/* From --format or the extension of -o. Without either it is text, or with --dtype a file is raw.
 * With `media`, images and sounds are allowed. */
const array_form *choose_array_form(const options *given, bool media);

/* `array` needs no data: the samples follow in C order, in any number of calls. */
array_writer begin_array(FILE *stream, const array_form *form, const bty_array *array,
                         const reader *like);
void write_samples(array_writer *self, const void *samples, int64_t count);
void end_array(array_writer *self);
/* All three, for a contiguous array. */
void write_array(FILE *stream, const array_form *form, const bty_array *array, const reader *like);

/* An array as pictures. The last dimension is channels if the input had them, or is short. */
typedef struct picture {
    int64_t pages, height, width, channels;
} picture;

picture picture_of(const array_writer *self, const char *form_name);

#endif
