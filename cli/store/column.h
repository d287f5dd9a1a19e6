/* A column that grows at its end and is read from its start. Its rows keep the types that they came
 * in. They lie in memory while the budget lasts, and then in TMPDIR. */
#ifndef CLI_STORE_COLUMN_H
#define CLI_STORE_COLUMN_H

#include "store/field.h"

/* Start with all zero. */
typedef struct stored_column {
    struct stored_block *blocks;
    int64_t block_count, rows;
} stored_column;

void store_rows(stored_column *self, field values, int channels, int64_t rows, int threads);
/* Leaves it empty. */
void clear_column(stored_column *self, int threads);

/* Start with the column set and all else zero. */
typedef struct column_cursor {
    stored_column *column;
    bool consumes; /* rows that have been passed are freed, so nothing can read them again */
    int64_t block, row;
    char *buffer; /* for rows from TMPDIR */
    size_t buffer_bytes;
} column_cursor;

/* How many rows can be taken at once. It is 0 only at the end. */
int64_t rows_ahead(column_cursor *self, int threads);
/* At most that many. They are valid until the next call on the cursor. */
field take_stored_rows(column_cursor *self, int64_t rows, int threads);
void close_cursor(const column_cursor *self);

#endif
