#include "commands/hist.h"
#include "commands/commands.h"
#include "commands/partial.h"
#include "pipeline/fill.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct job {
    bty_context *context;
    column_choice choice;
    input_list inputs;
    companion weights;
    group_list groups;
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

static void add_groups(job *self) {
    self->groups = list_groups(self->context, &self->choice);
    self->series_count = self->groups.count;
    self->series = allocate((size_t)self->series_count, sizeof *self->series);
    for (int64_t i = 0; i < self->series_count; i++)
        self->series[i].keys = self->groups.keys + i * self->groups.cells;
}

/* Also finds whether --weight names a column of the first file, and if not takes it for a file. */
static void list_series(job *self) {
    const read_settings *given = self->inputs.given;
    for (int i = 0; i < (given->per.kind == PER_FILE ? self->inputs.count : 1); i++) {
        const reader from = describe_input(&self->inputs.sources[i], given, 0);
        if (given->keys)
            add_groups(self);
        else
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

/* Error bars need the variance beside a mean, and so does UHI's storage of means. */
static uint64_t statistics_to_keep(const bins_style *style, result_form form) {
    uint64_t kept = 0;
    for (int i = 0; i < style->statistic_count; i++)
        kept |= 1U << style->statistics[i];
    const bool needs_variance = kept >> BTY_MEAN & 1 && (style->error_bars || form == AS_JSON);
    return kept | (needs_variance ? 1U << BTY_VARIANCE : 0);
}

static bty_histogram *create_histogram(job *self, const hist_settings *given, uint64_t statistics) {
    input_summary inputs = {self->context, .inputs = self->inputs};
    bty_axis axes[BTY_MAX_AXES];
    const int axis_count = choose_axes(given, &inputs, axes);
    /* Every key must have been seen before the groups can have their slices. */
    if (self->inputs.given->keys)
        summarise_field(&inputs, 0, SUMMARY_EXTREMES);
    list_series(self);
    const bty_histogram_options wanted = {sizeof wanted, self->series_count,
                                          choose_weighting(self, &inputs),
                                          given->input.weight != NULL, statistics};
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
                      .naming = given->keys ? naming_of_groups(&self->choice)
                                            : naming_for(given->per, false),
                      .axis_titles = {heading_of_column(&self->choice, 0)},
                      .profiled = given->profiled,
                      .threads = thread_allowance(&given->device)};
    for (int i = 0; i < given->columns.count; i++) {
        view.axis_names[i] = given->columns.items[i];
        view.axis_titles[i] = heading_of_column(&self->choice, i);
    }
    for (int64_t i = 0; i < self->series_count; i++)
        view.naming.has_channels |= self->series[i].channel > 0;
    return view;
}

/* Such as "ms by host in requests.csv". The caller frees it. */
static char *title_of(const bins_view *view, text_list files) {
    char *title = NULL;
    size_t length = 0;
    FILE *text = open_text_stream(&title, &length);
    for (int i = 0; i < 2 && view->axis_titles[i]; i++)
        fprintf(text, "%s%s", i > 0 ? " and " : "", view->axis_titles[i]);
    const bool named = view->axis_titles[0] != NULL;
    for (int i = 0; named && i < view->naming.key_count; i++)
        fprintf(text, "%s%s", i > 0 ? ", " : " by ", view->naming.key_names[i]);
    char *inputs = name_files(files);
    if (!named || files.count > 0)
        fprintf(text, "%s%s", named ? " in " : "", inputs);
    free(inputs);
    close_text_stream(text);
    return title;
}

static void write_histogram(const job *self, result_settings *result, FILE *stream,
                            bty_histogram *histogram) {
    const read_settings *input = self->inputs.given;
    divert_partial_result(&result->output, &stream);
    bins_view view = view_of(self);
    char *title = title_of(&view, input->files);
    view.title = title;
    write_result(self->context, result, stream, choose_result_form(result, input->columns.count),
                 histogram, view);
    free(title);
}

static void check_options(const hist_settings *given, const read_settings *input) {
    if (given->result.statistics.count > 0 && (!input->profiled || !*input->profiled))
        misuse("--stat needs a column for its values, as in --stat mean:y");
    if (input->per.kind == PER_DIMS && input->per.text[strspn(input->per.text, "-0123456789")])
        misuse("--per is '%s'; it must be file, page, or the number of a dimension",
               input->per.text);
    if (given->strategy && (input->weight || input->mask || input->columns.count > 1 ||
                            input->by.count > 0 || input->profiled))
        misuse("--strategy cannot go with --weight, --mask, --by, --stat or several columns");
}

static void run(const void *settings) {
    const hist_settings *given = settings;
    read_settings input = given->input;
    result_settings result = given->result;
    result.masked = input.mask != NULL;
    input.profiled = choose_statistics(&result);
    check_options(given, &input);
    const result_form form = choose_result_form(&result, input.columns.count);
    if (given->strategy && !input.device.choice.given && strcmp(given->strategy, "auto") != 0)
        input.device.choice.kind = BTY_DEVICE_CUDA;
    allow_partial_result(&input, &result.output, form == AS_PLOT);
    job self = {.context = open_context(&input.device)};
    tune(self.context, "strategy", given->strategy);
    FILE *stream = open_output(&result.output);
    choose_columns(list_inputs(&input), CHOOSE_ANY_ORDER | (form == AS_SVG ? CHOOSE_HEADINGS : 0),
                   &self.choice);
    self.inputs = self.choice.inputs;
    bty_histogram *histogram =
        create_histogram(&self, given, statistics_to_keep(&result.style, form));
    histogram =
        fill_from_inputs(self.context, &self.inputs, &self.weights, &self.groups, histogram);
    if (histogram)
        write_histogram(&self, &result, stream, histogram);
    bty_histogram_destroy(self.context, histogram);
    bty_context_destroy(self.context);
    free_groups(&self.groups);
    release_choice(&self.choice);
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
    {"--stat", "S,...:COL",
     "a profile: the mean, std, var, sum, min or max of a column in each bin",
     HIST(result.statistics)},
    GROUP(hist_settings, input, group_options),
    {"--mask", "FILE", "count only where this is not zero", HIST(input.mask)},
    {"--crop", "A:B,C:D", "count only this part of an image or array, as NumPy slices it",
     HIST(input.crop)},
    {"--per", "WHAT", "count each file, page, or index of a numbered dimension apart",
     HIST(input.per), .words = "file or page"},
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
    "bintally hist requests.csv -c ms --by host -o hosts.svg\n"
    "bintally hist requests.csv -c bytes --stat mean:ms\n"
    "bintally hist photo.png -c red -c green --bins 32\n"
    "cut -f3 requests.log | bintally hist --log --bins 40\n"
    "bintally hist frames.raw --dtype u16 --range 0:4095 -o levels.csv\n",
    options,
    sizeof(hist_settings),
    run};
