#include "app/cleanup.h"

#include "app/report.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ABSENT, BEING_CREATED, PRESENT };

/* With a janitor, this lies in memory that the two processes share. */
typedef struct unfinished {
    atomic_int state;
    char path[PATH_MAX];
} unfinished;

static unfinished own;
static unfinished *file = &own;
static void (*fatal_handler)(void);

void remove_unfinished_file(void) {
    /* The thread that creates the file blocks signals meanwhile, so it is another that waits
     * here. */
    while (file->state == BEING_CREATED)
        ;
    if (file->state == PRESENT)
        unlink(file->path);
}

void on_fatal_signal(void (*handler)(void)) {
    fatal_handler = handler;
}

static void end_by_signal(int caught) {
    static const char cut_short[] =
        "bintally: an input file was cut short or failed while being read\n";
    remove_unfinished_file();
    if (fatal_handler)
        fatal_handler();
    /* Inputs are mapped, so this is how one that shrinks or fails under us shows. */
    if (caught == SIGBUS) {
        (void)!write(STDERR_FILENO, cut_short, sizeof cut_short - 1);
        _exit(1);
    }
    signal(caught, SIG_DFL);
    raise(caught);
}

void catch_fatal_signals(void) {
    static const int harmless[] = {SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH};
    /* A write past the limit on a file's size then fails, and gets a message. */
    signal(SIGXFSZ, SIG_IGN);
    /* A reader that has seen enough ends us quietly, even if our parent ignores the signal. */
    signal(SIGPIPE, SIG_DFL);
    signal(SIGBUS, SIG_DFL);
    for (int each = 1; each <= SIGRTMAX; each++) {
        struct sigaction action;
        bool fatal = sigaction(each, NULL, &action) == 0 && action.sa_handler == SIG_DFL;
        for (size_t i = 0; i < COUNT_OF(harmless); i++)
            fatal = fatal && each != harmless[i];
        if (fatal)
            sigaction(each, &(struct sigaction){.sa_handler = end_by_signal}, NULL);
    }
}

/* The janitor reads a pipe that nothing is written to, and so wakes when the program has gone. */
void start_janitor(void) {
    int ends[2];
    unfinished *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED || pipe(ends) != 0)
        return;
    file = shared;
    if (fork() != 0) {
        close(ends[0]);
        fcntl(ends[1], F_SETFD, FD_CLOEXEC);
        return;
    }
    setsid();
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    close(ends[1]);
    close(STDIN_FILENO);
    (void)!read(ends[0], &(char){0}, 1);
    if (file->state != ABSENT)
        unlink(file->path);
    _exit(0);
}

int create_unfinished_file(const char *pattern) {
    sigset_t all;
    sigset_t usual;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &usual);
    snprintf(file->path, sizeof file->path, "%s", pattern);
    file->state = BEING_CREATED;
    const int descriptor = mkstemp(file->path);
    file->state = descriptor >= 0 ? PRESENT : ABSENT;
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return descriptor;
}

const char *unfinished_file(void) {
    return file->state == PRESENT ? file->path : NULL;
}

void forget_unfinished_file(void) {
    file->state = ABSENT;
}
