/* Says what is wrong with a row, and what would put it right. */
#ifndef CLI_INPUT_TABLE_FAULTS_H
#define CLI_INPUT_TABLE_FAULTS_H

#include "input/table/piece.h"

/* Fails with the fault of a piece, which lies on this line of the file. */
_Noreturn void report_fault(const char *file, int64_t line, const table_layout *layout,
                            const piece *faulty);

/* Fails for a line that starts with #, and also reads as a row. */
_Noreturn void report_row_or_comment(const char *file, int64_t line, span text);

#endif
