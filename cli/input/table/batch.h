/* The values of a round's pieces, joined into one array for each field. That is long enough for the
 * library to count on all threads. */
#ifndef CLI_INPUT_TABLE_BATCH_H
#define CLI_INPUT_TABLE_BATCH_H

#include "input/table/piece.h"

/* Start with all zero. */
typedef struct batch {
    char *memory;
    size_t capacity;
} batch;

/* Sets the chunk, which has the layout's fields. Integers get the narrowest of i16, i32 and i64
 * that holds them. Returns false if a field has values that no one type holds. */
bool join_pieces(batch *self, const table_layout *layout, const piece *pieces, int count,
                 int threads, chunk *out);

#endif
