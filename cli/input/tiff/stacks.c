/* What microscopy's programs write in a TIFF's description. */
#include "input/tiff/tiff.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

/* Or 1 if the key is absent. */
static int64_t number_after(const char *text, const char *key) {
    text = strstr(text, key);
    const int64_t value = text ? strtoll(text + strlen(key), NULL, 10) : 1;
    return value < 1 ? 1 : value > INT32_MAX ? INT32_MAX : value;
}

/* ImageJ lists only the first image of a large stack. The rest follow its pixels. */
static void add_unlisted(const tiff_handle *handle, int64_t images, tiff_contents *found) {
    const tiff_page first = *found->pages;
    const uint64_t start = TIFFGetStrileOffset(handle->tiff, 0);
    const double bytes = (double)first.width * first.height * first.samples * first.bits / 8;
    if (found->count > 1 || first.compression != COMPRESSION_NONE || first.tile_width ||
        first.planar || start == 0 || bytes < 1 || first.bits % 8 != 0 ||
        first.bits & (first.bits - 1) ||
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

/* ImageJ's `order` names its dimensions from the quickest on. The pages are put in the usual one:
 * c, z, t. */
static void arrange_imagej(const reader *self, const char *text, tiff_contents *found) {
    static const char usual[] = "czt";
    int64_t lengths[] = {number_after(text, "\nchannels="), number_after(text, "\nslices="),
                         number_after(text, "\nframes=")};
    /* An image of 48-bit colour has three channels by its description, and all on one page. */
    if (found->pages->samples > 1 && number_after(text, "\nimages=") != found->count)
        return;
    if (lengths[0] > MAX_TIFF_CHANNELS || found->count % lengths[0] != 0)
        fail("%s has %" PRId64 " images, which cannot be the %" PRId64
             " channels that it describes",
             self->in->name, found->count, lengths[0]);
    found->channel_pages = (int)lengths[0];
    found->volume_pages = lengths[1] > 1 && lengths[2] > 1 ? lengths[1] : 0;
    const char *order = strstr(text, "\norder=");
    if (!order)
        return;
    order += strlen("\norder=");
    order += strncasecmp(order, "xy", 2) == 0 ? 2 : 0;
    int64_t strides[3] = {0};
    int64_t stride = 1;
    for (; *order && strchr(usual, *order | ' ') && stride <= found->count; order++) {
        const ptrdiff_t dim = strchr(usual, *order | ' ') - usual;
        strides[dim] = strides[dim] ? 0 : stride;
        stride *= lengths[dim];
    }
    if (stride != found->count || !strides[0] || !strides[1] || !strides[2])
        fail("%s: the order and the sizes that ImageJ describes do not fit its %" PRId64 " images",
             self->in->name, found->count);
    tiff_page *sorted = allocate((size_t)found->count, sizeof *sorted);
    for (int64_t i = 0; i < found->count; i++)
        sorted[i] =
            found->pages[i % lengths[0] * strides[0] + i / lengths[0] % lengths[1] * strides[1] +
                         i / lengths[0] / lengths[1] * strides[2]];
    free(found->pages);
    found->pages = sorted;
}

/* Aperio, Leica, Philips, Akoya and Ventana, by their descriptions, and Hamamatsu by its tag. */
static bool is_slide(TIFF *tiff, const char *text) {
    static const char *const signs[] = {"Aperio",          "<scn",        "DPUfsImport",
                                        "PerkinElmer-QPI", "Label_Image", "Label Image",
                                        "level=0 mag="};
    enum { HAMAMATSU_FORMAT = 65420 };
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strstr(text, signs[i]))
            return true;
    return TIFFFindField(tiff, HAMAMATSU_FORMAT, TIFF_ANY) != NULL;
}

/* The rest are smaller copies, and pictures of the glass and its label. */
static void keep_largest_pages(const reader *self, tiff_contents *found) {
    tiff_page largest = *found->pages;
    for (const tiff_page *page = found->pages; page < found->pages + found->count; page++)
        if ((uint64_t)page->width * page->height > (uint64_t)largest.width * largest.height)
            largest = *page;
    int64_t kept = 0;
    for (const tiff_page *page = found->pages; page < found->pages + found->count; page++)
        if (page->width == largest.width && page->height == largest.height)
            found->pages[kept++] = *page;
    if (kept < found->count && !(self->flags & READ_QUIETLY))
        note("%s is a slide: its smaller images are passed over", self->in->name);
    found->count = kept;
}

void arrange_stack(const reader *self, const tiff_handle *handle, tiff_contents *found) {
    const char *text = tiff_description(handle->tiff);
    const bool grey = found->pages->samples == 1;
    if (strstr(text, "\"truncated\": true"))
        fail("%s lists only the first page of its stack; save it without truncate", self->in->name);
    if (is_from_imagej(text)) {
        const int64_t images = number_after(text, "\nimages=");
        if (images > found->count && (grey || found->count == 1))
            add_unlisted(handle, images, found);
        arrange_imagej(self, text, found);
    } else if (is_ome(text)) {
        if (!arrange_ome(self, text, found) && found->count > 1 && !(self->flags & READ_QUIETLY))
            note(
                "%s: its OME description does not place all its images, so they are taken as pages",
                self->in->name);
    } else if (is_slide(handle->tiff, text)) {
        keep_largest_pages(self, found);
        if (grey && strstr(text, "PerkinElmer-QPI") && found->count <= MAX_TIFF_CHANNELS)
            found->channel_pages = (int)found->count;
    }
}
