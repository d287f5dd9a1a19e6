/* The options that describe a filter. */
#ifndef CLI_COMMANDS_TAPS_H
#define CLI_COMMANDS_TAPS_H

#include "input/reader.h"
#include "output/file.h"

enum { MODE_UNSET = -1, MODE_FULL = BTY_MODE_CONSTANT + 1 };

typedef struct filter_settings {
    read_settings input;
    output_settings output;
    int mode;   /* a bty_filter_mode, or one of the two above */
    int method; /* a bty_filter_method */
    const char *taps, *constant, *origin, *axis;
} filter_settings;

/* The names of the methods, in their order. */
extern const char *const filter_methods[];

/* One filter, or from a sound, one for each channel. */
typedef struct filter_bank {
    bty_filter **filters;
    int channels;
    int64_t taps;
    int rate; /* if they came from a sound */
} filter_bank;

/* From --taps: a list of numbers, or else a file of them. */
filter_bank taps_option(bty_context *context, const filter_settings *given);
void release_filters(bty_context *context, const filter_bank *bank);
/* Fails unless the filters have the signal's rate, and its channels or just one. A sound of one
 * channel suits any. */
void check_filters_suit(const filter_bank *bank, const reader *signal);

/* Whether the result goes on until the filter has left the signal. */
bool is_full(const filter_settings *given, const reader *signal, bool convolves);
/* From --mode, --constant, --origin and --method, with the defaults that suit this kind of
 * signal. */
bty_filter_options filter_options(const filter_settings *given, const reader *signal, int64_t taps,
                                  bool convolves);
/* From --axis: one of `ndim` dimensions, counted from the first. */
int axis_option(const filter_settings *given, int ndim);

/* The sample that stands for no sound, as 8-bit WAV is unsigned. */
static inline int silence_of(const reader *signal) {
    return signal->rate > 0 && signal->stored_type == BTY_U8 ? 128 : 0;
}

static inline bty_type filtered_type(bty_type signal) {
    return is_float_type(signal) && signal != BTY_F64 ? BTY_F32 : BTY_F64;
}

#endif
