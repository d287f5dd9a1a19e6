/* OME-TIFF's XML, through Expat. Each Pixels element is an image of Z x C x T planes, and its
 * TiffData elements say which of the file's directories hold them. Planes may also lie in other
 * files. */
#include "input/tiff/tiff.h"

#include <expat.h>
#include <stdlib.h>

enum { UNPLACED = -1, UUID_CHARS = 64 };

/* Where a page belongs. `position` counts Z and T together, in the image's own order. */
typedef struct place {
    int64_t image, position, channel, page;
} place;

typedef struct image {
    char order[3]; /* of Z, C and T, the quickest first */
    int64_t lengths[3];
} image;

typedef struct placing {
    const tiff_contents *found;
    place *places; /* for each page */
    char own_uuid[UUID_CHARS], uuid[UUID_CHARS];
    bool in_uuid, has_data;
    int64_t images, next_page, volume_pages;
    image current;
    int64_t directory, plane, count; /* of the TiffData that is open */
} placing;

static bool is_element(const char *name, const char *wanted) {
    return strcmp(strchr(name, ':') ? strchr(name, ':') + 1 : name, wanted) == 0;
}

static const char *attribute(const char **attributes, const char *name) {
    while (*attributes && strcmp(*attributes, name) != 0)
        attributes += 2;
    return *attributes ? attributes[1] : NULL;
}

static int64_t number_in(const char **attributes, const char *name, int64_t absent) {
    const char *text = attribute(attributes, name);
    return text ? within(strtoll(text, NULL, 10), 1 << 20) : absent;
}

/* SizeC counts every sample of an RGB page, but a plane holds them all. */
static image read_pixels(const char **attributes, int samples) {
    const char *order = attribute(attributes, "DimensionOrder");
    const bool valid = order && strlen(order) == 5 && strchr(order + 2, 'Z') &&
                       strchr(order + 2, 'C') && strchr(order + 2, 'T');
    image found;
    memcpy(found.order, valid ? order + 2 : "CZT", 3);
    for (int i = 0; i < 3; i++) {
        const int64_t length =
            number_in(attributes, (char[]){'S', 'i', 'z', 'e', found.order[i], 0}, 1) /
            (found.order[i] == 'C' ? samples : 1);
        found.lengths[i] = length > 1 ? length : 1;
    }
    return found;
}

static int64_t planes_of(const image *self) {
    return self->lengths[0] * self->lengths[1] * self->lengths[2];
}

/* The consecutive positions that make a volume or a series in time, or -1 if volumes interleave. */
static int64_t volume_pages_of(const image *self) {
    const ptrdiff_t z = (const char *)memchr(self->order, 'Z', 3) - self->order;
    const ptrdiff_t t = (const char *)memchr(self->order, 'T', 3) - self->order;
    if (self->lengths[z] == 1)
        return self->lengths[t];
    return z < t || self->lengths[t] == 1 ? self->lengths[z] : -1;
}

static int by_directory(const void *directory, const void *page) {
    const int64_t difference = *(const int64_t *)directory - ((const tiff_page *)page)->directory;
    return (difference > 0) - (difference < 0);
}

static void place_planes(placing *self, int64_t directory, int64_t plane, int64_t count) {
    const tiff_contents *found = self->found;
    const int64_t last_directory = found->pages[found->count - 1].directory;
    for (; count > 0 && plane < planes_of(&self->current) && directory <= last_directory;
         count--, plane++, directory++) {
        const tiff_page *page =
            bsearch(&directory, found->pages, (size_t)found->count, sizeof *page, by_directory);
        if (!page)
            continue;
        place own = {self->images - 1, 0, 0, page - found->pages};
        for (int64_t i = 0, rest = plane, step = 1; i < 3; rest /= self->current.lengths[i++]) {
            const int64_t length = self->current.lengths[i];
            if (self->current.order[i] == 'C') {
                own.channel = rest % length;
            } else {
                own.position += rest % length * step;
                step *= length;
            }
        }
        self->places[own.page] = own;
        self->next_page = directory + 1;
    }
}

