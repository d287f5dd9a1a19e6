/* The tags that a result inherits. */
#include "input/tiff/tiff.h"

static const struct {
    uint32_t tag;
    const char *name;
} inherited[] = {
    {TIFFTAG_IMAGEDESCRIPTION, "description"},
    {33550, "georeference"}, /* the pixel scale */
    {33922, "georeference"}, /* tie points */
    {34264, "georeference"}, /* the affine transformation */
    {34735, "georeference"}, /* keys, and their two kinds of parameter */
    {34736, "georeference"},
    {34737, "georeference"},
    {50844, "georeference"}, /* rational polynomial coefficients */
    {GDAL_METADATA, "GDAL metadata"},
    {IMAGEJ_COUNTS, "ImageJ metadata"},
    {IMAGEJ_METADATA, "ImageJ metadata"},
    {TIFFTAG_XMLPACKET, "XMP data"},
    {TIFFTAG_DOCUMENTNAME, "text"},
    {TIFFTAG_MAKE, "text"},
    {TIFFTAG_MODEL, "text"},
    {TIFFTAG_DATETIME, "text"},
    {TIFFTAG_ARTIST, "text"},
    {TIFFTAG_COPYRIGHT, "text"},
};

/* How libtiff passes a tag's count depends on whether, and how, this version knows the tag. */
const void *get_tiff_tag(TIFF *tiff, uint32_t tag, size_t *count, TIFFDataType *type) {
    const TIFFField *known = TIFFFindField(tiff, tag, TIFF_ANY);
    const void *data = NULL;
    uint32_t wide = 0;
    uint16_t narrow = 0;
    if (!known)
        return NULL;
    *type = TIFFFieldDataType(known);
    if (!TIFFFieldPassCount(known) && *type == TIFF_ASCII)
        TIFFGetField(tiff, tag, &data);
    else if (TIFFFieldPassCount(known) && TIFFFieldReadCount(known) == TIFF_VARIABLE2)
        TIFFGetField(tiff, tag, &wide, &data);
    else if (TIFFFieldPassCount(known))
        TIFFGetField(tiff, tag, &narrow, &data);
    *count = data && !TIFFFieldPassCount(known) ? strlen(data) : wide + narrow;
    if (data && *type == TIFF_ASCII)
        *count = strnlen(data, *count);
    return data;
}

void set_tiff_tag(TIFF *tiff, uint32_t tag, TIFFDataType type, const void *data, size_t count) {
    const TIFFFieldInfo unknown = {tag, TIFF_VARIABLE2, TIFF_VARIABLE2, type, FIELD_CUSTOM, 1,
                                   1,   "inherited"};
    if (!TIFFFindField(tiff, tag, TIFF_ANY))
        TIFFMergeFieldInfo(tiff, &unknown, 1);
    if (TIFFFieldPassCount(TIFFFindField(tiff, tag, TIFF_ANY)))
        TIFFSetField(tiff, tag, (uint32_t)(count + (type == TIFF_ASCII)), data);
    else
        TIFFSetField(tiff, tag, data);
}

const char *tiff_description(TIFF *tiff) {
    const char *text = NULL;
    return TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &text) && text ? text : "";
}

static void read_inherited_tags(TIFF *tiff, metadata *out) {
    for (size_t i = 0; i < COUNT_OF(inherited); i++) {
        size_t count = 0;
        TIFFDataType type = TIFF_NOTYPE;
        const void *data = get_tiff_tag(tiff, inherited[i].tag, &count, &type);
        if (!data || count == 0 || type == TIFF_RATIONAL || type == TIFF_SRATIONAL)
            continue;
        record *added =
            add_record(out, TIFF_TAG, inherited[i].name, data, count, (size_t)TIFFDataWidth(type));
        added->id = inherited[i].tag;
        added->type = type;
    }
    record *description = find_record(out, TIFF_TAG, TIFFTAG_IMAGEDESCRIPTION);
    if (description && (is_from_imagej(description->data) || is_ome(description->data)))
        description->name = "stack's description and calibration";
    /* This is all that tifffile says of a plain array, and nobody would miss it. */
    if (description && starts_with(description->data, description->count, "{\"shape\": [") &&
        strchr(description->data, ']') == (char *)description->data + description->count - 2)
        description->written = true;
}

static void read_palette(TIFF *tiff, metadata *out) {
    enum { LEVELS = 256 };
    const uint16_t *colours[3];
    uint16_t joined[3][LEVELS];
    if (!TIFFGetField(tiff, TIFFTAG_COLORMAP, &colours[0], &colours[1], &colours[2]))
        return;
    for (int i = 0; i < 3; i++)
        memcpy(joined[i], colours[i], sizeof joined[i]);
    add_record(out, TIFF_PALETTE, "colour table", joined, LEVELS, 3 * sizeof(uint16_t));
}

void read_tiff_metadata(TIFF *tiff, const tiff_page *page, metadata *out) {
    read_inherited_tags(tiff, out);
    if (page->bits == 8)
        read_palette(tiff, out);
    size_t length = 0;
    const void *profile = get_tiff_tag(tiff, TIFFTAG_ICCPROFILE, &length, &(TIFFDataType){0});
    if (profile)
        add_record(out, ICC_PROFILE, "colour profile", profile, length, 1);
    if (TIFFGetField(tiff, TIFFTAG_EXIFIFD, &(uint64_t){0}))
        add_record(out, NOT_KEPT, "EXIF data", NULL, 0, 0);
    float across = 0;
    float down = 0;
    uint16_t unit = 0;
    uint16_t orientation = 0;
    uint16_t extra_count = 0;
    const uint16_t *extras = NULL;
    TIFFGetField(tiff, TIFFTAG_XRESOLUTION, &across);
    TIFFGetField(tiff, TIFFTAG_YRESOLUTION, &down);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_RESOLUTIONUNIT, &unit);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_ORIENTATION, &orientation);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_EXTRASAMPLES, &extra_count, &extras);
    out->resolution[0] = across;
    out->resolution[1] = down > 0 ? down : across;
    out->resolution_unit = unit;
    out->orientation = orientation;
    out->compression = page->compression;
    out->predictor = page->predictor;
    out->photometric = page->photometric;
    out->big_endian = TIFFIsBigEndian(tiff);
    out->premultiplied = extra_count == 1 && extras[0] == EXTRASAMPLE_ASSOCALPHA;
}
