/* Numbers as people write them in tables: with either decimal mark, with grouped digits, and with a
 * unit or a currency. */
#ifndef CLI_INPUT_TABLE_NUMERALS_H
#define CLI_INPUT_TABLE_NUMERALS_H

#include "input/table/units.h"

typedef struct numeral {
    bool negative;
    span digits; /* with their marks and any exponent */
    span unit;   /* may be empty */
} numeral;

/* Takes a cell apart. Returns false if it is not one run of digits with at most one unit. */
bool split_numeral(span cell, numeral *out);
/* Reads the digits with this decimal mark. The other mark, spaces and apostrophes may group them by
 * threes, or in the Indian way. Returns false if they do not. */
bool read_numeral(const numeral *written, char mark, number *value);
/* What the last printed digit is worth: 0.01 for 12.50, and 100 for 1.2e3. */
double last_place(const numeral *written, char mark);

/* A number as programs write it, with a decimal point and nothing else. */
static inline bool read_plain_number(span cell, number *value) {
    return cell.begin < cell.end && scan_number(cell.begin, cell.end, value) == cell.end;
}

/* Whether the cell is a number under either mark, with no unit or a known one. */
bool is_any_number(span cell);

enum { EITHER_MARK = 0 };

/* How the numbers of one column are written. */
typedef struct number_style {
    char mark;         /* '.', ',' or EITHER_MARK */
    bool other_groups; /* the other mark is known to group digits, even in 1,234 or 1.234 */
    bool spaces_group; /* false where 1 234 could be two cells */
    char unit[MAX_UNIT_BYTES + 1];
} number_style;

typedef enum reading { READ_WELL, NO_NUMBER, TWO_READINGS, OTHER_MARK, OTHER_UNIT } reading;

reading read_in_style(const number_style *style, span cell, number *value);

#endif
