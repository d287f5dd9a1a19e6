/* Which of a TIFF's images are its pages, and what they hold. */
#include "input/tiff/tiff.h"

#include <inttypes.h>
#include <stdlib.h>

tiff_page describe_tiff_page(const tiff_handle *self) {
    TIFF *tiff = self->tiff;
    tiff_page page = {TIFFCurrentDirOffset(tiff), .photometric = PHOTOMETRIC_MINISBLACK};
    uint16_t layout = 0;
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &page.width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &page.height);
    TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &page.tile_width);
    TIFFGetField(tiff, TIFFTAG_TILELENGTH, &page.tile_height);
    TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &page.photometric);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLESPERPIXEL, &page.samples);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_BITSPERSAMPLE, &page.bits);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLEFORMAT, &page.sample_format);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_PLANARCONFIG, &layout);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_COMPRESSION, &page.compression);
    if (TIFFFindField(tiff, TIFFTAG_PREDICTOR, TIFF_ANY) && page.compression != COMPRESSION_NONE &&
        !TIFFFieldPassCount(TIFFFindField(tiff, TIFFTAG_PREDICTOR, TIFF_ANY)))
        TIFFGetField(tiff, TIFFTAG_PREDICTOR, &page.predictor);
    page.planar = layout == PLANARCONFIG_SEPARATE;
    if (page.photometric == PHOTOMETRIC_YCBCR && page.compression == COMPRESSION_JPEG &&
        !page.planar) {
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

/* Old versions of GDAL wrote the locale's decimal mark, and on Windows such forms as -1.#INF. */
static void read_nodata(reader *self, TIFF *tiff) {
    size_t length = 0;
    TIFFDataType type = TIFF_NOTYPE;
    const char *stored = get_tiff_tag(tiff, GDAL_NODATA, &length, &type);
    if (!stored || type != TIFF_ASCII)
        return;
    char *text = copy_text(stored, length);
    if (strchr(text, ','))
        *strchr(text, ',') = '.';
    const char *end = scan_number(text + strspn(text, " "), text + length, &self->nodata);
    if (end && *end == '#')
        self->nodata =
            (number){.real = strncmp(end, "#INF", 4) == 0 ? self->nodata.real * INFINITY : NAN};
    self->has_nodata = self->nodata_is_rounded = end && !isnan(self->nodata.real);
    self->nan_is_nodata = end && !self->has_nodata;
    free(text);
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

/* A mask belongs to the latest page before it, if it has that size. */
static void attach_mask(const tiff_handle *handle, tiff_page *page) {
    const tiff_page mask = describe_tiff_page(handle);
    if (mask.width != page->width || mask.height != page->height)
        return;
    if (mask.samples != 1 || mask.bits > 8 ||
        (double)mask.tile_height * fmax(mask.width, mask.tile_width) > MAX_DECODED_BYTES)
        fail("%s has a mask for each channel, or of over 8 bits; save it with one mask or with "
             "nodata",
             handle->in->name);
    page->mask = mask.offset;
}

static void find_pages(tiff_handle *handle, tiff_contents *found) {
    int64_t room = 0;
    for (int64_t directory = 0;; directory++) {
        uint32_t kind = 0;
        TIFFGetField(handle->tiff, TIFFTAG_SUBFILETYPE, &kind);
        if (found->count == room)
            found->pages =
                reallocate(found->pages, (size_t)(room = 2 * room + 1), sizeof *found->pages);
        if (!(kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK))) {
            found->pages[found->count] = describe_tiff_page(handle);
            found->pages[found->count++].directory = directory;
        } else if (!(kind & FILETYPE_REDUCEDIMAGE) && found->count > 0) {
            attach_mask(handle, &found->pages[found->count - 1]);
        }
        if (TIFFLastDirectory(handle->tiff))
            return;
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
        if (page->width < 1 || page->height < 1 || page->width > MAX_IMAGE_WIDTH ||
            band * fmax(page->width, page->tile_width) * page->samples * found->channel_pages *
                    (double)bty_type_size(self->stored_type) >
                MAX_DECODED_BYTES)
            fail("%s claims to be %" PRIu32 " x %" PRIu32 " pixels; a row, or a row of tiles, must "
                 "have from 1 to %d pixels across and at most 4 GiB",
                 self->in->name, page->height, page->width, MAX_IMAGE_WIDTH);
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
    require_tiff(handle, TIFFSetSubDirectory(handle->tiff, found.pages->offset));
    read_nodata(self, handle->tiff);
    if (self->about)
        read_tiff_metadata(handle->tiff, found.pages, self->about);
    const bool from_imagej = is_from_imagej(tiff_description(handle->tiff));
    arrange_stack(self, handle, &found);
    const tiff_page first = *found.pages;
    require_tiff(handle, TIFFSetSubDirectory(handle->tiff, first.offset));
    const int channels = found.channel_pages;
    if (first.samples * channels > MAX_TIFF_CHANNELS)
        fail("%s claims %d channels; the most is %d", self->in->name, first.samples * channels,
             MAX_TIFF_CHANNELS);
    self->channel_pages = picks_columns(self) ? 1 : channels;
    self->white_is_zero = first.photometric == PHOTOMETRIC_MINISWHITE;
    if (first.bits < 16 && first.bits != 8 && first.sample_format == SAMPLEFORMAT_UINT)
        self->white = (1 << first.bits) - 1;
    describe_image(self, type_of(self, &first), first.height, first.width, first.samples * channels,
                   channels > 1 ? 0 : colours_of(handle->tiff, &first));
    if (first.photometric == PHOTOMETRIC_PALETTE && !from_imagej)
        mention_palette(self);
    for (int64_t i = 0; i < found.count; i += channels)
        self->has_mask |= found.pages[i].mask != 0;
    const bool one_size = check_pages(self, &found);
    if (!one_size && !(self->flags & READ_QUIETLY))
        note(
            "%s has pages of several sizes; if some are overviews, take them apart with --per page",
            self->in->name);
    self->pages = found.count / channels;
    self->volume_pages = found.volume_pages;
    if (self->pages > 1) {
        memcpy(self->shape, (int64_t[]){self->pages, first.height, first.width},
               3 * sizeof *self->shape);
        self->ndim = one_size ? 3 : 0;
    }
    return found;
}
