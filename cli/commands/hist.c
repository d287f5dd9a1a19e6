#include "commands/commands.h"
#include "commands/hist_axis.h"
#include "commands/hist_fill.h"
#include "output/file.h"
#include "output/result.h"
#include "output/saved.h"
#include "pipeline/inputs.h"
#include "pipeline/ranks.h"
#include "pipeline/region.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct job {
    bty_context *context;
    const options *given;
    source *inputs;
    companion weights;
    series *series;
    int64_t series_count;
    bty_histogram *histogram;
} job;

/* Adds a series for each of the reader's slices and channels. */
static void add_series(job *self, const reader *from) {
    const region wanted = region_of(from);
    const int64_t slices = region_slices(&wanted) * pages_apart(from);
    const int64_t first = wanted.slice_dim == NO_DIM ? 0 : wanted.begin[wanted.slice_dim];
    if (slices < 1 || slices > BTY_MAX_CELLS / 3 / from->channels)
        fail("--per %s would cut %s into %" PRId64 " slices", self->given->per, from->in->name,
             slices);
    const int64_t count = self->series_count + slices * from->channels;
    self->series = reallocate(self->series, (size_t)count, sizeof *self->series);
    for (int64_t slice = first; slice < first + slices; slice++)
        for (int i = 0; i < from->channels; i++)
            self->series[self->series_count++] = (series){
                &from->in->name, slice, i, from->channel_names ? from->channel_names[i] : NULL};
}

/* Also finds whether --weight names a column of the first file, and if not takes it for a file. */
static void list_series(job *self) {
    const options *given = self->given;
    for (int i = 0; i < (per_file(given) ? given->file_count : 1); i++) {
        source *in = &self->inputs[i];
        const reader from = describe_input(in, given, 0);
        add_series(self, &from);
        if (i == 0)
            self->weights = companion_for("--weight", from.has_weights ? NULL : given->weight);
    }
    const char *path = self->weights.in.path;
    if (path && given->column_count > 0 && strcmp(path, "-") != 0 && access(path, F_OK) != 0)
        fail("--weight %s is neither a column of %s nor a file", path, self->inputs[0].name);
}

static bty_weighting choose_weighting(job *self, input_summary *inputs) {
    if (!self->given->weight)
        return BTY_UNWEIGHTED;
    input_summary own = {self->context, self->given, &self->weights.in, 1,
                         .reader_flags = READ_COMPANION};
    const field_summary *found =
        self->weights.in.path ? summarise_field(&own, 0, SUMMARY_TEXT)
                              : summarise_field(inputs, self->given->column_count, SUMMARY_TEXT);
    return found->float_typed ? BTY_FLOAT_WEIGHTS : BTY_INTEGER_WEIGHTS;
}

/* As choose_axes(), from --like. */
static int copy_axes(const job *self, bty_axis *axes) {
    const options *given = self->given;
    const axis_options none[BTY_MAX_AXES] = {0};
    if (memcmp(&given->axis, none, sizeof given->axis) != 0 ||
        memcmp(given->column_axes, none, sizeof none) != 0)
        misuse("--like gives the bins, so it cannot go with other options for them");
    source in = source_for(given->like);
    saved_file saved = read_saved(self->context, &in, NULL);
    const bty_histogram_info info = describe_histogram(self->context, saved.histogram);
    if (info.axis_count != (given->column_count ? given->column_count : 1))
        misuse("%s has %d ax%cs; give -c once for each", given->like, info.axis_count,
               info.axis_count > 1 ? 'e' : 'i');
    for (int i = 0; i < info.axis_count; i++) {
        axes[i] = info.axes[i];
        axes[i].edges = axes[i].kind == BTY_AXIS_EDGES
                            ? copy_text(axes[i].edges, 8 * ((size_t)axes[i].bins + 1))
                            : NULL;
    }
    release_saved(self->context, &saved);
    return info.axis_count;
}

