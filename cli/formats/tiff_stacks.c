/* What microscopy's programs write in a TIFF's description. */
#include "formats/tiff.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *description_of(TIFF *tiff) {
    const char *text = NULL;
    return TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &text) && text ? text : "";
}

bool is_from_imagej(TIFF *tiff) {
    return strncmp(description_of(tiff), "ImageJ=", 7) == 0;
}

/* Or 1 if the key is absent. */
static int64_t number_after(const char *text, const char *key) {
    text = strstr(text, key);
    const int64_t value = text ? strtoll(text + strlen(key), NULL, 10) : 1;
    return value < 1 ? 1 : value > INT32_MAX ? INT32_MAX : value;
}

/* ImageJ lists only the first image of a large stack. The rest follow its pixels. */
static void add_unlisted(const tiff_handle *handle, int64_t images, tiff_contents *found) {
    const tiff_page first = *found->pages;
    uint16_t compression = 0;
    TIFFGetFieldDefaulted(handle->tiff, TIFFTAG_COMPRESSION, &compression);
    const uint64_t start = TIFFGetStrileOffset(handle->tiff, 0);
    const double bytes = (double)first.width * first.height * first.samples * first.bits / 8;
    if (found->count > 1 || compression != COMPRESSION_NONE || first.tile_width || first.planar ||
        start == 0 || bytes < 1 || first.bits % 8 != 0 || first.bits & (first.bits - 1) ||
        (double)start + (double)images * bytes > (double)handle->in->end)
        fail("%s is cut short: it holds %" PRId64 " of the %" PRId64
             " images that ImageJ describes",
             handle->in->name, found->count, images);
    found->pages = reallocate(found->pages, (size_t)images, sizeof first);
    for (found->count = 0; found->count < images; found->count++) {
        found->pages[found->count] = first;
        found->pages[found->count].pixels = start + (uint64_t)found->count * (uint64_t)bytes;
    }
}

/* `run` consecutive pages are of one channel. */
static void gather_channels(const reader *self, int64_t channels, int64_t run,
                            tiff_contents *found) {
    if (channels > MOST_TIFF_CHANNELS || found->count % (channels * run) != 0)
        fail("%s has %" PRId64 " images, which cannot be the %" PRId64
             " channels that it describes",
             self->in->name, found->count, channels);
    tiff_page *gathered = allocate((size_t)found->count, sizeof *gathered);
    for (int64_t i = 0; i < found->count; i++)
        gathered[(i / (run * channels) * run + i % run) * channels + i / run % channels] =
            found->pages[i];
    free(found->pages);
    found->pages = gathered;
    found->channel_pages = (int)channels;
}

/* Channels are told apart only in a file that holds one whole image. */
static void arrange_ome(const reader *self, const char *text, tiff_contents *found) {
    const char *order = strstr(text, "DimensionOrder=\"XY");
    const int64_t channels = number_after(text, " SizeC=\"");
    const int64_t depths = number_after(text, " SizeZ=\"");
    const int64_t times = number_after(text, " SizeT=\"");
    if (!order || channels == 1)
        return;
    if (found->count % channels != 0 || found->count / channels != depths * times) {
        if (!(self->flags & READ_QUIETLY))
            note("%s is not one whole OME image, so its channels are taken as pages",
                 self->in->name);
        return;
    }
    int64_t run = 1;
    for (order += strlen("DimensionOrder=\"XY");
         run <= found->count && (*order == 'Z' || *order == 'T'); order++)
        run *= *order == 'Z' ? depths : times;
    gather_channels(self, channels, run <= found->count ? run : 1, found);
}

void arrange_stack(const reader *self, const tiff_handle *handle, tiff_contents *found) {
    const char *text = description_of(handle->tiff);
    const bool grey = found->pages->samples == 1;
    if (strstr(text, "\"truncated\": true"))
        fail("%s lists only the first page of its stack; save it without truncate", self->in->name);
    if (is_from_imagej(handle->tiff)) {
        const int64_t images = number_after(text, "\nimages=");
        if (images > found->count && (grey || found->count == 1))
            add_unlisted(handle, images, found);
        gather_channels(self, grey ? number_after(text, "\nchannels=") : 1, 1, found);
    } else if (grey && strstr(text, "<OME")) {
        arrange_ome(self, text, found);
    }
}
