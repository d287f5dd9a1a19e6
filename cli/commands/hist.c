#include "commands/commands.h"
#include "commands/hist_axis.h"
#include "companion.h"
#include "output/bins.h"
#include "output/file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum { AS_TSV, AS_CSV, AS_NPY, AS_PLOT };
enum { MASK_BYTES = 1 << 20 };

typedef struct job {
    bty_context *context;
    const options *given;
    source *inputs;
    companion weights, mask;
    series *series;
    int64_t series_count;
    bty_histogram *histogram;
} job;

/* Adds a series for each of the reader's channels. */
static void add_series(job *self, const reader *from, const char *file) {
    const int64_t count = self->series_count + from->channels;
    self->series = realloc(self->series, (size_t)count * sizeof *self->series);
    if (!self->series)
        fail("out of memory");
    for (int i = 0; i < from->channels; i++)
        self->series[self->series_count++] =
            (series){file, i, from->channel_names ? from->channel_names[i] : NULL};
}

static void list_series(job *self) {
    for (int i = 0; i < (self->given->per ? self->given->file_count : 1); i++) {
        source *in = &self->inputs[i];
        in->keep = true;
        reader from = open_reader(in, self->given, true);
        add_series(self, &from, self->given->per ? in->name : NULL);
        close_reader(&from);
        source_rewind(in);
    }
}

/* The library's masks are bytes. */
static void narrow_mask(bty_array *mask, int channels) {
    static uint8_t bytes[MASK_BYTES];
    const int64_t size = (int64_t)bty_type_size(mask->type);
    if (size == 1)
        return;
    for (int64_t i = 0; i < mask->shape[0] * channels; i++) {
        const double value = element_at(mask->type, mask->data, i).real;
        bytes[i] = value != 0 && !isnan(value);
    }
    *mask = (bty_array){bytes,
                        BTY_U8,
                        BTY_HOST,
                        2,
                        {mask->shape[0], mask->shape[1]},
                        {mask->strides[0] / size, mask->strides[1] / size}};
}

static void count_chunk(job *self, const reader *from, chunk samples, int64_t first_slice) {
    while (samples.rows > 0) {
        int64_t rows = companion_rows(&self->weights, from, samples.rows);
        rows = companion_rows(&self->mask, from, rows);
        if (self->given->mask && bty_type_size(self->mask.rest.type) > 1 &&
            rows > MASK_BYTES / from->channels)
            rows = MASK_BYTES / from->channels;
        const bty_array values = bty_dense(samples.data, samples.type, BTY_HOST, 2,
                                           (const int64_t[]){rows, from->channels});
        bty_array weights;
        bty_array mask;
        bty_fill_options fill = BTY_INIT(fill);
        fill.slice_dims = 1 << 1;
        fill.first_slice = first_slice;
        fill.weights = take_companion(&self->weights, from, rows, &weights);
        fill.mask = take_companion(&self->mask, from, rows, &mask);
        if (fill.mask)
            narrow_mask(&mask, self->mask.from.channels);
        check(self->context, bty_histogram_fill(self->context, self->histogram, &values, &fill));
        samples.data = (const char *)samples.data + rows * values.strides[0];
        samples.rows -= rows;
    }
}

static void count_inputs(job *self) {
    int64_t first_slice = 0;
    for (int i = 0; i < self->given->file_count; i++) {
        const bool more = i + 1 < self->given->file_count;
        reader from = open_reader(&self->inputs[i], self->given, false);
        if (!self->given->per && from.channels != self->series_count)
            fail("%s has %d channels and %s has %" PRId64 "; count them apart, with --per file",
                 from.in->name, from.channels, self->inputs[0].name, self->series_count);
        begin_companion(&self->weights, &from, more);
        begin_companion(&self->mask, &from, more);
        for (chunk samples; from.format->next(&from, &samples);)
            count_chunk(self, &from, samples, first_slice);
        end_companion(&self->weights, &from, more);
        end_companion(&self->mask, &from, more);
        first_slice += self->given->per ? from.channels : 0;
        close_reader(&from);
        source_close(&self->inputs[i]);
    }
}

static void create_histogram(job *self) {
    const bty_axis axis = choose_axis(self->context, self->given, self->inputs);
    list_series(self);
    bty_histogram_options wanted = BTY_INIT(wanted);
    wanted.slices = self->series_count;
    wanted.weighting = self->given->weight ? BTY_FLOAT_WEIGHTS : BTY_UNWEIGHTED;
    wanted.squares = self->given->weight != NULL;
    const bty_status status =
        bty_histogram_create(self->context, &axis, 1, &wanted, &self->histogram);
    free((void *)axis.edges);
    if (status == BTY_ERROR_ARGUMENT || status == BTY_ERROR_LIMIT)
        misuse("%s", bty_context_error(self->context));
    check(self->context, status);
}

static void write_result(const job *self, FILE *stream, int form) {
    bins_view view = {.series = self->series,
                      .series_count = self->series_count,
                      .has_files = self->given->per != NULL,
                      .cumulative = self->given->cumulative != NULL,
                      .density = self->given->density != NULL};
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

static void run(options *given) {
    int form = output_format(given, (const char *const[]){"tsv", "csv", "npy", "plot", NULL});
    if (form < 0)
        form = !given->output && isatty(STDOUT_FILENO) ? AS_PLOT : AS_TSV;
    if (given->per)
        choice_option("--per", given->per, (const char *const[]){"file", NULL});
    if (given->dtype)
        dtype_option(given->dtype);
    if (given->strategy && (given->weight || given->mask))
        misuse("--strategy cannot go with --weight or --mask");
    if (given->strategy && !given->device)
        given->device = strcmp(given->strategy, "auto") == 0 ? "auto" : "cuda";
    if (given->file_count == 0)
        given->files[given->file_count++] = "-";

    job self = {.context = open_context(given),
                .given = given,
                .inputs = allocate((size_t)given->file_count, sizeof(source)),
                .weights = companion_for("--weight", given->weight),
                .mask = companion_for("--mask", given->mask)};
    for (int i = 0; i < given->file_count; i++)
        self.inputs[i] = source_for(given->files[i]);
    tune(self.context, "strategy", given->strategy);
    FILE *stream = open_output(given->output);
    create_histogram(&self);
    count_inputs(&self);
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
    " --bins --width --edges --range --log --wrap --weight --mask --cumulative --density --dtype"
    " --na --per -o --format --device --threads --strategy ",
    "usage: bintally hist [FILE...] [options]\n"
    "\n"
    "Reads PNG, .npy, raw binary or one number per line; no FILE, or -, is standard input.\n"
    "Plots on a terminal, and writes TSV to a pipe. Each channel is counted apart.\n"
    "\n"
    "  --bins N          N equal bins\n"
    "  --width W         bins of width W\n"
    "  --edges A,B,...   these edges, which may be -inf and inf\n"
    "  --range LO:HI     both ends included; alone, integers get a bin each\n"
    "  --log             bins of equal ratio\n"
    "  --wrap            wrap samples round the bins, like hours round a clock\n"
    "  --weight FILE     also sum these weights, exactly\n"
    "  --mask FILE       count only where this is not zero\n"
    "  --cumulative      add running totals\n"
    "  --density         add densities; with --cumulative, the CDF\n"
    "  --per file        count each file apart\n"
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
    "  cut -f3 requests.log | bintally hist --log --bins 40\n"
    "  bintally hist frames.raw --dtype u16 --range 0:4095 -o levels.csv\n",
    run};
