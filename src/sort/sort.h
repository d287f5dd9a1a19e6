/* The stages that sorts and distinct values share. */
#ifndef BTY_SORT_SORT_H
#define BTY_SORT_SORT_H

#include "array/work.h"
#include "histogram/units.h"
#include "scan/job.h"
#include "sort/job.h"

/* Finds the range of job->from.keys, unless it is promised or not worth a pass. */
bty_status bty_find_key_stats(bty_work *work, bty_sort_job *job);
/* Whether keys alone are better counted than sorted by radix passes. */
bool bty_counting_pays(const bty_work *work, const bty_sort_job *job);
/* Gives the running totals of the keys' counts, in the job's order. */
bty_status bty_count_keys(bty_work *work, const bty_sort_job *job, const uint64_t **ends);
/* Takes whichever spare arrays the job lacks, and sorts. */
bty_status bty_radix_sort(bty_work *work, bty_sort_job *job);

/* The indices that put each line of a set in ascending order, with the lines end to end in the
 * order of their grid. `order` is the set with those as its BTY_OUT. */
bty_status bty_order_lines(bty_work *work, const bty_line_set *set, bty_line_set *order);

/* Turns a caller's least and greatest element into keys. */
bty_status bty_read_range(bty_context *context, const bty_array *range, const bty_order *order,
                          bty_key_stats *keys);

#endif
