#include "commands/hist.h"
#include "commands/commands.h"
#include "pipeline/fill.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct job {
    bty_context *context;
    input_list inputs;
    companion weights;
    series *series;
    int64_t series_count;
} job;

/* Adds a series for each of the reader's slices and channels. */
static void add_series(job *self, const reader *from) {
    const region wanted = region_of(from);
    const int64_t slices = region_slices(&wanted) * pages_apart(from);
    const int64_t first = wanted.slice_dim == NO_DIM ? 0 : wanted.begin[wanted.slice_dim];
    if (slices < 1 || slices > BTY_MAX_CELLS / 3 / from->channels)
        fail("--per %s would cut %s into %" PRId64 " slices", from->given->per.text, from->in->name,
             slices);
    const int64_t count = self->series_count + slices * from->channels;
    self->series = reallocate(self->series, (size_t)count, sizeof *self->series);
    for (int64_t slice = first; slice < first + slices; slice++)
        for (int i = 0; i < from->channels; i++)
            self->series[self->series_count++] = series_of(from, slice, i);
}

/* Also finds whether --weight names a column of the first file, and if not takes it for a file. */
static void list_series(job *self) {
    const read_settings *given = self->inputs.given;
    for (int i = 0; i < (given->per.kind == PER_FILE ? self->inputs.count : 1); i++) {
        const reader from = describe_input(&self->inputs.sources[i], given, 0);
        add_series(self, &from);
        if (i == 0)
            self->weights = companion_for("--weight", from.has_weights ? NULL : given->weight);
    }
    const char *path = self->weights.in.path;
    if (path && given->columns.count > 0 && strcmp(path, "-") != 0 && access(path, F_OK) != 0)
        fail("--weight %s is neither a column of %s nor a file", path, self->inputs.sources->name);
}

static bty_weighting choose_weighting(job *self, input_summary *inputs) {
    const read_settings *given = self->inputs.given;
    if (!given->weight)
        return BTY_UNWEIGHTED;
    input_summary own = {
        self->context, {given, &self->weights.in, 1}, .reader_flags = READ_COMPANION};
    const field_summary *found = self->weights.in.path
                                     ? summarise_field(&own, 0, SUMMARY_TEXT)
                                     : summarise_field(inputs, given->columns.count, SUMMARY_TEXT);
    return found->float_typed ? BTY_FLOAT_WEIGHTS : BTY_INTEGER_WEIGHTS;
}

static bty_histogram *create_histogram(job *self, const hist_settings *given) {
    input_summary inputs = {self->context, .inputs = self->inputs};
    bty_axis axes[BTY_MAX_AXES];
    const int axis_count = choose_axes(given, &inputs, axes);
    list_series(self);
    const bty_histogram_options wanted = {sizeof wanted, self->series_count,
                                          choose_weighting(self, &inputs),
                                          .squares = given->input.weight != NULL};
    bty_histogram *histogram = NULL;
    const bty_status status =
        bty_histogram_create(self->context, axes, axis_count, &wanted, &histogram);
    for (int i = 0; i < axis_count; i++)
        free((void *)axes[i].edges);
    if (status == BTY_ERROR_ARGUMENT || status == BTY_ERROR_LIMIT)
        misuse("%s", bty_context_error(self->context));
    check(self->context, status);
    return histogram;
}

static bins_view view_of(const job *self) {
    const read_settings *given = self->inputs.given;
    bins_view view = {.series = self->series,
                      .series_count = self->series_count,
                      .naming = naming_for(given->per, false)};
    for (int i = 0; i < given->columns.count; i++)
        view.axis_names[i] = given->columns.items[i];
    for (int64_t i = 0; i < self->series_count; i++)
        view.naming.has_channels |= self->series[i].channel > 0;
    return view;
}

static void run(const void *settings) {
    const hist_settings *given = settings;
    const read_settings *input = &given->input;
    result_settings result = given->result;
    result.masked = input->mask != NULL;
    const result_form form = choose_result_form(&result, input->columns.count);
    if (input->per.kind == PER_DIMS && input->per.text[strspn(input->per.text, "-0123456789")])
        misuse("--per is '%s'; it must be file, page, or the number of a dimension",
               input->per.text);
    if (given->strategy && (input->weight || input->mask || input->columns.count > 1))
        misuse("--strategy cannot go with --weight, --mask or several columns");
    device_settings device = input->device;
    if (given->strategy && !device.choice.given && strcmp(given->strategy, "auto") != 0)
        device.choice.kind = BTY_DEVICE_CUDA;
    job self = {open_context(&device), .inputs = list_inputs(input)};
    tune(self.context, "strategy", given->strategy);
    FILE *stream = open_output(&result.output);
    bty_histogram *histogram =
        fill_from_inputs(self.context, &self.inputs, &self.weights, create_histogram(&self, given));
    if (histogram)
        write_result(self.context, &result, stream, form, histogram, view_of(&self));
    bty_histogram_destroy(self.context, histogram);
    bty_context_destroy(self.context);
    free(self.series);
    free(self.inputs.sources);
}

#define HIST(field) SETS(hist_settings, field)

static const option options[] = {
    {"--bins", "N", "N equal bins", HIST(bins)},
    {"--width", "W", "bins of width W", HIST(width)},
    {"--edges", "A,B,...", "these edges, which may be -inf and inf", HIST(edges)},
    {"--range", "LO:HI", "both ends included; alone, integers get a bin each", HIST(range)},
    {"--log", NULL, "bins of equal ratio", HIST(log)},
    {"--wrap", NULL, "wrap samples round the bins, like hours round a clock", HIST(wrap)},
    {"--like", "SAVED", "the bins of a saved histogram, so that the two can be merged", HIST(like)},
    {"--weight", "COL|FILE", "also sum these weights, exactly", HIST(input.weight),
     .synonym = "--weights"},
    {"--mask", "FILE", "count only where this is not zero", HIST(input.mask)},
    {"--crop", "A:B,C:D", "count only this part of an image or array, as NumPy slices it",
     HIST(input.crop)},
    {"--per", "WHAT", "count each file, page, or index of a numbered dimension apart",
     HIST(input.per)},
    GROUP(hist_settings, result, result_options),
    GROUP(hist_settings, input, input_options),
    {"--strategy", "S", "a named GPU kernel; see 'bintally bench --help'", HIST(strategy)},
    {0}};

const command hist_command = {
    "hist",
    "[FILE...] [options]",
    "count samples into bins, and plot, list or save them",
    "Reads images, sounds, arrays and tables; no FILE, or -, is standard input.\n"
    "Plots on a terminal, and writes TSV to a pipe. Each channel is counted apart.\n"
    "Give -c again for each further axis. For one of them: --bins COL=N, --log=COL and so on.\n",
    "bintally hist photo.png\n"
    "bintally hist plate/*.tif --log-counts -o levels.svg\n"
    "bintally hist events.csv.gz -c mass --weight w --range 2:200 --log -o mass.json\n"
    "bintally hist photo.png -c red -c green --bins 32\n"
    "cut -f3 requests.log | bintally hist --log --bins 40\n"
    "bintally hist frames.raw --dtype u16 --range 0:4095 -o levels.csv\n",
    options,
    sizeof(hist_settings),
    run};
