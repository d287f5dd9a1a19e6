/* How a table is laid out: where its rows start, and which of its columns are read, and how. */
#ifndef CLI_TABLE_LAYOUT_H
#define CLI_TABLE_LAYOUT_H

#include "formats/reader.h"
#include "table/cells.h"

enum { NOT_READ = UINT8_MAX, EITHER_MARK = 0 };

typedef struct table_layout {
    const options *given;
    cursor first_row;
    int columns;
    uint8_t *field_of; /* for each column, the first field that takes it; the caller frees it */
    /* For each field. Where the first rows do not tell, either is taken unless it could group. */
    char marks[MOST_FIELDS];
    bool numbers_can_be_missing; /* by --na */
    bool first_is_text;          /* a whole row that starts with # may then be no comment */
} table_layout;

/* From the start of the text. Picks the reader's columns, and remarks on lines that it skips. */
table_layout lay_out_table(reader *self, cursor text);

#endif
