/* Writes samples as text, raw bytes, .npy, an image or a sound. */
#ifndef CLI_OUTPUT_ARRAYS_ARRAY_H
#define CLI_OUTPUT_ARRAYS_ARRAY_H

#include "input/reader.h"
#include "output/file.h"

/* What a result inherits from its input. */
typedef struct heritage {
    const reader *input;  /* its channels, depth, rate and metadata */
    bool new_levels;      /* the samples span their type, and no longer mean what the input's did */
    const uint8_t *valid; /* if not null, 0 for each pixel that is missing */
    bool keeps_nodata;    /* missing samples hold the input's nodata value, and are not NaN */
} heritage;

typedef struct array_writer {
    const struct array_form *form;
    FILE *stream;
    const reader *like; /* these four are the heritage; `like` may be NULL */
    bool new_levels;
    const uint8_t *valid;
    bool keeps_nodata;
    bty_array array; /* its type and shape alone */
    void *state;

    /* The form's `begin` may change these. Floats are rounded and clipped to an integer type. */
    bty_type type;
    int bits;
    int64_t row_length; /* `put` is given whole rows of this many samples */
    double gain;        /* that samples are multiplied by */
    bool kept_resolution, kept_nodata, kept_mask;

    bool turns; /* each page is turned upright, as the form cannot say which way is up */
    int64_t height, width;

    char *rows;
    int64_t waiting, written, clipped;
} array_writer;

typedef struct array_form {
    const char *name, *missing_package;
    /* These fail if the form cannot hold the array. `begin` and `end` may be NULL. */
    void (*begin)(array_writer *self);
    void (*put)(array_writer *self, const void *samples, int64_t count);
    void (*end)(array_writer *self);
    bool is_plain; /* after any header come the samples' own bytes */
} array_form;

extern const array_form tsv_form, csv_form, png_form, tiff_form, wav_form;

/* From --format or the extension of -o. Without either it is text, or raw if the samples were and
 * it goes to a file. With `media`, images and sounds are allowed. */
const array_form *choose_array_form(const output_settings *given, bool from_raw, bool media);

/* `array` needs no data: the samples follow in C order, in any number of calls. */
array_writer begin_array(FILE *stream, const array_form *form, const bty_array *array,
                         heritage from);
void write_samples(array_writer *self, const void *samples, int64_t count);
void end_array(array_writer *self);
/* All three, for a contiguous array. */
void write_array(FILE *stream, const array_form *form, const bty_array *array, heritage from);

/* Whether the last dimension is channels: the input had them, or it is short. */
bool ends_in_channels(const reader *like, const bty_array *array);

/* An array as pictures. */
typedef struct picture {
    int64_t pages, height, width, channels;
} picture;

picture picture_of(const array_writer *self, const char *form_name);

/* The metadata, which is empty if there is no input. */
const metadata *metadata_of(const array_writer *self);
/* The input's record, or NULL. It counts as kept from then on. */
const record *keep_record(const array_writer *self, record_kind kind, uint32_t id);

#endif
