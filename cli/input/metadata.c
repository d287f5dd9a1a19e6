#include "input/metadata.h"

#include "input/elements.h"

#include <stdlib.h>
#include <string.h>

enum { ORIENTATION_TAG = 274, ENTRY_BYTES = 12 };

metadata *new_metadata(void) {
    metadata *self = allocate(1, sizeof *self);
    self->orientation = UPRIGHT;
    return self;
}

void free_metadata(metadata *self) {
    for (int i = 0; self && i < self->count; i++)
        free(self->records[i].data);
    if (self)
        free(self->records);
    free(self);
}

record *add_record(metadata *self, record_kind kind, const char *name, const void *data,
                   size_t count, size_t size) {
    self->records = reallocate(self->records, (size_t)self->count + 1, sizeof *self->records);
    record *added = &self->records[self->count++];
    *added =
        (record){kind, name, .count = count, .data = copy_text(count ? data : "", count * size)};
    return added;
}

record *find_record(const metadata *self, record_kind kind, uint32_t id) {
    for (int i = 0; i < self->count; i++)
        if (self->records[i].kind == kind && self->records[i].id == id)
            return &self->records[i];
    return NULL;
}

/* EXIF is laid out as a TIFF file is. Its first directory holds the orientation. */
void disown_picture(metadata *self) {
    for (record *each = self->records; each < self->records + self->count; each++)
        each->kind = each->kind == ICC_PROFILE ? each->kind : NOT_KEPT;
    self->resolution[0] = self->resolution[1] = 0;
    self->orientation = UPRIGHT;
}

/* ImageJ's and OME's are in the description, and ImageJ's display ranges in two tags of its own. */
void disown_calibration(metadata *self) {
    enum {
        DESCRIPTION = 270,
        GDAL_METADATA = 42112,
        IMAGEJ_COUNTS = 50838,
        IMAGEJ_METADATA = 50839
    };
    for (record *each = self->records; each < self->records + self->count; each++)
        if (each->kind == TIFF_TAG && (each->id == DESCRIPTION || each->id == GDAL_METADATA ||
                                       each->id == IMAGEJ_COUNTS || each->id == IMAGEJ_METADATA))
            each->kind = NOT_KEPT;
}

void add_exif(metadata *self, const unsigned char *bytes, size_t length) {
    if (length < 8)
        return;
    const bool big_endian = *bytes == 'M';
    const uint64_t directory = load_unsigned(bytes + 4, 4, big_endian);
    const uint64_t entries =
        directory + 2 <= length ? load_unsigned(bytes + directory, 2, big_endian) : 0;
    bool has_more = false;
    for (uint64_t i = 0; i < entries && directory + 2 + (i + 1) * ENTRY_BYTES <= length; i++) {
        const unsigned char *entry = bytes + directory + 2 + i * ENTRY_BYTES;
        const uint64_t value = load_unsigned(entry + 8, 2, big_endian);
        if (load_unsigned(entry, 2, big_endian) != ORIENTATION_TAG)
            has_more = true;
        else if (value >= UPRIGHT && value <= LAST_ORIENTATION)
            self->orientation = (int)value;
    }
    if (has_more)
        add_record(self, EXIF_BLOCK, "EXIF data", bytes, length, 1);
}

void make_exif(int orientation, unsigned char bytes[SHORT_EXIF_BYTES]) {
    static const unsigned char one_entry[SHORT_EXIF_BYTES] = {
        'M', 'M', 0, 42, 0, 0, 0, 8, 0, 1, ORIENTATION_TAG >> 8, ORIENTATION_TAG & 0xff,
        0,   3,   0, 0,  0, 1};
    memcpy(bytes, one_entry, sizeof one_entry);
    bytes[19] = (unsigned char)orientation;
}
