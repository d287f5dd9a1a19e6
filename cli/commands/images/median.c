/* The median filter, and other percentiles of a window. */
#include "commands/commands.h"
#include "commands/images/retouch.h"

#include <stdlib.h>

enum { MAX_SIDES = 3 };

typedef struct median_settings {
    read_settings input;
    output_settings output;
    const char *size;
    percentile_list percentile;
    int mode; /* a bty_filter_mode */
} median_settings;

/* The sides are those of the last dimensions before the channels. One stands for two. */
static void place_sides(const retouch *job, const int64_t *sides, int count, int64_t *sizes) {
    const int ndim = dims_before_channels(job);
    if (count > ndim)
        fail("--size has %d numbers, but %s has only %d dimension%s", count, job->input->name, ndim,
             ndim > 1 ? "s" : "");
    for (int dim = 0; dim < job->image.ndim; dim++) {
        const int back = ndim - dim;
        sizes[dim] = back < 1 ? 1 : back <= count ? sides[count - back] : back == 2 ? sides[0] : 1;
    }
}

/* A copy of the image in which the missing samples are NaN. The caller frees its data. */
static bty_array mark_missing(const retouch *job) {
    const bty_type own = job->image.type;
    const bty_type type = is_float_type(own) ? own : bty_type_size(own) <= 2 ? BTY_F32 : BTY_F64;
    const size_t size = bty_type_size(type);
    const int64_t length = length_of(&job->image);
    char *marked = allocate((size_t)length, size);
    for (int64_t i = 0; i < length; i++) {
        const double value = element_at(own, job->image.data, i).real;
        if (!job->valid[i]) /* all ones is a NaN in every float type */
            memset(marked + (size_t)i * size, 0xff, size);
        else if (type == own)
            memcpy(marked + (size_t)i * size, (char *)job->image.data + (size_t)i * size, size);
        else if (type == BTY_F32)
            ((float *)marked)[i] = (float)value;
        else if (fabs(value) < 0x1p53)
            ((double *)marked)[i] = value;
        else
            fail("%s has nodata among integers of 2^53 or more; give --nodata none",
                 job->input->name);
    }
    return bty_dense(marked, type, BTY_HOST, job->image.ndim, job->image.shape);
}

static void filter(const retouch *job, const median_settings *given, const int64_t *sizes) {
    const bty_array image = job->valid ? mark_missing(job) : job->image;
    const int64_t length = length_of(&image);
    bty_array out = job->out;
    if (image.type != out.type)
        out = bty_dense(allocate((size_t)length, bty_type_size(image.type)), image.type, BTY_HOST,
                        image.ndim, image.shape);
    const bty_window_options how = {sizeof how, .omit_nan = job->valid != NULL};
    check(job->context, bty_rank_filter(job->context, &image, sizes, *given->percentile.fractions,
                                        (bty_filter_mode)given->mode, &how, &out));
    const size_t size = bty_type_size(job->out.type);
    for (int64_t i = 0; (job->valid || has_alpha(&job->input->first)) && i < length; i++) {
        if ((job->valid && !job->valid[i]) || is_alpha(job, i))
            memcpy((char *)job->out.data + (size_t)i * size,
                   (char *)job->image.data + (size_t)i * size, size);
        else if (out.type != job->out.type)
            store_integer(job->out.type, job->out.data, i,
                          (uint64_t)(int64_t)element_at(out.type, out.data, i).real);
    }
    if (out.type != job->out.type)
        free(out.data);
    if (job->valid)
        free(image.data);
}

static void run(const void *settings) {
    const median_settings *given = settings;
    int64_t sides[MAX_SIDES], sizes[BTY_MAX_DIMS];
    const int count = parse_extents("--size", given->size, MAX_SIDES, BTY_MAX_WINDOW, sides);
    const bty_fraction_scale *scale = given->percentile.scales;
    if (given->percentile.count != 1 || (scale && (scale->twos || scale->fives)))
        misuse("-p is '%s'; it must be one percentile, with up to 17 decimals",
               given->percentile.text);
    retouch job = begin_retouch(&given->input, &given->output, 0);
    place_sides(&job, sides, count, sizes);
    filter(&job, given, sizes);
    end_retouch(&job, false);
}

static const option options[] = {
    {"--size", "N|HxW|DxHxW", "the window: a square, rows by columns, or a box through the pages",
     SETS(median_settings, size), .fallback = "3"},
    {"-p", "P", "the percentile to take: 0 is the least, and 100 the greatest",
     SETS(median_settings, percentile), .fallback = "50"},
    {"--mode", "M",
     "how the image goes on past its edges: reflect, mirror, nearest, wrap or constant (0)",
     SETS(median_settings, mode), .fallback = "reflect",
     .choices = (const char *const[]){"wrap", "reflect", "mirror", "nearest", "constant", NULL}},
    OUTPUT_OPTIONS(median_settings, "a .png, .tif, .wav, .npy, .raw or .txt file",
                   "png, tif, wav, npy, raw or txt"),
    GROUP(median_settings, input, input_options),
    {0}};

const command median_command = {
    "median",
    "IMAGE -o OUT [options]",
    "replace each pixel by the median of its neighbours",
    "The image keeps its type. Each colour and each page is filtered on its own, and alpha is\n"
    "unchanged. Missing pixels stay missing, and are left out of their neighbours' windows. A "
    "sound\n"
    "or a column of numbers gets a running median.\n",
    "bintally median stars.tif --size 5 -o clean.tif\n"
    "bintally median volume.tif --size 3x7x7 -p 10 -o background.tif\n",
    options,
    sizeof(median_settings),
    run};
