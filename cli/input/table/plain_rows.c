/* The quick way through a table, for rows with no odd quote or odd number. */
#include "input/table/decimals.h"
#include "input/table/plain_numbers.h"
#include "input/table/window.h"
#include "store/text_order.h"

/* A cell is looked at only if this much text follows, so nothing below checks for the end. */
enum { REACH = 128 };

/* The first `stop` or control character, or null if the text ends too soon. */
INLINE const char *find_stop(const char *at, const char *last, char stop) {
    for (; at < last; at += 16) {
        const unsigned stops = find_in_16(at, stop, true);
        if (stops)
            return at + __builtin_ctz(stops);
    }
    return NULL;
}

/* These return where the cell ends, or null if it is not plain. */

INLINE const char *pass_cell(const char *at, const char *last, char separator) {
    if (*at != '"')
        return find_stop(at, last, separator);
    at = find_stop(at + 1, last, '"');
    return at && *at == '"' ? at + 1 : NULL;
}

INLINE const char *pass_unit(const char *at, const char *unit) {
    while (*unit && *at == *unit)
        at++, unit++;
    return *unit ? NULL : at;
}

INLINE const char *take_unquoted(const char *at, char separator, char mark, table_value *value,
                                 uint8_t *kind) {
    const char plain_mark = (char)(mark == ',' && separator != ',' ? ',' : '.');
    const unsigned found = take_plain_number(&at, plain_mark, value);
    *kind = (uint8_t)found;
    return found && (found != REAL || mark == plain_mark) ? at : NULL;
}

static __attribute__((noinline)) const char *take_quoted(const char *at, char mark,
                                                         table_value *value, uint8_t *kind) {
    at = take_unquoted(at + 1, '"', mark, value, kind);
    return at && *at == '"' ? at + 1 : NULL;
}

INLINE const char *take_value(const char *at, char separator, char mark, table_value *value,
                              uint8_t *kind) {
    const char *end = take_unquoted(at, separator, mark, value, kind);
    return end || *at != '"' ? end : take_quoted(at, mark, value, kind);
}

INLINE const char *take_text(const char *at, const char *last, char separator, span *text) {
    const char *end = pass_cell(at, last, separator);
    if (!end)
        return NULL;
    *text = *at == '"' ? (span){at + 1, end - 1} : (span){at, end};
    /* Blanks after a cell are left to the slow way. */
    return end > at && end[-1] == ' ' ? NULL : end;
}

/* What a row needs, in a form that can stay in registers. */
typedef struct row_plan {
    const char *origin, *last; /* cells start before the last */
    char separator;
    int columns;
    bool is_single; /* the one column is numbers */
    bool notes_all; /* and they are decimals */
    bool has_numbers;
    const column_step *steps;
    column_step only;
} row_plan;

/* An empty cell could be one of a blank row. */
INLINE const char *note_decimal(const row_plan *plan, const char *at, table_value *note) {
    span cell;
    const char *end = take_text(at, plan->last, plan->separator, &cell);
    if (!end || span_length(cell) - 1 >= LOOK_BACK - 1)
        return NULL;
    note->integer = note_of_cell(plan->origin, cell);
    return end;
}

INLINE const char *take_column(const row_plan *plan, const char *at, int column, int64_t row) {
    const column_step *step = plan->is_single ? &plan->only : &plan->steps[column];
    if (plan->is_single ? plan->notes_all : step->is_decimal)
        return note_decimal(plan, at, &step->values[row]);
    if (plan->is_single || step->values)
        return take_value(at, plan->separator, step->mark, &step->values[row], &step->kinds[row]);
    if (step->texts)
        return take_text(at, plan->last, plan->separator, &step->texts[row]);
    return step->unit ? pass_unit(at, step->unit) : pass_cell(at, plan->last, plan->separator);
}

/* A row in which a number is read cannot be blank, or be a rule. */
INLINE bool may_be_no_row(const row_plan *plan, const char *at) {
    if (*at == '#' || ends_line(*at))
        return true;
    return !plan->is_single && !plan->has_numbers &&
           (*at < '.' || (*at > '9' && *at < '@') || *at == '|' || *at == plan->separator) &&
           is_blank_row(&(cursor){at, plan->last + REACH, plan->separator, 0});
}

/* Returns false if the row is not plain. A plain one ends at the first LF. */
INLINE bool take_row(const row_plan *plan, const char *at, int64_t row) {
    for (int column = 0;; column++) {
        while (at < plan->last && *at == ' ')
            at++;
        /* Blanks at the end of a line start no cell. */
        if (at >= plan->last ||
            (column == 0 ? may_be_no_row(plan, at) : plan->separator == BLANKS && ends_line(*at)))
            return false;
        at = take_column(plan, at, column, row);
        if (!at)
            return false;
        if (column + 1 == plan->columns)
            return at[0] == '\n' || (at[0] == '\r' && at[1] == '\n');
        if (*at++ != plan->separator)
            return false;
    }
}