static void start_element(void *state, const char *name, const char **attributes) {
    placing *self = state;
    self->in_uuid = is_element(name, "UUID");
    if (is_element(name, "OME") && attribute(attributes, "UUID"))
        snprintf(self->own_uuid, UUID_CHARS, "%s", attribute(attributes, "UUID"));
    if (is_element(name, "Pixels")) {
        self->current = read_pixels(attributes, self->found->pages->samples);
        const int64_t own = volume_pages_of(&self->current);
        self->volume_pages = self->images++ == 0 || own == self->volume_pages ? own : -1;
        self->has_data = false;
    }
    if (!is_element(name, "TiffData"))
        return;
    self->has_data = true;
    self->uuid[0] = 0;
    self->directory = number_in(attributes, "IFD", 0);
    self->count =
        number_in(attributes, "PlaneCount",
                  number_in(attributes, "NumPlanes", attribute(attributes, "IFD") ? 1 : INT64_MAX));
    self->plane = 0;
    for (int i = 3; i-- > 0;)
        self->plane =
            self->plane * self->current.lengths[i] +
            number_in(attributes, (char[]){'F', 'i', 'r', 's', 't', self->current.order[i], 0}, 0);
}

static void take_text(void *state, const char *text, int length) {
    placing *self = state;
    for (size_t i = 0, used = strlen(self->uuid);
         self->in_uuid && i < (size_t)length && used + 1 < UUID_CHARS; i++) {
        self->uuid[used] = text[i];
        used += text[i] > ' ';
        self->uuid[used] = 0;
    }
}

static void end_element(void *state, const char *name) {
    placing *self = state;
    self->in_uuid = false;
    const bool elsewhere =
        self->uuid[0] && self->own_uuid[0] && strcmp(self->uuid, self->own_uuid) != 0;
    if (is_element(name, "TiffData") && !elsewhere)
        place_planes(self, self->directory, self->plane, self->count);
    if (is_element(name, "Pixels") && !self->has_data)
        place_planes(self, self->next_page, 0, INT64_MAX);
}

static int by_place(const void *first, const void *second) {
    const place *a = first;
    const place *b = second;
    const int64_t difference = a->image != b->image         ? a->image - b->image
                               : a->position != b->position ? a->position - b->position
                                                            : a->channel - b->channel;
    return (difference > 0) - (difference < 0);
}

/* Of sorted places. Returns 0 unless every position has the same channels. */
static int64_t count_channels(const place *places, int64_t count) {
    int64_t channels = 1;
    while (channels < count && places[channels].image == places->image &&
           places[channels].position == places->position)
        channels++;
    for (int64_t i = 0; i < count; i++) {
        const place *leader = &places[i - i % channels];
        if (places[i].channel != places[i % channels].channel || places[i].image != leader->image ||
            places[i].position != leader->position)
            return 0;
    }
    return count % channels == 0 && channels <= MAX_TIFF_CHANNELS ? channels : 0;
}

bool arrange_ome(const reader *self, const char *xml, tiff_contents *found) {
    const size_t count = (size_t)found->count;
    placing state = {found, .places = allocate(count, sizeof(place))};
    for (size_t i = 0; i < count; i++)
        state.places[i].image = UNPLACED;
    XML_Parser parser = XML_ParserCreate(NULL);
    if (!parser)
        fail("out of memory");
    XML_SetUserData(parser, &state);
    XML_SetElementHandler(parser, start_element, end_element);
    XML_SetCharacterDataHandler(parser, take_text);
    if (XML_Parse(parser, xml, (int)strnlen(xml, INT32_MAX), true) != XML_STATUS_OK && count > 1)
        fail("%s: its OME description is damaged: %s", self->in->name,
             XML_ErrorString(XML_GetErrorCode(parser)));
    XML_ParserFree(parser);

    qsort(state.places, count, sizeof(place), by_place);
    bool has_channels = false;
    for (size_t i = 0; i < count; i++)
        has_channels |= state.places[i].channel > 0;
    const bool all_placed = state.places->image != UNPLACED;
    const int64_t channels = all_placed ? count_channels(state.places, found->count) : 0;
    if (channels == 0 && has_channels)
        fail("%s: by its OME description, its planes do not all have the same channels; save each "
             "complete image as a file of its own",
             self->in->name);
    if (channels > 0) {
        tiff_page *sorted = allocate(count, sizeof *sorted);
        for (size_t i = 0; i < count; i++)
            sorted[i] = found->pages[state.places[i].page];
        free(found->pages);
        *found = (tiff_contents){sorted, found->count, (int)channels, state.volume_pages};
    }
    free(state.places);
    return channels > 0;
}

