/* correlate and convolve. The result is made and written a slab at a time, each a slice whose
 * neighbours are the rest of the mapped input. */
#include "app/progress.h"
#include "commands/commands.h"
#include "commands/taps.h"
#include "output/arrays/array.h"
#include "pipeline/values.h"

#include <stdlib.h>

/* A slab is at least this long, and many times the filter, whose reach it reads again. */
enum { SLAB_SAMPLES = 1 << 22, FILTERS_PER_SLAB = 8 };

typedef struct job {
    bty_context *context;
    filter_bank bank;
    bty_filter_options how;
    bool convolves;
    const char *name;
    int64_t length; /* of the signal's lines. Under --mode full, the result's are longer */
    int silence;
    int64_t max_samples, total;
    void *slab;
    array_writer writer;
} job;

static void apply(const job *self, bty_filter *filter, const bty_array *signal,
                  const bty_filter_options *how, const bty_array *out) {
    if (length_of(out) > 0)
        check(self->context, (self->convolves ? bty_convolve : bty_correlate)(self->context, signal,
                                                                              filter, how, out));
}

/* `lines` are whole. `out` takes their results from `begin` on. */
static void filter_stretch(const job *self, bty_filter *filter, bty_array lines, int64_t begin,
                           const bty_array *out) {
    const int along = self->how.dim;
    const int64_t length = lines.shape[along] = self->length;
    const int64_t inside = within(length - begin, out->shape[along]);
    const int64_t start = begin < length ? begin : length;
    const bty_array before = cut(lines, along, 0, start);
    const bty_array slice = cut(lines, along, start, start + inside);
    const bty_array after = cut(lines, along, start + inside, length);
    const bty_array head = cut(*out, along, 0, inside);
    bty_filter_options how = self->how;
    how.before = &before;
    how.after = &after;
    apply(self, filter, &slice, &how, &head);

    /* The tail is the result for silence that follows the signal. */
    const bty_array tail = cut(*out, along, inside, out->shape[along]);
    uint64_t silent = 0;
    store_integer(lines.type, &silent, 0, (uint64_t)self->silence);
    bty_array silence = bty_dense(&silent, lines.type, BTY_HOST, tail.ndim, tail.shape);
    memset(silence.strides, 0, sizeof silence.strides);
    how.before = &lines;
    how.after = NULL;
    how.origin += self->convolves ? begin - start : start - begin;
    apply(self, filter, &silence, &how, &tail);
}

/* Filtering x - silence and adding the silence again comes to adding one constant to the result. */
static void restore_silence(const job *self, const bty_filter *filter, const bty_array *out) {
    bty_filter_info info = BTY_INIT(info);
    check(self->context, bty_filter_describe(self->context, filter, &info));
    double gain = 0;
    for (int64_t i = 0; i < info.count; i++)
        gain += info.taps[i];
    const int64_t step =
        out->ndim > 1 && out->shape[1] == 1 ? out->strides[0] / (int64_t)sizeof(double) : 1;
    for (int64_t i = 0, length = length_of(out); i < length; i++)
        ((double *)out->data)[i * step] += self->silence * (1 - gain);
}

/* `lines` are whole, and have all their channels. The slab is their results from `begin` up to
 * `end`. */
static void filter_slab(job *self, const bty_array *lines, int64_t begin, int64_t end) {
    const bty_array shape = cut(*lines, self->how.dim, 0, end - begin);
    const bty_array out =
        bty_dense(self->slab, self->writer.array.type, BTY_HOST, shape.ndim, shape.shape);
    const int last = out.ndim - 1;
    const bool apart = self->bank.channels > 1;
    for (int i = 0; i < self->bank.channels; i++) {
        const bty_array own = apart ? cut(out, last, i, i + 1) : out;
        filter_stretch(self, self->bank.filters[i], apart ? cut(*lines, last, i, i + 1) : *lines,
                       begin, &own);
        if (self->silence)
            restore_silence(self, self->bank.filters[i], &own);
    }
    write_samples(&self->writer, self->slab, length_of(&out));
    if (self->writer.stream != stdout)
        show_progress(self->name, (double)self->writer.written / (double)self->total);
}

/* Takes slabs in C order, of which the dimensions before `dim` have one index left. */
static void filter_slabs(job *self, bty_array lines, int dim, int64_t begin, int64_t end) {
    int64_t inner = 1;
    for (int later = dim + 1; later < lines.ndim; later++)
        inner *= lines.shape[later];
    const bool fits = inner <= self->max_samples;
    const int64_t step = fits ? self->max_samples / inner : 1;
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
    self->max_samples = (int64_t)fmin(fmax(wanted, SLAB_SAMPLES), (double)self->total);
    self->slab = allocate((size_t)self->max_samples, bty_type_size(self->writer.array.type));
    if (self->total > 0)
        filter_slabs(self, *signal, 0, 0, signal->shape[self->how.dim]);
    clear_progress();
    free(self->slab);
}

