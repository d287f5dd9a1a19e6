/* Gives a row's headings to a table's columns, where they can be matched in only one way. */
#ifndef CLI_INPUT_TABLE_LAYOUT_HEADINGS_H
#define CLI_INPUT_TABLE_LAYOUT_HEADINGS_H

#include "input/reader.h"
#include "input/table/layout/sample.h"

enum { NO_HEADER = -1 };

/* A table's first rows, and what has been made of them. */
typedef struct study {
    reader *self;
    const read_settings *given; /* without those that do not apply to this file */
    table_sample sample;
    int header;     /* a row of the sample */
    int first_data; /* likewise */
    bool header_is_sure;
} study;

typedef enum matching { UNMATCHED, ONE_EACH, BESIDE_UNITS, AFTER_ROW_NAMES } matching;

matching match_headings(const study *table, const sampled_row *row);
/* The column that the heading after that of `column` stands above. Start with -1. */
int next_column(const study *table, matching how, int column);

/* A name for each column, from the header, or else from a comment just above the data, as NumPy
 * writes it. Null if there are none. */
char **read_names(const study *table);
void free_names(char **names, int count);
/* The name that a cell holds, with its quotes undoubled. The caller frees it. */
char *name_in(span cell);

/* The cells up to the last that is not empty, as spreadsheets leave separators at the ends of
 * rows. */
int filled_length(const sampled_row *row);
/* Sets *integer, to 0 if the cell is not one. */
bool is_integer(span cell, i128 *integer);

#endif
