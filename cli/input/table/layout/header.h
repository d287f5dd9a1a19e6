/* Tells a table's titles and header from its data. */
#ifndef CLI_INPUT_TABLE_LAYOUT_HEADER_H
#define CLI_INPUT_TABLE_LAYOUT_HEADER_H

#include "input/table/layout/headings.h"

static inline bool reads_text(const study *table) {
    return table->given->text || (table->given->by.count > 0 && names_columns(table->self));
}

/* Takes the sample. */
void sample_study(study *table, cursor text);
/* Sets the header and the first row of data, or fails if they are in doubt. */
void place_header(study *table);
/* The same, but only if the options show where the header is. */
void place_named_header(study *table);

#endif
