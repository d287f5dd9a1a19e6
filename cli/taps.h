/* The options that describe a filter. */
#ifndef CLI_TAPS_H
#define CLI_TAPS_H

#include "options.h"

/* From --taps: a list of numbers, or else a file of them. Sets *count. */
bty_filter *taps_option(bty_context *context, const options *given, int64_t *count);
/* From --mode, --constant, --origin and --method. */
bty_filter_options filter_options(const options *given, int64_t taps);

#endif
