/* Turns a stack into one image, a band of rows at a time. The stack is read where it lies, or else
 * from a temporary file, so only a band of it need be in memory. */
#include "commands/commands.h"
#include "output/arrays/array.h"
#include "pipeline/values.h"

#include <stdlib.h>
#include <strings.h>

enum { BAND_SAMPLES = 1 << 23, BAND_RESULTS = 1 << 20 };

typedef struct project_settings {
    read_settings input;
    output_settings output;
    const char *stat, *axis;
} project_settings;

typedef struct projector {
    bty_context *context;
    percentile_list percentile; /* if it is empty, the statistic applies */
    bty_statistic statistic;
    const value_set *input;
    uint32_t slice_dims;
    bty_type type;
    void *band, *least;
    array_writer writer;
} projector;

static void parse_stat(const char *text, projector *self) {
    /* The median and the percentiles are here for the error's sake. */
    static const char *const names[] = {[BTY_MIN] = "min",
                                        [BTY_MAX] = "max",
                                        [BTY_EXTREMES] = "median",
                                        [BTY_SUM] = "sum",
                                        [BTY_MEAN] = "mean",
                                        "pNN",
                                        NULL};
    const bool is_median = strcasecmp(text, "median") == 0;
    if (is_median || ((*text == 'p' || *text == 'P') && text[1]))
        parse_percentiles(&(option){.name = "the percentile of --stat"},
                          is_median ? "50" : text + 1, &self->percentile);
    else
        self->statistic = (bty_statistic)choice_option("--stat", text, names);
    if (self->percentile.count > 1)
        misuse("--stat is '%s'; it must be one statistic, such as median or p90", text);
}

/* By default the files go, and the pages of images. Returns a bit for each dimension that does. */
static uint32_t choose_projected_dims(const project_settings *given, const value_set *input,
                                      int ndim) {
    const bool several = input->inputs.count > 1;
    if (given->axis) {
        const int64_t dim = count_option("--axis", given->axis, -ndim, ndim - 1, 0);
        return 1U << (dim < 0 ? dim + ndim : dim);
    }
    if (!several && input->first.pages == 1)
        fail("%s is one image; give a stack, several images, or --axis", input->name);
    return several && input->first.pages > 1 ? 3 : 1;
}

static bty_type result_type(const projector *self, bty_type type) {
    if (self->percentile.count > 0 || self->statistic == BTY_MEAN)
        return BTY_F64;
    if (self->statistic != BTY_SUM)
        return type;
    return is_float_type(type) ? BTY_F64 : is_signed_type(type) ? BTY_I64 : BTY_U64;
}

static void project_band(projector *self, const bty_array *band, int64_t results) {
    bty_context *context = self->context;
    const bty_array out = bty_vector(self->band, self->type, BTY_HOST, results);
    const bty_quantile_options ranks = {sizeof ranks, .scales = self->percentile.scales,
                                        .slice_dims = self->slice_dims};
    const bty_reduce_options lines = {sizeof lines, .slice_dims = self->slice_dims};
    check(context, self->percentile.count > 0
                       ? bty_quantiles(context, band, self->percentile.fractions, 1, &ranks, &out)
                       : bty_reduce(context, band, self->statistic, &lines, &out));
    /* A pixel that is missing throughout stays missing, although the sum of nothing is 0. */
    if (self->least) {
        const bty_array least = bty_vector(self->least, band->type, BTY_HOST, results);
        check(context, bty_reduce(context, band, BTY_MIN, &lines, &least));
        for (int64_t i = 0; i < results; i++)
            if (isnan(element_at(band->type, self->least, i).real))
                ((double *)self->band)[i] = NAN;
    }
    write_samples(&self->writer, self->band, results);
    evict_values(self->input);
}

/* Cuts the outermost dimension of the result, and then the next, until the bands are small enough.
 */
