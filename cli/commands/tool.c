#include "commands/tool.h"

#include "app/cleanup.h"
#include "commands/manual.h"
#include "output/file.h"
#include "pipeline/ranks.h"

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
    catch_fatal_signals();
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
