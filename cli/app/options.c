/* Sorts the arguments into options and files. */
#include "app/options.h"

#include <stdlib.h>

#define VALUE(name, field)                                                                         \
    { name, offsetof(options, field), true }
#define FLAG(name, field)                                                                          \
    { name, offsetof(options, field), false }

static const struct option_form {
    const char *name;
    size_t offset;
    bool takes_value;
} forms[] = {
    VALUE("--bins", axis.bins),
    VALUE("--width", axis.width),
    VALUE("--edges", axis.edges),
    VALUE("--range", axis.range),
    FLAG("--log", axis.log),
    FLAG("--wrap", axis.wrap),
    VALUE("-c", columns),
    VALUE("--crop", crop),
    VALUE("--weight", weight),
    VALUE("--mask", mask),
    FLAG("--cumulative", cumulative),
    FLAG("--density", density),
    VALUE("--dtype", dtype),
    VALUE("--per", per),
    VALUE("-o", output),
    VALUE("--format", format),
    VALUE("--device", device),
    VALUE("--threads", threads),
    VALUE("--n", n),
    VALUE("--dist", dist),
    VALUE("--seed", seed),
    VALUE("--strategy", strategy),
    VALUE("--grid", grid),
    VALUE("--block", block),
    VALUE("--coarsen", coarsen),
    VALUE("--na", na),
    VALUE("--top", top),
    VALUE("-p", percentiles),
    VALUE("--method", method),
    FLAG("--otsu", otsu),
    FLAG("--argsort", argsort),
    FLAG("--reverse", reverse),
    VALUE("--clip", clip),
    VALUE("--taps", taps),
    VALUE("--mode", mode),
    VALUE("--constant", constant),
    VALUE("--origin", origin),
    VALUE("--axis", axis_number),
    VALUE("--nodata", nodata),
    VALUE("--sep", separator),
    VALUE("--decimal", decimal),
    VALUE("--header", header),
    VALUE("--footer", footer),
    VALUE("--encoding", encoding),
    FLAG("--no-comments", no_comments),
    VALUE("--like", like),
    FLAG("--log-counts", log_counts),
    FLAG("--error-bars", error_bars),
    VALUE("--range-block", range_block),
    VALUE("--count-block", count_block),
    VALUE("--scan-block", scan_block),
    VALUE("--fill-block", fill_block),
};

/* The library's words for two options that are named as other tools name them. */
static const struct {
    const char *word, *name;
} synonyms[] = {{"--weights", "--weight"}, {"--descending", "--reverse"}};

static bool is_spelt(const char *argument, size_t length, const char *word) {
    return strlen(word) == length && strncmp(argument, word, length) == 0;
}

static bool names_option(const char *argument, size_t length, const char *name) {
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        if (is_spelt(argument, length, synonyms[i].word))
            return strcmp(name, synonyms[i].name) == 0;
    return is_spelt(argument, length, name);
}

static const struct option_form *find_form(const char *command, const char *accepted,
                                           const char *argument, size_t length) {
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        char spaced[32];
        snprintf(spaced, sizeof spaced, " %s ", forms[i].name);
        if (names_option(argument, length, forms[i].name) && strstr(accepted, spaced))
            return &forms[i];
    }
    misuse("%s has no option %.*s; see 'bintally %s --help'", command, (int)length, argument,
           command);
}

/* An axis option for one column, kept until all the columns are known. */
typedef struct scoped_option {
    const struct option_form *form;
    const char *column, *value;
    size_t column_length;
} scoped_option;

static void set_once(const struct option_form *form, void *group, const char *value) {
    const char **field = (const char **)((char *)group + form->offset);
    if (*field && form->takes_value)
        misuse("%s is given twice", form->name);
    *field = value;
}

static void set_option(const struct option_form *form, const char *value, options *out) {
    const bool is_column = form->offset == offsetof(options, columns);
    if (is_column && out->column_count == BTY_MAX_AXES)
        misuse("-c can be given at most %d times", BTY_MAX_AXES);
    if (is_column)
        out->columns[out->column_count++] = value;
    else if (form->offset == offsetof(options, na))
        out->na[out->na_count++] = value;
    else
        set_once(form, out, value);
}

static void set_scoped_option(scoped_option scoped, options *out) {
    _Static_assert(offsetof(options, axis) == 0, "a form's offset serves axis_options too");
    bool found = false;
    for (int i = 0; i < out->column_count; i++) {
        if (strlen(out->columns[i]) == scoped.column_length &&
            strncmp(out->columns[i], scoped.column, scoped.column_length) == 0) {
            set_once(scoped.form, &out->column_axes[i], scoped.value);
            found = true;
        }
    }
    if (!found)
        misuse("%s is given for '%.*s', which no -c names", scoped.form->name,
               (int)scoped.column_length, scoped.column);
}

/* Takes the option at argv[*at], and moves to its last argument. `column` is null unless it is for
 * one column: --bins COL=N, or --log=COL. */
static scoped_option take_option(const struct option_form *form, int argc, char **argv, int *at) {
    const char *joined = strchr(argv[*at], '=');
    const bool of_axis = form->offset < sizeof(axis_options);
    if (form->takes_value ? !joined && *at + 1 == argc : joined && !of_axis)
        misuse("%s %s", form->name, form->takes_value ? "needs a value" : "takes no value");
    const char *value = joined ? joined + 1 : argv[ *at += form->takes_value];
    if (joined && !form->takes_value)
        return (scoped_option){form, value, form->name, strlen(value)};
    const char *equals = of_axis ? strrchr(value, '=') : NULL;
    return equals ? (scoped_option){form, value, equals + 1, (size_t)(equals - value)}
                  : (scoped_option){form, NULL, value, 0};
}

bool parse_options(const char *command, const char *accepted, int argc, char **argv, options *out) {
    *out = (options){.na = allocate((size_t)argc, sizeof(char *)),
                     .files = allocate((size_t)argc + 1, sizeof(char *))};
    scoped_option *scoped = allocate((size_t)argc, sizeof *scoped);
    int scoped_count = 0;
    bool only_files = false;
    bool help = false;
    for (int i = 0; i < argc && !help; i++) {
        const char *argument = argv[i];
        if (only_files || argument[0] != '-' || argument[1] == 0) {
            out->files[out->file_count++] = argument;
            continue;
        }
        help = strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
        only_files = strcmp(argument, "--") == 0;
        if (help || only_files)
            continue;
        const scoped_option taken = take_option(
            find_form(command, accepted, argument, strcspn(argument, "=")), argc, argv, &i);
        if (taken.column)
            scoped[scoped_count++] = taken;
        else
            set_option(taken.form, taken.value, out);
    }
    for (int i = 0; i < scoped_count && !help; i++)
        set_scoped_option(scoped[i], out);
    free(scoped);
    return !help;
}

void release_options(options *given) {
    free(given->na);
    free(given->files);
}
