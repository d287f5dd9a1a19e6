/* equalize and stretch. */
#include "commands/commands.h"
#include "commands/images/reference.h"

#include <stdlib.h>

typedef struct levels_settings {
    read_settings input;
    output_settings output;
    percentile_list percentiles; /* these two are stretch's */
    int to;
    const char *tiles, *clip, *like; /* and these equalize's */
} levels_settings;

static const bty_type stretched_types[] = {BTY_U8, BTY_U16, BTY_F32};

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

static bty_levels_options options_for(const retouch *job, uint32_t slice_dims, bty_array *mask) {
    *mask = bty_dense(job->valid, BTY_U8, BTY_HOST, job->image.ndim, job->image.shape);
    return (bty_levels_options){sizeof(bty_levels_options), slice_dims,
                                .mask = job->valid ? mask : NULL};
}

static void require_few_levels(const retouch *job, const char *advice) {
    const value_set *input = job->input;
    if (input->type < BTY_U8 || input->type > BTY_I16)
        fail("%s holds %s; %s", input->name,
             input->first.format != &text_format ? bty_type_name(input->type) : "text", advice);
}

/* In a result of another type, or stretched to floats, missing samples are 0 among integers, and
 * NaN among floats. */
static void change_type(const retouch *job) {
    reader *from = &job->input->first;
    const bty_type type = job->out.type;
    const double gain =
        white_of(type) / (from->white > 0 ? from->white : white_of(job->image.type));
    for (int64_t i = 0, length = job->valid || has_alpha(from) ? length_of(&job->out) : 0;
         i < length; i++) {
        const bool is_missing = job->valid && !job->valid[i] && !is_alpha(job, i);
        if (!is_missing && !is_alpha(job, i))
            continue;
        const double opacity = fmin(
            fmax(element_at(job->image.type, job->image.data, i).real * gain, 0), white_of(type));
        if (type == BTY_F32)
            ((float *)job->out.data)[i] = is_missing ? NAN : (float)opacity;
        else
            store_integer(type, job->out.data, i, is_missing ? 0 : (uint64_t)rint(opacity));
    }
    const bool declares = from->has_nodata || from->nan_is_nodata;
    from->nan_is_nodata = declares && type == BTY_F32;
    from->has_nodata = type != BTY_F32 && (declares || (job->valid && !from->has_mask));
    from->nodata = (number){.is_integer = true};
    if (from->has_nodata && job->valid)
        note("missing samples are 0 in the result, and all others are 1 or more");
    from->stored_type = type;
    from->sample_bits = 8 * (int)bty_type_size(type);
}

/* Alpha is not brightness, and missing samples have none, so these keep their meaning. Any other
 * integer that has become the nodata value moves one level towards the middle. */
static void restore_samples(const retouch *job, bool keeps_type) {
    const reader *from = &job->input->first;
    const bty_array *out = &job->out;
    if (!keeps_type)
        change_type(job);
    if (!job->valid && !from->has_nodata && !has_alpha(from))
        return;
    const size_t size = bty_type_size(out->type);
    const double middle = is_signed_type(out->type) ? 0 : white_of(out->type) / 2;
    for (int64_t i = 0, length = length_of(out); i < length; i++) {
        const number level = element_at(out->type, out->data, i);
        if ((job->valid && !job->valid[i]) || is_alpha(job, i)) {
            if (keeps_type)
                memcpy((char *)out->data + (size_t)i * size,
                       (const char *)job->image.data + (size_t)i * size, size);
        } else if (level.is_integer && is_nodata(from, out->type, level)) {
            store_integer(out->type, out->data, i,
                          (uint64_t)(level.integer + (level.real < middle ? 1 : -1)));
        } else if (is_nodata(from, out->type, level)) {
            fail("the result has the nodata value of %s among its numbers; give --nodata none",
                 job->input->name);
        }
    }
}

static void finish(retouch *job, bool keeps_type) {
    restore_samples(job, keeps_type);
    /* A constant image comes back as it was, and so keeps the input's white. */
    const size_t bytes = (size_t)length_of(&job->out) * bty_type_size(job->out.type);
    end_retouch(job, job->input->first.white == 0 || !keeps_type ||
                         memcmp(job->image.data, job->out.data, bytes) != 0);
}

static void check_per(const levels_settings *given) {
    if (given->input.per.kind == PER_FILE)
        misuse("--per is '%s'; it must be page, or list numbers of dimensions",
               given->input.per.text);
}

static void stretch(const void *settings) {
    const levels_settings *given = settings;
    const bty_fraction *ends = given->percentiles.fractions;
    /* The library takes denominators up to 2^32. */
    if (given->percentiles.count != 2 || (ends[0].denominator | ends[1].denominator) >> 32 ||
        ends[0].numerator * ends[1].denominator >= ends[1].numerator * ends[0].denominator)
        misuse("--clip is '%s'; it must be two rising percentages, such as 0.5,99.5, with up to 7 "
               "decimals",
               given->percentiles.text);
    check_per(given);
    retouch job = begin_retouch(&given->input, &given->output,
                                given->to < 0 ? 0 : stretched_types[given->to]);
    if (given->to < 0)
        require_few_levels(&job, "choose the result's type with --to u8, u16 or f32");
    bty_array mask;
    const bty_levels_options how = options_for(&job, find_slice_dims(job.input, &job.image), &mask);
    check(job.context, bty_stretch(job.context, &job.image, ends[0], ends[1], &how, &job.out));
    finish(&job, job.out.type == job.image.type && job.out.type != BTY_F32);
}

