/* The CPU back end's larger operations. core/backend.h has their contracts. */
#ifndef BTY_CPU_CPU_H
#define BTY_CPU_CPU_H

#include "core/backend.h"

bty_status bty_cpu_fill(bty_context *context, const bty_fill_job *job);
bty_status bty_cpu_extremes(bty_context *context, const bty_layout *layout,
                            const bty_key_filter *filter, void *out, bty_space out_space);

#endif
