/* Where the work is done: --device and --threads. */
#ifndef CLI_APP_DEVICE_H
#define CLI_APP_DEVICE_H

#include "app/options.h"

typedef struct device_settings {
    device_choice choice;
    int64_t threads; /* 0 for all */
} device_settings;

/* --threads alone, and with --device. */
extern const option thread_options[], device_options[];

bty_context *open_context(const device_settings *given);
int gpu_of(const device_settings *given);
/* Gives the library a setting of bintally_tuning.h, unless `value` is NULL. */
void tune(bty_context *context, const char *name, const char *value);
/* How many threads the caller may start: none but itself if it is already one of several, or
 * is drawing a preview. That can change whenever a pipe is read. */
int thread_allowance(const device_settings *given);

#endif
