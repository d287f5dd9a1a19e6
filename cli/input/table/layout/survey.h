/* What the first rows of a table show of its columns, for commands whose work depends on that. */
#ifndef CLI_INPUT_TABLE_LAYOUT_SURVEY_H
#define CLI_INPUT_TABLE_LAYOUT_SURVEY_H

#include "input/reader.h"
#include "input/table/cells.h"

/* In the order in which they prevail, where inputs differ. */
typedef enum content { NO_VALUES, WORDS, NUMBERS } content;

typedef struct table_survey {
    int columns;
    char **names; /* or NULL */
    content *contents;
} table_survey;

/* Returns false if the input is not text. Rewinds it. */
bool survey_input(source *in, const read_settings *given, table_survey *out);
void release_survey(const table_survey *self);

static inline column_list columns_of(const table_survey *self) {
    return (column_list){self->columns, 1, (const char *const *)self->names, 0};
}

#endif
