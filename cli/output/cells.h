/* The cells of TSV and CSV. */
#ifndef CLI_OUTPUT_CELLS_H
#define CLI_OUTPUT_CELLS_H

#include "pipeline/series.h"

/* Keys lie in memory in the order in which they came, and are written in another. */
enum { KEYS_FETCHED_AHEAD = 8 };

/* Text from a file or an argument, then `suffix` and a separator. It stays one cell of text: a
 * spreadsheet must not take it for a formula. docs/cli.md lists the escapes, which can be
 * undone. */
void put_name(FILE *stream, const char *name, const char *suffix, char separator);
void put_text(FILE *stream, span text, char separator);
/* With those escapes alone, for a plot. The caller frees it. */
char *escaped_text(span text);
/* Text as it is, except that on a terminal all control codes but tabs and line endings are
 * escaped. */
void put_verbatim(FILE *stream, span text, bool on_terminal);
/* A number, followed or preceded by a separator. */
void put_key(FILE *stream, const char *text, char separator);
void put_cell(FILE *stream, char separator, const char *text);

/* The first cells of a table's header and of its rows, which tell the series apart. */
void put_series_header(FILE *stream, const series_naming *naming, char separator);
void put_series_keys(FILE *stream, const series_naming *naming, series which, char separator);
/* The same as words, for a plot. It may be empty. The caller frees it. */
char *series_label(const series_naming *naming, series which);

#endif
