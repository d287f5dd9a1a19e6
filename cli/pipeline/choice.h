/* Settles, from the first rows of all the inputs, what the options leave open: whether the values
 * are text, which columns hold numbers, and what the columns are called. The answers do not depend
 * on the order of the inputs. */
#ifndef CLI_PIPELINE_CHOICE_H
#define CLI_PIPELINE_CHOICE_H

#include "input/stages/keys.h"
#include "pipeline/pipeline.h"
#include "pipeline/series.h"

enum {
    /* The values are text unless some input has numbers there. Text, or any values in groups, are
     * the last cell of the keys. */
    CHOOSE_TEXT = 1,
    /* Without -c, a table's several columns of numbers are all taken. */
    CHOOSE_ALL_NUMBERS = 2,
    /* Those of the -c columns. The columns of --by always get theirs. */
    CHOOSE_HEADINGS = 4,
    /* The result does not depend on the order of the rows, unless an option gives them places. */
    CHOOSE_ANY_ORDER = 8
};

/* It points into itself, and so stays where it was made. */
typedef struct column_choice {
    read_settings settings; /* with keys, --per file has become their first cell */
    input_list inputs;      /* to be read with those settings */
    key_set keys;           /* in use if the settings point to it */
    bool guesses_text;      /* the values are text only because the first rows are */
    int heading_count;
    char **headings; /* of the -c columns or the only one, and then of --by; each may be NULL */
    int *places;
} column_choice;

void choose_columns(input_list inputs, unsigned flags, column_choice *self);
/* Frees all but the inputs. */
void release_choice(const column_choice *self);

/* Of a column of values: the one in the files, or else its name as it was given, or else NULL. */
const char *heading_of_column(const column_choice *self, int index);
/* For series that are groups. */
series_naming naming_of_groups(const column_choice *self);

#endif
