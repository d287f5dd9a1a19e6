/* The first rows of a table, from which its separator and its kinds of column are told. */
#ifndef CLI_TABLE_SAMPLE_H
#define CLI_TABLE_SAMPLE_H

#include "table/cells.h"

enum { SAMPLED_ROWS = 256 };

typedef struct sampled_row {
    cursor start;
    cursor comment; /* the one just above, if its `at` is not null */
    int cells;
} sampled_row;

/* What the cells of a column hold. Those with a decimal mark count only if they leave no doubt. */
typedef struct column_census {
    int numbers, words, points, commas;
} column_census;

typedef struct table_sample {
    sampled_row rows[SAMPLED_ROWS]; /* neither blank nor comments */
    int count;
    int body; /* the rows from here on are taken to be typical */
    cursor end;
    char separator;
    int columns;
    column_census *census; /* of the typical rows; the caller frees it */
} table_sample;

/* With the separator that the options give, or else with the one that fits. */
void sample_table(const options *given, cursor text, table_sample *out);

static inline bool is_numeric(column_census column) {
    return column.numbers > 0 && column.numbers >= column.words;
}

bool is_any_number(span cell);

#endif
