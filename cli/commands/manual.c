#include "commands/manual.h"

enum { OPTION_COLUMN = 2 };

static void put_roff(FILE *stream, const char *text, size_t length) {
    fputs("\\&", stream);
    for (size_t i = 0; i < length; i++)
        fputs(text[i] == '-'    ? "\\-"
              : text[i] == '\'' ? "\\(aq"
              : text[i] == '^'  ? "\\(ha"
                                : (char[]){text[i], 0},
              stream);
    putc('\n', stream);
}

/* An option's name ends at a gap of two spaces, or at the space before a word in lower case. */
static void put_option(FILE *stream, const char *line, size_t length) {
    size_t name = 0;
    while (name < length &&
           !(line[name] == ' ' && (line[name + 1] == ' ' || (name > 16 && line[name + 1] >= 'a'))))
        name++;
    const size_t gap = name + strspn(line + name, " ");
    fputs(".TP\n.B\n", stream);
    put_roff(stream, line, name);
    put_roff(stream, line + gap, length - gap);
}

/* Help is paragraphs, options that are indented by two spaces, and examples likewise. */
static void put_help(FILE *stream, const char *help) {
    for (const char *line = help; *line; line += strcspn(line, "\n") + 1) {
        const size_t indent = strspn(line, " ");
        const size_t length = strcspn(line, "\n") - indent;
        if (indent == OPTION_COLUMN && line[indent] == '-') {
            put_option(stream, line + indent, length);
        } else if (indent > 0) {
            fputs(indent == OPTION_COLUMN ? ".EX\n" : ".br\n", stream);
            put_roff(stream, line + indent, length);
            fputs(indent == OPTION_COLUMN ? ".EE\n" : "", stream);
        } else if (length == 0) {
            fputs(".PP\n", stream);
        } else {
            put_roff(stream, line, length);
        }
    }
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
    for (; *commands; commands++) {
        fprintf(stream, ".SS %s: %s\n", (*commands)->name, (*commands)->summary);
        put_help(stream, (*commands)->help);
    }
    fputs(".SH ENVIRONMENT\n"
          ".TP\n.B NO_COLOR\nif not empty, plots have no colour\n"
          ".TP\n.B COLUMNS\nthe width of plots, in place of the terminal's\n"
          ".TP\n.B TMPDIR\nwhere input that must be read twice is kept\n"
          ".SH EXIT STATUS\n0 on success, 1 for bad data or a failed run, and 2 for bad usage.\n",
          stream);
}
