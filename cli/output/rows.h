/* Writes a long table, whose rows are turned into text on all threads. */
#ifndef CLI_OUTPUT_ROWS_H
#define CLI_OUTPUT_ROWS_H

#include <stdint.h>
#include <stdio.h>

/* Writes the rows from `begin` up to `end`. */
typedef void row_writer(FILE *stream, const void *table, int64_t begin, int64_t end);

void write_rows(FILE *stream, row_writer *write, const void *table, int64_t count, int threads);

#endif
