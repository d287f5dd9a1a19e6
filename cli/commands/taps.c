#include "commands/taps.h"

#include "pipeline/values.h"

#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

const char *const filter_methods[] = {"auto", "direct", "fft", NULL};

/* Numbers with commas between them, or else blanks. Returns how many, or 0 for any other text. A
 * mixture is refused, as "0,25 0,5" could have decimal commas. */
static int64_t scan_list(const char *text, double *taps) {
    const char *end = text + strlen(text);
    const bool commas = strchr(text, ',') != NULL;
    int64_t count = 0;
    for (text += strspn(text, " \t["); *text;) {
        number tap;
        text = scan_number(text, end, &tap);
        const size_t blanks = text ? strspn(text, " \t]\r\n") : 0;
        if (!text || (text[blanks] && (commas ? text[blanks] != ',' : blanks == 0)))
            return 0;
        taps[count++] = tap.real;
        text += blanks + (text[blanks] == ',');
        text += strspn(text, " \t\r\n");
    }
    return count;
}

static bty_filter *listed_filter(bty_context *context, const char *text, int64_t *count) {
    double *taps = allocate(strlen(text) / 2 + 1, sizeof *taps);
    bty_filter *filter = NULL;
    *count = scan_list(text, taps);
    const bty_array array = bty_vector(taps, BTY_F64, BTY_HOST, *count);
    if (*count > 0)
        check(context, bty_filter_create(context, &array, &filter));
    free(taps);
    return filter;
}

/* To the readers, a file of one line would be a table of many columns. */
static bty_filter *filter_on_one_line(bty_context *context, source *in, int64_t *count) {
    size_t length = 0;
    const char *bytes = source_peek(in, SOURCE_BLOCK, &length);
    char *text = copy_text(bytes, length <= SOURCE_BLOCK && in->ended ? length : 0);
    const char *ending = text + strcspn(text, "\r\n");
    const bool alone = ending + strspn(ending, "\r\n") == text + length;
    bty_filter *filter = alone ? listed_filter(context, text, count) : NULL;
    free(text);
    return filter;
}

/* A sound's taps are fractions of its full scale. */
static void take_sound(bty_context *context, const reader *from, const bty_array *samples,
                       filter_bank *bank) {
    const double scale = is_float_type(from->stored_type) ? 1 : ldexp(1, 1 - from->sample_bits);
    double *taps = allocate((size_t)bank->taps, sizeof *taps);
    const bty_array array = bty_vector(taps, BTY_F64, BTY_HOST, bank->taps);
    for (int channel = 0; channel < bank->channels; channel++) {
        for (int64_t i = 0; i < bank->taps; i++)
            taps[i] = (element_at(samples->type, samples->data, i * bank->channels + channel).real -
                       silence_of(from)) *
                      scale;
        check(context, bty_filter_create(context, &array, &bank->filters[channel]));
    }
    free(taps);
}

static void read_filters(bty_context *context, const read_settings *given, source *in,
                         filter_bank *bank) {
    value_set input =
        open_values(context, (input_list){given, in, 1}, VALUES_KEEP_MISSING | VALUES_COMPANION);
    const bty_array taps = load_values(&input);
    bank->rate = input.first.rate;
    bank->channels = bank->rate > 0 ? input.first.channels : 1;
    bank->filters = reallocate(bank->filters, (size_t)bank->channels, sizeof(bty_filter *));
    bank->taps = length_of(&taps) / bank->channels;
    bool in_line = false;
    for (int dim = 0; dim < taps.ndim; dim++)
        in_line = in_line || taps.shape[dim] == bank->taps;
    if (bank->taps == 0 || !in_line)
        fail("--taps %s %s", in->name,
             bank->taps ? "has rows and columns; a filter has one dimension" : "holds no taps");
    if (bank->rate > 0)
        take_sound(context, &input.first, &taps, bank);
    else
        check(context, bty_filter_create(context, &taps, bank->filters));
    close_values(&input);
}

filter_bank taps_option(bty_context *context, const filter_settings *given) {
    if (!given->taps || !given->taps[0])
        misuse("give the filter with --taps, as a list such as 1,2,1 or as a file");
    filter_bank bank = {allocate(1, sizeof(bty_filter *)), .channels = 1};
    *bank.filters = listed_filter(context, given->taps, &bank.taps);
    if (*bank.filters)
        return bank;
    if (strcmp(given->taps, "-") != 0 && access(given->taps, F_OK) != 0)
        misuse("--taps is '%s', which is neither a file nor a list such as 0.25,0.5,0.25",
               given->taps);
    source in = source_for(given->taps);
    *bank.filters = filter_on_one_line(context, &in, &bank.taps);
    if (!*bank.filters)
        read_filters(context, &given->input, &in, &bank);
    source_close(&in);
    return bank;
}

void release_filters(bty_context *context, const filter_bank *bank) {
    for (int i = 0; i < bank->channels; i++)
        bty_filter_destroy(context, bank->filters[i]);
    free(bank->filters);
}

void check_filters_suit(const filter_bank *bank, const reader *signal) {
    if (bank->rate > 0 && signal->rate > 0 && bank->rate != signal->rate)
        fail("the taps are sampled at %d Hz, but %s at %d Hz; resample one of them", bank->rate,
             signal->in->name, signal->rate);
    if (bank->channels > 1 && bank->channels != signal->channels &&
        (signal->channels > 1 || signal->rate == 0))
        fail("the taps have %d channels, but %s has %d", bank->channels, signal->in->name,
             signal->channels);
}

bool is_full(const filter_settings *given, const reader *signal, bool convolves) {
    return given->mode != MODE_UNSET ? given->mode == MODE_FULL
                                     : signal->rate > 0 && convolves && !given->origin;
}

bty_filter_options filter_options(const filter_settings *given, const reader *signal, int64_t taps,
                                  bool convolves) {
    const bool full = is_full(given, signal, convolves);
    bty_filter_options how = {sizeof how, .method = (bty_filter_method)given->method,
                              .constant = silence_of(signal)};
    how.mode = signal->rate > 0 || full ? BTY_MODE_CONSTANT
               : signal->pages > 0      ? BTY_MODE_REFLECT
                                        : BTY_MODE_WRAP;
    if (given->mode != MODE_UNSET && !full)
        how.mode = (bty_filter_mode)given->mode;
    if (full && given->origin)
        misuse(
            "--mode full starts where the filter first meets the signal, so it takes no --origin");
    if (given->constant && (full || how.mode != BTY_MODE_CONSTANT))
        misuse("--constant needs --mode constant");
    if (given->constant)
        how.constant =
            strcasecmp(given->constant, "nan") == 0
                ? NAN
                : number_option("--constant", given->constant, strchr(given->constant, 0)).real;
    const bool centred = given->origin ? strcasecmp(given->origin, "centre") == 0 ||
                                             strcasecmp(given->origin, "center") == 0
                                       : signal->pages > 0;
    if (full)
        how.origin = convolves ? 0 : taps - 1;
    else
        how.origin =
            centred ? taps / 2 : count_option("--origin", given->origin, INT64_MIN, INT64_MAX, 0);
    return how;
}

int axis_option(const filter_settings *given, int ndim) {
    const int dim = (int)count_option("--axis", given->axis, -ndim, ndim - 1, -1);
    return dim < 0 ? dim + ndim : dim;
}
