/* Reads columns of decimals such as -12.345, four cells at a time. The quick way through the rows
 * only notes where each such cell lies, in the place of its value. */
#ifndef CLI_INPUT_TABLE_DECIMALS_H
#define CLI_INPUT_TABLE_DECIMALS_H

#include "input/table/piece.h"

/* A cell has fewer characters than LOOK_BACK, and that many before its end are looked at. */
enum { LOOK_BACK = 33, LENGTH_BITS = 8 };

/* Whether this processor has the instructions. */
bool can_read_decimals(void);

static inline int64_t note_of_cell(const char *origin, span cell) {
    return (cell.end - origin) << LENGTH_BITS | (cell.end - cell.begin);
}

static inline span noted_cell(const char *origin, int64_t note) {
    const char *end = origin + (note >> LENGTH_BITS);
    return (span){end - (uint8_t)note, end};
}

/* Replaces the notes of four rows with their values, which are correctly rounded. Does so from
 * `first` on, and returns the row at which fewer than four are left, or at which one of the four is
 * no plain decimal. */
int64_t read_decimals(const column_step *column, const char *origin, int64_t first, int64_t end);

#endif
