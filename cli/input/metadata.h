/* What an image or a sound says about itself besides its samples, so that a result can say it
 * too. */
#ifndef CLI_INPUT_METADATA_H
#define CLI_INPUT_METADATA_H

#include "app/report.h"

/* Each kind is kept by the formats that can hold it, and otherwise named in a remark. */
typedef enum record_kind {
    ICC_PROFILE,
    EXIF_BLOCK,
    TIFF_TAG,     /* `id` is its number, and `type` its TIFFDataType */
    TIFF_PALETTE, /* ImageJ's colours for grey levels */
    PNG_CHUNK,    /* `id` is its four letters */
    SOUND_STRING, /* `id` is libsndfile's */
    CHANNEL_MAP,
    NOT_KEPT
} record_kind;

typedef struct record {
    record_kind kind;
    const char *name; /* for the remark */
    uint32_t id, type;
    size_t count; /* of elements */
    void *data;   /* followed by a null */
    bool written;
} record;

/* TIFF's and EXIF's numbers. */
enum { UPRIGHT = 1, LAST_ORIENTATION = 8 };
enum { NO_UNIT = 1, PER_INCH = 2, PER_CENTIMETRE = 3 };

typedef struct metadata {
    record *records;
    int count;
    double resolution[2]; /* across and down, or 0 */
    int resolution_unit;
    int orientation;
    /* As TIFF numbers them. A compression of 0 is one that loses detail, or is not TIFF's. */
    uint16_t compression, predictor, photometric;
    bool big_endian, premultiplied;
} metadata;

metadata *new_metadata(void);
void free_metadata(metadata *self);

/* Copies `count` elements of `size` bytes. */
record *add_record(metadata *self, record_kind kind, const char *name, const void *data,
                   size_t count, size_t size);
/* The first of this kind with this id, or NULL. */
record *find_record(const metadata *self, record_kind kind, uint32_t id);

/* For a result of which some of this no longer holds: what is about its rows and columns, or about
 * the values of its samples. A remark then names what is not kept. */
void disown_picture(metadata *self);
void disown_calibration(metadata *self);
/* Adds the block, and takes the orientation from it. */
void add_exif(metadata *self, const unsigned char *bytes, size_t length);
enum { SHORT_EXIF_BYTES = 26 };
/* A block that holds nothing but the orientation. */
void make_exif(int orientation, unsigned char bytes[SHORT_EXIF_BYTES]);

#endif
