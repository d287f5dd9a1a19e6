#include "tool.h"

#include "manual.h"
#include "output/file.h"
#include "ranks.h"

#include <signal.h>
#include <unistd.h>

static void write_usage(FILE *stream, const char *invocation, const command *const *commands) {
    fprintf(stream, "usage: %s COMMAND [options]\n\nExact counting at the speed of memory.\n\n",
            invocation);
    for (size_t i = 0; commands[i]; i++)
        fprintf(stream, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
    fprintf(stream,
            "\n'%s COMMAND --help' gives a command's options, and examples.\n"
            "--version gives the version, and --man a page for 'man -l -'.\n",
            invocation);
}

/* Inputs are mapped, so this is how one that shrinks or fails under us shows. */
static void on_bus_error(int caught) {
    static const char text[] = "bintally: an input file was cut short or failed while being read\n";
    (void)caught;
    discard_output(); // NOLINT(bugprone-signal-handler): it only unlinks
    (void)!write(STDERR_FILENO, text, sizeof text - 1);
    _exit(1);
}

static void run_command(const tool *self, const command *chosen, int argc, char **argv) {
    options given;
    if (parse_options(chosen->name, chosen->accepted, argc, argv, &given))
        self->run(chosen, &given);
    else
        fputs(chosen->help, stdout);
    release_options(&given);
}

int run_tool(const tool *self, int argc, char **argv) {
    const char *invocation = self->invocation;
    const command *const *commands = self->commands;
    if (argc < 2) {
        if (is_first_rank())
            write_usage(stderr, invocation, commands);
        return 2;
    }
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    signal(SIGBUS, on_bus_error);
    /* A reader that has seen enough ends us quietly, even if our parent ignores the signal. */
    signal(SIGPIPE, SIG_DFL);
    const command *chosen = NULL;
    for (size_t i = 0; commands[i]; i++)
        chosen = strcmp(argv[1], commands[i]->name) == 0 ? commands[i] : chosen;
    if (chosen)
        run_command(self, chosen, argc - 2, argv + 2);
    else if (strcmp(argv[1], "--version") == 0)
        printf("bintally %s\n", bty_version());
    else if (strcmp(argv[1], "--man") == 0)
        write_manual(stdout, commands);
    else if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)
        write_usage(stdout, invocation, commands);
    else
        misuse("'%s' is not a command; see '%s --help'", argv[1], invocation);
    close_output(stdout);
    return 0;
}
