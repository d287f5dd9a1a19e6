/* Histograms of unit bins, on which counting sorts, selections and image levels are built. */
#ifndef BTY_HISTOGRAM_UNITS_H
#define BTY_HISTOGRAM_UNITS_H

#include "array/work.h"

/* Counts samples into `bins` bins from `first` on, and sets *counts to those of the first slice, in
 * the memory of `space`. The work owns the histogram. A later call on the same work takes it again,
 * and so allocates nothing: it has the same bins, and no more slices. */
bty_status bty_count_units(bty_work *work, const bty_array *samples, bty_i128 first, int64_t bins,
                           uint32_t slice_dims, bty_space space, uint64_t **counts);

#endif