static void create_histogram(job *self) {
    input_summary inputs = {self->context, self->given, self->inputs,
                            .input_count = self->given->file_count};
    bty_axis axes[BTY_MAX_AXES];
    const int axis_count = self->given->like ? copy_axes(self, axes) : choose_axes(&inputs, axes);
    list_series(self);
    bty_histogram_options wanted = BTY_INIT(wanted);
    wanted.slices = self->series_count;
    wanted.weighting = choose_weighting(self, &inputs);
    wanted.squares = self->given->weight != NULL;
    const bty_status status =
        bty_histogram_create(self->context, axes, axis_count, &wanted, &self->histogram);
    for (int i = 0; i < axis_count; i++)
        free((void *)axes[i].edges);
    if (status == BTY_ERROR_ARGUMENT || status == BTY_ERROR_LIMIT)
        misuse("%s", bty_context_error(self->context));
    check(self->context, status);
}

static bins_view view_of(const job *self) {
    const options *given = self->given;
    bins_view view = {.series = self->series,
                      .series_count = self->series_count,
                      .key_count = per_file(given),
                      .key_names = {"file"},
                      .slice_name = per_page(given)                  ? "page"
                                    : given->per && !per_file(given) ? "slice"
                                                                     : NULL};
    memcpy(view.axis_names, given->columns, sizeof view.axis_names);
    for (int64_t i = 0; i < self->series_count; i++)
        view.has_channels |= self->series[i].channel > 0;
    return view;
}

static void run(options *given) {
    const result_form form = choose_result_form(given, given->column_count);
    if (given->per && !per_file(given) && !per_page(given) &&
        given->per[strspn(given->per, "-0123456789")])
        misuse("--per is '%s'; it must be file, page, or the number of a dimension", given->per);
    if (given->dtype)
        stored_dtype_option(given->dtype);
    if (given->strategy && (given->weight || given->mask || given->column_count > 1))
        misuse("--strategy cannot go with --weight, --mask or several columns");
    if (given->strategy && !given->device)
        given->device = strcmp(given->strategy, "auto") == 0 ? "auto" : "cuda";
    job self = {.context = open_context(given), .given = given, .inputs = list_inputs(given)};
    tune(self.context, "strategy", given->strategy);
    FILE *stream = open_output(given->output);
    create_histogram(&self);
    fill_from_inputs(self.context, given, self.inputs, &self.weights, self.histogram);
    if (is_shared(self.inputs))
        ranks.sum_histograms(&self.histogram, false);
    if (is_first_rank())
        write_result(self.context, given, stream, form, self.histogram, view_of(&self));
    else
        close_output(stream);
    bty_histogram_destroy(self.context, self.histogram);
    bty_context_destroy(self.context);
    free(self.series);
    free(self.inputs);
}

const command hist_command = {
    "hist", "count samples into bins, and plot, list or save them",
    INPUT_OPTIONS RESULT_OPTIONS
    "--bins --width --edges --range --log --wrap --like --weight --mask --crop --per --strategy ",
    "usage: bintally hist [FILE...] [options]\n"
    "\n"
    "Reads images, sounds, arrays and tables; no FILE, or -, is standard input.\n"
    "Plots on a terminal, and writes TSV to a pipe. Each channel is counted apart.\n"
    "Give -c again for each further axis.\n"
    "\n"
    "  --bins N          N equal bins\n"
    "  --width W         bins of width W\n"
    "  --edges A,B,...   these edges, which may be -inf and inf\n"
    "  --range LO:HI     both ends included; alone, integers get a bin each\n"
    "  --log             bins of equal ratio\n"
    "  --wrap            wrap samples round the bins, like hours round a clock\n"
    "                    for one axis of several: --bins COL=N, --log=COL and so on\n"
    "  --like SAVED      the bins of a saved histogram, so that the two can be merged\n"
    "  --weight COL|FILE also sum these weights, exactly\n"
    "  --mask FILE       count only where this is not zero\n"
    "  --crop A:B,C:D    count only this part of an image or array, as NumPy slices it\n"
    "  --per WHAT        count each file, page, or index of a numbered dimension "
    "apart\n" RESULT_HELP INPUT_HELP
    "  --strategy S      a named GPU kernel; see 'bintally bench --help'\n"
    "\n"
    "examples:\n"
    "  bintally hist photo.png\n"
    "  bintally hist plate/*.tif --log-counts -o levels.svg\n"
    "  bintally hist events.csv.gz -c mass --weight w --range 2:200 --log -o mass.json\n"
    "  bintally hist photo.png -c red -c green --bins 32\n"
    "  cut -f3 requests.log | bintally hist --log --bins 40\n"
    "  bintally hist frames.raw --dtype u16 --range 0:4095 -o levels.csv\n",
    run};
