/* The options that describe a filter. */
#ifndef CLI_TAPS_H
#define CLI_TAPS_H

#include "options.h"

/* From --taps: a list of numbers, or else a file of them. Sets *count. */
bty_filter *taps_option(bty_context *context, const options *given, int64_t *count);
/* From --mode, --constant, --origin and --method. */
bty_filter_options filter_options(const options *given, int64_t taps);
/* From --axis: one of `ndim` dimensions, counted from the first. */
int axis_option(const options *given, int ndim);

static inline bty_type filtered_type(bty_type signal) {
    return is_float_type(signal) && signal != BTY_F64 ? BTY_F32 : BTY_F64;
}

#endif