static void project_in_bands(projector *self, bty_array part, int dim, int64_t results) {
    const int64_t most = length_of(&part) > BAND_SAMPLES
                             ? BAND_SAMPLES / (length_of(&part) / results)
                             : BAND_RESULTS;
    const int64_t wanted = most < 1 ? 1 : most < BAND_RESULTS ? most : BAND_RESULTS;
    if (results <= wanted) {
        project_band(self, &part, results);
        return;
    }
    while (!(self->slice_dims >> dim & 1))
        dim++;
    const int64_t length = part.shape[dim], each = results / length,
                  step = wanted > each ? wanted / each : 1;
    for (int64_t done = 0; done < length; done += step) {
        bty_array band = part;
        band.data = (char *)part.data + done * part.strides[dim];
        band.shape[dim] = length - done < step ? length - done : step;
        project_in_bands(self, band, dim + 1, band.shape[dim] * each);
    }
}

static void run(const void *settings) {
    const project_settings *given = settings;
    projector self = {0};
    parse_stat(given->stat, &self);
    if (!given->output.path && !given->output.format)
        misuse("name the result with -o, such as -o median.tif");
    const array_form *form = choose_array_form(&given->output, false, true);
    self.context = open_context(&given->input.device);
    FILE *stream = open_output(&given->output);
    const value_sets from = open_value_sets(self.context, list_inputs(&given->input),
                                            VALUES_STACKED | VALUES_METADATA | VALUES_KEEP_MISSING);
    value_set *input = from.sets;
    check_levels(&input->first);
    const bty_array stack = load_stack(input);
    const int ndim = stack.ndim - (input->first.channels > 1);
    const uint32_t projected = choose_projected_dims(given, input, ndim);
    const bool is_sum = self.percentile.count == 0 && self.statistic == BTY_SUM;
    self.input = input;
    self.slice_dims = (1U << stack.ndim) - 1 - projected;
    self.type = result_type(&self, stack.type);
    self.band = reallocate(NULL, BAND_RESULTS, sizeof(double));
    self.least =
        is_sum && is_float_type(stack.type) ? reallocate(NULL, BAND_RESULTS, sizeof(double)) : NULL;
    bty_array result = {.type = self.type};
    for (int dim = 0; dim < stack.ndim; dim++)
        if (self.slice_dims >> dim & 1)
            result.shape[result.ndim++] = stack.shape[dim];
    const uint32_t rows_and_columns = (3U << ndim) >> 2;
    if (input->first.pages > 0 && projected & rows_and_columns)
        disown_picture(input->first.about);
    if (is_sum)
        disown_calibration(input->first.about);
    self.writer = begin_array(stream, form, &result, (heritage){.input = &input->first});
    if (length_of(&result) > 0)
        project_in_bands(&self, stack, 0, length_of(&result));
    end_array(&self.writer);
    close_output(stream);
    free(self.band);
    free(self.least);
    free_percentiles(&self.percentile);
    close_value_sets(&from);
    bty_context_destroy(self.context);
}

static const option options[] = {
    {"--stat", "S", "median, mean, min, max, sum, or a percentile such as p90",
     SETS(project_settings, stat), .fallback = "median"},
    {"--axis", "DIM", "the dimension that goes, counted from 0; several files are the first",
     SETS(project_settings, axis)},
    OUTPUT_OPTIONS(project_settings, "a .tif, .png, .npy, .raw or .txt file",
                   "tif, png, npy, raw or txt"),
    GROUP(project_settings, input, input_options),
    {0}};

const command project_command = {
    "project",
    "STACK|IMAGE... -o OUT [options]",
    "turn a stack, or several images, into one image",
    "Gives each pixel an exact statistic of its values in all pages and files. Missing values are\n"
    "left out. Extremes keep their type, and sums of integers have 64 bits. The rest are f64.\n",
    "bintally project night.tif --stat median -o background.tif\n"
    "bintally project frame-*.png --stat max -o trails.png\n",
    options,
    sizeof(project_settings),
    run};
