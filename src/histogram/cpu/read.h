/* The CPU's work on whole columns. */
#ifndef BTY_HISTOGRAM_CPU_READ_H
#define BTY_HISTOGRAM_CPU_READ_H

#include "histogram/job.h"

bty_status bty_cpu_read(bty_context *context, const bty_reading *reading);
bty_status bty_cpu_accumulate(bty_context *context, const bty_reading *reading,
                              const bty_column *column);

#endif
