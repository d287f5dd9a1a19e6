/* The options that describe made-up samples. */
#ifndef CLI_COMMANDS_SYNTHETIC_H
#define CLI_COMMANDS_SYNTHETIC_H

#include "app/options.h"

/* From --dist, --seed and --range. Without a range: all of an integer type, or 0:1. */
workload workload_for(const options *given, bty_type type, int64_t length);

#endif
