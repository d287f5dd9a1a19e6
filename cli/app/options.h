/* A command describes its options in one table. That table parses the arguments into the command's
 * own struct of settings, and also gives its help and its part of the man page. */
#ifndef CLI_APP_OPTIONS_H
#define CLI_APP_OPTIONS_H

#include "app/numbers.h"
#include "app/report.h"

#include <math.h>
#include <string.h>

typedef struct option option;
/* Stores the meaning of an option's text, or exits with a usage error. The text is NULL if the
 * option was not given. */
typedef void option_parser(const option *self, const char *text, void *field);

/* A table ends with a row of zeros. */
struct option {
    const char *name;  /* "" stands for the arguments that are not options */
    const char *value; /* how the help shows its value, or NULL if it takes none */
    const char *help;
    size_t offset; /* of its field among the settings */
    option_parser *parse;
    const option *group; /* in place of a name: a table for the struct at `offset` */
    const char *synonym;
    int64_t least, most;        /* of a number, or of the length of a list */
    int64_t absent;             /* the number or the choice that it has if it is not given */
    const char *fallback;       /* likewise, the text */
    const char *const *choices; /* ends with NULL */
    const char *words;          /* without those, values for a shell to offer: "a, b or c" */
};

/* The types of field follow. They last as long as the program, as the arguments do. */

/* Of an option that may be repeated. */
typedef struct text_list {
    int count;
    const char **items;
} text_list;

/* Of an option that may be given for one column, as --bins COL=N or --log=COL. */
typedef struct column_values {
    const char *option;
    const char *common;        /* given for no column in particular, or NULL */
    text_list columns, values; /* in step */
} column_values;

/* Percentages such as 50,99.9, exactly and as the library's quantiles take them. */
typedef struct percentile_list {
    const char *text;
    int count;
    bty_fraction *fractions;
    bty_fraction_scale *scales;
    char **names; /* the numbers as decimals */
} percentile_list;

/* A type that may end in "be" or "le" for its byte order. */
typedef struct stored_type {
    bty_type type;
    bool big_endian;
} stored_type;

typedef struct device_choice {
    bool given, names_gpu;
    bty_device kind;
    int gpu;
} device_choice;

/* What --per takes apart. */
typedef struct grouping {
    enum { PER_NOTHING, PER_FILE, PER_PAGE, PER_DIMS } kind;
    const char *text;
} grouping;

option_parser parse_flag, parse_text, parse_count, parse_choice, parse_list, parse_for_column,
    parse_percentiles, parse_type, parse_stored_type, parse_device, parse_grouping;

/* A row's `offset` and `parse`. The field's type chooses the parser, so the two cannot disagree. */
// clang-format off
#define SETS(settings, field)                                                                      \
    offsetof(settings, field), .parse = _Generic(((settings *)0)->field,                           \
        bool: parse_flag, const char *: parse_text, int64_t: parse_count, int: parse_choice,       \
        text_list: parse_list, column_values: parse_for_column, percentile_list: parse_percentiles,\
        bty_type: parse_type, stored_type: parse_stored_type, device_choice: parse_device,         \
        grouping: parse_grouping)
#define GROUP(settings, field, table) {.offset = offsetof(settings, field), .group = (table)}
// clang-format on

/* Fills zeroed settings. Returns false if --help is among the arguments. Names cannot be
 * abbreviated, so that a new option never breaks an old script. */
bool parse_options(const char *command, const option *table, int argc, char **argv, void *settings);
/* Calls `visit` for each option of a table and its groups, with the offset of its field. */
void visit_options(const option *table, size_t base,
                   void (*visit)(void *visitor, const option *each, size_t offset), void *visitor);

void free_percentiles(const percentile_list *list);

/* These are for text whose meaning depends on a file or on other options. They exit with a usage
 * error that names the option if the text is not what they take. */

/* A whole number from least to most, also written as 1e6 or 2^20. NULL gives `absent`. */
int64_t count_option(const char *name, const char *text, int64_t least, int64_t most,
                     int64_t absent);
number number_option(const char *name, const char *begin, const char *end);
/* The index of the text, in any letter case, in a list that ends with NULL. */
int choice_option(const char *name, const char *text, const char *const *choices);
void range_option(const char *text, number *lo, number *hi);

#endif
