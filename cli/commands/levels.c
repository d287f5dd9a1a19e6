/* equalize and stretch. */
#include "commands/commands.h"
#include "output/arrays/array.h"
#include "pipeline/values.h"

#include <stdlib.h>

typedef struct levels_settings {
    read_settings input;
    output_settings output;
    percentile_list clip; /* empty for equalize */
} levels_settings;

static uint32_t find_slice_dims(const value_set *input, const bty_array *image) {
    const int ndim = image->ndim - (input->first.channels > 1);
    uint32_t dims = input->first.channels > 1 ? 1U << ndim : 0;
    if (input->inputs.given->per.kind == PER_PAGE)
        return dims | (ndim > 2);
    for (const char *at = input->inputs.given->per.text; at; at = *at ? at + 1 : NULL) {
        char text[NUMBER_CHARS];
        const size_t length = strcspn(at, ",");
        snprintf(text, sizeof text, "%.*s", (int)length, at);
        const int64_t dim = count_option("--per", text, -ndim, ndim - 1, 0);
        dims |= 1U << (dim < 0 ? dim + ndim : dim);
        at += length;
    }
    return dims;
}

static bty_array load_image(value_set *input) {
    if (input->type < BTY_U8 || input->type > BTY_I16)
        fail("%s holds %s; its samples must be 8- or 16-bit integers", input->name,
             input->first.format != &text_format ? bty_type_name(input->type) : "text");
    check_levels(&input->first);
    return load_values(input);
}

/* A byte for each sample of the contiguous image, which is 0 where it is missing. Returns NULL if
 * none can be. The caller frees it. */
static uint8_t *find_valid(const value_set *input, const bty_array *image) {
    const reader *from = &input->first;
    if (!from->has_nodata && !from->has_mask)
        return NULL;
    uint8_t *valid = allocate((size_t)length_of(image), 1);
    for (int64_t i = 0, length = length_of(image); i < length; i++)
        valid[i] = (!input->valid || input->valid[i / from->channels]) &&
                   !is_nodata(from, image->type, element_at(image->type, image->data, i));
    return valid;
}

static bty_histogram *count_valid(bty_context *context, const bty_array *image,
                                  const uint8_t *valid, uint32_t slice_dims) {
    const int64_t levels = INT64_C(1) << 8 * bty_type_size(image->type);
    const bty_axis axis =
        bty_integer_axis(levels, is_signed_type(image->type) ? -levels / 2 : 0, 1);
    bty_histogram_options how = {sizeof how, .slices = 1};
    for (int dim = 0; dim < image->ndim; dim++)
        how.slices *= slice_dims >> dim & 1 ? image->shape[dim] : 1;
    const bty_array mask = bty_dense(valid, BTY_U8, BTY_HOST, image->ndim, image->shape);
    bty_histogram *counts = NULL;
    check(context, bty_histogram_create(context, &axis, 1, &how, &counts));
    check(context, bty_histogram_fill(
                       context, counts, image,
                       &(bty_fill_options){sizeof(bty_fill_options), slice_dims, .mask = &mask}));
    return counts;
}

/* Alpha is not brightness, and missing samples have none, so these keep their values. Any other
 * sample that has become the nodata value moves one level towards the middle. */
static void restore_samples(const reader *from, const bty_array *image, const uint8_t *valid,
                            const bty_array *out) {
    const bool alpha = has_alpha(from);
    const int64_t middle =
        is_signed_type(image->type) ? 0 : INT64_C(1) << (8 * bty_type_size(image->type) - 1);
    const size_t size = bty_type_size(image->type);
    const int64_t step = valid ? 1 : from->channels;
    for (int64_t i = step - 1, length = valid || alpha ? length_of(image) : 0; i < length;
         i += step) {
        if (!valid || !valid[i] || (alpha && (i + 1) % from->channels == 0)) {
            memcpy((char *)out->data + (size_t)i * size,
                   (const char *)image->data + (size_t)i * size, size);
            continue;
        }
        const number level = element_at(out->type, out->data, i);
        if (is_nodata(from, out->type, level))
            store_integer(out->type, out->data, i,
                          (uint64_t)(level.integer + (level.integer < middle ? 1 : -1)));
    }
}