typedef struct rewriting {
    XML_Parser parser;
    FILE *out;
    bty_type type;
    image current;
    int samples, skipped_depth;
    bool has_data;
    int64_t directory;
} rewriting;

static void copy_xml(void *state, const char *text, int length) {
    const rewriting *self = state;
    fwrite(text, 1, self->skipped_depth ? 0 : (size_t)length, self->out);
}

static void put_attribute(FILE *out, const char *name, const char *value) {
    fprintf(out, " %s=\"", name);
    for (; *value; value++)
        fprintf(out, strchr("<&\"", *value) ? "&#%d;" : "%c", *value);
    putc('"', out);
}

static void put_pixels(const rewriting *self, const char *name, const char **attributes) {
    static const char *const types[] = {
        [BTY_U8] = "uint8",  [BTY_I8] = "int8",   [BTY_U16] = "uint16",
        [BTY_I16] = "int16", [BTY_F32] = "float", [BTY_F64] = "double"};
    const bool z_first = memchr(self->current.order, 'Z', 3) < memchr(self->current.order, 'T', 3);
    fprintf(self->out, "<%s", name);
    for (; *attributes; attributes += 2) {
        if (strcmp(*attributes, "DimensionOrder") == 0)
            put_attribute(self->out, *attributes, z_first ? "XYCZT" : "XYCTZ");
        else if (strcmp(*attributes, "Type") == 0 || strcmp(*attributes, "PixelType") == 0)
            put_attribute(self->out, *attributes, types[self->type]);
        else if (strcmp(*attributes, "SignificantBits") != 0)
            put_attribute(self->out, *attributes, attributes[1]);
    }
    putc('>', self->out);
}

static void start_rewritten(void *state, const char *name, const char **attributes) {
    rewriting *self = state;
    if (is_element(name, "Channel"))
        self->samples = (int)number_in(attributes, "SamplesPerPixel", 1);
    if (is_element(name, "TiffData") && !self->has_data) {
        const int64_t planes = planes_of(&self->current) / (self->samples > 1 ? self->samples : 1);
        fprintf(self->out, "<%s IFD=\"%lld\" PlaneCount=\"%lld\"/>", name,
                (long long)self->directory, (long long)planes);
        self->directory += planes;
        self->has_data = true;
    }
    if (self->skipped_depth || is_element(name, "TiffData")) {
        self->skipped_depth++;
    } else if (is_element(name, "Pixels")) {
        self->current = read_pixels(attributes, 1);
        self->has_data = false;
        put_pixels(self, name, attributes);
    } else {
        XML_DefaultCurrent(self->parser);
    }
}

static void end_rewritten(void *state, const char *name) {
    rewriting *self = state;
    if (self->skipped_depth)
        self->skipped_depth--;
    else if (is_element(name, "Pixels"))
        fprintf(self->out, "</%s>", name);
    else if (XML_GetCurrentByteCount(self->parser) > 0)
        XML_DefaultCurrent(self->parser);
}

char *rewrite_ome(const char *xml, bty_type type, int64_t pages) {
    char *text = NULL;
    size_t length = 0;
    rewriting state = {XML_ParserCreate(NULL), open_memstream(&text, &length), .type = type};
    if (!state.parser || !state.out)
        fail("out of memory");
    XML_SetUserData(state.parser, &state);
    XML_SetElementHandler(state.parser, start_rewritten, end_rewritten);
    XML_SetDefaultHandler(state.parser, copy_xml);
    const bool parsed =
        XML_Parse(state.parser, xml, (int)strnlen(xml, INT32_MAX), true) == XML_STATUS_OK;
    XML_ParserFree(state.parser);
    if (fclose(state.out) == 0 && parsed && state.directory == pages)
        return text;
    free(text);
    return NULL;
}