/* Takes a line of one column in the form that nearly all have. */
INLINE bool take_usual_line(const row_plan *plan, span line, int64_t row) {
    const size_t length = span_length(line);
    if (plan->notes_all) {
        plan->only.values[row].integer = note_of_cell(plan->origin, line);
        return length - 1 < LOOK_BACK - 1 && *line.begin > '#' && line.end[-1] > '#';
    }
    const uint64_t word =
        length - 1 < 8 ? load_digits(line.begin) << (64 - 8 * length) : UINT64_MAX;
    if (other_characters(word))
        return false;
    plan->only.values[row].integer = (int64_t)value_of_digits(word);
    plan->only.kinds[row] = INTEGER;
    return true;
}

/* Line endings are found first, 64 characters at a time, so that no row waits for the one before.
 * Takes rows that start before `limit`. */
INLINE void take_rows(const table_layout *layout, piece *self, const char *limit, bool is_single,
                      bool notes_all) {
    const row_plan plan = {self->begin,
                           self->text.end - REACH,
                           self->text.separator,
                           is_single ? 1 : layout->columns,
                           is_single,
                           notes_all,
                           layout->has_numbers,
                           self->steps,
                           self->steps[0]};
    const char *at = self->text.at;
    int64_t row = self->rows;
    uint64_t endings = 0;
    for (const char *block = at; !endings && at < limit && block < plan.last; block += 64) {
        endings = find_in_64(block, '\n');
        for (; endings && at < limit; endings &= endings - 1, row++) {
            const char *end = block + __builtin_ctzll(endings);
            if (!(is_single && take_usual_line(&plan, (span){at, end}, row)) &&
                !take_row(&plan, at, row))
                break;
            at = end + 1;
            if (!is_single && self->origin)
                self->row_ends[row] = (uint64_t)(at - self->origin);
        }
    }
    self->text.at = at;
    self->text.line += row - self->rows;
    self->rows = row;
}

static __attribute__((noinline)) void take_any_rows(const table_layout *layout, piece *self,
                                                    const char *limit) {
    if (layout->columns > 1 || !layout->has_numbers || self->origin)
        take_rows(layout, self, limit, false, false);
    else if (self->steps->is_decimal)
        take_rows(layout, self, limit, true, true);
    else
        take_rows(layout, self, limit, true, false);
}

/* Returns false, and leaves the note, if the cell needs the slow way. */
static bool read_noted_cell(const column_step *step, const char *origin, int64_t row) {
    const span cell = noted_cell(origin, step->values[row].integer);
    const char *end = cell.begin;
    table_value value = {0};
    unsigned kind = take_plain_number(&end, step->mark, &value);
    if (!kind || end != cell.end) {
        if (!is_word_for_missing(cell))
            return false;
        kind = MISSING;
        value.real = NAN;
    }
    step->values[row] = value;
    step->kinds[row] = (uint8_t)kind;
    return true;
}

/* Gives back the rows from the first whose cell cannot be read here. */
static void read_noted_cells(piece *self, const column_step *step, int64_t row) {
    while ((row = read_decimals(step, self->begin, row, self->rows)) < self->rows &&
           read_noted_cell(step, self->begin, row))
        row++;
    if (row == self->rows)
        return;
    const char *start = noted_cell(self->begin, step->values[row].integer).begin;
    while (start[-1] != '\n')
        start--;
    self->text.at = start;
    self->text.line -= self->rows - row;
    self->rows = row;
}

/* Rows are taken in runs that double in length, so that few are ever given back. */
void take_plain_rows(const table_layout *layout, piece *self) {
    enum { MIN_RUN_BYTES = 128, MAX_RUN_BYTES = 16 << 10 };
    /* Where lines end with CR alone, each search for an LF would run to the end of the text. A
     * piece's first rows may have nothing before them to look back at. */
    const cursor *text = &self->text;
    if (!layout->has_plain_rows || text->end - text->at <= REACH ||
        text->at - self->begin < LOOK_BACK || text->at[-1] == '\r')
        return;
    const char *last = self->limit < text->end - REACH ? self->limit : text->end - REACH;
    const char *limit = text->at;
    for (ptrdiff_t bytes = MIN_RUN_BYTES; limit <= text->at && text->at < last;
         bytes += bytes < MAX_RUN_BYTES ? bytes : 0) {
        const int64_t first = self->rows;
        limit = last - text->at > bytes ? text->at + bytes : last;
        take_any_rows(layout, self, limit);
        for (int column = 0; column < layout->columns; column++)
            if (self->steps[column].is_decimal)
                read_noted_cells(self, &self->steps[column], first);
    }
}
