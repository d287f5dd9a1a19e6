/* Which of a TIFF's images are its pages, and what they hold. */
#include "formats/tiff.h"

#include <inttypes.h>
#include <stdlib.h>

enum { GDAL_NODATA = 42113 };

tiff_page describe_tiff_page(const tiff_handle *self) {
    TIFF *tiff = self->tiff;
    tiff_page page = {TIFFCurrentDirOffset(tiff), .photometric = PHOTOMETRIC_MINISBLACK};
    uint16_t layout = 0;
    uint16_t compression = 0;
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &page.width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &page.height);
    TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &page.tile_width);
    TIFFGetField(tiff, TIFFTAG_TILELENGTH, &page.tile_height);
    TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &page.photometric);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLESPERPIXEL, &page.samples);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_BITSPERSAMPLE, &page.bits);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLEFORMAT, &page.sample_format);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_PLANARCONFIG, &layout);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_COMPRESSION, &compression);
    page.planar = layout == PLANARCONFIG_SEPARATE;
    if (page.photometric == PHOTOMETRIC_YCBCR && compression == COMPRESSION_JPEG && !page.planar) {
        TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
        page.photometric = PHOTOMETRIC_RGB;
    }
    uint32_t depth = 1;
    if (TIFFGetField(tiff, TIFFTAG_IMAGEDEPTH, &depth) && depth != 1)
        fail("%s has pages that are volumes; save it with a page for each plane", self->in->name);
    uint16_t subsampling[2] = {1, 1};
    if (page.photometric == PHOTOMETRIC_YCBCR)
        TIFFGetFieldDefaulted(tiff, TIFFTAG_YCBCRSUBSAMPLING, &subsampling[0], &subsampling[1]);
    if (subsampling[0] != 1 || subsampling[1] != 1)
        fail("%s has subsampled YCbCr, and so no sample for each pixel; save it as RGB",
             self->in->name);
    return page;
}

static bty_type type_of(const reader *self, const tiff_page *page) {
    const int size_bits = page->bits <= 8 ? 0 : page->bits <= 16 ? 1 : page->bits <= 32 ? 2 : 3;
    const bty_type floats[] = {0, BTY_F16, BTY_F32, BTY_F64};
    const uint16_t kind = page->sample_format;
    if (kind == SAMPLEFORMAT_COMPLEXINT || kind == SAMPLEFORMAT_COMPLEXIEEEFP)
        fail("%s holds complex numbers, which cannot be counted", self->in->name);
    if (page->bits < 1 || page->bits > 64 ||
        (kind == SAMPLEFORMAT_IEEEFP && (page->bits != 8 << size_bits || size_bits == 0)))
        fail("%s has samples of %d bits; integers may have 1 to 64, and floats 16, 32 or 64",
             self->in->name, page->bits);
    return kind == SAMPLEFORMAT_IEEEFP
               ? floats[size_bits]
               : (bty_type)(BTY_U8 + 2 * size_bits + (kind == SAMPLEFORMAT_INT));
}

/* Whether the tag comes with a count depends on whether this libtiff knows it. */
static void read_nodata(reader *self, TIFF *tiff) {
    const TIFFField *tag = TIFFFindField(tiff, GDAL_NODATA, TIFF_ANY);
    const char *text = NULL;
    uint32_t count = 0;
    if (!tag || TIFFFieldDataType(tag) != TIFF_ASCII ||
        !(TIFFFieldPassCount(tag) ? TIFFGetField(tiff, GDAL_NODATA, &count, &text)
                                  : TIFFGetField(tiff, GDAL_NODATA, &text)) ||
        !text)
        return;
    const char *end = text + strnlen(text, TIFFFieldPassCount(tag) ? count : SIZE_MAX / 2);
    while (text < end && *text == ' ')
        text++;
    self->has_nodata = scan_number(text, end, &self->nodata) && !isnan(self->nodata.real);
}