static void check_settings(const levels_settings *given) {
    const bty_fraction *ends = given->clip.fractions;
    /* The library takes denominators up to 2^32. */
    if (ends &&
        (given->clip.count != 2 || (ends[0].denominator | ends[1].denominator) >> 32 ||
         ends[0].numerator * ends[1].denominator >= ends[1].numerator * ends[0].denominator))
        misuse("--clip is '%s'; it must be two rising percentages, such as 0.5,99.5, with up to 7 "
               "decimals",
               given->clip.text);
    if (given->input.files.count > 1)
        misuse("give one image, not %d; a stack is one TIFF or .npy array",
               given->input.files.count);
    if (!given->output.path && !given->output.format)
        misuse("name the result with -o, such as -o out.png");
    if (given->input.per.kind == PER_FILE)
        misuse("--per is '%s'; it must be page, or list numbers of dimensions",
               given->input.per.text);
}

static void run(const void *settings) {
    const levels_settings *given = settings;
    check_settings(given);
    const bty_fraction *clip = given->clip.fractions;
    const array_form *form = choose_array_form(&given->output, given->input.raw.type, true);
    bty_context *context = open_context(&given->input.device);
    FILE *stream = open_output(&given->output);
    const value_sets from =
        open_value_sets(context, list_inputs(&given->input), VALUES_METADATA | VALUES_UNMARKED);
    value_set *input = from.sets;
    const bty_array loaded = load_image(input);
    const size_t bytes = (size_t)length_of(&loaded) * bty_type_size(loaded.type);
    const bty_array out =
        bty_dense(allocate(bytes, 1), loaded.type, BTY_HOST, loaded.ndim, loaded.shape);
    bty_array image = loaded;
    if (input->first.column_major) {
        check(context, bty_array_copy(context, &loaded, &out));
        image = out;
        image.data = memcpy(loaded.data, out.data, bytes);
    }
    uint8_t *valid = find_valid(input, &image);
    bty_levels_options how = {sizeof how, .slice_dims = find_slice_dims(input, &image)};
    how.histogram = valid && bytes > 0 ? count_valid(context, &image, valid, how.slice_dims) : NULL;
    check(context, clip ? bty_stretch(context, &image, clip[0], clip[1], &how, &out)
                        : bty_equalize(context, &image, &how, &out));
    restore_samples(&input->first, &image, valid, &out);
    /* A constant image comes back as it was, and so keeps the input's white. */
    const bool changed =
        input->first.white == 0 || valid || memcmp(image.data, out.data, bytes) != 0;
    write_array(stream, form, &out, (heritage){&input->first, changed, input->valid});
    bty_histogram_destroy(context, how.histogram);
    free(valid);
    close_output(stream);
    free(out.data);
    close_value_sets(&from);
    bty_context_destroy(context);
}

static const option options[] = {
    {"--clip", "LO,HI", "the percentiles that become black and white", SETS(levels_settings, clip),
     .fallback = "0.5,99.5"},
    /* The rest are equalize's too. */
    {"--per", "page|DIM,..", "a mapping for each page, or each index of these dimensions",
     SETS(levels_settings, input.per)},
    OUTPUT_OPTIONS(levels_settings, "a .png, .tif, .npy, .raw or .txt file",
                   "png, tif, npy, raw or txt"),
    GROUP(levels_settings, input, input_options),
    {0}};

static const char about[] =
    "The image keeps its type, of 8 or 16 bits. Each colour channel gets its own mapping, and\n"
    "alpha and nodata are unchanged. Pages share a mapping, unless --per says otherwise.\n";

const command equalize_command = {"equalize",
                                  "IMAGE -o OUT [options]",
                                  "flatten an image's histogram",
                                  about,
                                  "bintally equalize xray.png -o clear.png\n"
                                  "bintally equalize stack.tif --per page -o pages.tif\n",
                                  options + 1,
                                  sizeof(levels_settings),
                                  run};

const command stretch_command = {"stretch",
                                 "IMAGE -o OUT [options]",
                                 "spread an image's levels over its whole range",
                                 about,
                                 "bintally stretch cells.png --clip 1,99.9 -o bright.png\n",
                                 options,
                                 sizeof(levels_settings),
                                 run};
