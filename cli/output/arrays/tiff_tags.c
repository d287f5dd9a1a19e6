#include "output/arrays/tiff_tags.h"

#include "input/elements.h"

#include <inttypes.h>
#include <stdlib.h>

/* Copies the lines of a text, except those that hold any of some words, or start with one that is
 * marked by ^. The list ends with NULL. */
static void put_lines_without(FILE *out, const char *text, const char *const *words) {
    while (*text) {
        const size_t length = strcspn(text, "\n") + (strchr(text, '\n') != NULL);
        char *line = copy_text(text, length);
        const char *const *word = words;
        while (*word &&
               (**word == '^' ? !starts_with(line, length, *word + 1) : !strstr(line, *word)))
            word++;
        fputs(*word ? "" : line, out);
        free(line);
        text += length;
    }
}

/* Whether the result no longer has the input's pages, as a projection does not. */
static bool has_lost_pages(const array_writer *self) {
    return self->like->pages > 1 && picture_of(self, "TIFF").pages != self->like->pages;
}

/* New levels have neither the old display range nor the old calibration of their values. */
static char *describe_for_imagej(const array_writer *self, const char *old, int64_t pages,
                                 int planes) {
    const char *const stale[] = {
        "^images=",   "^channels=", "^order=", self->new_levels ? "^min=" : NULL,
        "^max=",      "^cf=",       "^c0=",    "^c1=",
        "^c2=",       "^c3=",       "^c4=",    "^vunit=",
        "^zeroclip=", NULL};
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_text_stream(&text, &length);
    if (old && has_lost_pages(self))
        put_lines_without(
            out, old,
            (const char *const[]){"^images=", "^channels=", "^order=", "^slices=", "^frames=",
                                  "^spacing=", "^finterval=", "^fps=", NULL});
    else if (old)
        put_lines_without(out, old, stale);
    else
        fprintf(out, "ImageJ=1.11a\nslices=%" PRId64 "\nhyperstack=true\nmode=composite\n", pages);
    fprintf(out, "%simages=%" PRId64 "\n", old && strchr(old, 0)[-1] != '\n' ? "\n" : "",
            pages * planes);
    if (planes > 1)
        fprintf(out, "channels=%d\n", planes);
    fclose(out);
    return text;
}

char *describe_result(const array_writer *self, int64_t pages, int planes) {
    record *old = find_record(metadata_of(self), TIFF_TAG, TIFFTAG_IMAGEDESCRIPTION);
    const char *text = old ? old->data : "";
    char *made = NULL;
    if (is_from_imagej(text))
        made = describe_for_imagej(self, text, pages, planes);
    else if (is_ome(text))
        made = picks_columns(self->like) || has_lost_pages(self)
                   ? NULL
                   : rewrite_ome(text, self->type, pages * planes);
    /* tifffile's shape goes with its own layout of the pixels. */
    else if (old && planes == 1 && !starts_with(text, old->count, "{\"shape\""))
        made = copy_text(text, old->count);
    if (old && made)
        old->written = true;
    return made || planes == 1 ? made : describe_for_imagej(self, NULL, pages, planes);
}

/* The statistics are of other samples, and new levels have no scale, offset or unit. */
static void set_gdal_metadata(const array_writer *self, TIFF *tiff, const record *old) {
    const char *const stale[] = {"name=\"STATISTICS_", self->new_levels ? "role=\"scale\"" : NULL,
                                 "role=\"offset\"", "role=\"unittype\"", NULL};
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_text_stream(&text, &length);
    put_lines_without(out, old->data, stale);
    fclose(out);
    if (strstr(text, "</GDALMetadata>"))
        set_tiff_tag(tiff, GDAL_METADATA, TIFF_ASCII, text, length);
    free(text);
}

/* ImageJ's block starts with a list of (type, count), and a second tag has the size of each entry.
 * The display ranges are pairs of doubles, which become the ends of the type. */
static void reset_display_ranges(const array_writer *self, const record *sizes,
                                 const record *block) {
    const bool big_endian = metadata_of(self)->big_endian;
    const uint32_t *lengths = sizes->data;
    char *bytes = block->data;
    size_t entry = 1;
    size_t at = lengths[0];
    for (size_t kind = 4; kind + 8 <= lengths[0] && lengths[0] <= block->count; kind += 8) {
        const bool is_range =
            load_unsigned(bytes + kind, 4, big_endian) == load_unsigned("rang", 4, true);
        for (uint64_t left = load_unsigned(bytes + kind + 4, 4, big_endian);
             left > 0 && entry < sizes->count && at + lengths[entry] <= block->count;
             left--, at += lengths[entry++]) {
            double ends[] = {0, ldexp(1, self->bits) - 1};
            swap_bytes(ends, sizeof *ends, big_endian == host_is_little_endian() ? 2 : 0);
            for (size_t i = 0; is_range && i + sizeof ends <= lengths[entry]; i += sizeof ends)
                memcpy(bytes + at + i, ends, sizeof ends);
        }
    }
}

static void inherit_file_tags(const array_writer *self, TIFF *tiff) {
    const metadata *about = metadata_of(self);
    const record *sizes = find_record(about, TIFF_TAG, IMAGEJ_COUNTS);
    for (record *each = about->records; each < about->records + about->count; each++) {
        const bool by_channel =
            each->id == GDAL_METADATA || each->id == IMAGEJ_COUNTS || each->id == IMAGEJ_METADATA;
        if (each->kind != TIFF_TAG || each->id == TIFFTAG_IMAGEDESCRIPTION ||
            (by_channel && picks_columns(self->like)) ||
            (by_channel && each->id != GDAL_METADATA && has_lost_pages(self)))
            continue;
        if (each->id == IMAGEJ_METADATA && self->new_levels && sizes && sizes->type == TIFF_LONG)
            reset_display_ranges(self, sizes, each);
        if (each->id == GDAL_METADATA)
            set_gdal_metadata(self, tiff, each);
        else
            set_tiff_tag(tiff, each->id, (TIFFDataType)each->type, each->data, each->count);
        each->written = true;
    }
}

void inherit_tags(array_writer *self, TIFF *tiff, bool first) {
    const metadata *about = metadata_of(self);
    const reader *like = self->like;
    if (first)
        inherit_file_tags(self, tiff);
    if (about->resolution[0] > 0) {
        TIFFSetField(tiff, TIFFTAG_XRESOLUTION, about->resolution[0]);
        TIFFSetField(tiff, TIFFTAG_YRESOLUTION, about->resolution[1]);
        TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, about->resolution_unit);
    }
    if (about->orientation != UPRIGHT)
        TIFFSetField(tiff, TIFFTAG_ORIENTATION, about->orientation);
    const record *profile = picks_columns(self->like) ? NULL : keep_record(self, ICC_PROFILE, 0);
    if (profile)
        TIFFSetField(tiff, TIFFTAG_ICCPROFILE, (uint32_t)profile->count, profile->data);
    char nodata[NUMBER_CHARS] = "nan";
    if (self->keeps_nodata && like->has_nodata)
        format_real(like->nodata.real, nodata);
    if (like->has_nodata || (like->nan_is_nodata && is_float_type(self->type)) ||
        (like->has_mask && !self->keeps_nodata))
        set_tiff_tag(tiff, GDAL_NODATA, TIFF_ASCII, nodata, strlen(nodata));
    self->kept_resolution = self->kept_nodata = true;
}
