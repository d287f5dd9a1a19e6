/* Integers that are too few to repay setting up a histogram. */
#ifndef BTY_HISTOGRAM_CPU_SHORT_H
#define BTY_HISTOGRAM_CPU_SHORT_H

#include "array/checks.h"

/* Does a bty_count() of valid host integers, in unit bins from 0, straight into `out`. Returns
 * false, with `out` undefined, if the call is not a short, plain and valid one. */
bool bty_count_short(bty_context *context, int64_t bins, const bty_array *samples,
                     const bty_fill_options *fill, bool zeroed, const bty_array *out);

#endif