static void filter_file(const filter_settings *given, bool convolves) {
    const text_list files = given->input.files;
    if (files.count > 1)
        misuse("give one signal, not %d; the filter goes with --taps", files.count);
    if (given->taps && strcmp(given->taps, "-") == 0 &&
        (files.count == 0 || strcmp(files.items[0], "-") == 0))
        misuse("the signal and the taps cannot both come from standard input");
    const array_form *form = choose_array_form(&given->output, given->input.raw.type, true);
    job self = {open_context(&given->input.device), .convolves = convolves};
    self.bank = taps_option(self.context, given);
    FILE *stream = open_output(&given->output);
    const value_sets sets =
        open_value_sets(self.context, list_inputs(&given->input),
                        VALUES_KEEP_MISSING | VALUES_READ_ONLY | VALUES_METADATA);
    value_set *input = sets.sets;
    const reader *from = &input->first;
    check_levels(from);
    check_filters_suit(&self.bank, from);
    self.how = filter_options(given, from, self.bank.taps, convolves);
    self.silence = input->type == BTY_U8 ? silence_of(from) : 0;
    self.name = input->name;
    bty_array signal = load_values(input);
    self.how.dim = axis_option(given, signal.ndim - (from->channels > 1));
    if (self.bank.channels > from->channels) {
        signal.shape[signal.ndim] = self.bank.channels;
        signal.strides[signal.ndim++] = 0;
    }
    self.length = signal.shape[self.how.dim];
    signal.shape[self.how.dim] +=
        self.length > 0 && is_full(given, from, convolves) ? self.bank.taps - 1 : 0;
    const bty_array result =
        bty_dense(NULL, filtered_type(signal.type), BTY_HOST, signal.ndim, signal.shape);
    self.writer = begin_array(stream, form, &result, (heritage){.input = from});
    filter_signal(&self, &signal, self.bank.taps);
    end_array(&self.writer);
    close_output(stream);
    close_value_sets(&sets);
    release_filters(self.context, &self.bank);
    bty_context_destroy(self.context);
}

static void correlate(const void *settings) {
    filter_file(settings, false);
}

static void convolve(const void *settings) {
    filter_file(settings, true);
}

#define FILTER(field) SETS(filter_settings, field)

static const option options[] = {
    {"--taps", "LIST|FILE", "the filter: 1,2,1, a file of numbers, or a WAV at the signal's rate",
     FILTER(taps)},
    {"--mode", "M",
     "past the ends: wrap, reflect, mirror, nearest or constant, as in SciPy;\n"
     "or full, which keeps the tail, as a sound's convolution does by default",
     FILTER(mode), .absent = MODE_UNSET,
     .choices =
         (const char *const[]){"wrap", "reflect", "mirror", "nearest", "constant", "full", NULL}},
    {"--constant", "V", "the value for --mode constant; 0 by default", FILTER(constant)},
    {"--origin", "K", "a number, or centre for the middle tap; 0 by default, except for images",
     FILTER(origin)},
    {"--axis", "DIM", "the dimension to filter along, channels aside; the last by default",
     FILTER(axis)},
    {"--method", "M", "auto, direct or fft", FILTER(method), .choices = filter_methods},
    OUTPUT_OPTIONS(filter_settings, "a .txt, .csv, .npy, .raw, .png, .tif or .wav file",
                   "one of those"),
    GROUP(filter_settings, input, input_options),
    {0}};

#define ABOUT_FILTERS                                                                              \
    "Each channel is filtered apart. Integers give f64, exactly if the taps are whole. PNG and\n"  \
    "WAV results are rounded and clipped to the input's depth. By default, an image is centred\n"  \
    "and reflected, a sound has silence outside it, and all else is circular.\n"

const command correlate_command = {
    "correlate",
    "[FILE] --taps LIST|FILE [options]",
    "slide a filter along a signal",
    "y[i] is the sum over p of x[i + p - origin] * taps[p].\n" ABOUT_FILTERS,
    "seq 6 | bintally correlate --taps 1,10\n"
    "bintally correlate trace.npy --taps pulse.npy --mode constant -o matches.npy\n",
    options,
    sizeof(filter_settings),
    correlate};

const command convolve_command = {
    "convolve",
    "[FILE] --taps LIST|FILE [options]",
    "apply a filter to a signal",
    "y[i] is the sum over p of x[i - p + origin] * taps[p].\n" ABOUT_FILTERS,
    "bintally convolve voice.wav --taps room.wav -o echo.wav\n"
    "bintally convolve photo.png --taps .25,.5,.25 -o soft.png\n",
    options,
    sizeof(filter_settings),
    convolve};
