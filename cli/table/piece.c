#include "table/piece.h"

#include <float.h>
#include <stdlib.h>

#define INLINE static inline __attribute__((always_inline))

enum { MOST_DIGITS = 19, MOST_DOUBLE_POWER = 22, MOST_POWER = 27 };

static const long double powers_of_ten[MOST_POWER + 1] = {
    1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,  1e7L,  1e8L,  1e9L,
    1e10L, 1e11L, 1e12L, 1e13L, 1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L,
    1e20L, 1e21L, 1e22L, 1e23L, 1e24L, 1e25L, 1e26L, 1e27L};

/* Appends digits, eight at a time while there are eight bytes to look at. */
INLINE const char *take_digits(const char *at, const char *end, uint64_t *digits) {
    static const uint32_t scales[] = {1,      10,      100,      1000,     10000,
                                      100000, 1000000, 10000000, 100000000};
    const uint64_t ones = UINT64_MAX / 255;
    while (host_is_little_endian() && end - at >= 8) {
        uint64_t word = 0;
        memcpy(&word, at, sizeof word);
        word ^= '0' * ones;
        const uint64_t others = ((word + 0x76 * ones) | word) & 0x80 * ones;
        const int count = others ? __builtin_ctzll(others) / 8 : 8;
        word = word << (32 - 4 * count) << (32 - 4 * count);
        word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
        word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
        *digits = *digits * scales[count] + (uint32_t)(word * 10000 + (word >> 32));
        at += count;
        if (count < 8)
            return at;
    }
    for (; at < end && is_digit(*at); at++)
        *digits = 10 * *digits + (uint64_t)(*at - '0');
    return at;
}

/* digits * 10^power, if one operation on exact numbers can round it correctly. A long double's
 * result rounds again to the right double, unless it lies just between two. */
INLINE bool scale_exactly(uint64_t digits, ptrdiff_t power, double *real) {
    const ptrdiff_t size = power < 0 ? -power : power;
    if (digits <= UINT64_C(1) << DBL_MANT_DIG && size <= MOST_DOUBLE_POWER) {
        const double scale = (double)powers_of_ten[size];
        *real = power < 0 ? (double)(int64_t)digits / scale : (double)(int64_t)digits * scale;
        return true;
    }
    if (LDBL_MANT_DIG != 64 || size > MOST_POWER)
        return false;
    const long double wide =
        power < 0 ? digits / powers_of_ten[size] : digits * powers_of_ten[size];
    *real = (double)wide;
    const long double beyond = wide + (wide - *real);
    return wide == *real || (double)beyond != beyond;
}

/* Reads the numbers that are quick to read, and returns their kind. For any other text, returns 0.
 */
INLINE unsigned take_plain_number(const char **text, const char *end, char mark,
                                  table_value *value) {
    const bool negative = **text == '-';
    const char *first = *text + negative;
    uint64_t digits = 0;
    const char *at = take_digits(first, end, &digits);
    ptrdiff_t count = at - first;
    if (at == end || (*at != mark && (*at | ' ') != 'e')) {
        *text = at;
        value->integer = (int64_t)(negative ? 0 - digits : digits);
        return count == 0 || count > DBL_DIG
                   ? 0
                   : INTEGER | (value->integer < 0 ? NEGATIVE_INTEGER : 0);
    }
    ptrdiff_t power = 0;
    if (*at == mark) {
        const char *fraction = at + 1;
        count -= count == 1 && digits == 0 && fraction < end && is_digit(*fraction);
        at = take_digits(fraction, end, &digits);
        power = fraction - at;
        count -= power;
    }
    if (end - at > 2 && (*at | ' ') == 'e' && (at[1] == '-' || at[1] == '+')) {
        const char *sign = at + 1;
        uint64_t exponent = 0;
        at = take_digits(sign + 1, end, &exponent);
        if (at == sign + 1 || at > sign + 4)
            return 0;
        power += *sign == '-' ? -(ptrdiff_t)exponent : (ptrdiff_t)exponent;
    }
    *text = at;
    if (count == 0 || count > MOST_DIGITS || !scale_exactly(digits, power, &value->real))
        return 0;
    value->real = negative ? -value->real : value->real;
    return REAL;
}

