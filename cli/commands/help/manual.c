#include "commands/help/manual.h"

enum { HELP_COLUMN = 20, HEADING_CHARS = 64 };

void write_usage(FILE *stream, const char *invocation, const command *const *commands) {
    fprintf(stream, "usage: %s COMMAND [options]\n\nExact counting at the speed of memory.\n\n",
            invocation);
    for (size_t i = 0; commands[i]; i++)
        fprintf(stream, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
    fprintf(stream,
            "\n'%s COMMAND --help' gives a command's options, and examples.\n"
            "--version gives the version, --man a page for 'man -l -', and --completions SHELL\n"
            "completions for bash, zsh or fish.\n",
            invocation);
}

static char *heading_of(const option *each, char text[HEADING_CHARS]) {
    snprintf(text, HEADING_CHARS, "%s%s%s", each->name, each->value ? " " : "",
             each->value ? each->value : "");
    return text;
}

/* Indents each line but the first, and does not end the last. */
static void put_indented(FILE *stream, const char *text, int indent) {
    for (; *text; text++)
        if (*text != '\n')
            putc(*text, stream);
        else if (text[1])
            fprintf(stream, "\n%*s", indent, "");
}

static void put_help_option(void *stream, const option *each, size_t offset) {
    (void)offset;
    if (!each->help)
        return;
    fprintf(stream, "  %-*s ", HELP_COLUMN - 3, heading_of(each, (char[HEADING_CHARS]){0}));
    put_indented(stream, each->help, HELP_COLUMN);
    if (each->fallback)
        fprintf(stream, "; %s by default", each->fallback);
    putc('\n', stream);
}

void write_help(FILE *stream, const char *invocation, const command *chosen) {
    fprintf(stream, "usage: %s %s %s\n\n%s\n", invocation, chosen->name, chosen->arguments,
            chosen->about);
    visit_options(chosen->options, 0, put_help_option, stream);
    fputs("\nexamples:\n  ", stream);
    put_indented(stream, chosen->examples, 2);
    putc('\n', stream);
}

/* \& keeps a line that starts with a full stop from being taken as a request. */
static void put_roff(FILE *stream, const char *text) {
    for (const char *at = text; *at; at++) {
        fputs(at == text || at[-1] == '\n' ? "\\&" : "", stream);
        fputs(*at == '-'    ? "\\-"
              : *at == '\'' ? "\\(aq"
              : *at == '^'  ? "\\(ha"
                            : (char[]){*at, 0},
              stream);
    }
}

static void put_manual_option(void *stream, const option *each, size_t offset) {
    (void)offset;
    if (!each->help)
        return;
    fputs(".TP\n.B\n", stream);
    put_roff(stream, heading_of(each, (char[HEADING_CHARS]){0}));
    putc('\n', stream);
    put_roff(stream, each->help);
    if (each->fallback)
        fprintf(stream, "; %s by default", each->fallback);
    putc('\n', stream);
}

static void put_manual_command(FILE *stream, const command *each) {
    fprintf(stream, ".SS %s: %s\nbintally %s ", each->name, each->summary, each->name);
    put_roff(stream, each->arguments);
    fputs("\n.PP\n", stream);
    put_roff(stream, each->about);
    visit_options(each->options, 0, put_manual_option, stream);
    fputs(".PP\n.EX\n", stream);
    put_roff(stream, each->examples);
    fputs(".EE\n", stream);
}

void write_manual(FILE *stream, const command *const *commands) {
    fprintf(
        stream,
        ".TH BINTALLY 1 \"\" \"bintally %s\"\n.nh\n.ad l\n"
        ".SH NAME\nbintally \\- exact histograms, sorts, percentiles and filters of files\n"
        ".SH SYNOPSIS\n.B bintally\n.I command\n.RI [ file ...]\\ [ options ]\n"
        ".SH DESCRIPTION\n"
        "Reads PNG, JPEG, TIFF, PNM, WAV, .npy, .npz, raw binary and text tables, also through\n"
        "gzip, zstd or xz. The format is found from the contents, and samples are read as stored.\n"
        "With no file, or \\-, it reads standard input. Results go to standard output, and "
        "remarks\n"
        "to standard error. A file named by \\-o is replaced only once the new one is whole.\n"
        ".SH COMMANDS\n",
        bty_version());
    for (; *commands; commands++)
        put_manual_command(stream, *commands);
    fputs(
        ".SH ENVIRONMENT\n"
        ".TP\n.B NO_COLOR\nif not empty, plots have no colour\n"
        ".TP\n.B COLUMNS\nthe width of plots, in place of the terminal's\n"
        ".TP\n.B TMPDIR\nwhere values for a later pass are kept, past 256 MiB\n"
        ".SH EXIT STATUS\n0 on success, 1 for bad data or a failed run, 2 for bad usage, and 130\n"
        "if Ctrl-C ended a pipe and the result is partial.\n",
        stream);
}
