/* Tells a table's titles and header from its data. */
#ifndef CLI_INPUT_TABLE_HEADER_H
#define CLI_INPUT_TABLE_HEADER_H

#include "input/reader.h"
#include "input/table/sample.h"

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

/* Sets the header and the first row of data, or fails if they are in doubt. */
void place_header(study *table);
/* A name for each column, from the header, or else from a comment just above the data, as NumPy
 * writes it. Null if there are none. The caller frees each, and the list. */
char **read_names(const study *table);

#endif
