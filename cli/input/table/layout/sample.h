/* The first rows of a table, from which its separator and its kinds of column are told. */
#ifndef CLI_INPUT_TABLE_LAYOUT_SAMPLE_H
#define CLI_INPUT_TABLE_LAYOUT_SAMPLE_H

#include "input/table/numerals.h"

enum { SAMPLED_ROWS = 256 };

typedef struct sampled_row {
    cursor start;
    cursor comment; /* the one just above, if its `at` is not null */
    int length;
    span *cells;
} sampled_row;

/* What the cells of a column hold. */
typedef struct column_census {
    int numbers, words; /* the words are those of the typical rows */
    int late_words;     /* below the first number */
    int points, commas; /* numbers in which that mark can only be the decimal one */
    /* Between blanks: each cell is a unit, of one kind of quantity, for the number before it. */
    bool holds_units;
} column_census;

typedef struct table_sample {
    sampled_row rows[SAMPLED_ROWS]; /* neither blank nor comments */
    int count;
    int body; /* the rows from here on are taken to be typical */
    char separator;
    int columns, numeric_columns;
    column_census *census;
} table_sample;

/* With the separator that the options give, or else with the one that fits. */
void sample_table(const read_settings *given, cursor text, table_sample *out);
void release_sample(const table_sample *sample);

bool has_digit(const sampled_row *row);

static inline bool is_numeric(column_census column) {
    return column.numbers > 0 && column.numbers >= column.words &&
           column.numbers >= column.late_words;
}

static inline bool is_text(column_census column) {
    return column.words > column.numbers;
}

static inline bool is_quoted(const sampled_row *row, int column) {
    return row->cells[column].begin > row->start.at && row->cells[column].begin[-1] == '"';
}

#endif