static unsigned read_any_cell(const table_layout *layout, span cell, char mark,
                              table_value *value) {
    number found = {.real = NAN};
    const bool is_number =
        mark != EITHER_MARK
            ? read_number(cell, mark, &found)
            : !could_be_grouped(cell, '.') && !could_be_grouped(cell, ',') &&
                  (read_number(cell, '.', &found) || read_number(cell, ',', &found));
    value->real = NAN;
    if ((!is_number || layout->numbers_can_be_missing) && is_missing(layout->given, cell))
        return MISSING;
    if (!is_number)
        return 0;
    if (!found.is_integer)
        return isnan(value->real = found.real) ? MISSING : REAL;
    value->integer = (int64_t)(uint64_t)found.integer;
    return INTEGER | (found.integer < 0 ? NEGATIVE_INTEGER : 0) |
           (fabs(found.real) >= 0x1p53 ? LARGE_INTEGER : 0) |
           (found.integer > INT64_MAX ? UNSIGNED_INTEGER : 0);
}

/* Passes what ends a cell at `at`, if that is a bare separator or a line ending. */
INLINE bool end_plainly(cursor *text, const char *at, cell_end *ending) {
    if (at == text->end)
        return false;
    if (ends_line(*at)) {
        text->at = at;
        pass_line_end(text);
        *ending = AT_LINE_END;
        return true;
    }
    const bool bare = text->separator != BLANKS || (at + 1 < text->end && at[1] > ' ');
    if (*at != text->separator || *at == ONE_COLUMN || !bare)
        return false;
    text->at = at + 1;
    *ending = BEFORE_CELL;
    return true;
}

/* By way of a copy, so that the caller's cursor can stay in registers. */
INLINE cell_end take_any_cell(cursor *text, span *cell) {
    cursor copy = *text;
    const cell_end ending = take_cell(&copy, cell);
    *text = copy;
    return ending;
}

INLINE cell_end pass_cell(cursor *text) {
    const char *at = text->at;
    cell_end ending = BEFORE_CELL;
    if (at < text->end && *at != '"' && *at != ' ') {
#ifdef __SSE2__
        typedef char block __attribute__((vector_size(16), aligned(1), may_alias));
        for (int stops = 0; !stops && text->end - at >= 16;
             at += stops ? __builtin_ctz((unsigned)stops) : 16) {
            const block bytes = *(const block *)at;
            stops = __builtin_ia32_pmovmskb128(
                (block)((bytes == text->separator) | ((bytes & (char)0xf0) == 0)));
        }
#endif
        while (at < text->end && *at != text->separator && (*at & 0xf0) != 0)
            at++;
        if (end_plainly(text, at, &ending))
            return ending;
    }
    span cell;
    return take_any_cell(text, &cell);
}

/* Keeps the first fault of the row. */
static void find_fault(piece *self, piece_fault fault, int column, span cell) {
    if (self->fault && fault == NOT_A_NUMBER)
        return;
    self->fault = fault;
    self->faulty_column = column;
    self->faulty_cell = cell;
}

INLINE cell_end take_value(const table_layout *layout, piece *self, cursor *text, int column,
                           int64_t row) {
    const int index = layout->field_of[column];
    const char mark = layout->marks[index];
    piece_column *to = &self->columns[index];
    const char *at = text->at;
    cell_end ending = BEFORE_CELL;
    const char plain_mark = (char)(mark == ',' && text->separator != ',' ? ',' : '.');
    unsigned kind = at == text->end || layout->numbers_can_be_missing
                        ? 0
                        : take_plain_number(&at, text->end, plain_mark, &to->values[row]);
    if (!kind || (kind == REAL && mark != plain_mark) || !end_plainly(text, at, &ending)) {
        span cell;
        ending = take_any_cell(text, &cell);
        kind = read_any_cell(layout, cell, mark, &to->values[row]);
        if (!kind)
            find_fault(self, NOT_A_NUMBER, column, cell);
    }
    to->kinds[row] = (uint8_t)kind;
    return ending;
}

/* Empty cells past the last column are left by spreadsheets. Returns how many cells count. */
static int count_extra_cells(cursor *text, int columns, cell_end *ending) {
    int counted = columns;
    for (int seen = columns + 1; *ending == BEFORE_CELL; seen++) {
        span cell;
        *ending = take_cell(text, &cell);
        counted = cell.begin < cell.end ? seen : counted;
    }
    return counted;
}

