/* How a table is laid out: where its rows start, and which of its columns are read, and how. */
#ifndef CLI_INPUT_TABLE_LAYOUT_LAYOUT_H
#define CLI_INPUT_TABLE_LAYOUT_LAYOUT_H

#include "input/reader.h"
#include "input/table/numerals.h"

/* What a column is, other than a field's. */
enum { UNIT_CELL = -1, NOT_READ = -2 };

typedef struct field_plan {
    int parsed_as; /* the first field that takes the same column */
    bool is_text;
    bool is_decimal; /* it has fractions, and mostly in the form that decimals.h reads */
    number_style style;
    char unit[MAX_UNIT_BYTES + 1]; /* it is in the style too, or else in the next column */
    int64_t unit_line;
} field_plan;

/* The caller frees the two arrays. */
typedef struct table_layout {
    const read_settings *given;
    cursor first_row;
    int columns, fields;
    int *field_of; /* for each column, the first field that takes it */
    field_plan *plans;
    bool has_numbers;            /* some field is not text */
    bool numbers_can_be_missing; /* by --na */
    bool has_plain_rows;         /* rows may take the quick path */
    bool first_is_text;          /* a whole row that starts with # may then be no comment */
    bool totals_are_rows;        /* "total" or "sum" is a value like any other */
} table_layout;

/* The start of a table, with enough rows to lay it out, and without any footer. */
cursor peek_head(const reader *self);
/* From the start of the text. Picks the reader's columns, and remarks on lines that it skips. */
table_layout lay_out_table(reader *self, cursor text);

#endif
