/* How a table is laid out: where its rows start, and which of its columns are read, and how. */
#ifndef CLI_INPUT_TABLE_LAYOUT_H
#define CLI_INPUT_TABLE_LAYOUT_H

#include "input/reader.h"
#include "input/table/numerals.h"

/* What a column is, other than a field's. */
enum { UNIT_CELL = UINT8_MAX - 1, NOT_READ = UINT8_MAX };

typedef struct table_layout {
    const read_settings *given;
    cursor first_row;
    int columns;
    uint8_t *field_of; /* for each column, the first field that takes it; the caller frees it */
    /* These three are for each field. Its unit is in its style, or else in the next column. */
    number_style styles[MAX_FIELDS];
    char units[MAX_FIELDS][MAX_UNIT_BYTES + 1];
    int64_t unit_lines[MAX_FIELDS];
    bool numbers_can_be_missing; /* by --na */
    bool has_plain_rows;         /* rows may take the quick path */
    bool first_is_text;          /* a whole row that starts with # may then be no comment */
} table_layout;

/* From the start of the text. Picks the reader's columns, and remarks on lines that it skips. */
table_layout lay_out_table(reader *self, cursor text);

#endif
