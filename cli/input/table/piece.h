/* Parses a run of a table's rows. Pieces share nothing, so each can have a thread. */
#ifndef CLI_INPUT_TABLE_PIECE_H
#define CLI_INPUT_TABLE_PIECE_H

#include "input/table/layout/layout.h"

/* What a value is. An integer is large from 2^53 on, and then no double may stand for it. */
enum {
    NEGATIVE_INTEGER = 1,
    LARGE_INTEGER = 2,
    UNSIGNED_INTEGER = 4,
    INTEGER = 8,
    REAL = 16,
    MISSING = 32
};

/* The type in which a value is handed out, if no one type holds its column. */
static inline bty_type type_of_kind(unsigned kind) {
    return kind & UNSIGNED_INTEGER ? BTY_U64 : kind & INTEGER ? BTY_I64 : BTY_F64;
}

/* The type that holds values of all these kinds, or 0 if none does. */
static inline bty_type type_for_kinds(unsigned kinds) {
    if (kinds & (REAL | MISSING))
        return kinds & LARGE_INTEGER ? 0 : BTY_F64;
    return !(kinds & UNSIGNED_INTEGER) ? BTY_I64 : kinds & NEGATIVE_INTEGER ? 0 : BTY_U64;
}

typedef union table_value {
    int64_t integer;
    double real;
} table_value;

/* The integers are added exactly. The magnitudes of the rest bound the error of their sum. */
typedef struct column_sum {
    i128 integers;
    double reals, magnitudes;
} column_sum;

typedef struct piece_column {
    /* A column of text has these. `doubled` lists the rows in whose cells quotes are doubled, and
     * `undoubled` holds their texts. */
    span *texts;
    int64_t *doubled, doubled_count;
    char *undoubled;

    /* A column of numbers has the rest. */
    table_value *values;
    uint8_t *kinds;
    unsigned all_kinds;
    uint64_t magnitudes; /* of i64 values: all their bits, with those of negative ones flipped */
    bty_type type;       /* that all the values have been given, or 0 if none holds them all */
    column_sum sum;      /* if the piece keeps sums */
} piece_column;

/* What the quick way does with a cell. It passes over one for which all is null. */
typedef struct column_step {
    table_value *values;
    uint8_t *kinds;
    char mark;
    bool is_decimal; /* see decimals.h */
    span *texts;
    const char *unit;
} column_step;

typedef enum piece_fault {
    NO_FAULT,
    NOT_A_NUMBER,
    OTHER_UNIT_CELL,
    WRONG_CELL_COUNT,
    OPEN_QUOTE,
    STRAY_QUOTE,
    ROW_OR_COMMENT
} piece_fault;

typedef struct piece {
    /* Rows that start before `limit` are taken. The cursor is left after the last whole one. */
    cursor text;
    const char *begin, *limit;
    const char *origin; /* if not null, `row_ends` is kept, as offsets from here */
    bool keeps_sums;
    bool any_order; /* rows may be moved, so that those whose values have one type lie together */

    int64_t rows, capacity;
    int64_t skipped, skipped_last; /* blank rows and comments: all, and those after the last row */
    piece_column *columns;         /* for each field */
    column_step *steps;            /* for each column */
    uint64_t *row_ends;

    /* Of the row at the cursor. */
    piece_fault fault;
    span faulty_cell;
    int faulty_column; /* or the number of cells */
} piece;

void parse_piece(const table_layout *layout, piece *self);
/* Takes rows from the cursor on for as long as they are plain. */
void take_plain_rows(const table_layout *layout, piece *self);
void release_piece(const table_layout *layout, const piece *self);

#endif
