/* The CPU back end's larger operations. device/backend.h has their contracts. */
#ifndef BTY_DEVICE_CPU_CPU_H
#define BTY_DEVICE_CPU_CPU_H

#include "device/backend.h"

bty_status bty_cpu_fill(bty_context *context, const bty_fill_job *job);
bty_status bty_cpu_extremes(bty_context *context, const bty_layout *layout,
                            const bty_key_filter *filter, void *out, bty_space out_space);
bty_status bty_cpu_gather(bty_context *context, const bty_sequence *sequence, void *out);
bty_status bty_cpu_scan(bty_context *context, const bty_scan_job *job);
bty_status bty_cpu_key_stats(bty_context *context, const bty_order *order, const void *keys,
                             int64_t length, bty_key_stats *found);
bty_status bty_cpu_expand(bty_context *context, const bty_expand_job *job);
bty_status bty_cpu_radix_sort(bty_context *context, const bty_sort_job *job);
bty_status bty_cpu_list_runs(bty_context *context, const bty_runs_job *job, int64_t *found);
bty_status bty_cpu_count_pass(bty_context *context, const bty_layout *layout,
                              const bty_selection_pass *step, uint64_t *counts);
bty_status bty_cpu_map_levels(bty_context *context, const bty_levels_job *job);
double bty_cpu_filter_cost(const bty_context *context, const bty_filter_job *job);
bty_status bty_cpu_transform_taps(bty_context *context, const bty_filter_job *job, const void *taps,
                                  void *spectra);
bty_status bty_cpu_filter(bty_context *context, const bty_filter_job *job);

#endif
