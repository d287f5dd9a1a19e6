#include "app/progress.h"

#include "app/launch.h"
#include "app/live.h"
#include "app/report.h"

#include "bench.h"

#include <stdatomic.h>
#include <unistd.h>

#define QUIET_SECONDS 1.0
#define SECONDS_BETWEEN_LINES 0.2

enum { NAME_CHARS = 24 };

static atomic_bool shown;

void show_progress(const char *name, double share) {
    static double started;
    static double due;
    const double now = bench_clock();
    if (due == 0) {
        started = now;
        due = is_terminal(STDERR_FILENO) && !shows_previews() ? now + QUIET_SECONDS : INFINITY;
    }
    if (now < due)
        return;
    due = now + SECONDS_BETWEEN_LINES;
    fputs("\r", stderr);
    put_printable(name + (strlen(name) > NAME_CHARS ? strlen(name) - NAME_CHARS : 0), stderr);
    if (share >= 0)
        fprintf(stderr, " %.0f%%", 100 * share);
    fprintf(stderr, ", %.0f s\033[K\r", now - started);
    fflush(stderr);
    shown = true;
}

void clear_progress(void) {
    if (atomic_exchange(&shown, false)) {
        fputs("\033[K", stderr);
        fflush(stderr);
    }
}