static void match(const retouch *job, const char *path) {
    bty_array mask;
    const bty_levels_options how =
        options_for(job, find_slice_dims(job->input, &job->image), &mask);
    const bty_array reference = load_reference(job, path, how.slice_dims);
    check(job->context,
          bty_match_histograms(job->context, &job->image, &reference, &how, &job->out));
    free(reference.data);
}

static void equalize_tiles(const retouch *job, double clip, const int64_t *tiles) {
    const int ndim = dims_before_channels(job);
    if (ndim < 2)
        fail("%s has no rows and columns to cut into tiles", job->input->name);
    bty_array mask;
    const bty_levels_options how =
        options_for(job, (1U << job->image.ndim) - 1 - (3U << (ndim - 2)), &mask);
    check(job->context,
          bty_clahe(job->context, &job->image, clip, tiles[0], tiles[1], &how, &job->out));
}

static void equalize(const void *settings) {
    const levels_settings *given = settings;
    const bool has_tiles = given->tiles || given->clip;
    int64_t tiles[] = {8, 8};
    if (given->tiles && parse_extents("--tiles", given->tiles, 2, BTY_MAX_CLAHE_TILES, tiles) == 1)
        tiles[1] = tiles[0];
    const double clip =
        given->clip ? number_option("--clip", given->clip, strchr(given->clip, 0)).real : 2;
    if (clip < 0)
        misuse("--clip is '%s'; it must be 0 or more", given->clip);
    if (has_tiles && given->like)
        misuse("--like does not go with --tiles or --clip");
    check_per(given);
    retouch job = begin_retouch(&given->input, &given->output, 0);
    if (!given->like)
        require_few_levels(&job,
                           "its samples must be 8- or 16-bit integers, as stretch --to gives");
    if (given->like) {
        match(&job, given->like);
    } else if (has_tiles) {
        equalize_tiles(&job, clip, tiles);
    } else {
        bty_array mask;
        const bty_levels_options how =
            options_for(&job, find_slice_dims(job.input, &job.image), &mask);
        check(job.context, bty_equalize(job.context, &job.image, &how, &job.out));
    }
    finish(&job, true);
}

static const option shared_options[] = {
    {"--per", "page|DIM,..", "a mapping for each page, or each index of these dimensions",
     SETS(levels_settings, input.per)},
    OUTPUT_OPTIONS(levels_settings, "a .png, .tif, .npy, .raw or .txt file",
                   "png, tif, npy, raw or txt"),
    GROUP(levels_settings, input, input_options),
    {0}};

static const option equalize_options[] = {
    {"--tiles", "RxC", "equalise tiles, so many down and across (CLAHE); 8x8 with --clip",
     SETS(levels_settings, tiles)},
    {"--clip", "X", "limit a tile's counts to X times their mean; 2 with --tiles, 0 for none",
     SETS(levels_settings, clip)},
    {"--like", "FILE", "match this image's histogram, and not a flat one",
     SETS(levels_settings, like)},
    {.group = shared_options},
    {0}};

static const option stretch_options[] = {
    {"--clip", "LO,HI", "the percentiles that become black and white",
     SETS(levels_settings, percentiles), .fallback = "0.5,99.5"},
    {"--to", "T", "the result's type: u8, u16, or f32 from 0 to 1", SETS(levels_settings, to),
     .absent = -1, .choices = (const char *const[]){"u8", "u16", "f32", NULL}},
    {.group = shared_options},
    {0}};

const command equalize_command = {"equalize",
                                  "IMAGE -o OUT [options]",
                                  "flatten an image's histogram, or match another's",
                                  "The image keeps its type, which has 8 or 16 bits unless --like "
                                  "is given. Each colour gets its\n"
                                  "own mapping, and alpha and nodata are unchanged. Pages share "
                                  "one, except with --per or tiles.\n",
                                  "bintally equalize xray.png -o clear.png\n"
                                  "bintally equalize xray.png --tiles 8x8 --clip 2 -o local.png\n"
                                  "bintally equalize stack.tif --per page -o pages.tif\n",
                                  equalize_options,
                                  sizeof(levels_settings),
                                  equalize};

const command stretch_command = {
    "stretch",
    "IMAGE -o OUT [options]",
    "spread an image's levels over the whole range of a type",
    "An image of 8 or 16 bits keeps its type, and any can have another with --to. Each colour gets "
    "its\n"
    "own mapping, and alpha and nodata keep their meaning. Pages share one, except with --per.\n",
    "bintally stretch cells.png --clip 1,99.9 -o bright.png\n"
    "bintally stretch cells.tif --to u8 -o preview.tif\n",
    stretch_options,
    sizeof(levels_settings),
    stretch};
