/* What sets this process apart if the program runs as several: under MPI, or to draw a preview of a
 * pipe's result. Otherwise it is all zero. */
#ifndef CLI_APP_LAUNCH_H
#define CLI_APP_LAUNCH_H

#include <stdbool.h>
#include <sys/ioctl.h>
#include <unistd.h>

typedef struct launch_settings {
    bool silent;          /* another process writes the results */
    bool forwarded;       /* a launcher passes our output on, through terminals of its own */
    int gpu;              /* the one to use unless --device names another */
    int preview_terminal; /* in a preview, the descriptor of the terminal that will show it */
    /* Ends the program in place of a plain exit. Any thread may call it. */
    void (*fail)(int exit_status, const char *text);
} launch_settings;

extern launch_settings launch;

static inline bool is_preview(void) {
    return launch.preview_terminal > 0;
}

static inline bool is_terminal(int descriptor) {
    return is_preview() ? descriptor == STDOUT_FILENO : !launch.forwarded && isatty(descriptor);
}

/* In characters. Whatever is no terminal is taken to have 80 by 40. */
static inline struct winsize terminal_size(int descriptor) {
    struct winsize size = {0};
    if (!is_terminal(descriptor) ||
        ioctl(is_preview() ? launch.preview_terminal : descriptor, TIOCGWINSZ, &size) != 0 ||
        size.ws_col == 0 || size.ws_row == 0)
        return (struct winsize){.ws_row = 40, .ws_col = 80};
    return size;
}

#endif
