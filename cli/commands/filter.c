/* correlate and convolve. The result is made and written a slab at a time, each a slice whose
 * neighbours are the rest of the mapped input. */
#include "commands/commands.h"
#include "output/array.h"
#include "output/file.h"
#include "pool.h"
#include "progress.h"
#include "taps.h"

#include <stdlib.h>

/* A slab is at least this long, and many times the filter, whose reach it reads again. */
enum { SLAB_SAMPLES = 1 << 22, FILTERS_PER_SLAB = 8 };

typedef struct job {
    bty_context *context;
    bty_filter *filter;
    bty_filter_options how;
    bool convolves;
    const char *name;
    int64_t most_samples, total;
    void *slab;
    array_writer writer;
} job;

/* `lines` are whole. The slab is their samples from `begin` up to `end`. */
static void filter_slab(job *self, const bty_array *lines, int64_t begin, int64_t end) {
    const int along = self->how.dim;
    const bty_array before = cut(*lines, along, 0, begin);
    const bty_array slice = cut(*lines, along, begin, end);
    const bty_array after = cut(*lines, along, end, lines->shape[along]);
    const bty_array out =
        bty_dense(self->slab, self->writer.array.type, BTY_HOST, slice.ndim, slice.shape);
    bty_filter_options how = self->how;
    how.before = &before;
    how.after = &after;
    check(self->context, (self->convolves ? bty_convolve : bty_correlate)(
                             self->context, &slice, self->filter, &how, &out));
    write_samples(&self->writer, self->slab, length_of(&out));
    if (self->writer.stream != stdout)
        show_progress(self->name, (double)self->writer.written / (double)self->total);
}

/* Takes slabs in C order, of which the dimensions before `dim` have one index left. */
static void filter_slabs(job *self, bty_array lines, int dim, int64_t begin, int64_t end) {
    int64_t inner = 1;
    for (int later = dim + 1; later < lines.ndim; later++)
        inner *= lines.shape[later];
    const bool fits = inner <= self->most_samples;
    const int64_t step = fits ? self->most_samples / inner : 1;
    for (int64_t at = 0; at < lines.shape[dim]; at += step) {
        const int64_t stop = lines.shape[dim] - at > step ? at + step : lines.shape[dim];
        const bool along = dim == self->how.dim;
        const bty_array part = along ? lines : cut(lines, dim, at, stop);
        if (fits)
            filter_slab(self, &part, along ? at : begin, along ? stop : end);
        else
            filter_slabs(self, part, dim + 1, along ? at : begin, along ? stop : end);
    }
}

static void filter_signal(job *self, const bty_array *signal, int64_t taps) {
    double wanted = (double)FILTERS_PER_SLAB * (double)taps;
    for (int dim = self->how.dim + 1; dim < signal->ndim; dim++)
        wanted *= (double)signal->shape[dim];
    self->total = length_of(signal);
    self->most_samples = (int64_t)fmin(fmax(wanted, SLAB_SAMPLES), (double)self->total);
    self->slab = allocate((size_t)self->most_samples, bty_type_size(self->writer.array.type));
    if (self->total > 0)
        filter_slabs(self, *signal, 0, 0, signal->shape[self->how.dim]);
    clear_progress();
    free(self->slab);
}

static void filter_file(options *given, bool convolves) {
    if (given->file_count > 1)
        misuse("give one signal, not %d; the filter goes with --taps", given->file_count);
    if (given->taps && strcmp(given->taps, "-") == 0 &&
        (given->file_count == 0 || strcmp(given->files[0], "-") == 0))
        misuse("the signal and the taps cannot both come from standard input");
    const array_form *form = choose_array_form(given, true);
    job self = {open_context(given), .convolves = convolves};
    int64_t taps = 0;
    self.filter = taps_option(self.context, given, &taps);
    self.how = filter_options(given, taps);
    FILE *stream = open_output(given->output);
    int count = 0;
    pool *input = open_pools(self.context, given, POOL_KEEP_MISSING | POOL_READ_ONLY, &count);
    check_levels(&input->first);
    const bty_array signal = load_pool(input);
    self.how.dim = axis_option(given, signal.ndim - (input->first.channels > 1));
    self.name = input->inputs->name;
    const bty_array result =
        bty_dense(NULL, filtered_type(signal.type), BTY_HOST, signal.ndim, signal.shape);
    self.writer = begin_array(stream, form, &result, &input->first);
    filter_signal(&self, &signal, taps);
    end_array(&self.writer);
    close_output(stream);
    close_pools(input, count);
    bty_filter_destroy(self.context, self.filter);
    bty_context_destroy(self.context);
}

static void correlate(options *given) {
    filter_file(given, false);
}

static void convolve(options *given) {
    filter_file(given, true);
}

#define FILTER_OPTIONS INPUT_OPTIONS "--taps --mode --constant --origin --axis --method "
#define FILTER_HELP                                                                                \
    "Circular by default. Each channel is filtered apart. Integers give f64, exactly if the "      \
    "taps\n"                                                                                       \
    "are whole. PNG and WAV results are rounded and clipped to the input's depth.\n"               \
    "\n"                                                                                           \
    "  --taps LIST|FILE  the filter: 1,2,1 or a file of numbers\n"                                 \
    "  --mode M          past the ends: wrap, reflect, mirror, nearest or constant, as in SciPy\n" \
    "  --constant V      the value for --mode constant; 0 by default\n"                            \
    "  --origin K        0 by default; centre is the middle tap\n"                                 \
    "  --axis DIM        the dimension to filter along, channels aside; the last by default\n"     \
    "  --method M        auto, direct or fft\n"                                                    \
    "  -o OUT            write to a .txt, .csv, .npy, .raw, .png, .tif or .wav file\n"             \
    "  --format F        one of those, whatever the name\n" INPUT_HELP "\n"

const command correlate_command = {
    "correlate", "slide a filter along a signal", FILTER_OPTIONS,
    "usage: bintally correlate [FILE] --taps LIST|FILE [options]\n"
    "\n"
    "y[i] is the sum over p of x[i + p - origin] * taps[p].\n" FILTER_HELP "examples:\n"
    "  seq 6 | bintally correlate --taps 1,10\n"
    "  bintally correlate trace.npy --taps pulse.npy --mode constant -o matches.npy\n",
    correlate};

const command convolve_command = {
    "convolve", "apply a filter to a signal", FILTER_OPTIONS,
    "usage: bintally convolve [FILE] --taps LIST|FILE [options]\n"
    "\n"
    "y[i] is the sum over p of x[i - p + origin] * taps[p].\n" FILTER_HELP "examples:\n"
    "  bintally convolve voice.wav --taps room.npy --mode constant -o echo.wav\n"
    "  bintally convolve photo.png --taps .25,.5,.25 --origin centre --mode reflect -o soft.png\n",
    convolve};
