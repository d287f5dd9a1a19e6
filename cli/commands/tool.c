#include "commands/tool.h"

#include "app/cleanup.h"
#include "app/launch.h"
#include "app/live.h"
#include "commands/help/completions.h"
#include "commands/help/manual.h"

/* They last as long as the program, as the arguments do. */
static void *settings;

static void run_command(const tool *self, const command *chosen, int argc, char **argv) {
    settings = allocate(1, chosen->settings_size);
    if (parse_options(chosen->name, chosen->options, argc, argv, settings))
        self->run(chosen, settings);
    else
        write_help(stdout, self->invocation, chosen);
}

int run_tool(const tool *self, int argc, char **argv) {
    const char *invocation = self->invocation;
    const char *program = strrchr(invocation, ' ');
    const command *const *commands = self->commands;
    if (argc < 2) {
        if (!launch.silent)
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
    else if (strcmp(argv[1], "--completions") == 0)
        write_completions(stdout, argc == 3 ? argv[2] : "", program ? program + 1 : invocation,
                          commands);
    else if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)
        write_usage(stdout, invocation, commands);
    else
        misuse("'%s' is not a command; see '%s --help'", argv[1], invocation);
    close_output(stdout);
    if (is_preview())
        _exit(0);
    if (was_interrupted())
        note("interrupted: the result is partial, and covers only the input so far");
    return was_interrupted() ? INTERRUPTED_STATUS : 0;
}
