/* equalize and stretch. */
#include "commands/commands.h"
#include "output/array.h"
#include "output/file.h"
#include "pool.h"

#include <stdlib.h>

static uint32_t find_slice_dims(const pool *input, const bty_array *image) {
    const int ndim = image->ndim - (input->first.channels > 1);
    uint32_t dims = input->first.channels > 1 ? 1U << ndim : 0;
    if (per_page(input->given))
        return dims | (ndim > 2);
    for (const char *at = input->given->per; at; at = *at ? at + 1 : NULL) {
        char text[NUMBER_CHARS];
        const size_t length = strcspn(at, ",");
        snprintf(text, sizeof text, "%.*s", (int)length, at);
        const int64_t dim = count_option("--per", text, -ndim, ndim - 1, 0);
        dims |= 1U << (dim < 0 ? dim + ndim : dim);
        at += length;
    }
    return dims;
}

static bty_array load_image(pool *input) {
    const char *name = input->inputs->name;
    if (input->first.has_nodata)
        fail("%s marks some samples as nodata; to map them like any other, give --nodata none",
             name);
    if (input->type < BTY_U8 || input->type > BTY_I16)
        fail("%s holds %s; its samples must be 8- or 16-bit integers", name,
             input->first.types[0] ? bty_type_name(input->type) : "text");
    check_levels(&input->first);
    return load_pool(input);
}

/* Transparency is not brightness. Both arrays are contiguous. */
static void restore_alpha(const reader *from, const bty_array *image, const bty_array *out) {
    const size_t size = bty_type_size(image->type);
    const size_t pixel = size * (size_t)from->channels;
    if (!has_alpha(from))
        return;
    for (size_t at = pixel - size; at < (size_t)length_of(image) * size; at += pixel)
        memcpy((char *)out->data + at, (const char *)image->data + at, size);
}

/* Without `clip`, equalises. */
static void map_levels(options *given, const bty_fraction *clip) {
    if (given->file_count > 1)
        misuse("give one image, not %d; a stack is one TIFF or .npy array", given->file_count);
    if (!given->output && !given->format)
        misuse("name the result with -o, such as -o out.png");
    if (per_file(given))
        misuse("--per is '%s'; it must be page, or list numbers of dimensions", given->per);
    const array_form *form = choose_array_form(given, true);
    bty_context *context = open_context(given);
    FILE *stream = open_output(given->output);
    int count = 0;
    pool *input = open_pools(context, given, 0, &count);
    const bty_array image = load_image(input);
    const bty_array out = bty_dense(allocate((size_t)length_of(&image), bty_type_size(image.type)),
                                    image.type, BTY_HOST, image.ndim, image.shape);
    const bty_levels_options how = {sizeof how, .slice_dims = find_slice_dims(input, &image)};
    check(context, clip ? bty_stretch(context, &image, clip[0], clip[1], &how, &out)
                        : bty_equalize(context, &image, &how, &out));
    restore_alpha(&input->first, &image, &out);
    write_array(stream, form, &out, &input->first);
    close_output(stream);
    free(out.data);
    close_pools(input, count);
    bty_context_destroy(context);
}

static void equalize(options *given) {
    map_levels(given, NULL);
}

static void stretch(options *given) {
    const char *text = given->clip ? given->clip : "0.5,99.5";
    const percentile_list clip = percentiles_option("--clip", text);
    const bty_fraction *ends = clip.fractions;
    /* The library takes denominators up to 2^32. */
    if (clip.count != 2 || (ends[0].denominator | ends[1].denominator) >> 32 ||
        ends[0].numerator * ends[1].denominator >= ends[1].numerator * ends[0].denominator)
        misuse("--clip is '%s'; it must be two rising percentages, such as 0.5,99.5, with up to 7 "
               "decimals",
               text);
    map_levels(given, ends);
    free_percentiles(&clip);
}

#define LEVELS_HELP                                                                                \
    "The image keeps its type, of 8 or 16 bits. Each colour channel gets its own mapping, and\n"   \
    "alpha is unchanged. Pages share a mapping, unless --per says otherwise.\n"                    \
    "\n"                                                                                           \
    "  --per page|DIM,.. a mapping for each page, or each index of these dimensions\n"             \
    "  -o OUT            write to a .png, .tif, .npy, .raw or .txt file\n"                         \
    "  --format F        png, tif, npy, raw or txt, whatever the name\n"

const command equalize_command = {"equalize", "flatten an image's histogram",
                                  INPUT_OPTIONS "--per ",
                                  "usage: bintally equalize IMAGE -o OUT [options]\n"
                                  "\n" LEVELS_HELP INPUT_HELP "\n"
                                  "examples:\n"
                                  "  bintally equalize xray.png -o clear.png\n"
                                  "  bintally equalize stack.tif --per page -o pages.tif\n",
                                  equalize};

const command stretch_command = {
    "stretch", "spread an image's levels over its whole range", INPUT_OPTIONS "--per --clip ",
    "usage: bintally stretch IMAGE -o OUT [options]\n"
    "\n" LEVELS_HELP "  --clip LO,HI      the percentiles that become black and white; 0.5,99.5 by "
    "default\n" INPUT_HELP "\n"
    "example:\n"
    "  bintally stretch cells.png --clip 1,99.9 -o bright.png\n",
    stretch};
