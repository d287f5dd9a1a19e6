/* The options that describe made-up samples. */
#ifndef CLI_MADE_UP_H
#define CLI_MADE_UP_H

#include "options.h"

/* From --dist, --seed and --range. Without a range: all of an integer type, or 0:1. */
workload workload_for(const options *given, bty_type type, int64_t length);

#endif