/* Returns false, with the cursor where it was, if the row has a fault. */
INLINE bool take_row(const table_layout *layout, piece *self, cursor *text, int64_t row) {
    const cursor start = *text;
    cell_end ending = BEFORE_CELL;
    int cells = 0;
    for (; ending == BEFORE_CELL && cells < layout->columns; cells++)
        ending = layout->field_of[cells] == NOT_READ ? pass_cell(text)
                                                     : take_value(layout, self, text, cells, row);
    if (ending == AT_LINE_END && cells == layout->columns && !self->fault)
        return true;
    cursor rest = *text;
    cell_end last = ending;
    cells = count_extra_cells(&rest, cells, &last);
    if (last != AT_LINE_END)
        find_fault(self, last == IN_OPEN_QUOTE ? OPEN_QUOTE : STRAY_QUOTE, cells,
                   peek_line(&start));
    else if (cells != layout->columns)
        find_fault(self, WRONG_CELL_COUNT, cells, peek_line(&start));
    *text = self->fault ? start : rest;
    return !self->fault;
}

/* Passes a blank row or a comment. Where the first column is text, a line that starts with # and no
 * blank, and reads as a row, is a fault. */
static cursor pass_if_no_row(const table_layout *layout, piece *self, cursor text, int64_t row) {
    const bool comment = is_comment(layout->given, &text);
    if (!comment && !is_blank_row(&text))
        return text;
    const span line = peek_line(&text);
    cursor trial = {line.begin, line.end, text.separator, 0};
    if (comment && layout->first_is_text && line.end - line.begin > 1 && line.begin[0] == '#' &&
        !is_padding(&text, line.begin[1]) && take_row(layout, self, &trial, row)) {
        find_fault(self, ROW_OR_COMMENT, 0, line);
        return text;
    }
    self->fault = NO_FAULT;
    self->skipped++;
    text.at = line.end;
    pass_line_end(&text);
    return text;
}

static void reserve_rows(const table_layout *layout, piece *self) {
    const int64_t most =
        (self->limit - self->begin) / (layout->columns > 2 ? layout->columns : 2) + 2;
    if (most <= self->capacity)
        return;
    self->capacity = most + most / 8;
    for (int column = 0; column < layout->columns; column++) {
        if (layout->field_of[column] == NOT_READ)
            continue;
        piece_column *to = &self->columns[layout->field_of[column]];
        to->values = reallocate(to->values, (size_t)self->capacity, sizeof *to->values);
        to->kinds = reallocate(to->kinds, (size_t)self->capacity, 1);
    }
    if (self->origin)
        self->row_ends = reallocate(self->row_ends, (size_t)self->capacity, sizeof *self->row_ends);
}

static void settle_type(piece_column *column, int64_t rows) {
    uint8_t kinds = 0;
    for (int64_t row = 0; row < rows; row++)
        kinds |= column->kinds[row];
    column->all_kinds = kinds;
    if (kinds & (REAL | MISSING))
        column->type = kinds & LARGE_INTEGER ? 0 : BTY_F64;
    else
        column->type = !(kinds & UNSIGNED_INTEGER) ? BTY_I64
                       : kinds & NEGATIVE_INTEGER  ? 0
                                                   : BTY_U64;
    for (int64_t row = 0; column->type == BTY_F64 && kinds & INTEGER && row < rows; row++)
        if (column->kinds[row] & INTEGER)
            column->values[row].real = (double)column->values[row].integer;
}

void parse_piece(const table_layout *shared, piece *self) {
    const table_layout layout = *shared;
    reserve_rows(&layout, self);
    self->fault = NO_FAULT;
    cursor text = self->text;
    const char *limit = self->limit;
    const char *row_end = text.at;
    int64_t rows = self->skipped = self->skipped_last = 0;
    while (text.at < limit) {
        const char *start = text.at;
        if (*start < '-' || *start == ';' || *start == text.separator)
            text = pass_if_no_row(shared, self, text, rows);
        if (text.at > start) {
            self->skipped_last = start == row_end ? 1 : self->skipped_last + 1;
            continue;
        }
        if (self->fault || !take_row(&layout, self, &text, rows))
            break;
        if (self->origin)
            self->row_ends[rows] = (size_t)(text.at - self->origin);
        rows++;
        row_end = text.at;
    }
    self->skipped_last = text.at == row_end ? 0 : self->skipped_last;
    self->text = text;
    self->rows = rows;
    for (piece_column *column = self->columns; column < self->columns + MOST_FIELDS; column++)
        if (column->values)
            settle_type(column, rows);
}

void release_piece(piece *self) {
    for (int i = 0; i < MOST_FIELDS; i++) {
        free(self->columns[i].values);
        free(self->columns[i].kinds);
    }
    free(self->row_ends);
}
