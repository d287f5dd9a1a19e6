/* What the reader and the writer of TIFF share: libtiff's errors, and the pages of a file. */
#ifndef CLI_FORMATS_TIFF_H
#define CLI_FORMATS_TIFF_H

#include "formats/reader.h"

#include <tiffio.h>

enum { MOST_TIFF_CHANNELS = 4096 };

/* Keeps libtiff from printing. tiff_error() then gives this thread's latest error. */
void catch_tiff_errors(void);
const char *tiff_error(void);

/* A handle with a position of its own, on a source that has been loaded. */
typedef struct tiff_handle {
    TIFF *tiff;
    const source *in;
    uint64_t position;
} tiff_handle;

void open_tiff_handle(tiff_handle *self, const source *in);
/* Fails with libtiff's error unless it succeeded and made nothing up. */
void require_tiff(const tiff_handle *self, bool succeeded);

/* An image of the file that is not an overview or a mask. */
typedef struct tiff_page {
    uint64_t offset;
    uint32_t width, height;
    uint32_t tile_width, tile_height; /* 0 if it is in strips */
    uint16_t samples, bits, sample_format, photometric;
    bool planar;
    uint64_t pixels; /* if not 0, the offset of plain rows that no directory describes */
} tiff_page;

/* Of the handle's current image. It also has JPEG's YCbCr decoded to RGB. */
tiff_page describe_tiff_page(const tiff_handle *self);

typedef struct tiff_contents {
    tiff_page *pages;
    int64_t count;
    int channel_pages; /* consecutive pages that are the channels of one: 1 unless ImageJ or OME say
                          so */
} tiff_contents;

/* Follows what ImageJ or OME say of the pages in the first one's description: puts the channels of
 * each side by side in the list, and adds those that a stack of over 4 GiB leaves unlisted. */
void arrange_stack(const reader *self, const tiff_handle *handle, tiff_contents *found);
bool is_from_imagej(TIFF *tiff);

/* Lists the pages, and describes them to the reader. The caller frees `pages`. */
tiff_contents list_tiff_pages(reader *self, tiff_handle *handle);

#endif
