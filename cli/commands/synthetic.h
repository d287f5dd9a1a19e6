/* The options that describe made-up samples. */
#ifndef CLI_COMMANDS_SYNTHETIC_H
#define CLI_COMMANDS_SYNTHETIC_H

#include "app/options.h"
#include "workload.h"

typedef struct synthetic_settings {
    int dist; /* a distribution */
    int64_t seed;
    const char *range;
    /* These are in the commands' own tables. */
    int64_t length;
    bty_type type;
} synthetic_settings;

extern const option synthetic_options[];

/* `usual` is the type if none was given. */
workload workload_for(const synthetic_settings *given, bty_type usual);

#endif
