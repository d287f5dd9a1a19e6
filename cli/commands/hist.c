#include "commands/commands.h"
#include "commands/hist_axis.h"
#include "commands/hist_fill.h"
#include "inputs.h"
#include "output/bins.h"
#include "output/file.h"
#include "region.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum { AS_TSV, AS_CSV, AS_NPY, AS_PLOT };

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
static void add_series(job *self, const reader *from, const char *file) {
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
            self->series[self->series_count++] =
                (series){file, slice, i, from->channel_names ? from->channel_names[i] : NULL};
}

/* Also finds whether --weight names a column of the first file, and if not takes it for a file. */
static void list_series(job *self) {
    const options *given = self->given;
    for (int i = 0; i < (per_file(given) ? given->file_count : 1); i++) {
        source *in = &self->inputs[i];
        const reader from = describe_input(in, given, 0);
        add_series(self, &from, per_file(given) ? in->name : NULL);
        if (i == 0)
            self->weights = companion_for("--weight", from.has_weights ? NULL : given->weight);
    }
    const char *path = self->weights.in.path;
    if (path && given->column_count > 0 && strcmp(path, "-") != 0 && access(path, F_OK) != 0)
        fail("--weight %s is neither a column of %s nor a file", path, self->inputs[0].name);
}

static bty_weighting choose_weighting(job *self, survey *inputs) {
    if (!self->given->weight)
        return BTY_UNWEIGHTED;
    survey own = {self->context, self->given, &self->weights.in, 1, .reader_flags = READ_COMPANION};
    const finding *found = self->weights.in.path
                               ? look(&own, 0, SURVEY_TEXT)
                               : look(inputs, self->given->column_count, SURVEY_TEXT);
    return found->float_typed ? BTY_FLOAT_WEIGHTS : BTY_INTEGER_WEIGHTS;
}

static void create_histogram(job *self) {
    survey inputs = {self->context, self->given, self->inputs,
                     .input_count = self->given->file_count};
    bty_axis axes[BTY_MAX_AXES];
    const int axis_count = choose_axes(&inputs, axes);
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

static void write_result(const job *self, FILE *stream, int form) {
    const options *given = self->given;
    bins_view view = {.axis_names = given->columns,
                      .series = self->series,
                      .series_count = self->series_count,
                      .has_files = per_file(given),
                      .slice_name = per_page(given)                  ? "page"
                                    : given->per && !per_file(given) ? "slice"
                                                                     : NULL,
                      .cumulative = given->cumulative != NULL,
                      .density = given->density != NULL};
    for (int64_t i = 0; i < self->series_count; i++)
        view.has_channels |= self->series[i].channel > 0;
    read_bins(self->context, self->histogram, &view);
    if (form == AS_PLOT)
        plot_bins(stream, &view);
    else if (form == AS_NPY)
        write_bins_npy(stream, &view);
    else
        write_bins_table(stream, &view, form == AS_CSV ? ',' : '\t');
    release_bins(&view);
}

static void write_account(const job *self) {
    bty_totals totals = BTY_INIT(totals);
    check(self->context,
          bty_histogram_totals(self->context, self->histogram, BTY_ALL_SLICES, &totals));
    char masked[48] = "";
    if (self->given->mask)
        snprintf(masked, sizeof masked, ", %" PRIu64 " masked", totals.masked);
    note("%" PRIu64 " samples: %" PRIu64 " in range, %" PRIu64 " below, %" PRIu64 " above, %" PRIu64
         " missing%s",
         totals.total, totals.in_range, totals.below, totals.above, totals.missing, masked);
}

static int choose_form(const options *given) {
    const int form = output_format(given, (const char *const[]){"tsv", "csv", "npy", "plot", NULL});
    const bool can_plot = given->column_count <= 2;
    if (form == AS_PLOT && !can_plot)
        misuse("a plot has one or two axes, not %d", given->column_count);
    if (form >= 0)
        return form;
    return !given->output && isatty(STDOUT_FILENO) && can_plot ? AS_PLOT : AS_TSV;
}

static void run(options *given) {
    const int form = choose_form(given);
    if (given->per && !per_file(given) && !per_page(given) &&
        given->per[strspn(given->per, "-0123456789")])
        misuse("--per is '%s'; it must be file, page, or the number of a dimension", given->per);
    if (given->dtype)
        stored_dtype_option(given->dtype);
    if (given->cumulative && given->column_count > 1)
        misuse("--cumulative needs one axis, not %d", given->column_count);
    if (given->strategy && (given->weight || given->mask || given->column_count > 1))
        misuse("--strategy cannot go with --weight, --mask or several columns");
    if (given->strategy && !given->device)
        given->device = strcmp(given->strategy, "auto") == 0 ? "auto" : "cuda";
    job self = {.context = open_context(given), .given = given, .inputs = list_inputs(given)};
    tune(self.context, "strategy", given->strategy);
    FILE *stream = open_output(given->output);
    create_histogram(&self);
    fill_from_inputs(self.context, given, self.inputs, &self.weights, self.histogram);
    write_result(&self, stream, form);
    close_output(stream);
    write_account(&self);
    bty_histogram_destroy(self.context, self.histogram);
    bty_context_destroy(self.context);
    free(self.series);
    free(self.inputs);
}

const command hist_command = {
    "hist", "count samples into bins, and plot or list them",
    INPUT_OPTIONS "--bins --width --edges --range --log --wrap --weight --mask --crop --cumulative"
                  " --density --per --strategy ",
    "usage: bintally hist [FILE...] [options]\n"
    "\n"
    "Reads PNG, .npy, raw binary or one number per line; no FILE, or -, is standard input.\n"
    "Plots on a terminal, and writes TSV to a pipe. Each channel is counted apart.\n"
    "\n"
    "  -c COL            count this channel, array column or field; again for each further axis\n"
    "  --bins N          N equal bins\n"
    "  --width W         bins of width W\n"
    "  --edges A,B,...   these edges, which may be -inf and inf\n"
    "  --range LO:HI     both ends included; alone, integers get a bin each\n"
    "  --log             bins of equal ratio\n"
    "  --wrap            wrap samples round the bins, like hours round a clock\n"
    "                    for one axis of several: --bins COL=N, --log=COL and so on\n"
    "  --weight COL|FILE also sum these weights, exactly\n"
    "  --mask FILE       count only where this is not zero\n"
    "  --crop A:B,C:D    count only this part of an image or array, as NumPy slices it\n"
    "  --cumulative      add running totals\n"
    "  --density         add densities; with --cumulative, the CDF\n"
    "  --per file|DIM    count each file apart, or each index of a dimension\n"
    "  --dtype T         the type of raw files: bool, u8, i8 ... i64, f16, bf16, f32, f64\n"
    "  --na TEXT         text that stands for a missing value; may be repeated\n"
    "  -o OUT            write to a .tsv, .csv or .npy file\n"
    "  --format F        tsv, csv, npy or plot\n"
    "  --device D        auto, cpu, cuda or cuda:N\n"
    "  --threads N       at most N CPU threads\n"
    "  --strategy S      a named GPU kernel; see 'bintally bench --help'\n"
    "\n"
    "examples:\n"
    "  bintally hist photo.png\n"
    "  bintally hist photo.png -c red -c green --bins 32\n"
    "  cut -f3 requests.log | bintally hist --log --bins 40\n"
    "  bintally hist frames.raw --dtype u16 --range 0:4095 -o levels.csv\n",
    run};