static int colours_of(TIFF *tiff, const tiff_page *page) {
    const int colours = page->photometric == PHOTOMETRIC_RGB ? 3
                        : page->photometric == PHOTOMETRIC_SEPARATED
                            ? 4
                            : page->photometric <= PHOTOMETRIC_MINISBLACK;
    uint16_t count = 0;
    const uint16_t *extras = NULL;
    TIFFGetFieldDefaulted(tiff, TIFFTAG_EXTRASAMPLES, &count, &extras);
    const bool alpha = count == 1 && extras[0] != EXTRASAMPLE_UNSPECIFIED;
    return page->samples == colours + alpha ? colours : 0;
}

static void find_pages(tiff_handle *handle, tiff_contents *found) {
    int64_t room = 0;
    for (bool more = true; more;) {
        uint32_t kind = 0;
        TIFFGetField(handle->tiff, TIFFTAG_SUBFILETYPE, &kind);
        if (found->count == room)
            found->pages =
                reallocate(found->pages, (size_t)(room = 2 * room + 1), sizeof *found->pages);
        if (!(kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)))
            found->pages[found->count++] = describe_tiff_page(handle);
        more = !TIFFLastDirectory(handle->tiff);
        if (more)
            require_tiff(handle, TIFFReadDirectory(handle->tiff));
    }
}

/* Returns whether they are all of one size. */
static bool check_pages(const reader *self, const tiff_contents *found) {
    bool one_size = true;
    for (int64_t i = 0; i < found->count; i++) {
        const tiff_page *page = &found->pages[i];
        const tiff_page *leader = &found->pages[i - i % found->channel_pages];
        if (page->samples != found->pages->samples || type_of(self, page) != self->stored_type ||
            page->width != leader->width || page->height != leader->height)
            fail("%s: image %" PRId64 " differs from those before it in channels, type or size; "
                 "save them as separate files",
                 self->in->name, i);
        const double band = page->tile_width ? page->tile_height : 1;
        if (page->width < 1 || page->height < 1 || page->width > MOST_IMAGE_WIDTH ||
            band * fmax(page->width, page->tile_width) * page->samples * found->channel_pages *
                    (double)bty_type_size(self->stored_type) >
                MOST_DECODED_BYTES)
            fail("%s claims to be %" PRIu32 " x %" PRIu32 " pixels; a row, or a row of tiles, must "
                 "have from 1 to %d pixels across and at most 4 GiB",
                 self->in->name, page->height, page->width, MOST_IMAGE_WIDTH);
        one_size =
            one_size && page->width == found->pages->width && page->height == found->pages->height;
    }
    return one_size;
}

tiff_contents list_tiff_pages(reader *self, tiff_handle *handle) {
    tiff_contents found = {.channel_pages = 1};
    find_pages(handle, &found);
    if (found.count == 0)
        fail("%s lists only overviews and masks; a camera's raw image is not read", self->in->name);
    const tiff_page first = *found.pages;
    if (TIFFCurrentDirOffset(handle->tiff) != first.offset)
        require_tiff(handle, TIFFSetSubDirectory(handle->tiff, first.offset));
    const int colours = colours_of(handle->tiff, &first);
    read_nodata(self, handle->tiff);
    arrange_stack(self, handle, &found);
    const int channels = found.channel_pages;
    if (first.samples > MOST_TIFF_CHANNELS)
        fail("%s claims %d channels; the most is %d", self->in->name, first.samples,
             MOST_TIFF_CHANNELS);
    self->channel_pages = channels > 1 && !picks_columns(self);
    self->white_is_zero = first.photometric == PHOTOMETRIC_MINISWHITE;
    describe_image(self, type_of(self, &first), first.height, first.width,
                   first.samples * found.channel_pages, channels > 1 ? 0 : colours);
    if (first.photometric == PHOTOMETRIC_PALETTE && !is_from_imagej(handle->tiff))
        mention_palette(self);
    const bool one_size = check_pages(self, &found);
    if (!one_size && !(self->flags & READ_QUIETLY))
        note(
            "%s has pages of several sizes; if some are overviews, take them apart with --per page",
            self->in->name);
    self->pages = found.count / channels;
    if (self->pages > 1) {
        memcpy(self->shape, (int64_t[]){self->pages, first.height, first.width},
               3 * sizeof *self->shape);
        self->ndim = one_size ? 3 : 0;
    }
    return found;
}
