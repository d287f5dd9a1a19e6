/* What bty_count() and bty_count_between() share. */
#ifndef BTY_HISTOGRAM_ONCE_H
#define BTY_HISTOGRAM_ONCE_H

#include "histogram/fill.h"

static inline bty_status bty_refuse_values(bty_context *context, const bty_fill_options *fill) {
    return fill->values || fill->categories
               ? BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                          "values and categories are for bty_histogram_fill() alone")
               : BTY_OK;
}

/* Completes a job whose axis is set, for valid operands, and queues it. Sets *done to false, and
 * does nothing, unless the call is a short and plain one on a GPU. */
bty_status bty_count_in_one_launch(bty_context *context, const bty_array *samples,
                                   const bty_fill_options *fill, const bty_array *out,
                                   bty_short_count *job, bool *done);

#endif
