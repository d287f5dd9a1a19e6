/* What the reader and the writer of TIFF share: libtiff's errors, and the pages of a file. */
#ifndef CLI_INPUT_TIFF_TIFF_H
#define CLI_INPUT_TIFF_TIFF_H

#include "input/reader.h"

#include <tiffio.h>

enum { MAX_TIFF_CHANNELS = 4096 };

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
    int64_t directory; /* its number among all the file's images */
    uint32_t width, height;
    uint32_t tile_width, tile_height; /* 0 if it is in strips */
    uint16_t samples, bits, sample_format, photometric, compression, predictor;
    bool planar;
    uint64_t pixels; /* if not 0, the offset of plain rows that no directory describes */
    uint64_t mask;   /* if not 0, the offset of the image that says which pixels are valid */
} tiff_page;

/* Of the handle's current image. It also has JPEG's YCbCr decoded to RGB. */
tiff_page describe_tiff_page(const tiff_handle *self);

typedef struct tiff_contents {
    tiff_page *pages;
    int64_t count;
    int channel_pages;    /* how many consecutive pages are the channels of one */
    int64_t volume_pages; /* as a reader has it */
} tiff_contents;

/* Follows what ImageJ, OME or a slide scanner says in the first page's description. The list then
 * holds the pages of full size in order, with the channels of each side by side. */
void arrange_stack(const reader *self, const tiff_handle *handle, tiff_contents *found);
const char *tiff_description(TIFF *tiff);

static inline bool is_from_imagej(const char *description) {
    return strncmp(description, "ImageJ=", 7) == 0;
}

static inline bool is_ome(const char *description) {
    return strstr(description, "<OME") || strstr(description, ":OME ");
}

/* Returns false, with the list unchanged, if the XML does not describe these pages. */
bool arrange_ome(const reader *self, const char *xml, tiff_contents *found);
/* The XML for the same planes in the order that arrange_ome() gives them, and of another type. The
 * caller frees it. Returns NULL unless it describes just this many pages. */
char *rewrite_ome(const char *xml, bty_type type, int64_t pages);

enum { GDAL_METADATA = 42112, GDAL_NODATA = 42113, IMAGEJ_COUNTS = 50838, IMAGEJ_METADATA = 50839 };

/* The elements of a tag that libtiff may not know, or NULL. Sets *count and *type. */
const void *get_tiff_tag(TIFF *tiff, uint32_t tag, size_t *count, TIFFDataType *type);
void set_tiff_tag(TIFF *tiff, uint32_t tag, TIFFDataType type, const void *data, size_t count);
/* Of the current image. */
void read_tiff_metadata(TIFF *tiff, const tiff_page *page, metadata *out);

/* libtiff stops inflating once it has the pixels, and so may never reach the checksum. This follows
 * the decoded rows of a strip or a tile. Start with all zero. */
typedef struct deflate_check {
    uint32_t sum;
    bool started;
    char *row; /* the caller frees it */
} deflate_check;

void add_decoded_row(deflate_check *self, TIFF *tiff, const tiff_page *page, const char *row,
                     size_t bytes);
/* Fails if the strip or the tile is damaged. */
void finish_deflate_check(deflate_check *self, const tiff_handle *handle, uint32_t strip);

/* Lists the pages, and describes them to the reader. The caller frees `pages`. */
tiff_contents list_tiff_pages(reader *self, tiff_handle *handle);

#endif
