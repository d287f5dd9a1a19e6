/* Tells a table's titles and header from its data. */
#ifndef CLI_INPUT_TABLE_LAYOUT_HEADER_H
#define CLI_INPUT_TABLE_LAYOUT_HEADER_H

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

static inline bool reads_text(const study *table) {
    return table->given->text || (table->given->by.count > 0 && names_columns(table->self));
}

/* Takes the sample. */
void sample_study(study *table, cursor text);
/* Sets the header and the first row of data, or fails if they are in doubt. */
void place_header(study *table);
/* The same, but only if the options show where the header is. */
void place_named_header(study *table);
/* A name for each column, from the header, or else from a comment just above the data, as NumPy
 * writes it. Null if there are none. */
char **read_names(const study *table);
void free_names(char **names, int count);

#endif
