#include "commands/commands.h"
#include "manual.h"
#include "output/file.h"

#include <signal.h>
#include <unistd.h>

static const command *const commands[] = {&hist_command,      &count_command,
                                          &stats_command,     &sort_command,
                                          &equalize_command,  &stretch_command,
                                          &correlate_command, &convolve_command,
                                          &merge_command,     &show_command,
                                          &generate_command,  &info_command,
                                          &bench_command,     NULL};

static void write_usage(FILE *stream) {
    fputs("usage: bintally COMMAND [options]\n\nExact counting at the speed of memory.\n\n",
          stream);
    for (size_t i = 0; commands[i]; i++)
        fprintf(stream, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n'bintally COMMAND --help' gives a command's options, and examples.\n"
          "--version gives the version, and --man a page for 'man -l -'.\n",
          stream);
}

/* Inputs are mapped, so this is how one that shrinks or fails under us shows. */
static void on_bus_error(int caught) {
    static const char text[] = "bintally: an input file was cut short or failed while being read\n";
    (void)caught;
    discard_output(); // NOLINT(bugprone-signal-handler): it only unlinks
    (void)!write(STDERR_FILENO, text, sizeof text - 1);
    _exit(1);
}

static void run_command(const command *chosen, int argc, char **argv) {
    options given;
    if (parse_options(chosen->name, chosen->accepted, argc, argv, &given))
        chosen->run(&given);
    else
        fputs(chosen->help, stdout);
    release_options(&given);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        write_usage(stderr);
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
        run_command(chosen, argc - 2, argv + 2);
    else if (strcmp(argv[1], "--version") == 0)
        printf("bintally %s\n", bty_version());
    else if (strcmp(argv[1], "--man") == 0)
        write_manual(stdout, commands);
    else if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)
        write_usage(stdout);
    else
        misuse("'%s' is not a command; see 'bintally --help'", argv[1]);
    close_output(stdout);
    return 0;
}
