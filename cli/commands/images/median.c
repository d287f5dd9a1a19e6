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

/* A window must not reach from one volume of a file into the next, so they get a dimension. */
static bty_array in_volumes(const retouch *job, bty_array all, const int64_t *sizes) {
    const int64_t pages = job->input->first.volume_pages;
    if (job->input->first.pages < 2 || pages == 0 || sizes[0] == 1)
        return all;
    if (pages < 0 || all.shape[0] % pages != 0)
        fail(
            "the volumes of %s are not runs of pages of one length; save each as a file of its own",
            job->input->name);
    int64_t shape[BTY_MAX_DIMS] = {all.shape[0] / pages, pages};
    memcpy(shape + 2, all.shape + 1, (size_t)(all.ndim - 1) * sizeof *shape);
    return bty_dense(all.data, all.type, BTY_HOST, all.ndim + 1, shape);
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
        if (job->valid && !job->valid[i]) /* all ones is a NaN in every float type */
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

/* `sizes` has a 1 before those of the image's dimensions. */
static void filter(const retouch *job, const median_settings *given, const int64_t *sizes) {
    const reader *from = &job->input->first;
    const bool pads_with_nodata = given->mode == BTY_MODE_CONSTANT &&
                                  is_nodata(from, job->image.type, (number){.is_integer = true});
    const bool omits = job->valid || pads_with_nodata;
    const bty_array image = in_volumes(job, omits ? mark_missing(job) : job->image, sizes + 1);
    const int64_t length = length_of(&image);
    const bty_array out =
        bty_dense(image.type == job->out.type ? job->out.data
                                              : allocate((size_t)length, bty_type_size(image.type)),
                  image.type, BTY_HOST, image.ndim, image.shape);
    static const uint64_t missing = UINT64_MAX;
    static const uint8_t silence = 128;
    const bty_window_options how = {sizeof how,
                                    .constant = pads_with_nodata ? (const void *)&missing
                                                : from->rate > 0 && image.type == BTY_U8 ? &silence
                                                                                         : NULL,
                                    omits};
    check(job->context,
          bty_rank_filter(job->context, &image, sizes + (image.ndim == job->image.ndim),
                          *given->percentile.fractions, (bty_filter_mode)given->mode, &how, &out));
    const size_t size = bty_type_size(job->out.type);
    for (int64_t i = 0; (omits || has_alpha(from)) && i < length; i++) {
        if ((job->valid && !job->valid[i]) || is_alpha(job, i))
            memcpy((char *)job->out.data + (size_t)i * size,
                   (char *)job->image.data + (size_t)i * size, size);
        else if (out.type != job->out.type)
            store_integer(job->out.type, job->out.data, i,
                          (uint64_t)(int64_t)element_at(out.type, out.data, i).real);
    }
    if (out.type != job->out.type)
        free(out.data);
    if (omits)
        free(image.data);
}

static void run(const void *settings) {
    const median_settings *given = settings;
    int64_t sides[MAX_SIDES], sizes[1 + BTY_MAX_DIMS] = {1};
    const int count = parse_extents("--size", given->size, MAX_SIDES, BTY_MAX_WINDOW, sides);
    const bty_fraction_scale *scale = given->percentile.scales;
    if (given->percentile.count != 1 || (scale && (scale->twos || scale->fives)))
        misuse("-p is '%s'; it must be one percentile, with up to 17 decimals",
               given->percentile.text);
    retouch job = begin_retouch(&given->input, &given->output, 0);
    place_sides(&job, sides, count, sizes + 1);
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
