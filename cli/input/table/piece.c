#include "input/table/piece.h"

#include <stdlib.h>

static unsigned read_any_cell(const table_layout *layout, span cell, const number_style *style,
                              table_value *value) {
    number found = {.real = NAN};
    const bool is_number = read_in_style(style, cell, &found) == READ_WELL;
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

/* Keeps the first fault of the row. */
static void find_fault(piece *self, piece_fault fault, int column, span cell) {
    if (self->fault && fault <= OTHER_UNIT_CELL)
        return;
    self->fault = fault;
    self->faulty_column = column;
    self->faulty_cell = cell;
}

static void read_cell(const table_layout *layout, piece *self, span cell, int column, int64_t row) {
    const int index = layout->field_of[column];
    if (index == UNIT_CELL) {
        const int owner = layout->field_of[column - 1];
        if (self->columns[owner].kinds[row] != MISSING &&
            !is_same_text(cell, span_of(layout->plans[owner].unit)))
            find_fault(self, OTHER_UNIT_CELL, column - 1, cell);
        return;
    }
    piece_column *to = &self->columns[index];
    to->kinds[row] =
        (uint8_t)read_any_cell(layout, cell, &layout->plans[index].style, &to->values[row]);
    if (!to->kinds[row])
        find_fault(self, NOT_A_NUMBER, column, cell);
}

static cell_end take_text(cursor *text, piece_column *to, int64_t row) {
    bool quoted = false;
    span *cell = &to->texts[row];
    const cell_end ending = take_text_cell(text, cell, &quoted);
    if (!quoted || !memchr(cell->begin, '"', span_length(*cell)))
        return ending;
    if ((to->doubled_count & (to->doubled_count - 1)) == 0)
        to->doubled = reallocate(to->doubled, 2 * (size_t)to->doubled_count, sizeof *to->doubled);
    to->doubled[to->doubled_count++] = row;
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
static bool take_row(const table_layout *layout, piece *self, cursor *text, int64_t row) {
    const cursor start = *text;
    cell_end ending = BEFORE_CELL;
    int cells = 0;
    for (span cell; ending == BEFORE_CELL && cells < layout->columns; cells++) {
        const int index = layout->field_of[cells];
        if (index >= 0 && layout->plans[index].is_text) {
            ending = take_text(text, &self->columns[index], row);
            continue;
        }
        ending = take_cell(text, &cell);
        if (index != NOT_READ)
            read_cell(layout, self, cell, cells, row);
    }
    cells = count_extra_cells(text, cells, &ending);
    if (ending != AT_LINE_END)
        find_fault(self, ending == IN_OPEN_QUOTE ? OPEN_QUOTE : STRAY_QUOTE, cells,
                   peek_line(&start));
    else if (cells != layout->columns)
        find_fault(self, WRONG_CELL_COUNT, cells, peek_line(&start));
    *text = self->fault ? start : *text;
    for (int i = 0; self->fault && i < layout->fields; i++) {
        piece_column *each = &self->columns[i];
        each->doubled_count -=
            each->doubled_count > 0 && each->doubled[each->doubled_count - 1] == row;
    }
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
    if (comment && layout->first_is_text && may_be_row(&text) &&
        take_row(layout, self, &trial, row)) {
        find_fault(self, ROW_OR_COMMENT, 0, line);
        return text;
    }
    self->fault = NO_FAULT;
    self->skipped++;
    text.at = line.end;
    pass_line_end(&text);
    return text;
}

static column_step step_for(const table_layout *layout, const piece *self, int column) {
    const int index = layout->field_of[column];
    if (index == NOT_READ)
        return (column_step){0};
    if (index == UNIT_CELL)
        return (column_step){.unit = layout->plans[layout->field_of[column - 1]].unit};
    const piece_column *to = &self->columns[index];
    return (column_step){
        to->values, to->kinds, layout->plans[index].style.mark, layout->plans[index].is_decimal,
        to->texts,  NULL};
}

static void reserve_rows(const table_layout *layout, piece *self) {
    const int64_t most =
        (self->limit - self->begin) / (layout->columns > 2 ? layout->columns : 2) + 2;
    if (most <= self->capacity)
        return;
    self->capacity = most + most / 8;
    if (!self->columns)
        self->columns = allocate((size_t)layout->fields, sizeof *self->columns);
    for (int i = 0; i < layout->fields; i++) {
        piece_column *to = &self->columns[i];
        if (layout->plans[i].parsed_as != i)
            continue;
        if (layout->plans[i].is_text) {
            to->texts = reallocate(to->texts, (size_t)self->capacity, sizeof *to->texts);
            continue;
        }
        to->values = reallocate(to->values, (size_t)self->capacity, sizeof *to->values);
        to->kinds = reallocate(to->kinds, (size_t)self->capacity, 1);
    }
    self->steps = reallocate(self->steps, (size_t)layout->columns, sizeof *self->steps);
    for (int column = 0; column < layout->columns; column++)
        self->steps[column] = step_for(layout, self, column);
    if (self->origin)
        self->row_ends = reallocate(self->row_ends, (size_t)self->capacity, sizeof *self->row_ends);
}

static void undouble_quotes(piece_column *column, int64_t rows) {
    const int64_t *end = column->doubled + column->doubled_count;
    /* A comment that also reads as a row is a fault, and is not among the rows. */
    end -= end[-1] == rows;
    size_t bytes = 0;
    for (const int64_t *row = column->doubled; row < end; row++)
        bytes += span_length(column->texts[*row]);
    char *to = column->undoubled = reallocate(column->undoubled, bytes, 1);
    for (const int64_t *row = column->doubled; row < end; row++) {
        const span cell = column->texts[*row];
        column->texts[*row].begin = to;
        for (const char *at = cell.begin; at < cell.end; at += 1 + (*at == '"'))
            *to++ = *at;
        column->texts[*row].end = to;
    }
    column->doubled_count = 0;
}

static void settle_type(piece_column *column, int64_t rows) {
    uint8_t kinds = 0;
    for (int64_t row = 0; row < rows; row++)
        kinds |= column->kinds[row];
    column->all_kinds = kinds;
    table_value *values = column->values;
    column->type = type_for_kinds(kinds);
    for (int64_t row = 0; column->type == BTY_F64 && kinds & INTEGER && row < rows; row++)
        if (column->kinds[row] & INTEGER)
            values[row].real = (double)values[row].integer;
    uint64_t magnitudes = 0;
    if (column->type == BTY_I64)
        for (int64_t row = 0; row < rows; row++)
            magnitudes |= (uint64_t)values[row].integer ^ -((uint64_t)values[row].integer >> 63);
    column->magnitudes = magnitudes;
}

static column_sum add_up(const piece_column *column, int64_t rows) {
    column_sum sum = {0};
    const table_value *values = column->values;
    if (column->type == BTY_F64) {
        double reals = 0;
        double magnitudes = 0;
#pragma omp simd reduction(+ : reals, magnitudes)
        for (int64_t row = 0; row < rows; row++) {
            const double value = isnan(values[row].real) ? 0 : values[row].real;
            reals += value;
            magnitudes += fabs(value);
        }
        return (column_sum){0, reals, magnitudes};
    }
    if (!(column->all_kinds & LARGE_INTEGER)) {
        /* This many integers below 2^53 cannot overflow 64 bits. */
        enum { BLOCK = 1 << 10 };
        for (int64_t first = 0; first < rows; first += BLOCK) {
            const int64_t end = first + BLOCK < rows ? first + BLOCK : rows;
            int64_t part = 0;
            for (int64_t row = first; row < end; row++)
                part += values[row].integer;
            sum.integers += part;
        }
        return sum;
    }
    for (int64_t row = 0; row < rows; row++) {
        const unsigned kind = column->kinds[row];
        if (kind & INTEGER)
            sum.integers +=
                kind & UNSIGNED_INTEGER ? (i128)(uint64_t)values[row].integer : values[row].integer;
        sum.reals += kind & REAL ? values[row].real : 0;
        sum.magnitudes += kind & REAL ? fabs(values[row].real) : 0;
    }
    return sum;
}

static void permute(void *elements, size_t size, const int64_t *order, int64_t rows, char *spare) {
    if (!elements)
        return;
    for (int64_t row = 0; row < rows; row++)
        memcpy(spare + (size_t)row * size, (char *)elements + (size_t)order[row] * size, size);
    memcpy(elements, spare, (size_t)rows * size);
}

/* Long identifiers among empty cells would otherwise be handed out, and stored, a few at a time.
 * The rows of a type keep their order, and so what an earlier column has gathered. */
static void gather_types(const table_layout *layout, const piece *self, const uint8_t *kinds) {
    const bty_type types[] = {BTY_I64, BTY_U64, BTY_F64};
    int64_t *order = allocate((size_t)self->rows + 1, sizeof *order);
    char *spare = allocate((size_t)self->rows, sizeof(span));
    for (size_t i = 0, next = 0; i < COUNT_OF(types); i++) {
        for (int64_t row = 0; row < self->rows; row++) {
            order[next] = row;
            next += type_of_kind(kinds[row]) == types[i];
        }
    }
    for (const piece_column *each = self->columns; each < self->columns + layout->fields; each++) {
        permute(each->values, sizeof *each->values, order, self->rows, spare);
        permute(each->kinds, sizeof *each->kinds, order, self->rows, spare);
        permute(each->texts, sizeof *each->texts, order, self->rows, spare);
    }
    free(order);
    free(spare);
}

static void finish_columns(const table_layout *layout, piece *self) {
    piece_column *end = self->columns + layout->fields;
    for (piece_column *column = self->columns; column < end; column++) {
        if (column->doubled_count > 0)
            undouble_quotes(column, self->rows);
        if (column->values)
            settle_type(column, self->rows);
        if (column->values && self->keeps_sums)
            column->sum = add_up(column, self->rows);
    }
    /* Each such column moves all the others, and a few already make more runs than that saves. */
    enum { MAX_GATHERINGS = 8 };
    int gatherings = self->any_order ? 0 : MAX_GATHERINGS;
    for (const piece_column *column = self->columns; column < end; column++)
        if (column->values && !column->type && gatherings++ < MAX_GATHERINGS)
            gather_types(layout, self, column->kinds);
}

void parse_piece(const table_layout *layout, piece *self) {
    reserve_rows(layout, self);
    self->fault = NO_FAULT;
    self->rows = self->skipped = self->skipped_last = 0;
    cursor *text = &self->text;
    while (text->at < self->limit && !self->fault) {
        const int64_t earlier = self->rows;
        take_plain_rows(layout, self);
        self->skipped_last = self->rows > earlier ? 0 : self->skipped_last;
        if (text->at >= self->limit)
            break;
        const char *start = text->at;
        *text = pass_if_no_row(layout, self, *text, self->rows);
        self->skipped_last = text->at > start ? self->skipped_last + 1 : self->skipped_last;
        if (text->at > start || self->fault || !take_row(layout, self, text, self->rows))
            continue;
        if (self->origin)
            self->row_ends[self->rows] = (uint64_t)(text->at - self->origin);
        self->rows++;
        self->skipped_last = 0;
    }
    finish_columns(layout, self);
}

void release_piece(const table_layout *layout, const piece *self) {
    for (int i = 0; self->columns && i < layout->fields; i++) {
        free(self->columns[i].values);
        free(self->columns[i].texts);
        free(self->columns[i].doubled);
        free(self->columns[i].undoubled);
        free(self->columns[i].kinds);
    }
    free(self->columns);
    free(self->steps);
    free(self->row_ends);
}
