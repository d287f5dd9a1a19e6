/* A preview is drawn by a fork of the process, for which the pipe ends where it now stands. The
 * fork runs the rest of the command as usual, and what it prints replaces the last preview. So no
 * command needs a way to show unfinished work, and the final result cannot depend on when previews
 * were drawn. */
#include "app/live.h"

#include "app/cleanup.h"
#include "app/launch.h"

#include "bench.h"

#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <termios.h>

#define SECONDS_BETWEEN_PREVIEWS 0.2

#define ERASE_LINE "\033[K"
#define ERASE_BELOW "\033[J"
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"
#define CURSOR_UP "\033[%dA"

/* The pipe waits while a preview is drawn, so it is read for this many times as long. */
enum { READING_PER_DRAWING = 9 };
enum { POLL_MILLISECONDS = 50, MAX_LINE_BYTES = 1 << 16 };

static bool follows, previews;
static struct sigaction fatal_action;
static atomic_int open_pipes;
static atomic_bool interrupted;
static bool is_shown;
static atomic_bool has_set_noflsh;

/* Returns whether that changes the terminal's modes. */
static bool set_noflsh(bool on) {
    struct termios modes;
    if (tcgetattr(STDOUT_FILENO, &modes) != 0 || ((modes.c_lflag & NOFLSH) != 0) == on)
        return false;
    modes.c_lflag ^= NOFLSH;
    return tcsetattr(STDOUT_FILENO, TCSANOW, &modes) == 0;
}

/* A job in the background would be stopped for changing the modes, which are then the shell's. */
static bool is_in_foreground(void) {
    const pid_t foreground = tcgetpgrp(STDOUT_FILENO);
    return foreground <= 0 || foreground == getpgrp();
}

static void restore_terminal(void) {
    if (atomic_exchange(&has_set_noflsh, false) && is_in_foreground())
        set_noflsh(false);
}

static void on_interrupt(int caught) {
    if (open_pipes == 0 || atomic_exchange(&interrupted, true))
        fatal_action.sa_handler(caught);
}

void follow_pipes(bool with_previews) {
    follows = true;
    previews = with_previews;
    on_fatal_signal(restore_terminal);
    sigaction(SIGINT, NULL, &fatal_action);
    if (fatal_action.sa_handler != SIG_IGN && fatal_action.sa_handler != SIG_DFL)
        sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt, .sa_flags = SA_RESTART},
                  NULL);
}

bool shows_previews(void) {
    return previews;
}

bool was_interrupted(void) {
    return interrupted;
}

void begin_pipe(void) {
    open_pipes++;
}

void end_pipe(void) {
    open_pipes--;
    erase_preview();
}

void erase_preview(void) {
    if (!is_shown)
        return;
    fputs("\r" ERASE_BELOW, stdout);
    fflush(stdout);
    is_shown = false;
    restore_terminal();
}

/* Lines are written over the old ones, in one piece, so that nothing flickers. They neither wrap
 * nor leave the screen, so the cursor can go back to the first. It waits there, and so nothing
 * above a preview is ever erased, whoever else writes to the terminal. Without NOFLSH, Ctrl-C would
 * throw away what the terminal has yet to show, and so strand the cursor within a preview. */
static void replace_preview(FILE *printed) {
    static char line[MAX_LINE_BYTES];
    const int room = terminal_size(STDOUT_FILENO).ws_row - 1;
    char *frame = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&frame, &length);
    if (!stream)
        return;
    int lines = 0;
    fputs("\r" WRAP_OFF, stream);
    for (; lines < room && fgets(line, sizeof line, printed); lines++) {
        line[strcspn(line, "\n")] = 0;
        fprintf(stream, ERASE_LINE "%s\n", lines + 1 == room && getc(printed) != EOF ? "…" : line);
    }
    fprintf(stream, ERASE_BELOW WRAP_ON CURSOR_UP, lines);
    if (fclose(stream) == 0 && lines > 0) {
        if (set_noflsh(true))
            has_set_noflsh = true;
        is_shown = true;
        fwrite(frame, 1, length, stdout);
        fflush(stdout);
    }
    free(frame);
}

/* Returns true in the fork. */
static bool draw_preview(void) {
    int ends[2];
    if (!is_in_foreground() || pipe(ends) != 0)
        return false;
    const pid_t child = fork();
    if (child == 0) {
        is_shown = false;
        has_set_noflsh = false;
        signal(SIGINT, SIG_DFL);
        launch.preview_terminal = dup(STDOUT_FILENO);
        dup2(ends[1], STDOUT_FILENO);
        dup2(ends[1], STDERR_FILENO);
        close(ends[0]);
        return true;
    }
    close(ends[1]);
    FILE *printed = fdopen(ends[0], "r");
    if (printed) {
        replace_preview(printed);
        fclose(printed);
    }
    if (child > 0)
        waitpid(child, NULL, 0);
    return false;
}

/* Draws a preview if one is due. Returns true in its fork. */
static bool keep_preview_fresh(bool has_read) {
    static bool is_stale;
    static double due;
    const double now = bench_clock();
    is_stale |= has_read;
    due = due == 0 ? now + SECONDS_BETWEEN_PREVIEWS : due;
    if (!is_stale || now < due)
        return false;
    is_stale = false;
    if (draw_preview())
        return true;
    const double rest = READING_PER_DRAWING * (bench_clock() - now);
    due = bench_clock() + (rest > SECONDS_BETWEEN_PREVIEWS ? rest : SECONDS_BETWEEN_PREVIEWS);
    return false;
}

ssize_t read_pipe(int descriptor, void *bytes, size_t most, bool *cut) {
    if (!follows)
        return read(descriptor, bytes, most);
    for (;;) {
        /* What the pipe held at Ctrl-C is still taken. */
        const bool is_last = interrupted;
        struct pollfd waiting = {descriptor, POLLIN, 0};
        const bool ready = poll(&waiting, 1, is_last ? 0 : POLL_MILLISECONDS) > 0;
        const ssize_t got = ready ? read(descriptor, bytes, most) : 0;
        const bool ended = ready && got <= 0;
        /* Ctrl-C also reaches the writer, whose end is then no true end. */
        *cut = is_last || (ended ? interrupted : previews && keep_preview_fresh(got > 0));
        if (ready || *cut)
            return got;
    }
}
