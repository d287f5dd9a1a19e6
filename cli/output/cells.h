/* The cells of TSV and CSV. */
#ifndef CLI_OUTPUT_CELLS_H
#define CLI_OUTPUT_CELLS_H

#include "pipeline/values.h"

/* Text from a file or an argument, then `suffix` and a separator. It stays one cell of text: a
 * spreadsheet must not take it for a formula. docs/cli.md lists the escapes, which can be undone.
 */
void put_name(FILE *stream, const char *name, const char *suffix, char separator);
/* A number, followed or preceded by a separator. */
void put_key(FILE *stream, const char *text, char separator);
void put_cell(FILE *stream, char separator, const char *text);

/* A table with rows for each series of some sets, which start by naming those that differ. */
typedef struct series_table {
    FILE *stream;
    char separator;
    bool has_files, has_pages, has_channels;
} series_table;

series_table series_table_for(FILE *stream, char separator, const value_set *sets, int count);
void begin_header(const series_table *table);
void begin_row(const series_table *table, const value_set *from, int series);

#endif
