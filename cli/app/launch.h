/* What a program that runs as several processes may change about this one. Plain bintally leaves it
 * all zero. */
#ifndef CLI_APP_LAUNCH_H
#define CLI_APP_LAUNCH_H

#include <stdbool.h>
#include <unistd.h>

typedef struct launch_settings {
    bool silent;    /* another process writes the results */
    bool forwarded; /* a launcher passes our output on, through terminals of its own */
    int gpu;        /* the one to use unless --device names another */
    /* Ends the program in place of a plain exit. Any thread may call it. */
    void (*fail)(int exit_status, const char *text);
} launch_settings;

extern launch_settings launch;

static inline bool is_terminal(int descriptor) {
    return !launch.forwarded && isatty(descriptor);
}

#endif
