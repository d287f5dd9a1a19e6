/* The lines at the end of a table that are no samples: a row of totals, or what --footer counts. */
#ifndef CLI_INPUT_TABLE_FOOTER_H
#define CLI_INPUT_TABLE_FOOTER_H

#include "input/table/piece.h"

/* Where the last `count` lines begin that are neither blank nor comments. If there are fewer, that
 * is the start of the text. */
const char *find_last_rows(const read_settings *given, cursor text, int64_t count);

/* Whether the cell says "total" or "sum", perhaps with "grand" or a colon. */
bool is_label_of_totals(span cell);
/* Whether any cell of the row does. Where only text is read, another must be a number. */
bool is_labelled_total(const table_layout *layout, cursor row);

/* Fails unless the row holds each field's sum, to the digits that it prints. Otherwise remarks that
 * the row is passed over. */
void check_totals(const reader *self, const table_layout *layout, cursor row,
                  const column_sum *sums);

#endif
